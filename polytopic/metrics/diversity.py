"""How much topics differ from each other."""

from collections.abc import Hashable, Iterable

import numpy as np
from scipy import sparse

from polytopic.metrics.words import number_words, padded

# In rank-biased overlap, each rank weighs this much of the one before.
PERSISTENCE = 0.9


def _jaccard_sum(top: np.ndarray) -> float:
    """Sum the Jaccard similarity over the pairs of topics."""
    topic, rank = np.nonzero(top >= 0)
    holds = sparse.csr_array((np.ones(len(topic)), (topic, top[topic, rank])))
    shared, size = sparse.triu(holds @ holds.T, 1, "coo"), np.bincount(topic)
    return float((shared.data / (size[shared.row] + size[shared.col] - shared.data)).sum())


def _shared_words(top: np.ndarray) -> int:
    """Sum the number of common words over the pairs of topics."""
    n_topics = np.bincount(top.ravel())
    return int((n_topics * (n_topics - 1) // 2).sum())


def _overlap_sum(top: np.ndarray) -> float:
    """Sum the extrapolated rank-biased overlap over the pairs of topics, each to the depth of its shorter one."""
    size, total = (top >= 0).sum(axis=1), 0.0
    for depth in range(1, size.max() + 1):
        shared, going_on = _shared_words(top[size >= depth, :depth]), _shared_words(top[size > depth, :depth])
        # The pairs that end here keep their present overlap for all the weight that is left.
        total += (shared - PERSISTENCE * going_on) / depth * PERSISTENCE ** (depth - 1)
    return total


def topic_diversity(topics: Iterable[Iterable[Hashable]]) -> dict[str, float]:
    """Return unique_share, jaccard_distance and inverted_rbo of the topics' words, best first.

    Each is 1 where no two topics share a word. Copies of one good topic score low.
    """
    ids, listed = number_words(topics)
    top = padded([list(dict.fromkeys(row[row >= 0].tolist())) for row in listed])
    n_pairs = max(len(top) * (len(top) - 1) // 2, 1)
    return {
        "unique_share": len(ids) / int((top >= 0).sum()),
        "jaccard_distance": 1 - _jaccard_sum(top) / n_pairs,
        "inverted_rbo": max(1 - _overlap_sum(top) / n_pairs, 0.0),
    }
