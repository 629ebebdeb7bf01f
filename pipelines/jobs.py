"""The assets of one project, and their jobs. One job cannot mix partitionings, so there are four."""

import dagster as dg

from polytopic import assets
from polytopic.store.outputs import escape
from polytopic.store.project import Project

from .planner import COMPARE, MODEL, PUBLISH, READ

language_key = assets.language_key


def register_corpora(project: Project, instance: dg.DagsterInstance) -> None:
    """Give each corpus in the settings its partition, and take away those of removed corpora."""
    keys, known = list(map(escape, project.corpora)), instance.get_dynamic_partitions(assets.CORPORA.name)
    instance.add_dynamic_partitions(assets.CORPORA.name, [key for key in keys if key not in known])
    for key in set(known) - set(keys):
        instance.delete_dynamic_partition(assets.CORPORA.name, key)


def asset_definitions(project: Project) -> dg.Definitions:
    selections = {
        READ: [assets.documents],
        MODEL: assets.LANGUAGE_ASSETS,
        COMPARE: [*assets.CROSSLINGUAL_ASSETS, assets.report_tables],
        PUBLISH: [assets.warehouse, assets.report],
    }
    return dg.Definitions(
        assets=[asset for selection in selections.values() for asset in selection],
        # The steps of a run follow one another, so a process for each would only add its start-up.
        jobs=[
            dg.define_asset_job(name, selection, executor_def=dg.in_process_executor)
            for name, selection in selections.items()
        ],
        resources={"project": assets.ProjectResource(project.folder, project.draft, project.forced)},
    )
