"""Compare a corpus's languages."""

import dagster as dg

from polytopic.store.crosslingual import store_consistency

from .languages import document_topics, topic_metrics
from .partitions import CORPORA
from .project import ProjectResource
from .results import materialised


@dg.asset(deps=[document_topics, topic_metrics], partitions_def=CORPORA, group_name="results", kinds={"parquet"})
def language_consistency(
    context: dg.AssetExecutionContext, project: dg.ResourceParam[ProjectResource]
) -> dg.MaterializeResult:
    """How far each pair of languages agrees on topics."""
    return materialised(store_consistency(project.chain(context.partition_key)))
