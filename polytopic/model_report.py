"""The report of a model in memory: its tables fill a warehouse of their own, and the page is drawn from that."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.corpus.dates import parse_dates
from polytopic.crosslingual.alignment import align_by_id
from polytopic.errors import InputError
from polytopic.fitting import Reader
from polytopic.languages import supported_languages
from polytopic.report.details import Language, detail_tables
from polytopic.report.page import page
from polytopic.routing import Column
from polytopic.settings import FitSettings, ReadSettings
from polytopic.shards import Shards
from polytopic.store.outputs import JOINT
from polytopic.store.warehouse import warehouse_in_memory
from polytopic.text.analysis import token_table
from polytopic.texts import as_column, as_texts, hash_text, hash_texts
from polytopic.topics.hierarchy import relations
from polytopic.topics.navigation import Tree, with_documents
from polytopic.topics.result import Topics
from polytopic.topics.sample import RawTexts
from polytopic.topics.scores import score_topics, with_own_figures
from polytopic.topics.statuses import NO_SIMILAR_TOPIC, NO_USABLE_WORD, wordless_statuses


@dataclass(frozen=True)
class Fitted:
    """The parts of a `TopicModel`, by language. A loaded one has no `uses` or `raw`."""

    settings: FitSettings
    readers: Mapping[str, Reader]
    topics: Mapping[str, Topics]
    tree: Tree
    uses: Mapping[str, list[pa.Table]]
    raw: RawTexts | None


def _unassigned(fitted: Fitted) -> np.ndarray:
    """Return why each document would have no topic, as far as the model and the texts at hand can tell."""
    documents = fitted.tree.documents
    hashes, status = documents["text_hash"].to_numpy(), np.full(len(documents), NO_SIMILAR_TOPIC, object)
    for lang, uses in fitted.uses.items():
        wordless = (documents["lang"].to_numpy() == lang) & (documents["topic_id"].to_numpy() < 0)
        wordless[wordless] = ~np.isin(hashes[wordless], np.concatenate([shard["text_hash"] for shard in uses]))
        status[wordless] = wordless_statuses(hashes[wordless], fitted.raw, lang) if fitted.raw else NO_USABLE_WORD
    return status


def _documents(fitted: Fitted, labels: Column, dates: Column) -> pa.Table:
    documents = fitted.tree.documents
    n, lang = len(documents), documents["lang"].to_numpy()
    reasons = {
        "ok": documents["topic_id"].to_numpy() >= 0,
        "empty": documents["text_hash"].to_numpy() == hash_text(b""),
        "too short": ~lang.astype(bool),
        "unsupported language": ~np.isin(lang, supported_languages()),
        "other language": ~np.isin(lang, list(fitted.readers)),
    }
    label, date = as_column(labels, n, "labels"), as_column(dates, n, "dates")
    columns = {
        "doc_id": documents["document"].cast(pa.string()),
        "status": np.select(list(reasons.values()), list(reasons), _unassigned(fitted)),
        "label": label,
        "date": parse_dates(pa.chunked_array([date]), ReadSettings.model_construct()),
    }
    return pa.table(columns | {name: documents[name] for name in ("lang", "text_hash", "topic_id")})


def _language(fitted: Fitted, lang: str, documents: pa.Table, texts: tuple[pa.Array, pa.Array] | None) -> Language:
    reader, settings = fitted.readers[lang], fitted.settings
    uses = Shards.of(fitted.uses[lang]) if fitted.uses else None
    if texts is None:
        return Language(lang, documents, reader.vocabulary, uses, None)
    column, hashes = texts

    def read(wanted: Collection[int]) -> dict[int, str]:
        found = column.take(pc.index_in(pa.array(wanted, pa.uint64()), hashes))
        return dict(zip(wanted, found.to_pylist(), strict=True))

    if uses is None:
        own = pc.is_in(hashes, documents["text_hash"].combine_chunks())
        uses = reader.uses(column.filter(own), hashes.filter(own).to_numpy(), settings).kept()
    analyse = partial(token_table, lang=lang, settings=settings.text, engine=reader.engine(settings))
    return Language(lang, documents, reader.vocabulary, uses, (read, analyse))


def _tables(fitted: Fitted, language: Language, raw: RawTexts | None) -> Iterator[tuple[str, pa.Table]]:
    topics, documents = fitted.topics[language.lang], language.documents.sort_by("doc_id")
    below = fitted.tree.document_subtopics.select(["text_hash", "topic_id"]).group_by(["text_hash", "topic_id"])
    by_document = partial(documents.select(["doc_id", "text_hash"]).join, keys="text_hash", join_type="inner")
    if language.uses is None:
        main = documents.filter(pc.field("topic_id") >= 0)
        shares = main.select(["doc_id", "text_hash", "topic_id"]).append_column("rank", pa.repeat(1, len(main)))
    else:
        shares = by_document(pa.concat_tables(language.uses.map(partial(topics.assign, raw=raw))))
        scored = documents.filter(pc.field("status") != "empty")
        yield "topic_metrics", with_own_figures(score_topics(topics, language.uses, scored), topics)
    tables = {
        "topics": topics.topics,
        "topic_terms": topics.topic_terms,
        "topic_relations": relations(topics),
        "typical_documents": with_documents(topics.typical_texts, documents, "doc_id"),
        "document_topics": shares,
        "document_subtopics": by_document(below.aggregate([])),
    }
    details = detail_tables(language, tables, [shares, tables["document_subtopics"]])
    yield from (tables | dict(topics.extras) | details).items()


def model_page(
    fitted: Fitted, title: str, texts: Column, labels: Column, dates: Column, only: Mapping[str, Any] | None = None
) -> str:
    documents, given = _documents(fitted, labels, dates), None
    if texts is not None:
        given = (column := as_texts(texts)), pa.array(hash_texts(column))
        if missing := len(documents.filter(~pc.field("text_hash").isin(given[1]) & (pc.field("status") == "ok"))):
            raise InputError(f"Pass the texts that the model was fitted on: {missing:,} of them are not among these.")
    raw = fitted.raw or (given and RawTexts.of(given[0], given[1].to_numpy()))
    model = JOINT if len(fitted.readers) > 1 else fitted.settings.methods[0]
    parts: list[tuple[str, str | None, pa.Table]] = [("documents", None, documents)]
    for lang in fitted.readers:
        own = documents.filter(pc.field("lang") == lang)
        parts += [(name, lang, table) for name, table in _tables(fitted, _language(fitted, lang, own, given), raw)]
    if model == JOINT:
        parts.append(("topic_alignment", None, align_by_id(fitted.topics)))
    with warehouse_in_memory(title, model, parts) as database:
        return page(database, title, only)
