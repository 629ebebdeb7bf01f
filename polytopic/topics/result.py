"""What every method returns: a tree of topics that can describe themselves and assign texts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import integers, positions_in
from polytopic.text.points import membership
from polytopic.text.sentence_keys import sentence_numbers
from polytopic.topics.floor import length_allowance
from polytopic.topics.sample import Batch, RawTexts
from polytopic.topics.scorer import HIDDEN, Scoring
from polytopic.topics.vectors import SCALE

# Any two texts share a few words, so smaller shares are noise.
SMALLEST_SHARE = 0.05
# A model with a prior gives every text a little of every topic. gensim leaves out the same.
SMALLEST_OWN_SHARE = 0.01
_TIE_BREAK = 1e-7


@dataclass(frozen=True)
class Topics:
    """Level 1 is the main list. Sub-topics have level 2 and up, and super-topics level 0."""

    topics: pa.Table
    """topic_id (ascending), parent_id, level, name, min_similarity, n_texts (of the sample), flag and floor."""
    topic_terms: pa.Table
    """As `rank_terms` gives it."""
    typical_texts: pa.Table
    """topic_id, rank, text_hash and similarity."""
    loadings: pa.Table
    """topic_id, term_id and loading. A text's similarity to a topic is its vector times these.

    After a user's edits, each row also has the fitted topic that it is of (`part`), that part's share of the
    topic (`part_share`) and the topic above it (`under`, or -1). Hidden parts have topic_id -1.
    """
    term_weights: pa.Table
    """Each term's key, and its weight in a text's vector."""
    scoring: Scoring | None = None
    """The method's own model, which then takes the place of the loadings in choosing a text's main topics."""
    extras: Mapping[str, pa.Table] = field(default_factory=dict)
    """The method's own tables, by name."""

    TABLES = ("topics", "topic_terms", "typical_texts", "loadings", "term_weights")

    def tables(self) -> dict[str, pa.Table]:
        """Return all that there is to store."""
        scorer = {"scorer": self.scoring.as_table()} if self.scoring else {}
        return {name: getattr(self, name) for name in self.TABLES} | scorer | dict(self.extras)

    @classmethod
    def from_tables(cls, tables: Mapping[str, pa.Table]) -> "Topics":
        rest = dict(tables)
        own = {name: rest.pop(name) for name in cls.TABLES}
        if "flag" not in own["topics"].column_names:
            own["topics"] = own["topics"].append_column("flag", pa.nulls(len(own["topics"]), pa.string()))
        if "floor" not in own["topics"].column_names:
            own["topics"] = own["topics"].append_column("floor", pa.repeat(0.0, len(own["topics"])))
        scoring = Scoring.from_table(rest.pop("scorer")) if "scorer" in rest else None
        return cls(**own, scoring=scoring, extras=rest)

    @cached_property
    def ids(self) -> np.ndarray:
        return self.topics["topic_id"].to_numpy()

    @cached_property
    def main_ids(self) -> np.ndarray:
        return self.ids[self.topics["level"].to_numpy() == 1]

    def children(self, topic_id: int) -> np.ndarray:
        return self.ids[integers(self.topics["parent_id"]) == topic_id]

    def _matrix(self, rows: pa.Table, column: str, ids: np.ndarray, values: np.ndarray) -> sparse.csc_array:
        cells = rows["term_id"].to_numpy(), np.searchsorted(ids, rows[column].to_numpy())
        return sparse.csc_array((values, cells), (len(self.term_weights), len(ids)))

    @cached_property
    def all_loadings(self) -> sparse.csc_array:
        """Terms x topics."""
        if "part" not in self.loadings.column_names:
            return self._matrix(self.loadings, "topic_id", self.ids, self.loadings["loading"].to_numpy())
        rows = self.loadings.filter(pc.field("topic_id") >= 0)
        squares = rows["loading"].to_numpy() ** 2 * rows["part_share"].to_numpy()
        return self._matrix(rows, "topic_id", self.ids, squares).sqrt()

    def loadings_for(self, topic_ids: np.ndarray) -> np.ndarray:
        """Return terms x topics."""
        return self.all_loadings[:, np.searchsorted(self.ids, topic_ids)].toarray(order="C")

    @cached_property
    def _main_loadings(self) -> np.ndarray:
        return self.loadings_for(self.main_ids)

    @cached_property
    def _parts(self) -> tuple[np.ndarray, np.ndarray, sparse.csc_array]:
        """Of edited topics: each part's topic, the topic above it, and terms x parts."""
        parts, first = np.unique(self.loadings["part"].to_numpy(), return_index=True)
        matrix = self._matrix(self.loadings, "part", parts, self.loadings["loading"].to_numpy())
        return self.loadings["topic_id"].to_numpy()[first], self.loadings["under"].to_numpy()[first], matrix

    def _similarities(self, vectors: sparse.csr_array, ids: np.ndarray) -> np.ndarray:
        """Return texts x siblings. A merged topic is as near as its nearest part, and a hidden one leaves zeros."""
        if "part" not in self.loadings.column_names:
            if ids is self.main_ids:
                return vectors @ self._main_loadings
            return (vectors @ self.all_loadings[:, np.searchsorted(self.ids, ids)]).toarray()
        topic, under, matrix = self._parts
        rivals = np.flatnonzero(np.isin(topic, ids) | (topic < 0) & np.isin(under, under[np.isin(topic, ids)]))
        of_parts, topic = (vectors @ matrix[:, rivals]).toarray(), topic[rivals]
        of_parts[topic[of_parts.argmax(axis=1)] < 0] = 0
        return np.column_stack([of_parts[:, topic == one].max(axis=1) for one in ids])

    def term_distributions(self) -> tuple[np.ndarray, sparse.csr_array]:
        """Return the topics' ids, and topics x terms shares that sum to 1 in each row."""
        squares = self.all_loadings.T.power(2)
        return self.ids, sparse.csr_array(squares / squares.sum(axis=1)[:, None])

    def batch(self, uses: pa.Table, raw: RawTexts | None = None) -> Batch:
        """Return the texts of a shard that these topics can score."""
        reads_words = bool(self.scoring and self.scoring.scorer.reads_words)
        return Batch.of(uses, self.term_weights["weight"].to_numpy(), raw, termless=reads_words)

    def having_scored(self, uses: pa.Table, raw: RawTexts) -> "Topics":
        """Return the same topics, which then need the method's model no more for the texts of this shard."""
        if not self.scoring:
            return self
        batch = self.batch(uses, raw)
        return replace(self, scoring=self.scoring.knowing(batch if batch.sentences is None else batch.sentences))

    def nearest(self, batch: Batch, among: np.ndarray | None = None) -> np.ndarray:
        """Return the position of each text's best topic, by default among the main ones, or -1."""
        ids = self.main_ids if among is None else among
        if batch.sentences is not None and np.array_equal(ids, self.main_ids):
            return best_of(self.shares(batch))
        if self.scoring and np.array_equal(ids, self.main_ids):
            return best_of(self.scoring.scores(batch, ids))
        return best_of(self._similarities(batch.vectors, ids))

    def shares(self, batch: Batch) -> np.ndarray:
        """Return texts x main topics shares. Among sentences, a topic's is its share of those that have one."""
        if batch.sentences is not None:
            topic = best_of(self.shares(batch.sentences))
            # Of topics with equal shares, the one that comes first in the text is its main one.
            votes = 1 + _TIE_BREAK * 0.5 ** sentence_numbers(batch.sentences.hashes, np.unique(batch.hashes))
            return as_shares(batch.added_up(membership(topic, len(self.main_ids)).T * votes[:, None]))
        if not self.scoring:
            return self.shares_by_loadings(batch.vectors, self.main_ids)
        scores = self.scoring.scores(batch, self.main_ids)
        if (least := self._least(self.main_ids)).any():
            scores *= self._similarities(batch.vectors, self.main_ids) / SCALE > least
        return as_shares(scores, SMALLEST_OWN_SHARE)

    def _least(self, ids: np.ndarray) -> np.ndarray:
        return self.topics["min_similarity"].to_numpy()[np.searchsorted(self.ids, ids)]

    def shares_by_loadings(self, vectors: sparse.csr_array, ids: np.ndarray) -> np.ndarray:
        """Return texts x siblings shares, which go with squared similarity."""
        similarity = self._similarities(vectors, ids) / SCALE
        floor = self.topics["floor"].to_numpy()[np.searchsorted(self.ids, ids)] * length_allowance(vectors)[:, None]
        fits = (similarity >= floor).any(axis=1, keepdims=True)
        return as_shares(np.where(fits & (similarity > self._least(ids)), similarity**2, 0), SMALLEST_SHARE)

    def assign(self, uses: pa.Table, raw: RawTexts | None = None) -> pa.Table:
        """Return text_hash, topic_id, rank and weight, among the main topics, for the texts of a shard."""
        shares = self.shares(batch := self.batch(uses, raw))
        order = np.argsort(-shares, axis=1, kind="stable")
        text, rank = np.nonzero(np.take_along_axis(shares, order, axis=1))
        return pa.table(
            {
                "text_hash": batch.hashes[text],
                "topic_id": self.main_ids[order[text, rank]],
                "rank": (rank + 1).astype(np.int32),
                "weight": shares[text, order[text, rank]],
            }
        )

    def paths(self, batch: Batch) -> np.ndarray:
        """Return levels x texts ids, or -1: from its main topic, a text goes down to the nearest child."""
        levels = [np.append(self.main_ids, np.int32(-1))[best_of(self.shares(batch))]]
        while len(levels) == 1 or (levels[-1] >= 0).any():
            parents, topic = levels[-1], np.full_like(levels[-1], -1)
            for parent in np.unique(parents[parents >= 0]):
                if len(children := self.children(parent)):
                    texts = np.flatnonzero(parents == parent)
                    topic[texts] = np.append(children, -1)[best_of(self._similarities(batch.vectors[texts], children))]
            levels.append(topic)
        return np.array(levels)

    def assign_subtopics(self, uses: pa.Table, raw: RawTexts | None = None) -> pa.Table:
        """Return text_hash, level and topic_id, from level 2."""
        below = self.paths(batch := self.batch(uses, raw))[1:]
        level, text = np.nonzero(below >= 0)
        return pa.table(
            {"text_hash": batch.hashes[text], "level": level.astype(np.int32) + 2, "topic_id": below[level, text]}
        )

    def hidden_texts(self, uses: pa.Table, raw: RawTexts | None = None) -> np.ndarray:
        """Return the hashes of the texts whose main topic is hidden."""
        if "part" not in self.loadings.column_names or (self.scoring and HIDDEN not in self.scoring.topic_ids):
            return np.zeros(0, dtype=np.uint64)
        batch = self.batch(uses, raw)
        if batch.sentences is None:
            return batch.hashes[self._is_hidden(batch)]
        has_hidden = batch.added_up(sparse.csr_array(self._is_hidden(batch.sentences)[:, None] * 1.0))[:, 0] > 0
        return batch.hashes[has_hidden & ~self.shares(batch).any(axis=1)]

    def _is_hidden(self, batch: Batch) -> np.ndarray:
        topic, under, matrix = self._parts
        if self.scoring:
            return self.scoring.is_hidden(batch)
        hidden = (batch.vectors @ matrix[:, np.flatnonzero((topic < 0) & (under < 0))]).sum(axis=1) > 0
        return hidden & ~self._similarities(batch.vectors, self.main_ids).any(axis=1)


