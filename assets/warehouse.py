"""Publish a revision."""

from collections.abc import Iterator

import dagster as dg

from polytopic.errors import InputError
from polytopic.store.checks import CHECKS, Finding
from polytopic.store.manifests import Manifest
from polytopic.store.report import write_reports
from polytopic.store.revisions import publish
from polytopic.store.warehouse import overview

from .consistency import language_consistency
from .crosslingual import joint_topics
from .documents import documents
from .languages import document_topics, topic_metrics
from .project import ProjectResource
from .report import report_tables
from .results import column_schema, markdown


def _described(project: ProjectResource, manifest: Manifest) -> dg.MaterializeResult:
    rows, columns, topic_table = overview(project.open())
    metadata = {
        "revision": manifest["revision"],
        "corpora": list(manifest["corpora"]),
        "path": project.open().warehouse,
        "rows": rows,
        "dagster/row_count": rows.get("current_topics", 0),
        "dagster/column_schema": column_schema(columns),
        "preview": markdown(topic_table.column_names, (row.values() for row in topic_table.to_pylist())),
    }
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(str(manifest["revision"])))


def _check_result(name: str, findings: list[Finding]) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=name,
        passed=not findings,
        severity=dg.AssetCheckSeverity["ERROR" if any(finding.blocks for finding in findings) else "WARN"],
        description=" ".join(finding.message for finding in findings) or None,
    )


@dg.asset(
    deps=[documents, document_topics, topic_metrics, joint_topics, language_consistency, report_tables],
    group_name="results",
    kinds={"duckdb"},
    check_specs=[
        dg.AssetCheckSpec(name, asset="warehouse", description=text, blocking=True) for name, text in CHECKS.items()
    ],
)
def warehouse(project: dg.ResourceParam[ProjectResource]) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    """`warehouse.duckdb`, with the latest complete results of every corpus. The columns are of `current_topics`."""
    with project.retrying():
        manifest, findings = publish(project.open())
    blocking = [finding.message for finding in findings if finding.blocks]
    if not blocking:
        yield _described(project, manifest)
    results = [_check_result(name, [finding for finding in findings if finding.check == name]) for name in CHECKS]
    yield from results
    if blocking:
        # Dagster skips the reports now, but those of the other corpora must follow the warehouse.
        write_reports(project.open())
        raise InputError(
            f"{' '.join(blocking)} The warehouse keeps the last results. Mend the input, or accept it with --force."
        )
