"""What every method returns: topics that can describe themselves and assign texts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.shards import Shards
from polytopic.text.matrices import presence, text_term_counts
from polytopic.topics.ranking import NAME_TERMS, rank_terms, telling_weights, top_values
from polytopic.topics.vectors import nearest, sums_by_group, text_vectors

# Any two texts share a few words, so smaller shares are noise.
SMALLEST_SHARE = 0.05


@dataclass(frozen=True)
class Topics:
    """`topics` has topic_id, parent_id, level and name, and `topic_terms` is as `rank_terms` gives it.

    `centroids` has a row per term: its `weight` in a text's vector, and its `loadings` on each topic.
    """

    topics: pa.Table
    topic_terms: pa.Table
    centroids: pa.Table

    TABLES = ("topics", "topic_terms", "centroids")

    @cached_property
    def _loadings(self) -> np.ndarray:
        return self.centroids["loadings"].combine_chunks().flatten().to_numpy().reshape(len(self.centroids), -1)

    def term_distributions(self) -> tuple[np.ndarray, sparse.csr_array]:
        """Return the topic ids, and topics x terms rows that sum to 1."""
        loadings = np.maximum(self._loadings.T, 0)
        return self.topics["topic_id"].to_numpy(), sparse.csr_array(loadings / loadings.sum(axis=1, keepdims=True))

    def assign(self, uses: pa.Table) -> pa.Table:
        """Return text_hash, topic_id, rank and weight for the texts of a shard that have a usable term.

        A text's weights sum to 1, in proportion to its squared cosine with each topic.
        """
        hashes, counts = text_term_counts(uses, len(self.centroids))
        similarity = text_vectors(counts, self.centroids["weight"].to_numpy()) @ self._loadings
        order = np.argsort(-similarity, axis=1, kind="stable")
        shares = np.maximum(np.take_along_axis(similarity, order, axis=1), 0) ** 2
        shares[:, 1:] *= shares[:, 1:] >= SMALLEST_SHARE * shares.sum(axis=1, keepdims=True)
        text, rank = np.nonzero(shares)
        return pa.table(
            {
                "text_hash": hashes[text],
                "topic_id": order[text, rank].astype(np.int32),
                "rank": (rank + 1).astype(np.int32),
                "weight": shares[text, rank] / shares.sum(axis=1)[text],
            }
        )


def describe_topics(
    vectors: Shards[sparse.csr_array],
    term_weights: np.ndarray,
    centroids: np.ndarray,
    terms: pa.Table,
    lang: str,
) -> Topics:
    """Number the centroids that are nearest to some text, the largest first, and find their terms."""
    n_topics = centroids.shape[1]

    def count(shard: sparse.csr_array) -> np.ndarray:
        topic = nearest(shard, centroids)
        sizes = np.bincount(topic + 1, minlength=n_topics + 1)[1:]
        return np.vstack([sizes, sums_by_group(presence(shard), topic, n_topics)])

    counts = np.asarray(sum(vectors.map(count)))
    order = np.argsort(-counts[0], kind="stable")[: np.count_nonzero(counts[0])]
    topic_terms = rank_terms(telling_weights(counts[1:, order], counts[0, order]), terms, lang)
    names = top_values(topic_terms, "term", NAME_TERMS)
    topics = {
        "topic_id": np.arange(len(order), dtype=np.int32),
        "parent_id": pa.nulls(len(order), pa.int32()),
        "level": np.ones(len(order), dtype=np.int32),
        "name": [", ".join(names[topic]) for topic in range(len(order))],
    }
    loadings = pa.FixedSizeListArray.from_arrays(centroids[:, order].ravel(), len(order))
    return Topics(pa.table(topics), topic_terms, pa.table({"weight": term_weights, "loadings": loadings}))
