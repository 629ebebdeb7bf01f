"""Publish a revision."""

import dagster as dg

from polytopic.store.revisions import publish

from .consistency import language_consistency
from .crosslingual import joint_topics
from .documents import documents
from .languages import document_topics, topic_metrics, topics
from .project import ProjectResource


@dg.asset(
    deps=[documents, topics, document_topics, topic_metrics, joint_topics, language_consistency],
    group_name="results",
    kinds={"duckdb"},
)
def warehouse(project: dg.ResourceParam[ProjectResource]) -> dg.MaterializeResult:
    """`warehouse.duckdb`, with the latest complete results of every corpus."""
    opened = project.open()
    manifest = publish(opened)
    return dg.MaterializeResult(
        metadata={
            "revision": manifest["revision"],
            "corpora": list(manifest["corpora"]),
            "path": opened.warehouse,
        }
    )
