"""The graph of terms that occur together."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.arrays import places_in_runs, ranges, run_lengths, run_numbers, run_starts
from polytopic.association import npmi
from polytopic.settings import CommunitySettings
from polytopic.shards import Shards
from polytopic.text.matrices import count_matrix, presence, term_rows
from polytopic.text.thinning import most_rows, thinned

# Pairs grow with the square of a sentence's length, so text without punctuation is cut into pieces.
MOST_TERMS_IN_SENTENCE = 40
# The commonest terms place the topics, and the others join them through their texts. 5 million words have under 5,000.
MOST_TERMS = 20_000
_BAND_ROWS, _MOST_WAITING = 1024, 8_000_000
# Enough to number the cells of a band.
_BITS = 26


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
    """Return the positions of each term's strongest edges in a band. Ties go to the earlier edge."""
    # Sorting one integer that holds all three is ten times as fast as a stable `argsort`.
    weakness = ((1 - weight / weight.max(initial=1)) * (1 << _BITS - 1)).astype(np.int64)
    keys = np.sort((term.astype(np.int64) << _BITS | weakness) << _BITS | np.arange(len(term)))
    return keys[places_in_runs(run_starts(keys >> 2 * _BITS)) < most] % (1 << _BITS)


def _commonest(terms: pa.Table) -> np.ndarray:
    """Mark the terms of the graph. Ties go to the earlier term."""
    in_graph = terms["in_graph"].to_numpy().copy()
    if len(chosen := np.flatnonzero(in_graph)) > MOST_TERMS:
        in_graph[chosen[np.argsort(-terms["n_texts"].to_numpy()[chosen], kind="stable")[MOST_TERMS:]]] = False
    return in_graph


def _add_up(counted: Iterable[tuple[int, sparse.csr_array]], n_terms: int) -> tuple[int, dict[int, sparse.csr_array]]:
    """Return the windows, and the counts as bands of rows by their first, so that adding never copies them all."""
    n_windows = 0
    waiting = nothing = sparse.csr_array((n_terms, n_terms), dtype=np.int32)
    bands = {first: nothing[first : first + _BAND_ROWS] for first in range(0, n_terms, _BAND_ROWS)}

    def settle(counts: sparse.csr_array) -> None:
        # The matrix is symmetric, so this only sorts each row, in linear time.
        counts = counts.T.tocsr()
        for first, band in bands.items():
            # A sum keeps room for both of its operands, and a copy does not.
            bands[first] = (band + counts[first : first + _BAND_ROWS]).copy()

    for shard_windows, counts in counted:
        n_windows += shard_windows
        if (waiting := waiting + counts).nnz > _MOST_WAITING:
            settle(waiting)
            waiting = nothing
    settle(waiting)
    return n_windows, bands


def build_graph(uses: Shards[pa.Table], terms: pa.Table, options: CommunitySettings) -> pa.Table:
    """Return the edges: term_id, other_term_id (the higher), n_windows and weight."""
    uses = uses.map(term_rows)
    count = partial(_count_pairs, in_graph=_commonest(terms), window=options.window)
    n_windows, bands = _add_up(uses.map(partial(thinned, most=most_rows(uses))).map(count), len(terms))
    alone = np.concatenate([band.diagonal(first) for first, band in bands.items()])

    def edges_of(first: int) -> tuple[np.ndarray, ...]:
        pairs = bands.pop(first).tocoo()
        term, weight = pairs.row + first, pairs.data.astype(float)
        if options.weights == "npmi":
            weight = npmi(pairs.data, alone[term], alone[pairs.col], n_windows)
        edge = np.flatnonzero((weight > options.threshold) & (term != pairs.col))
        if options.edges_per_term:
            edge = edge[_strongest(pairs.row[edge], weight[edge], options.edges_per_term)]
        return term[edge], pairs.col[edge], pairs.data[edge], weight[edge]

    term, other, together, weight = map(np.concatenate, zip(*Shards.of(list(bands)).map(edges_of), strict=True))
    low, high = np.sort([term, other], axis=0).astype(np.int32)
    once = np.unique(low.astype(np.int64) * len(terms) + high, return_index=True)[1]
    return pa.table(
        {"term_id": low[once], "other_term_id": high[once], "n_windows": together[once], "weight": weight[once]}
    )
