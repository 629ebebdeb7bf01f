"""Measure joint topics, alignment, term translations and the consistency report."""

import gzip
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import tomlkit
from sklearn.metrics import adjusted_mutual_info_score as ami

import polytopic
from common import Material, parser, print_table, untranslated
from polytopic.store.chain import LANGUAGE_STAGES, Chain
from polytopic.store.crosslingual import store_alignment, store_consistency, store_joint_topics
from polytopic.store.documents import store_documents
from polytopic.store.project import Project
from polytopic.store.report import store_report_tables
from polytopic.store.revisions import publish
from polytopic.store.stages import store_language_stage

Rows = list[dict[str, Any]]
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Run:
    """The pipeline's stages on some rows, in a folder of their own. `seconds` are CPU time."""

    def __init__(self, rows: Rows, encoder: str | None = None, hide_ids: bool = False) -> None:
        self._temporary = TemporaryDirectory()
        self.folder = Path(self._temporary.name)
        kept = [{name: row.get(name) for name in ("id", "lang", "text", "label")} for row in rows]
        for row in kept if hide_ids else ():
            row["id"] = f"{row['lang']} {row['id']}"
        pq.write_table(pa.Table.from_pylist(kept), self.folder / "c.parquet")
        settings = {"sources": ["c.parquet"], "crosslingual": {"encoder": encoder} if encoder else {}}
        (self.folder / "polytopic.toml").write_text(tomlkit.dumps({"corpora": {"c": settings}}))
        store_documents(chain := Chain(Project(self.folder), "c"))
        start = time.process_time()
        for lang in chain.languages:
            for stage in LANGUAGE_STAGES:
                store_language_stage(chain, lang, stage)
        middle = time.process_time()
        for store in (store_alignment, store_joint_topics, store_consistency):
            store(chain)
        self.seconds = {"Per-language CPU s": middle - start, "Cross-language CPU s": time.process_time() - middle}
        store_report_tables(chain)
        publish(chain.project)

    def query(self, sql: str, *parameters: object) -> list[tuple]:
        with duckdb.connect(self.folder / "warehouse.duckdb", read_only=True) as database:
            return database.execute(sql, parameters).fetchall()

    def topics(self, model: str) -> dict[tuple[str, str], int]:
        found = self.query("SELECT lang, doc_id, topic_id FROM document_topics WHERE rank = 1 AND model = ?", model)
        return defaultdict(
            lambda: -1, {(lang, doc_id.removeprefix(f"{lang} ")): topic for lang, doc_id, topic in found}
        )


def read(material: Material, name: str, split: str | None = None) -> Rows:
    return pq.read_table(material.corpus(name), filters=split and [("split", "=", split)]).sort_by("id").to_pylist()


def held_out(material: Material, _: Sequence[str | None]) -> Iterator[dict]:
    """Fit on europarl's train split. Give agreement and coherence (top five terms) on the test split."""
    run, test = Run(read(material, "europarl", "train")), read(material, "europarl", "test")
    texts = {lang: [row["text"] for row in test if row["lang"] == lang] for lang in ("en", "it", "fr", "de", "es")}
    for name in ("community", "joint"):
        models = {lang: polytopic.load(run.folder, lang=lang, model=name) for lang in texts}
        topics = [model.predict(texts[lang]) for lang, model in models.items()]
        scores = [ami(*pair) for pair in combinations(topics, 2)]
        row = {"Model": name, "Topics": mean(len(model.topics()) for model in models.values())}
        row |= {"Mean AMI": mean(scores), "Lowest AMI": min(scores)}
        for lang, model in models.items():
            figures = model.evaluate(texts[lang], top_n=5).to_pylist()
            row[f"C_V {lang}"] = next(f["value"] for f in figures if (f["topic_id"], f["metric"]) == (None, "c_v"))
        yield row | (run.seconds if name == "joint" else {})


def alignment(material: Material, encoders: Sequence[str | None]) -> Iterator[dict]:
    """Hide the ids, and judge the matches by the Dice overlap of the topics' documents."""
    for name in ("europarl", "ntrex", "sib200"):
        rows = read(material, name)
        ids, langs = (sorted({row[column] for row in rows}) for column in ("id", "lang"))
        pairs = [pair for pair in combinations(langs, 2) if name == "europarl" or "hi" in pair]
        for encoder in encoders:
            run = Run(rows, encoder, hide_ids=True)
            topic = run.topics("community")
            sizes = Counter((lang, found) for (lang, _), found in topic.items())
            together = Counter((a, topic[a, i], b, topic[b, i]) for a, b in pairs for i in ids)
            dice = {key: 2 * n / (sizes[key[:2]] + sizes[key[2:]]) for key, n in together.items() if -1 not in key}
            sql = """SELECT lang, topic_id, other_lang, other_topic_id FROM topic_alignment
                WHERE model = 'community' AND other_topic_id IS NOT NULL"""
            claimed = {match for match in run.query(sql) if match[::2] in pairs}
            true = {key for key, overlap in dice.items() if overlap > 0.5}
            yield {
                "Corpus": name,
                "Encoder": bool(encoder),
                "Pairs above 0.5 found": f"{len(true & claimed)} of {len(true)}",
                "Claimed pairs above 0.25": f"{sum(dice.get(match, 0) > 0.25 for match in claimed)} of {len(claimed)}",
            }


def label_scores(rows: Rows, topics: Sequence[int]) -> dict[str, Any]:
    """Each corpus has labels of its own, so AMI is the mean over languages."""
    by_language = defaultdict(list)
    for row, topic in zip(rows, topics, strict=True):
        by_language[row["lang"]].append((row["label"] or "", topic))
    return {"AMI": mean(ami(*zip(*pairs, strict=True)) for pairs in by_language.values())}


