"""`polytopic compare`: what its options mean, and what it prints."""

from collections.abc import Iterator, Sequence
from typing import Any

from polytopic.errors import InputError
from polytopic.settings.fit import METHODS, method_names
from polytopic.store.chain import Chain
from polytopic.store.comparison import store_comparison
from polytopic.store.outputs import Output
from polytopic.store.project import Project
from polytopic.store.published import Published
from polytopic.store.report import write_reports
from polytopic.store.revisions import publish_comparisons

AUTO = "auto"
_COLUMNS = {
    "n_topics": ("topics", "d"),
    "npmi": ("NPMI", ".3f"),
    "c_v": ("C_v", ".3f"),
    "unique_share": ("diversity", ".2f"),
    "ami": ("label AMI", ".3f"),
    "agreement": ("others' AMI", ".3f"),
    "assigned_share": ("assigned", ".0%"),
    "perplexity": ("perplexity", ",.0f"),
    "seconds": ("seconds", ".1f"),
}


def _numbers(given: Sequence[str]) -> list[int | None]:
    words = " ".join(given).lower().replace(",", " ").split()
    if wrong := [word for word in words if word != AUTO and not word.isdecimal()]:
        raise InputError(f"--topics takes numbers and {AUTO}, as in 5,10,{AUTO}, but not {wrong[0]!r}.")
    return list(dict.fromkeys(None if word == AUTO else int(word) for word in words))


def _lines(output: Output) -> Iterator[str]:
    rows, pairs = (output.table(name).to_pylist() for name in ("comparison", "comparison_agreement"))
    for row in rows:
        own = (pair for pair in pairs if (pair["model"], pair["topics_asked"]) == (row["model"], row["topics_asked"]))
        others = [pair["ami"] for pair in own if pair["other_model"] != row["model"]]
        row["agreement"] = sum(others) / len(others) if others else None
    shown = {name: column for name, column in _COLUMNS.items() if any(row[name] is not None for row in rows)}

    def line(method: str, asked: Any, cells: Sequence[str]) -> str:
        padded = (cell.rjust(max(len(title), 6)) for cell, (title, _) in zip(cells, shown.values(), strict=False))
        return f"  {method:<12}  {asked:>5}  {'  '.join(padded)}"

    yield f"\n{output.corpus} ({output.lang})\n"
    yield line("method", "asked", [title for title, _ in shown.values()])
    for row in rows:
        cells = ["" if row[name] is None else format(row[name], form) for name, (_, form) in shown.items()]
        start = row["model"], row["topics_asked"] or AUTO
        yield line(*start, []) + row["note"] if row["note"] else line(*start, cells)


def compared(
    project: Project, corpus: str | None, lang: str | None, methods: Sequence[str], topics: Sequence[str]
) -> tuple[str, list[str]]:
    """Store and publish a comparison. Return the corpus's name, and the lines of its tables."""
    names, numbers = method_names(methods) if methods else None, _numbers(topics)
    # Before the lock too, so that a mistake makes no folder.
    Published(project, corpus, lang)
    with project.alone():
        published = Published(project := Project(project.folder), corpus, lang)
        project.check_owner()
        chain = Chain(project, published.corpus)
        # `embedding` downloads a model, which only a user who asks for it should wait for.
        usual = [*chain.listed.methods, *(name for name in METHODS if name != "embedding")]
        outputs = [store_comparison(chain, one, names or method_names(usual), numbers) for one in published.langs]
        publish_comparisons(project, chain.corpus, outputs)
        write_reports(project)
        return chain.corpus, [line for output in outputs for line in _lines(output)]
