"""Samples of outsize texts, so that none counts for more than some ordinary ones."""

from collections import Counter

import numpy as np
import pyarrow as pa

from polytopic.arrays import ranges, run_lengths
from polytopic.shards import Shards

ALWAYS_KEPT, TIMES_ORDINARY = 400, 10
_PASSAGE = 40


def _lengths(rows: pa.Table) -> np.ndarray:
    return run_lengths(rows["text_hash"].to_numpy())


def most_rows(shards: Shards[pa.Table]) -> int:
    """Return the rows above which a text is outsize: a multiple of what nine texts in ten keep within."""
    texts = Counter({0: 1})
    for counted in shards.map(lambda rows: np.unique(_lengths(rows), return_counts=True)):
        texts.update(dict(np.transpose(counted).tolist()))
    lengths, n_texts = np.transpose(sorted(texts.items()))
    ordinary = lengths[np.searchsorted(np.cumsum(n_texts), int((texts.total() - 1) * 0.9), side="right")]
    return max(ALWAYS_KEPT, TIMES_ORDINARY * int(ordinary))


def surplus(rows: pa.Table, most: int) -> np.ndarray:
    """Mark all but about `most` rows of each outsize text, which are in evenly spaced passages."""
    lengths = _lengths(rows)
    first, lengths = (np.cumsum(lengths) - lengths)[lengths > most], lengths[lengths > most]
    passage = ranges(np.zeros_like(first), lengths) // _PASSAGE
    marked = np.zeros(len(rows), dtype=bool)
    marked[ranges(first, lengths)] = passage % np.repeat(-(-lengths // most), lengths) > 0
    return marked


def thinned(rows: pa.Table, most: int) -> pa.Table:
    return rows.filter(~marked) if (marked := surplus(rows, most)).any() else rows


def outsize_texts(rows: pa.Table, most: int) -> np.ndarray:
    lengths = _lengths(rows)
    return rows["text_hash"].to_numpy()[np.cumsum(lengths)[lengths > most] - 1]


def rows_of(rows: pa.Table, hashes: np.ndarray | None = None) -> pa.Table:
    """Return the rows of some texts, or of all, in order of hash."""
    lengths = _lengths(rows)
    first = np.cumsum(lengths) - lengths
    held = rows["text_hash"].to_numpy()[first]
    order = np.argsort(held)
    order = order if hashes is None else order[np.isin(held[order], hashes)]
    return rows.take(ranges(first[order], lengths[order]))
