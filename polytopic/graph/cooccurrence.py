"""The graph of terms that occur together."""

from functools import partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.arrays import places_in_runs, ranges, run_lengths, run_numbers, run_starts
from polytopic.association import npmi
from polytopic.settings import CommunitySettings
from polytopic.shards import Shards
from polytopic.text.matrices import count_matrix, presence
from polytopic.text.thinning import most_rows, thinned

# Pairs grow with the square of a sentence's length, so text without punctuation is cut into pieces.
MOST_TERMS_IN_SENTENCE = 40


def _sentences(uses: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    place = places_in_runs(run_starts(uses["text_hash"].to_numpy(), uses["sentence"].to_numpy()))
    return run_numbers(place % MOST_TERMS_IN_SENTENCE == 0), uses["term_id"].to_numpy()


def _sliding_windows(uses: pa.Table, width: int) -> tuple[np.ndarray, np.ndarray]:
    """A text that is shorter than the window is one window."""
    lengths = run_lengths(uses["text_hash"].to_numpy())
    first = np.cumsum(lengths) - lengths
    per_text = np.maximum(lengths - width + 1, 1)
    widths = np.repeat(np.minimum(lengths, width), per_text)
    places = ranges(ranges(first, per_text), widths)
    return np.repeat(np.arange(len(widths)), widths), uses["term_id"].to_numpy()[places]


def _count_pairs(uses: pa.Table, in_graph: np.ndarray, window: int | str) -> tuple[int, sparse.csr_array]:
    """Return the number of windows, and how many hold each pair of terms. The diagonal counts single terms."""
    uses = uses.filter(in_graph[uses["term_id"].to_numpy()])
    windows = _sliding_windows(uses, window) if isinstance(window, int) else _sentences(uses)
    holds = presence(count_matrix(*windows, len(in_graph)))
    return holds.shape[0], holds.T.tocsr() @ holds


def _strongest(term: np.ndarray, weight: np.ndarray, most: int) -> np.ndarray:
    """Return the positions of each term's strongest edges. Ties go to the earlier edge."""
    order = np.argsort(2.0 * term - weight / weight.max(initial=1), kind="stable")
    return order[places_in_runs(run_starts(term[order])) < most]


def build_graph(uses: Shards[pa.Table], terms: pa.Table, options: CommunitySettings) -> pa.Table:
    """Return the edges: term_id, other_term_id (the higher), n_windows and weight."""
    n_terms, n_windows = len(terms), 0
    counts = sparse.csr_array((n_terms, n_terms), dtype=np.int32)
    count = partial(_count_pairs, in_graph=terms["in_graph"].to_numpy(), window=options.window)
    for shard_windows, shard_counts in uses.map(partial(thinned, most=most_rows(uses))).map(count):
        n_windows += shard_windows
        counts += shard_counts
    alone = counts.diagonal()
    # The matrix is symmetric, so this only sorts each row, in linear time.
    pairs = counts.T.tocsr().tocoo()
    weight = pairs.data.astype(float)
    if options.weights == "npmi":
        weight = npmi(pairs.data, alone[pairs.row], alone[pairs.col], n_windows)
    edge = np.flatnonzero((weight > options.threshold) & (pairs.row != pairs.col))
    if options.edges_per_term:
        edge = edge[_strongest(pairs.row[edge], weight[edge], options.edges_per_term)]

    low, high = np.sort([pairs.row[edge], pairs.col[edge]], axis=0).astype(np.int32)
    once = np.unique(low.astype(np.int64) * n_terms + high, return_index=True)[1]
    edge = edge[once]
    return pa.table(
        {"term_id": low[once], "other_term_id": high[once], "n_windows": pairs.data[edge], "weight": weight[edge]}
    )
