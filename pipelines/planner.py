"""The order in which a project's jobs run. What is up to date is left out, so this needs no Dagster."""

from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from polytopic.store.chain import Chain, asset_name
from polytopic.store.project import Project
from polytopic.store.report import outdated_reports
from polytopic.store.revisions import is_published

READ, MODEL, COMPARE, PUBLISH = "read_corpus", "model_language", "compare_languages", "publish"


class Step(NamedTuple):
    job: str
    corpus: str | None = None
    lang: str | None = None
    assets: list[str] | None = None
    """Where only some of the job's assets are needed."""


def steps_of_corpus(project: Project, corpus: str) -> Iterator[Step]:
    """Run each step before asking for the next: the documents decide which languages follow."""
    chain = Chain(project, corpus)
    chain.check_settings()
    documents = chain.documents_of_sources()[1]
    if not (documents.is_complete and chain.staged and chain.staged.fingerprint == documents.fingerprint):
        yield Step(READ, corpus)
    for lang in chain.languages:
        # All from the first that is out of date: with a gap among them, Dagster would not keep their order.
        stale = [
            asset_name(output.stage, method.method)
            for method in chain.methods
            for output in dropwhile(lambda output: output.is_complete, method.of_language(lang).values())
        ]
        if stale:
            yield Step(MODEL, corpus, lang, list(dict.fromkeys(stale)))
    if not all(output.is_complete for output in chain.outputs()):
        yield Step(COMPARE, corpus)


def steps_of_project(project: Project) -> Iterator[Step]:
    """The steps that follow those of the corpora."""
    if not is_published(project) or outdated_reports(project):
        yield Step(PUBLISH)