def spans(rows: Rows, topics: Sequence[int]) -> dict[str, Any]:
    """A topic spans languages if none has over 80% of it. Sport is a label in English, French and German."""
    langs: defaultdict[int, Counter] = defaultdict(Counter)
    sport: defaultdict[int, Counter] = defaultdict(Counter)
    for row, topic in zip(rows, topics, strict=True):
        if topic >= 0:
            langs[topic][row["lang"]] += 1
            sport[topic][row["lang"]] += (row["label"] or "").lower().startswith("sport")
    shared = sum(count.total() for count in langs.values() if max(count.values()) <= 0.8 * count.total())
    largest = +max(sport.values(), key=Counter.total)
    return {
        "Topics": len(langs),
        "Assigned": mean(float(topic >= 0) for topic in topics),
        "In spanning topics": shared / len(rows),
        "Largest sport topic": ", ".join(f"{lang} {n}" for lang, n in sorted(largest.items())),
    }


def without_translations(material: Material, encoders: Sequence[str | None], peer: dict) -> Iterator[dict]:
    for name, rows in untranslated(material).items():
        for encoder in encoders:
            run = Run(rows, encoder, hide_ids=True)
            own, joint = (
                [found[row["lang"], row["id"]] for row in rows] for found in map(run.topics, ("community", "joint"))
            )
            if not encoder:
                yield {"Corpus": name, "Model": "per language"} | label_scores(rows, own)
            scores = label_scores(rows, joint) | spans(rows, joint) | run.seconds
            yield {"Corpus": name, "Model": "joint, encoder" if encoder else "joint"} | scores
        if name in peer:
            yield {"Corpus": name, "Model": "BERTopic"} | label_scores(rows, peer[name]) | spans(rows, peer[name])


def translations(material: Material, _: Sequence[str | None]) -> Iterator[dict]:
    """Judge the English terms that have a lexicon translation among the other language's terms, in any inflection."""
    for name, hide_ids in (("europarl", False), ("europarl", True), ("ntrex", False)):
        run = Run(read(material, name), hide_ids=hide_ids)
        stored = f"{run.folder}/data/terms/**/*.parquet"
        spellings = dict(
            duckdb.execute("SELECT lang, list(spelling) FROM read_parquet(?) GROUP BY 1", [stored]).fetchall()
        )
        row: dict[str, Any] = {"Corpus": name + ", ids hidden" * hide_ids}
        for lang in sorted(spellings.keys() - {"en"}):
            with gzip.open(material.folder / "data" / "lexicons" / f"en-{lang}.tsv.gz", "rt", encoding="utf-8") as file:
                english, foreign, _ = zip(*(line.split("\t") for line in file), strict=True)
            present = set(as_terms(spellings[lang], lang)) - {()}
            lexicon: defaultdict[str, set] = defaultdict(set)
            for word, translation in zip(english, as_terms(foreign, lang), strict=True):
                lexicon[word.lower()] |= {translation} & present
            found = dict(
                run.query("SELECT term, other_term FROM term_translations WHERE lang = 'en' AND other_lang = ?", lang)
            )
            judged = [word for word in spellings["en"] if lexicon[word.lower()]]
            answered = [word for word in judged if word in found]
            answers = as_terms([found[word] for word in answered], lang)
            right = sum(answer in lexicon[word.lower()] for word, answer in zip(answered, answers, strict=True))
            row[lang] = f"{right / len(answered):.2f} ({len(answered)} of {len(judged)})"
        yield row


def as_terms(words: Sequence[str], lang: str) -> list[tuple[str, ...]]:
    return list(map(tuple, polytopic.terms(words, lang)))


def faults(material: Material, _: Sequence[str | None]) -> Iterator[dict]:
    rows = read(material, "europarl")
    italian = [row for row in rows if row["lang"] == "it"]
    others, ids = [row for row in rows if row["lang"] != "it"], [row["id"] for row in italian]
    random.Random(0).shuffle(ids)
    theme = {row["label"] for row in italian if "competition" in (row["label"] or "").lower()}
    for fault, texts in {
        "none": italian,
        "Italian shuffled against its ids": [row | {"id": new} for row, new in zip(italian, ids, strict=True)],
        "Italian without the debates on competition": [row for row in italian if row["label"] not in theme],
    }.items():
        run = Run(others + texts)
        warnings = run.query("SELECT lang || ': ' || detail FROM language_warnings")
        lowest = run.query("SELECT printf('%s: %s (%.1f)', lang, name, z) FROM topic_prevalence ORDER BY z LIMIT 1")
        yield {"Fault": fault, "Warnings": " ".join(text for (text,) in warnings), "Lowest z": lowest[0][0]}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--encoder", action="store_true", help=f"also run with {ENCODER}")
    options.add_argument("--peer", type=Path, help="what languages_peer.py printed")
    options.add_argument("--only", nargs="+", metavar="TABLE")
    arguments = options.parse_args()
    lines = arguments.peer.read_text().splitlines() if arguments.peer else []
    peer = {name: topics for line in lines for name, topics in json.loads(line).items()}
    tables: dict[str, Callable[..., Iterator[dict]]] = {
        "held-out": held_out,
        "alignment": alignment,
        "untranslated": partial(without_translations, peer=peer),
        "translations": translations,
        "faults": faults,
    }
    for name in arguments.only or tables:
        print_table(list(tables[name](arguments.material, [None, ENCODER][: 1 + arguments.encoder])))


if __name__ == "__main__":
    main()
