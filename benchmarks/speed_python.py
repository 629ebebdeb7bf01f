"""Time `TopicModel` and `analyse`, each turn in a new process. As for the peers, imports and reading are left out."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from subprocess import TimeoutExpired

import pyarrow.parquet as pq

from common import Material, last_json_line, print_table
from polytopic import TopicModel, analyse, load

# All those over half a million words, and some that are smaller or have short texts.
CORPORA = (
    "20ng:en", "europarl_en:en", "reuters:en", "hindi_news:hi", "bbc:en", "spanish_news:es", "french_news:fr",
    "tweets:en", "europarl:it", "german_news:de", "stackoverflow:en",
)  # fmt: skip
MANY_LABELS = 20
PATIENCE_SECONDS = 30


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _one_by_one(model: TopicModel, texts: list[str]) -> float:
    return median(_seconds(partial(model.predict, [text])) for text in texts[:100])


def _features(texts: list[str], lang: str) -> dict[str, float]:
    model = TopicModel(lang)
    million = [f"{' '.join(texts[n % len(texts)].split(maxsplit=18)[:18])} {n}" for n in range(10**6)]
    return {
        "fit": _seconds(lambda: model.fit(texts)),
        "sub-topics": _seconds(lambda: model.topics(2)),
        "evaluate": _seconds(lambda: model.evaluate(texts)),
        "report": _seconds(lambda: model.report(texts)),
        "predict, one text a call": _one_by_one(model, texts),
        "predict, a text among all": _seconds(lambda: model.predict(texts)) / len(texts),
        "predict a million openings": _seconds(lambda: model.predict(million)),
    }


def _turn(what: str, corpus: str, lang: str, saved: str = "") -> dict[str, float]:
    texts = pq.read_table(corpus, filters=[("lang", "=", lang)])["text"].to_pylist()
    turns: dict[str, Callable[[], dict[str, float]]] = {
        "fit": lambda: {"seconds": _seconds(lambda: TopicModel(lang).fit(texts))},
        "analyse": lambda: {"seconds": _seconds(lambda: analyse(texts, lang))},
        "features": lambda: _features(texts, lang),
        "load": lambda: {
            name: _seconds(lambda: load(saved).predict(texts[:1]))
            for name in ("load and predict one, first in a process", "load and predict one, again")
        },
    }
    figures = turns[what]()
    peak_kib = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return figures | {"peak MiB": peak_kib // 1024}


def _in_new_process(*arguments: str | Path) -> dict[str, float]:
    return last_json_line([sys.executable, __file__, *arguments])


def print_fits(material: Material, corpora: list[str], runs: int) -> None:
    """Compare with NMF, which is told the number of labels. Where they are many, it also runs with 20 topics."""
    rows = []
    for corpus, lang in (entry.split(":") for entry in corpora):
        table = pq.read_table(path := material.corpus(corpus), filters=[("lang", "=", lang)])
        words = sum(len(text.split()) for text in table["text"].to_pylist())
        row, peer_path = {"Corpus": f"`{corpus}`, {lang}", "Million words": f"{words / 1e6:.2f}"}, path
        with tempfile.TemporaryDirectory() as folder:
            if "label" in table.column_names and (n_labels := len(table["label"].unique())) > MANY_LABELS:
                pq.write_table(table.drop_columns("label"), peer_path := Path(folder) / path.name)
                told = f"over {PATIENCE_SECONDS}"
                with suppress(TimeoutExpired):
                    told = f"{material.peer('nmf', path, lang, PATIENCE_SECONDS)['seconds']:.1f}"
                told += f" ({n_labels})"
            else:
                told = ""
            # In turns, so that a machine whose speed drifts treats all alike.
            turns = [
                (
                    _in_new_process("fit", path, lang),
                    material.peer("nmf", peer_path, lang),
                    _in_new_process("analyse", path, lang),
                )
                for _ in range(runs)
            ]
        fit, nmf, analysis = (median(turn["seconds"] for turn in column) for column in zip(*turns, strict=True))
        figures = {"`fit`": fit, "NMF": nmf, "NMF ÷ `fit`": nmf / fit, "`analyse`": analysis}
        row |= {name: f"{figure:.2f}" for name, figure in figures.items()}
        rows.append(row | {"Peak MiB": f"{turns[0][0]['peak MiB']:,}", "NMF, a topic for each label": told})
    print_table(rows)


def print_peers(material: Material, peers: list[str]) -> None:
    path = material.corpus("bbc")
    fit, seconds = (
        _in_new_process("fit", path, "en")["seconds"],
        [material.peer(p, path, "en")["seconds"] for p in peers],
    )
    print_table(
        [
            {"On `bbc`": peer, "Seconds": f"{taken:.1f}", "÷ `fit`": f"{taken / fit:.0f}"}
            for peer, taken in zip(peers, seconds, strict=True)
        ]
    )


def print_features(material: Material) -> None:
    rows: dict[str, dict[str, str]] = {}
    for corpus in ("bbc", "20ng"):
        path = material.corpus(corpus)
        with tempfile.TemporaryDirectory() as saved:
            TopicModel("en").fit(material.rows(corpus, "en")["text"]).save(saved)
            figures = _in_new_process("load", path, "en", saved) | _in_new_process("features", path, "en")
        for name, figure in figures.items():
            cells = {corpus: f"{figure:,}"}
            if name != "peak MiB":
                cells = {corpus: f"{figure:.3g}", f"÷ its fit, {corpus}": f"{figure / figures['fit']:.2g}"}
            rows.setdefault(name, {"Seconds": name}).update(cells)
    print_table(sorted(rows.values(), key=lambda row: row["Seconds"] == "peak MiB"))


if __name__ == "__main__":
    print(json.dumps(_turn(*sys.argv[1:])))
