"""Run the planner's steps through Dagster, in this process."""

from collections.abc import Sequence

from polytopic.errors import InputError
from polytopic.store.chain import Chain
from polytopic.store.project import Project
from polytopic.store.revisions import remove_unused

from .instance import open_instance
from .jobs import build_definitions
from .planner import plan

# Dagster's events still reach the UI. The terminal shows our progress lines, and any error once.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialise(project: Project, corpora: Sequence[str]) -> None:
    """Bring the corpora and the warehouse up to date. The caller holds the project's lock."""
    repository = build_definitions(project.folder, project.draft).get_repository_def()
    with open_instance(project) as instance:
        try:
            for job, partition_key in plan(project, corpora):
                repository.get_job(job).execute_in_process(_QUIET, instance, partition_key)
        except InputError:
            # Nothing of a refused input stays in the folder.
            for corpus in corpora:
                Chain(project, corpus).pointer.unlink(missing_ok=True)
            remove_unused(Project(project.folder))
            raise
