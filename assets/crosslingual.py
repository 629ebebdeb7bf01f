"""Link a corpus's languages, and find the topics that they share."""

import dagster as dg

from polytopic.store.crosslingual import store_alignment, store_joint_topics

from .documents import documents
from .languages import terms, topic_metrics
from .partitions import CORPORA
from .project import ProjectResource
from .results import materialised


@dg.asset(deps=[documents, terms, topic_metrics], partitions_def=CORPORA, group_name="languages", kinds={"parquet"})
def topic_alignment(
    context: dg.AssetExecutionContext, project: dg.ResourceParam[ProjectResource]
) -> dg.MaterializeResult:
    """The words that translate each other, and which topics of each two languages match."""
    with project.working_on(context.partition_key) as chain:
        return materialised(store_alignment(chain))


@dg.asset(
    deps=[terms, topic_metrics, topic_alignment], partitions_def=CORPORA, group_name="languages", kinds={"parquet"}
)
def joint_topics(context: dg.AssetExecutionContext, project: dg.ResourceParam[ProjectResource]) -> dg.MaterializeResult:
    """One set of topics for all languages, with each document's shares and the topics' figures."""
    with project.working_on(context.partition_key) as chain:
        return materialised(store_joint_topics(chain))
