"""Files to documents."""

import dagster as dg

from polytopic.store.documents import store_documents

from .partitions import CORPORA
from .project import ProjectResource
from .results import materialised


@dg.asset(partitions_def=CORPORA, group_name="corpus", kinds={"parquet"})
def documents(context: dg.AssetExecutionContext, project: dg.ResourceParam[ProjectResource]) -> dg.MaterializeResult:
    """Every row of the corpus's sources, with its language and status."""
    with project.working_on(context.partition_key) as chain:
        return materialised(store_documents(chain))
