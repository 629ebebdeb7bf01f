"""What each command does, once its arguments are parsed."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import duckdb

from polytopic.corpus.sources import corpus_name, source_files
from polytopic.errors import InputError
from polytopic.locations import Location, is_url, location
from polytopic.settings.engines import from_options
from polytopic.settings.fit import method_names
from polytopic.store.chain import Chain
from polytopic.store.files import write_parquet
from polytopic.store.manifests import current_manifest
from polytopic.store.project import Project
from polytopic.store.published import Published
from polytopic.store.report import report_path
from polytopic.store.revisions import published_findings
from polytopic.store.storage import take_over_storage

from .assign import assigned, check_destination
from .demo import write_demo
from .explore import Explorer
from .planner import Step
from .terminal import say
from .update import update


def _project(out: str, storage: str | None = None, cluster: str | None = None) -> Project:
    if is_url(out):
        raise InputError(
            "--out is a folder on this machine. To keep the results on S3, add: --storage s3://BUCKET/PREFIX"
        )
    if Path(out).is_file():
        raise InputError(f"{out} is a file. Pass a folder to --out.")
    return Project(Path(out).resolve()).with_setting("storage", storage).with_setting("cluster", cluster)


def _drafted(
    project: Project,
    inputs: Sequence[Location],
    corpus: str | None,
    options: Mapping[str, Any],
    new_paths: Literal["add", "replace"] | None,
) -> tuple[Project, list[str]]:
    """Return the project with the command line's changes, and the corpora to run."""
    if inputs:
        source_files(inputs, project.folder)
        corpora = [corpus_name(inputs) if corpus is None else corpus]
    elif corpus is not None:
        project.settings_of(corpus)
        corpora = [corpus]
    elif not (corpora := list(project.corpora)):
        raise InputError(f"{project.settings_path} lists no corpus. Add one with: polytopic run INPUT --out DIR")
    for name in corpora:
        project = project.with_corpus(name, inputs, options, new_paths)
    return project, corpora


def _update(project: Project, corpora: Sequence[str]) -> None:
    def through_dagster(steps: Iterable[Step]) -> None:
        # Dagster takes a second to import, which a run with nothing to do need not wait for.
        from .instance import open_instance
        from .runner import execute

        with open_instance(project) as instance:
            execute(project, instance, steps)

    if not update(project, corpora, through_dagster):
        say("Everything is up to date.", file=sys.stderr)


def run(
    out: str,
    inputs: Sequence[str] = (),
    corpus: str | None = None,
    new_paths: Literal["add", "replace"] | None = None,
    force: bool = False,
    storage: str | None = None,
    cluster: str | None = None,
    take_over: bool = False,
    **options: Any,
) -> None:
    from .summary import describe, describe_changes

    if "method" in options:
        names = method_names(options["method"])
        options["method"] = list(names) if len(names) > 1 else names[0]
    if "engine" in options:
        options["engine"] = from_options(options["engine"])
    paths = list(map(location, inputs))
    if take_over:
        with (project := _project(out, storage, cluster)).alone():
            take_over_storage(project)
    # Once before the lock, so that a mistake makes no folder, and again under it, on the settings as they then are.
    project, _ = _drafted(_project(out, storage, cluster), paths, corpus, options, new_paths)
    with project.alone():
        project, corpora = _drafted(_project(out, storage, cluster), paths, corpus, options, new_paths)
        before = {name: Chain(project, name).last("documents", None) for name in corpora}
        _update(replace(project, forced=force), corpora)
        for name in corpora:
            say(describe_changes(project, name, before[name]))
        for finding in published_findings(current_manifest(project)):
            say(f"Warning: {finding.message}", file=sys.stderr)
        # Someone who has the unchanged warehouse open for writing keeps all other readers out.
        with suppress(duckdb.IOException):
            for name in corpora:
                say(*describe(project, name))
    say(f"\nWarehouse  {project.copy_of(project.warehouse)}")
    say(f"Parquet    {project.data}\nSettings   {project.settings_path}")
    for name in corpora:
        say(f"Report     {project.copy_of(report_path(project, name))}")


def assign(
    out: str, inputs: Sequence[str], to: str, corpus: str | None = None, model: str | None = None, **columns: str
) -> None:
    project, paths, destination = _project(out), list(map(location, inputs)), location(to)
    check_destination(project, paths, destination)
    write_parquet(destination, rows := assigned(project, paths, corpus, model, **columns))
    say(f"{len(rows) - rows['topic_id'].null_count:,} of {len(rows):,} documents have a topic: {to}")


def compare(
    out: str, methods: Sequence[str], topics: Sequence[str], corpus: str | None = None, lang: str | None = None
) -> None:
    from .compare import compared

    corpus, lines = compared(project := _project(out), corpus, lang, methods, topics)
    say(*lines)
    say(f"\nWarehouse  {project.copy_of(project.warehouse)}")
    say(f"Report     {project.copy_of(report_path(project, corpus))}")


def demo(out: str) -> None:
    run(out, [str(write_demo(_project(out).folder))], "demo")


def explore(
    out: str, words: Sequence[str], corpus: str | None = None, lang: str | None = None, model: str | None = None
) -> None:
    explorer = Explorer(Published(_project(out), corpus, lang, model))
    if words:
        explorer.run(" ".join(words))
    else:
        explorer.converse()


def ui(out: str, port: int) -> None:
    from .instance import serve_ui

    serve_ui(_project(out), port)
