"""Run the planner's steps through Dagster, in this process."""

from collections.abc import Iterable
from pathlib import Path

import dagster as dg

from polytopic.store.outputs import escape, fingerprint
from polytopic.store.project import Project

from .jobs import asset_definitions, language_key, register_corpora
from .planner import Step
from .run_history import written_together

# Dagster's events still reach the UI. The terminal shows our progress lines, and any error once.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# On runs that only ever go on under the project's lock.
PLANNED = "polytopic/planned"


def planned(project: Project) -> dict[str, str]:
    return {PLANNED: fingerprint(str(project.folder))}


def end_dead_runs(instance: dg.DagsterInstance, project: Project, spared: str | None = None) -> None:
    """Mark killed runs as failed, or they would hold their places in the queue. The caller has the lock."""
    running = [dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=running, tags=planned(project))):
        if run.run_id != spared:
            instance.report_run_failed(run, "Its process ended before it did.")


def execute(
    project: Project, instance: dg.DagsterInstance, steps: Iterable[Step], parent_id: str | None = None
) -> None:
    """Give each step a run of its own. The caller has the project alone."""
    repository = asset_definitions(project).get_repository_def()
    register_corpora(project, instance)
    end_dead_runs(instance, project, spared=parent_id)
    for step in steps:
        key = step.corpus and escape(step.corpus)
        with written_together(Path(instance.root_directory)):
            repository.get_job(step.job).execute_in_process(
                _QUIET,
                instance,
                language_key(key, step.lang) if step.lang else key,
                asset_selection=list(map(dg.AssetKey, step.assets)) if step.assets else None,
                tags=planned(project),
            )
