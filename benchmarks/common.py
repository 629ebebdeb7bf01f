"""What the benchmarks share: the folder of corpora, its scorer and its peers."""

import argparse
import json
import random
import runpy
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from polytopic import TopicModel

LABELLED = {
    "bbc": "en",
    "20ng": "en",
    "stackoverflow": "en",
    "hindi_news": "hi",
    "french_news": "fr",
    "german_news": "de",
    "spanish_news": "es",
}
CUSTOMER = [
    ("banking77", "en"),
    *(("massive", lang) for lang in ("en", "fr", "de", "it", "es", "hi")),
    ("airline_tweets", "en"),
    ("complaints", "en"),
]


@dataclass(frozen=True)
class Material:
    """A folder with `data/corpora/NAME.parquet`, `data/treebanks`, `bench/score.py` and `bench/peers.py`."""

    folder: Path

    def corpus(self, name: str) -> Path:
        return self.folder / "data" / "corpora" / f"{name}.parquet"

    def rows(self, name: str, lang: str) -> dict[str, list]:
        return pq.read_table(self.corpus(name), filters=[("lang", "=", lang)]).to_pydict()

    def score(self, name: str, lang: str, model: TopicModel) -> dict[str, float]:
        """Score a model that was fitted on the whole corpus."""
        topics = [None if topic < 0 else topic for topic in model.labels_.tolist()]
        documents = dict(zip(self.rows(name, lang)["id"], topics, strict=True))
        result = {"topics": list(model.top_words(10).values()), "documents": documents}
        return runpy.run_path(str(self.folder / "bench" / "score.py"))["score"](self.corpus(name), lang, result)

    def peer(self, peer: str, corpus: Path, lang: str, timeout: float | None = None) -> dict[str, Any]:
        """Run a peer in a process of its own. Return its scores and `seconds`."""
        return last_json_line([sys.executable, "-B", self.folder / "bench" / "peers.py", peer, corpus, lang], timeout)


def untranslated(material: Material) -> dict[str, list[dict[str, Any]]]:
    """Return the rows of two corpora in several languages in which no text translates another."""
    europarl = pq.read_table(material.corpus("europarl")).to_pylist()
    ids, langs = (sorted({row[column] for row in europarl}) for column in ("id", "lang"))
    random.Random(0).shuffle(ids)
    lang_of = {doc_id: langs[number % len(langs)] for number, doc_id in enumerate(ids)}
    news = ("bbc", "french_news", "german_news", "hindi_news")
    return {
        "europarl fifths": [row for row in europarl if lang_of[row["id"]] == row["lang"]],
        "news": [row for name in news for row in pq.read_table(material.corpus(name)).to_pylist()],
    }


def last_json_line(command: Sequence[str | Path], timeout: float | None = None) -> dict[str, Any]:
    return json.loads(subprocess.check_output(command, text=True, timeout=timeout).splitlines()[-1])


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("material", type=lambda path: Material(Path(path)), help=Material.__doc__)
    return made


def print_table(rows: Sequence[dict[str, Any]]) -> None:
    """Print the rows as a Markdown table."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[f"{v:.3f}" if isinstance(v := row.get(name, ""), float) else str(v) for name in names] for row in rows]
    for line in (names, ["---"] * len(names), *cells):
        print(f"| {' | '.join(line)} |")
    print(flush=True)
