"""The HTML reports, and the tables that only they need."""

import dagster as dg

from polytopic.store.report import store_report_tables, write_reports

from .consistency import language_consistency
from .languages import document_topics
from .partitions import CORPORA
from .project import ProjectResource
from .results import materialised


@dg.asset(deps=[document_topics, language_consistency], partitions_def=CORPORA, group_name="results", kinds={"parquet"})
def report_tables(
    context: dg.AssetExecutionContext, project: dg.ResourceParam[ProjectResource]
) -> dg.MaterializeResult:
    """Term counts, word graphs, places on the maps and masked excerpts, for each model of the corpus."""
    with project.working_on(context.partition_key) as chain:
        return materialised(store_report_tables(chain))


@dg.asset(deps=["warehouse"], group_name="results", kinds={"plotly"})
def report(project: dg.ResourceParam[ProjectResource]) -> dg.MaterializeResult:
    """`report/CORPUS.html` for each corpus: one file that opens offline, drawn from the warehouse."""
    with project.retrying():
        paths = write_reports(project.open())
    return dg.MaterializeResult(metadata={"paths": list(map(str, paths)), "dagster/row_count": len(paths)})
