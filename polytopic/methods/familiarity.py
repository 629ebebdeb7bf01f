"""Whether a short text is about any of a model's topics."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from polytopic.text.encoder import LENGTH
from polytopic.text.points import as_points, centroids_of, membership, unit
from polytopic.topics.floor import KEYWORDS, learnt_floor
from polytopic.topics.scorer import Stored

# The share of the fitted texts that would be under the floor if they came as new ones.
TURNED_AWAY = 0.015
# A text about two topics is far from each. Its cosine with both together counts for this much.
TWO_TOPICS = 0.8
# A word marks a topic if it is in this share of its texts, and the topic has this share of the word's.
MARKER_COVERAGE, MARKER_EXCLUSIVITY = 0.5, 0.95
# A text with such a word, or of just a keyword or two of the corpus, need reach only this share of the floor.
LOWER_FLOOR = 0.65


@dataclass(frozen=True)
class Familiarity(Stored):
    """A text fits if it is near enough to a topic's centroid."""

    centroids: np.ndarray
    floor: float
    """The cosine with a centroid that a text must reach."""
    is_marker: np.ndarray
    """For each stem of the model."""

    @classmethod
    def of(cls, vectors: np.ndarray, held: sparse.csr_array, group: np.ndarray) -> Self:
        """Learn from each text's meaning, its stems (texts x stems) and its group."""
        points, members, grouped = as_points(vectors), membership(group), np.flatnonzero(group >= 0)
        sums, own = members @ points, points[grouped]
        cosines = points @ unit(sums).T / LENGTH
        cosines[grouped, group[grouped]] = (own * unit(sums[group[grouped]] - own)).sum(axis=1) / LENGTH
        counts = (members @ held).toarray()
        least = np.maximum(MARKER_COVERAGE * members.sum(axis=1)[:, None], MARKER_EXCLUSIVITY * counts.sum(axis=0))
        # Less a rounding error, so that the text which sets the floor is not under it.
        floor = learnt_floor(cosines.max(axis=1), TURNED_AWAY) - 1 / LENGTH
        return cls(centroids_of(points, group), floor, (counts >= least).any(axis=0) & (counts.shape[0] > 1))

    def cosines(self, vectors: np.ndarray) -> np.ndarray:
        """Return texts x topics."""
        return as_points(vectors) @ self.centroids.T / LENGTH**2

    def fits(self, cosines: np.ndarray, held: sparse.csr_array, n_words: np.ndarray) -> np.ndarray:
        """Mark the texts that get a topic. `n_words` counts also those that are not among the stems in `held`."""
        texts, first = np.arange(len(cosines)), cosines.argmax(axis=1)
        with_first = (self.centroids @ self.centroids.T / LENGTH**2)[first]
        of_pairs = (cosines + cosines[texts, first, None]) / np.sqrt(np.maximum(2 + 2 * with_first, 1))
        is_known = (held @ self.is_marker > 0) | (n_words <= KEYWORDS) & (np.diff(held.indptr) == n_words)
        floors = self.floor * np.where(is_known, LOWER_FLOOR, 1)
        return np.maximum(cosines[texts, first], TWO_TOPICS * of_pairs.max(axis=1)) >= floors
