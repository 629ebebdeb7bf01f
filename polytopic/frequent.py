"""Sums by key in bounded memory, for keys that grow with the corpus, such as sentences and pairs of words."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa

from polytopic.arrays import positions_in, run_starts
from polytopic.shards import Shards

# Keys that are rarer than one in this many are left out. No caller wants any under 5 uses, so up to 20 million
# uses, which is over 100 million words, this changes nothing.
MOST_KEYS = 4_000_000


def _merged(parts: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(parts)
    parts.clear()
    # A stable sort only merges what is already in order.
    order = np.argsort(keys := table.column(0).to_numpy(), kind="stable")
    first = np.flatnonzero(run_starts(keys := keys[order]))
    sums = (np.add.reduceat(column.to_numpy()[order], first) for column in table.columns[1:])
    return pa.table([keys[first], *sums], table.column_names)


def _summed(tables: Iterable[pa.Table], trim: Callable[[pa.Table], pa.Table] = lambda table: table) -> pa.Table:
    parts: list[pa.Table] = []
    for table in tables:
        parts.append(table)
        if sum(map(len, parts[1:])) > MOST_KEYS // 2:
            parts = [trim(_merged(parts))]
    return _merged(parts)


def add_up_frequent(tables: Shards[pa.Table], first_pass: Iterable[pa.Table] | None = None) -> pa.Table:
    """Sum the tables by their first column, an integer, in its order. Keep the keys that the second finds frequent.

    Once the keys are too many, the summary of Misra and Gries keeps all that can be frequent, and a second pass counts
    them exactly. So the result does not depend on the shards. `first_pass` lets a caller tally more on the way.
    """
    total, is_exact = 0, True

    def tally(table: pa.Table) -> pa.Table:
        nonlocal total
        total += int(table.column(1).to_numpy().sum())
        return table

    def trim(table: pa.Table) -> pa.Table:
        nonlocal is_exact
        if len(table) <= MOST_KEYS:
            return table
        is_exact, counts = False, table.column(1).to_numpy()
        counts = counts - np.partition(counts, -MOST_KEYS - 1)[-MOST_KEYS - 1]
        return table.set_column(1, table.column_names[1], pa.array(counts)).filter(counts > 0)

    sums = _summed(map(tally, tables if first_pass is None else first_pass), trim)
    if not is_exact:
        keys = sums.column(0).to_numpy()
        del sums
        sums = _summed(tables.map(lambda table: table.filter(positions_in(table.column(0).to_numpy(), keys) >= 0)))
    return sums.filter(sums.column(1).to_numpy() * MOST_KEYS >= total) if total > MOST_KEYS else sums
