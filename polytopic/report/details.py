"""The tables that the report needs beyond a model's own. Their size goes with the topics, not with the documents."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import integers, matches, places_in_runs, positions_in, run_starts
from polytopic.report.excerpts import Analyse, excerpts
from polytopic.report.layout import scatter, topic_places
from polytopic.report.words import term_counts, term_relations
from polytopic.shards import Shards
from polytopic.text.matrices import presence, text_term_counts
from polytopic.text.vocabulary import Vocabulary
from polytopic.topics.ranking import top_values
from polytopic.topics.sample import Sample, draw_sample

MODEL_TABLES = ("topics", "topic_terms", "topic_relations", "typical_documents")
MOST_DOCUMENTS, MOST_TERMS = 1500, 600
MAIN_EXCERPTS, OTHER_EXCERPTS = 5, 2
# A main topic's terms below this rank are not marked in the other topics' excerpts.
_MARKED_TERMS = 20
_HIDDEN_TERM_SHARE = 0.9

# Given hashes, returns their texts.
Read = Callable[[Collection[int]], Mapping[int, str]]


@dataclass(frozen=True)
class Language:
    """What the models of one language were made from."""

    lang: str
    documents: pa.Table
    """doc_id and text_hash."""
    vocabulary: Vocabulary
    uses: Shards[pa.Table] | None
    """Without them, only the topics get places."""
    quoting: tuple[Read, Analyse] | None
    """What excerpts need, if there are to be any."""

    @cached_property
    def sample(self) -> Sample:
        assert self.uses is not None
        return draw_sample(self.uses, self.vocabulary.terms, self.lang)


@dataclass(frozen=True)
class _Members:
    """A text's hash, in order, and a topic's row, for each document at each level from 1."""

    hashes: np.ndarray
    rows: np.ndarray
    above: np.ndarray
    """The row of each topic's super-topic, or -1."""

    def __call__(self, hashes: np.ndarray) -> sparse.csr_array:
        """Return topics x texts: how many of the topic's documents have the text."""
        text, found = matches(hashes, self.hashes)
        row, text = np.append(self.rows[found], self.above[self.rows[found]]), np.tile(text, 2)
        cells = row[row >= 0], text[row >= 0]
        return sparse.csr_array((np.ones(len(cells[0]), np.int64), cells), (len(self.above), len(hashes)))