def best_of(scores: np.ndarray) -> np.ndarray:
    """Return the position of each row's highest score, or -1 if all are 0."""
    return np.where(scores.any(axis=1), scores.argmax(axis=1), -1)


def as_shares(scores: np.ndarray, smallest: float = 0) -> np.ndarray:
    """Make each row sum to 1, without the shares that are too small. The best always stays."""
    floor = np.minimum(smallest * scores.sum(axis=1), scores.max(axis=1))
    scores = np.where(scores < floor[:, None], 0, scores)
    total = scores.sum(axis=1, keepdims=True)
    return scores / np.where(total > 0, total, 1)


def joined(parts: Iterable[Topics]) -> Topics:
    """Put together topics over the same terms, given in order of their ids, the main ones first."""
    parts = list(parts)
    tables = {name: pa.concat_tables(getattr(part, name) for part in parts) for name in Topics.TABLES[:-1]}
    return replace(parts[0], **{name: table.combine_chunks() for name, table in tables.items()})


def with_ids(table: pa.Table, ids: np.ndarray, new_ids: np.ndarray) -> pa.Table:
    """Put the new ids in place of the old. The rows of a topic whose new id is negative go."""
    for name in {"topic_id", "parent_id"} & set(table.column_names):
        column = pa.array(new_ids, pa.int32()).take(
            pc.index_in(table[name].cast(pa.int32()), pa.array(ids, pa.int32()))
        )
        table = table.set_column(table.column_names.index(name), name, column)
    if "topic_id" not in table.column_names:
        return table
    return table.filter(pc.field("topic_id").is_null() | (pc.field("topic_id") >= 0))


def relabelled(topics: Topics, ids: np.ndarray, new_ids: np.ndarray) -> Topics:
    """Give the topics other ids. `ids` ascend."""
    return replace(
        topics,
        **{name: with_ids(getattr(topics, name), ids, new_ids).sort_by("topic_id") for name in Topics.TABLES[:-1]},
        scoring=topics.scoring and topics.scoring.relabelled(ids, new_ids),
        extras={name: with_ids(table, ids, new_ids) for name, table in topics.extras.items()},
    )


def topic_of_each(hashes: np.ndarray, assigned: pa.Table, **where: int) -> np.ndarray:
    """Return each text's topic in the rows of an assignment that have the given values, or -1."""
    for column, value in where.items():
        assigned = assigned.filter(assigned[column].to_numpy() == value)
    assigned = assigned.sort_by("text_hash")
    return np.append(assigned["topic_id"].to_numpy(), -1)[positions_in(hashes, assigned["text_hash"].to_numpy())]
