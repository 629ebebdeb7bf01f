"""All of a project's Dagster definitions, with its schedule and sensors."""

import time
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path

import dagster as dg

from polytopic.corpus.sources import source_files
from polytopic.errors import InputError
from polytopic.store.outputs import fingerprint
from polytopic.store.project import Project

from .jobs import asset_definitions, register_corpora
from .runner import end_dead_runs, execute, planned
from .update import update

UPDATE = "update_project"
_SETTLING_SECONDS = 1
_WAITING = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]


def _state_of_files(project: Project) -> str:
    """A missing source is a state too, so that the run which reports it is started once."""
    states: list[object] = [project.settings_path.stat().st_mtime_ns]
    for corpus in project.corpora:
        try:
            files = source_files(project.sources_of(corpus), project.folder)
            states += [(str(file.path), file.states) for file in files]
        except (InputError, OSError) as error:
            states.append(str(error))
    return fingerprint(states)


def _schedules(project: Project, job: dg.JobDefinition) -> list[dg.ScheduleDefinition]:
    if not (cron := project.nightly.schedule):
        return []
    try:
        schedule = dg.ScheduleDefinition(
            "nightly",
            job=job,
            cron_schedule=cron,
            execution_timezone=project.nightly.timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
    except dg.DagsterInvalidDefinitionError:
        raise InputError(
            f'In {project.settings_path}: {cron!r} is no cron schedule. Write one like "0 2 * * *".'
        ) from None
    return [schedule]


def build_definitions(folder: str | PathLike[str]) -> dg.Definitions:
    """Return the assets, checks, jobs, schedule and sensors of the project in a folder."""
    project = Project(home := Path(folder).resolve())

    @dg.op(description="Launch a run for each job and partition that is out of date, in order.")
    def follow_plan(context: dg.OpExecutionContext) -> None:
        with Project(home).alone():
            now = Project(home)
            context.instance.add_run_tags(context.run_id, planned(now))
            run_steps = partial(execute, now, context.instance, parent_id=context.run_id)
            if not update(now, list(now.corpora), run_steps):
                context.log.info("Everything is up to date.")

    @dg.job(name=UPDATE, executor_def=dg.in_process_executor)
    def update_project() -> None:
        """Bring every corpus and the warehouse up to date, as `polytopic run` does."""
        follow_plan()

    @dg.sensor(
        job=update_project,
        minimum_interval_seconds=project.nightly.watch_seconds,
        default_status=dg.DefaultSensorStatus["RUNNING" if project.nightly.watch_seconds else "STOPPED"],
    )
    def changed_files(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Start an update when a source or polytopic.toml has changed."""
        if (state := _state_of_files(Project(home))) == context.cursor:
            return dg.SkipReason("No file has changed.")
        time.sleep(_SETTLING_SECONDS)
        if state != _state_of_files(Project(home)):
            return dg.SkipReason("A file is still being written.")
        if context.instance.get_runs_count(dg.RunsFilter(job_name=UPDATE, statuses=_WAITING)):
            return dg.SkipReason("An update is already waiting.")
        context.update_cursor(state)
        return dg.RunRequest()

    @dg.sensor(default_status=dg.DefaultSensorStatus.RUNNING)
    def corpus_partitions(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Keep a partition for each corpus in polytopic.toml, and free the places of runs that were killed."""
        with suppress(TimeoutError), project.lock.acquire(blocking=False):
            register_corpora(Project(home), context.instance)
            end_dead_runs(context.instance, project)
        return dg.SkipReason("It starts no runs.")

    automation = dg.Definitions(
        jobs=[update_project],
        schedules=_schedules(project, update_project),
        sensors=[changed_files, corpus_partitions],
    )
    return dg.Definitions.merge(asset_definitions(project), automation)
