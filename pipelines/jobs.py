"""The definitions of one project. One job cannot mix partitionings, so there are four."""

from pathlib import Path

import dagster as dg

from polytopic import assets
from polytopic.store.outputs import escape
from polytopic.store.project import Project

READ, MODEL, COMPARE, PUBLISH = "read_corpus", "model_language", "compare_languages", "publish"
language_key = assets.language_key


def register_corpora(project: Project, instance: dg.DagsterInstance) -> None:
    """Give each corpus in the settings its partition."""
    instance.add_dynamic_partitions(assets.CORPORA.name, [escape(name) for name in project.corpora])


def build_definitions(folder: Path, draft: str | None = None) -> dg.Definitions:
    @dg.sensor(default_status=dg.DefaultSensorStatus.RUNNING)
    def corpus_partitions(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Add a partition for each new corpus in polytopic.toml."""
        register_corpora(Project(folder), context.instance)
        return dg.SkipReason("Every corpus has its partition.")

    selections = {
        READ: [assets.documents],
        MODEL: assets.LANGUAGE_ASSETS,
        COMPARE: assets.CROSSLINGUAL_ASSETS,
        PUBLISH: [assets.warehouse],
    }
    return dg.Definitions(
        assets=[asset for selection in selections.values() for asset in selection],
        jobs=[dg.define_asset_job(name, selection) for name, selection in selections.items()],
        sensors=[corpus_partitions],
        resources={"project": assets.ProjectResource(folder, draft)},
        # The steps of a run follow one another, so a process for each would only add its start-up.
        executor=dg.in_process_executor,
    )
