"""The graph of terms that share sentences more often than chance."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.arrays import run_numbers, run_starts
from polytopic.association import npmi
from polytopic.shards import Shards
from polytopic.text.matrices import count_matrix, presence

# Pairs grow with the square of a sentence's length, so text without punctuation is cut into pieces.
MOST_TERMS_IN_SENTENCE = 40
# Each term keeps its strongest edges. The rest are mostly chance meetings, which cost time and find nothing.
EDGES_PER_TERM = 50


def _count_pairs(uses: pa.Table, n_terms: int) -> tuple[int, sparse.csr_array]:
    """Return the number of sentences, and how many hold each pair of terms. The diagonal counts single terms."""
    starts = run_starts(uses["text_hash"].to_numpy(), uses["sentence"].to_numpy())
    place_in_sentence = np.arange(len(starts)) - np.flatnonzero(starts)[run_numbers(starts)]
    sentence = run_numbers(place_in_sentence % MOST_TERMS_IN_SENTENCE == 0)
    holds = presence(count_matrix(sentence, uses["term_id"].to_numpy(), n_terms))
    return holds.shape[0], holds.T.tocsr() @ holds


def _strongest(term: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the positions of each term's strongest edges. Ties go to the earlier edge."""
    order = np.argsort(2.0 * term - weight, kind="stable")
    starts = run_starts(term[order])
    return order[np.arange(len(order)) - np.flatnonzero(starts)[run_numbers(starts)] < EDGES_PER_TERM]


def build_graph(uses: Shards[pa.Table], n_terms: int) -> pa.Table:
    """Return the edges: term_id, other_term_id (the higher), n_sentences and weight (NPMI, above 0)."""
    n_sentences, counts = 0, sparse.csr_array((n_terms, n_terms), dtype=np.int32)
    for shard_sentences, shard_counts in uses.map(lambda shard: _count_pairs(shard, n_terms)):
        n_sentences += shard_sentences
        counts += shard_counts
    alone = counts.diagonal()
    pairs = counts.tocsc().tocsr().tocoo()
    weight = npmi(pairs.data, alone[pairs.row], alone[pairs.col], n_sentences)
    edge = np.flatnonzero((weight > 0) & (pairs.row != pairs.col))
    edge = edge[_strongest(pairs.row[edge], weight[edge])]
    low, high = np.sort([pairs.row[edge], pairs.col[edge]], axis=0).astype(np.int32)
    once = np.unique(low.astype(np.int64) * n_terms + high, return_index=True)[1]
    return pa.table(
        {
            "term_id": low[once],
            "other_term_id": high[once],
            "n_sentences": pairs.data[edge[once]],
            "weight": weight[edge[once]],
        }
    )
