"""Compare a corpus's languages."""

import dagster as dg

from polytopic.store.crosslingual import store_consistency

from .crosslingual import joint_topics, topic_alignment
from .languages import document_topics, topic_metrics
from .partitions import CORPORA
from .project import ProjectResource
from .results import materialised

_IN_LINE = dg.AssetCheckSpec(
    "languages_in_line",
    asset="language_consistency",
    description="No language's ids, agreement, coherence, coverage or topics fall out of line with the others'.",
)


@dg.asset(
    deps=[document_topics, topic_metrics, topic_alignment, joint_topics],
    partitions_def=CORPORA,
    group_name="languages",
    kinds={"parquet"},
    check_specs=[_IN_LINE],
)
def language_consistency(
    context: dg.AssetExecutionContext, project: dg.ResourceParam[ProjectResource]
) -> dg.MaterializeResult:
    """How far each pair of languages agrees on topics."""
    with project.working_on(context.partition_key) as chain:
        output = store_consistency(chain)
        warnings, stored = output.summary.get("warnings", []), materialised(output)
    check = dg.AssetCheckResult(
        passed=not warnings,
        severity=dg.AssetCheckSeverity.WARN,
        description="\n".join(warnings) or None,
        metadata={"corpus": output.corpus},
    )
    return dg.MaterializeResult(metadata=stored.metadata, data_version=stored.data_version, check_results=[check])