class _Details:
    def __init__(self, language: Language, tables: Mapping[str, pa.Table], assigned: Iterable[pa.Table]) -> None:
        self.language, self.tables = language, tables
        self.topics = tables["topics"].sort_by("topic_id")
        self.ids = self.topics["topic_id"].to_numpy()
        self.is_main = self.topics["level"].to_numpy() == 1
        self.main_ids = self.ids[self.is_main]
        self.spellings = language.vocabulary.terms["spelling"].combine_chunks()
        terms = tables["topic_terms"].sort_by("rank").select(["topic_id", "rank", "term"])
        terms = terms.append_column("place", pc.index_in(terms["term"], self.spellings)).drop_null()
        ranked = top_values(terms, "place", len(terms))
        self.ranked = [np.array(ranked.get(topic_id, []), dtype=np.int32) for topic_id in self.ids.tolist()]
        self.above = np.where(self.is_main, positions_in(integers(self.topics["parent_id"]), self.ids), -1)
        self.members, self.sampled = self._read(assigned)

    def _read(self, assigned: Iterable[pa.Table]) -> tuple[_Members, pa.Table]:
        """Return which documents each topic has, and the shares of the sample's."""
        hashes, rows, sampled = [], [], []
        last = self.language.sample.hashes.max(initial=0) if self.language.uses is not None else np.uint64(0)
        for part in assigned:
            if "rank" in part.column_names:
                sampled.append(part.filter(part["text_hash"].to_numpy() <= last))
                part = part.filter(pc.field("rank") == 1)
            row = positions_in(part["topic_id"].to_numpy(), self.ids).astype(np.int32)
            hashes.append(part["text_hash"].to_numpy()[row >= 0])
            rows.append(row[row >= 0])
        order = np.argsort(joined := np.concatenate(hashes))
        return _Members(joined[order], np.concatenate(rows)[order], self.above), pa.concat_tables(sampled)

    def _with_hash(self, table: pa.Table) -> pa.Table:
        documents = self.language.documents.filter(pc.field("doc_id").isin(table["doc_id"].combine_chunks()))
        place = pc.index_in(table["doc_id"], documents["doc_id"].combine_chunks())
        return table.append_column("text_hash", documents["text_hash"].take(place))

    @cached_property
    def holding(self) -> sparse.csr_array:
        """Topics x terms: how many of the topic's documents hold the term."""
        members, n_terms = self.members, len(self.spellings)

        def count(uses: pa.Table) -> sparse.csr_array:
            hashes, counts = text_term_counts(uses, n_terms)
            return members(hashes) @ presence(counts)

        assert self.language.uses is not None
        return sum(self.language.uses.map(count), sparse.csr_array((len(self.ids), n_terms), dtype=np.int64))

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        relations = self.tables["topic_relations"]
        left, right = (
            positions_in(relations[side].to_numpy(), self.main_ids) for side in ("topic_id", "other_topic_id")
        )
        among = (left >= 0) & (right >= 0)
        similarity = np.zeros((len(self.main_ids),) * 2)
        similarity[left[among], right[among]] = relations["weight"].to_numpy()[among]
        return topic_places(similarity, np.bincount(self.members.rows, minlength=len(self.ids))[self.is_main])

    def _points(self, shares: np.ndarray, vectors: sparse.csr_array, **columns: pa.Array) -> pa.Table:
        places = scatter(shares, vectors, *self.places)
        return pa.table(
            columns | {"topic_id": self.main_ids[shares.argmax(axis=1)], "x": places.real, "y": places.imag}
        )

    def document_points(self) -> pa.Table:
        """A document for each of the texts with the lowest hashes, which is a random choice."""
        sample = self.language.sample
        chosen = self.sampled.filter(pc.field("rank") == 1).sort_by(
            [("text_hash", "ascending"), ("doc_id", "ascending")]
        )
        text = positions_in(chosen["text_hash"].to_numpy(), sample.hashes)
        first = np.flatnonzero(run_starts(text) & (text >= 0))[:MOST_DOCUMENTS]
        doc_ids, vectors = chosen["doc_id"].take(first).combine_chunks(), sample.only(text[first]).vectors
        weights = self.sampled.filter(pc.field("doc_id").isin(doc_ids))
        shares = np.zeros((len(first), len(self.main_ids)))
        rows = pc.index_in(weights["doc_id"], doc_ids).to_numpy()
        shares[rows, np.searchsorted(self.main_ids, weights["topic_id"].to_numpy())] = weights["weight"].to_numpy()
        points = self._points(shares, vectors, doc_id=doc_ids)
        return points.set_column(1, "topic_id", chosen["topic_id"].take(first))

    def term_points(self) -> pa.Table:
        """The main topics' first terms, in turns, each drawn towards the topics in whose documents it is commonest."""
        ranked = [self.ranked[row] for row in np.flatnonzero(self.is_main)]
        in_turns = np.concatenate(ranked)[
            np.argsort(np.concatenate([np.arange(len(r)) for r in ranked]), kind="stable")
        ]
        holding = self.holding[self.is_main]
        in_turns = in_turns[holding.sum(axis=0)[in_turns] > 0]
        terms = in_turns[np.sort(np.unique(in_turns, return_index=True)[1])][:MOST_TERMS]
        sizes = self.members(self.language.sample.hashes).sum(axis=1)[self.is_main]
        shares = holding[:, terms].toarray().T / np.maximum(sizes, 1)
        vectors = self.language.sample.holders[:, terms].T.astype(float)
        return self._points(shares, vectors, term=self.spellings.take(terms), rank=pa.array(np.arange(len(terms)) + 1))

    def excerpts(self, read: Read, analyse: Analyse) -> pa.Table:
        typical = self.tables["typical_documents"].select(["topic_id", "rank", "doc_id"])
        typical = typical.sort_by([("topic_id", "ascending"), ("rank", "ascending")])
        topic = typical["topic_id"].to_numpy()
        most = np.where(np.isin(topic, self.main_ids), MAIN_EXCERPTS, OTHER_EXCERPTS)
        typical = self._with_hash(typical.filter((places_in_runs(run_starts(topic)) < most) & np.isin(topic, self.ids)))
        terms_of = dict(zip(self.ids.tolist(), self.ranked, strict=True))
        by_rank = (
            (rank, term, topic_id)
            for topic_id in self.main_ids.tolist()
            for rank, term in enumerate(terms_of[topic_id][:_MARKED_TERMS].tolist())
        )
        main_topic_of = {term: topic_id for _, term, topic_id in sorted(by_rank, reverse=True)}
        texts = read(typical["text_hash"].to_pylist())
        return excerpts(typical, texts, analyse, self.language.vocabulary, terms_of, main_topic_of)


def hidden_terms(language: Language, hidden: np.ndarray) -> pa.Table:
    """Return each `term` that hardly any text holds but the hidden ones, whose hashes are given."""
    assert language.uses is not None
    spellings = language.vocabulary.terms["spelling"]

    def count(uses: pa.Table) -> np.ndarray:
        hashes, counts = text_term_counts(uses, len(spellings))
        return np.array([np.ones(len(hashes)), np.isin(hashes, hidden)]) @ presence(counts)

    in_all, in_hidden = np.sum(list(language.uses.map(count)), axis=0)
    return pa.table({"term": spellings.filter(in_hidden > _HIDDEN_TERM_SHARE * in_all)})


def detail_tables(
    language: Language, tables: Mapping[str, pa.Table], assigned: Iterable[pa.Table]
) -> dict[str, pa.Table]:
    """Return the tables of `store/report.sql` for one model, given its `MODEL_TABLES`. Any method will do.

    `assigned` yields the parts of document_topics and of document_subtopics, with their text_hash.
    """
    details = _Details(language, tables, assigned)
    if not len(details.members.rows):
        return {}
    centres, radii = details.places
    points = {"topic_id": details.main_ids, "x": centres.real, "y": centres.imag, "radius": radii}
    found = {"topic_points": pa.table(points)}
    if language.uses is not None:
        ids, ranked, spellings, sample = details.ids, details.ranked, details.spellings, language.sample
        in_all = details.holding[details.is_main].sum(axis=0)
        found["topic_term_counts"] = term_counts(ids, details.holding, in_all, ranked, spellings)
        found["term_relations"] = term_relations(ids, details.members(sample.hashes), sample.holders, ranked, spellings)
        found["document_points"], found["term_points"] = details.document_points(), details.term_points()
    if language.quoting:
        found["excerpts"] = details.excerpts(*language.quoting)
    return found
