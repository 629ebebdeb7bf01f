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
from polytopic.topics.vectors import SCALE, nearest, text_vectors

# Any two texts share a few words, so smaller shares are noise.
SMALLEST_SHARE = 0.05


@dataclass(frozen=True)
class Topics:
    """Level 1 is the main list. Sub-topics have level 2 and up, and super-topics level 0."""

    topics: pa.Table
    """topic_id (ascending), parent_id, level, name and min_similarity."""
    topic_terms: pa.Table
    """As `rank_terms` gives it."""
    typical_texts: pa.Table
    """topic_id, rank, text_hash and similarity."""
    loadings: pa.Table
    """topic_id, term_id and loading. A text's similarity to a topic is its vector times these."""
    term_weights: pa.Table
    """Each term's weight in a text's vector."""

    TABLES = ("topics", "topic_terms", "typical_texts", "loadings", "term_weights")

    @cached_property
    def ids(self) -> np.ndarray:
        return self.topics["topic_id"].to_numpy()

    @cached_property
    def main_ids(self) -> np.ndarray:
        return self.ids[self.topics["level"].to_numpy() == 1]

    def children(self, topic_id: int) -> np.ndarray:
        return self.ids[integers(self.topics["parent_id"]) == topic_id]

    @cached_property
    def _all_loadings(self) -> sparse.csc_array:
        cells = self.loadings["term_id"].to_numpy(), np.searchsorted(self.ids, self.loadings["topic_id"].to_numpy())
        return sparse.csc_array((self.loadings["loading"].to_numpy(), cells), (len(self.term_weights), len(self.ids)))

    def loadings_for(self, topic_ids: np.ndarray) -> np.ndarray:
        """Return terms x topics."""
        return self._all_loadings[:, np.searchsorted(self.ids, topic_ids)].toarray(order="C")

    @cached_property
    def _main_loadings(self) -> np.ndarray:
        return self.loadings_for(self.main_ids)

    def term_distributions(self) -> tuple[np.ndarray, sparse.csr_array]:
        """Return the topics' ids, and topics x terms shares that sum to 1 in each row."""
        squares = self._all_loadings.T.power(2)
        return self.ids, sparse.csr_array(squares / squares.sum(axis=1)[:, None])

    def vectors(self, uses: pa.Table) -> tuple[np.ndarray, sparse.csr_array]:
        """Return the hashes and vectors of the texts that have a term."""
        hashes, counts = text_term_counts(uses, len(self.term_weights))
        return hashes, text_vectors(counts, self.term_weights["weight"].to_numpy())

    def shares(self, vectors: sparse.csr_array, among: np.ndarray | None = None) -> np.ndarray:
        """Return texts x topics shares, by default of the main topics. They go with squared similarity."""
        ids, loadings = (self.main_ids, self._main_loadings) if among is None else (among, self.loadings_for(among))
        similarity = vectors @ loadings / SCALE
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

    def assign_subtopics(self, uses: pa.Table) -> pa.Table:
        """Return text_hash, level and topic_id: from its main topic, a text goes down to the nearest child."""
        hashes, vectors = self.vectors(uses)
        shares = self.shares(vectors)
        topic = np.where(shares.any(axis=1), self.main_ids[shares.argmax(axis=1)], -1)
        found: list[pa.Table] = []
        level = 1
        while not found or (topic >= 0).any():
            parents, topic, level = topic, np.full_like(topic, -1), level + 1
            for parent in np.unique(parents[parents >= 0]):
                if len(children := self.children(parent)):
                    texts = np.flatnonzero(parents == parent)
                    loadings = self._all_loadings[:, np.searchsorted(self.ids, children)]
                    topic[texts] = np.append(children, -1)[nearest(vectors[texts], loadings)]
            rows = {"text_hash": hashes, "level": np.full_like(topic, level), "topic_id": topic}
            found.append(pa.table(rows).filter(topic >= 0))
        return pa.concat_tables(found)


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
