"""The order in which a project's jobs run."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from polytopic.store.chain import Chain
from polytopic.store.outputs import escape
from polytopic.store.project import Project

from .jobs import COMPARE, MODEL, PUBLISH, READ, language_key


class Step(NamedTuple):
    job: str
    partition_key: str | None


def plan(project: Project, corpora: Iterable[str]) -> Iterator[Step]:
    """Yield the steps. Run each before asking for the next: the documents decide which languages follow."""
    for corpus in corpora:
        key = escape(corpus)
        yield Step(READ, key)
        for lang in Chain(project, corpus).languages:
            yield Step(MODEL, language_key(key, lang))
        yield Step(COMPARE, key)
    yield Step(PUBLISH, None)
