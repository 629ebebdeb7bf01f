"""What every method returns: a tree of topics that can describe themselves and assign texts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import integers, positions_in
from polytopic.text.matrices import text_term_counts
from polytopic.topics.vectors import SCALE, text_vectors

# Any two texts share a few words, so smaller shares are noise.
SMALLEST_SHARE = 0.05


@dataclass(frozen=True)
class Topics:
    """Level 1 is the main list. Sub-topics have level 2 and up, and super-topics level 0."""

    topics: pa.Table
    """topic_id (ascending), parent_id, level, name, min_similarity and n_texts (of the sample)."""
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

    TABLES = ("topics", "topic_terms", "typical_texts", "loadings", "term_weights")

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

    def vectors(self, uses: pa.Table) -> tuple[np.ndarray, sparse.csr_array]:
        """Return the hashes and vectors of the texts that have a term."""
        hashes, counts = text_term_counts(uses, len(self.term_weights))
        return hashes, text_vectors(counts, self.term_weights["weight"].to_numpy())

    def shares(self, vectors: sparse.csr_array, among: np.ndarray | None = None) -> np.ndarray:
        """Return texts x topics shares, by default of the main topics. They go with squared similarity."""
        ids = self.main_ids if among is None else among
        similarity = self._similarities(vectors, ids) / SCALE
        least = self.topics["min_similarity"].to_numpy()[np.searchsorted(self.ids, ids)]
        shares = np.where(similarity > least, similarity**2, 0)
        floor = np.minimum(SMALLEST_SHARE * shares.sum(axis=1), shares.max(axis=1))
        shares[shares < floor[:, None]] = 0
        total = shares.sum(axis=1, keepdims=True)
        return shares / np.where(total > 0, total, 1)

    def assign(self, uses: pa.Table) -> pa.Table:
        """Return text_hash, topic_id, rank and weight, among the main topics, for the texts of a shard."""
        hashes, vectors = self.vectors(uses)
        shares = self.shares(vectors)
        order = np.argsort(-shares, axis=1, kind="stable")
        text, rank = np.nonzero(np.take_along_axis(shares, order, axis=1))
        return pa.table(
            {
                "text_hash": hashes[text],
                "topic_id": self.main_ids[order[text, rank]],
                "rank": (rank + 1).astype(np.int32),
                "weight": shares[text, order[text, rank]],
            }
        )

    def paths(self, vectors: sparse.csr_array) -> np.ndarray:
        """Return levels x texts ids, or -1: from its main topic, a text goes down to the nearest child."""
        shares = self.shares(vectors)
        levels = [np.where(shares.any(axis=1), self.main_ids[shares.argmax(axis=1)], -1)]
        while len(levels) == 1 or (levels[-1] >= 0).any():
            parents, topic = levels[-1], np.full_like(levels[-1], -1)
            for parent in np.unique(parents[parents >= 0]):
                if len(children := self.children(parent)):
                    texts = np.flatnonzero(parents == parent)
                    similarity = self._similarities(vectors[texts], children)
                    topic[texts] = np.where(similarity.any(axis=1), children[similarity.argmax(axis=1)], -1)
            levels.append(topic)
        return np.array(levels)

    def assign_subtopics(self, uses: pa.Table) -> pa.Table:
        """Return text_hash, level and topic_id, from level 2."""
        hashes, vectors = self.vectors(uses)
        below = self.paths(vectors)[1:]
        level, text = np.nonzero(below >= 0)
        return pa.table(
            {"text_hash": hashes[text], "level": level.astype(np.int32) + 2, "topic_id": below[level, text]}
        )

    def hidden_texts(self, uses: pa.Table) -> np.ndarray:
        """Return the hashes of the texts whose main topic is hidden."""
        if "part" not in self.loadings.column_names:
            return np.zeros(0, dtype=np.uint64)
        (hashes, vectors), (topic, under, matrix) = self.vectors(uses), self._parts
        hidden = (vectors @ matrix[:, np.flatnonzero((topic < 0) & (under < 0))]).sum(axis=1) > 0
        return hashes[hidden & ~self._similarities(vectors, self.main_ids).any(axis=1)]


def joined(parts: Iterable[Topics]) -> Topics:
    """Put together topics over the same terms, given in order of their ids."""
    parts = list(parts)
    tables = {name: pa.concat_tables(getattr(part, name) for part in parts).combine_chunks() for name in Topics.TABLES}
    return Topics(**tables | {"term_weights": parts[0].term_weights})


def topic_of_each(hashes: np.ndarray, assigned: pa.Table, **where: int) -> np.ndarray:
    """Return each text's topic in the rows of an assignment that have the given values, or -1."""
    for column, value in where.items():
        assigned = assigned.filter(pc.field(column) == value)
    assigned = assigned.sort_by("text_hash")
    return np.append(assigned["topic_id"].to_numpy(), -1)[positions_in(hashes, assigned["text_hash"].to_numpy())]
