"""Bring a project up to date: what the command line, the schedule and the sensor all do."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from polytopic.errors import InputError
from polytopic.store.chain import Chain
from polytopic.store.cleanup import remove_unused
from polytopic.store.project import Project
from polytopic.store.report import check_reports_are_ours
from polytopic.store.storage import move_to_storage, publish_copy
from polytopic.store.warehouse_file import check_warehouse_is_ours, readmit_writers

from .planner import Step, steps_of_corpus, steps_of_project


def update(project: Project, corpora: Sequence[str], execute: Callable[[Iterable[Step]], None]) -> bool:
    """Return whether there was any work. A refused corpus stays as it was, and does not hold up the others."""
    refusals: list[InputError] = []
    worked = False

    def attempt(steps: Iterable[Step], at_stake: Sequence[str]) -> None:
        nonlocal worked
        try:
            if first := next(steps := iter(steps), None):
                worked = True
                if first.corpus and project.cluster:
                    project.cluster.check()
                execute(chain([first], steps))
        except InputError as refusal:
            refusals.append(refusal)
            for corpus in at_stake:
                staged, published = before[corpus]
                if (now := Chain(project, corpus)).published == published:
                    now.stage(staged)

    check_warehouse_is_ours(project)
    move_to_storage(project)
    with project.alone():
        check_reports_are_ours(project)
        readmit_writers(project)
        before = {corpus: (was.staged, was.published) for corpus in corpora for was in [Chain(project, corpus)]}
        for corpus in corpora:
            attempt(steps_of_corpus(project, corpus), [corpus])
        # New settings are taken by all the corpora or by none.
        if not refusals or (len(refusals) < len(corpora) and not project.has_unsaved_changes):
            attempt(steps_of_project(project), corpora)
        if not refusals:
            project.save_draft()
        if project.settings_path.exists():
            publish_copy(project, project.settings_path)
        remove_unused(Project(project.folder))
    if refusals:
        raise InputError.joined(refusals)
    return worked
