"""Community Topic: communities of the term graph find the topics, and the texts sharpen them."""

from functools import partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.errors import NoTopicsError
from polytopic.graph.communities import TermGraph
from polytopic.settings import FitSettings
from polytopic.shards import Shards
from polytopic.text.matrices import text_term_counts
from polytopic.topics.result import Topics, describe_topics
from polytopic.topics.vectors import inverse_frequency, nearest, sums_by_group, text_vectors, unit_columns

_FINER, _MOST_STEPS = 1.4, 12


def _gather(centroids: np.ndarray, vectors: sparse.csr_array) -> np.ndarray:
    return sums_by_group(vectors, nearest(vectors, centroids), centroids.shape[1])


def _sharpen(vectors: Shards[sparse.csr_array], centroids: np.ndarray, rounds: int) -> np.ndarray:
    """Move each text to its nearest centroid and recompute, until none moves. Return the topics' summed vectors."""
    sums = centroids
    for _ in range(rounds):
        previous, sums = sums, np.asarray(sum(vectors.map(partial(_gather, centroids))))
        sums = sums[:, sums.any(axis=0)]
        if np.array_equal(sums, previous):
            break
        centroids = unit_columns(sums)
    return sums


def _merge(sums: np.ndarray, n_topics: int) -> np.ndarray:
    """Merge the two topics whose texts lose least similarity by it, until n are left."""
    while sums.shape[1] > n_topics:
        products = np.einsum("ti,tj->ij", sums, sums)
        squares = products.diagonal()
        loss = np.add.outer(squares**0.5, squares**0.5) - np.sqrt(np.add.outer(squares, squares) + 2 * products)
        np.fill_diagonal(loss, np.inf)
        kept, merged = np.unravel_index(loss.argmin(), loss.shape)
        sums[:, kept] += sums[:, merged]
        sums = np.delete(sums, merged, axis=1)
    return sums


def fit_community(uses: Shards[pa.Table], terms: pa.Table, edges: pa.Table, lang: str, settings: FitSettings) -> Topics:
    counts = uses.map(lambda shard: text_term_counts(shard, len(terms))[1]).kept()
    n_texts = sum(shard.shape[0] for shard in counts)
    weights = inverse_frequency(terms["n_texts"].to_numpy(), n_texts)
    vectors = counts.map(lambda shard: text_vectors(shard, weights)).kept()
    graph, options = TermGraph(edges, len(terms)), settings.community

    def topics_at(resolution: float) -> np.ndarray:
        community = graph.communities(resolution, settings.seed)
        members = (community[:, None] == np.arange(community.max() + 1)).astype(float)
        return _sharpen(vectors, members, options.rounds) if members.size else members

    sums = topics_at(options.resolution)
    if not sums.size:
        raise NoTopicsError(
            f"No co-occurring terms: in {n_texts:,} distinct texts, no three terms share sentences more often "
            "than chance. Add more or longer documents."
        )
    if settings.topics:
        for step in range(1, _MOST_STEPS):
            if sums.shape[1] >= settings.topics:
                break
            sums = max(sums, topics_at(options.resolution * _FINER**step), key=np.size)
        sums = _sharpen(vectors, unit_columns(_merge(sums, settings.topics)), options.rounds)
    return describe_topics(vectors, weights, unit_columns(sums), terms, lang)
