"""Small operations on NumPy and Arrow arrays that several stages share."""

import atexit
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from threadpoolctl import ThreadpoolController

_BLAS, _BLAS_LOCK = ThreadpoolController(), threading.RLock()
# Arrow's threads release NumPy's arrays just after a filter or join has returned. If Python is already shutting down
# by then, the process aborts (apache/arrow#36389).
atexit.register(time.sleep, 0.05)
# Once glibc has freed a block this large, it reuses smaller ones and does not fetch fresh pages for each (mallopt(3)).
np.empty(30_000_000, np.uint8)


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """Mark each row that differs from the row before it, and the first."""
    starts = np.zeros(len(columns[0]), dtype=bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def run_numbers(starts: np.ndarray) -> np.ndarray:
    """Number the runs that `starts` marks, from 0."""
    return np.cumsum(starts, dtype=np.int32) - 1


def run_lengths(column: np.ndarray) -> np.ndarray:
    """Return the length of each run of equal values."""
    return np.diff(np.flatnonzero(run_starts(column)), append=len(column))


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Concatenate `range(start, start + length)` for each pair."""
    # Steps that add up to it take half the time of `np.repeat`, and leave the interpreter lock to other threads.
    if not lengths.all():
        starts, lengths = starts.compress(lengths), lengths.compress(lengths)
    ends = np.cumsum(lengths, dtype=np.intp)
    steps = np.ones(ends[-1] if len(ends) else 0, dtype=np.intp)
    steps[:1], steps[ends[:-1]] = starts[:1], np.diff(starts) - lengths[:-1] + 1
    return np.cumsum(steps, out=steps)


def positions_in(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Return the position of each value in the sorted array, or -1."""
    if 4 * len(values) > len(ordered) or not len(ordered):
        # For this many, a hash table pays.
        return integers(pc.index_in(values, pa.array(ordered, pa.from_numpy_dtype(values.dtype))))
    found = np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)
    return np.where(ordered[found] == values, found, -1)


def matches(values: np.ndarray, ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of each pair of equal values: in `values`, and in the sorted array."""
    first = np.searchsorted(ordered, values)
    n_equal = np.searchsorted(ordered, values, side="right") - first
    return np.repeat(np.arange(len(values)), n_equal), ranges(first, n_equal)


def rows_at(matrix: sparse.csr_array, positions: np.ndarray) -> sparse.csr_array:
    """Return the rows at the positions, and an empty one for -1."""
    return sparse.vstack([matrix, sparse.csr_array((1, matrix.shape[1]), dtype=matrix.dtype)], format="csr")[positions]


def integers(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Return an Arrow column of integers in NumPy, with -1 for null."""
    if not values.null_count:
        return values.to_numpy()
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    # `fill_null` branches on every row, and takes five times as long.
    numbers = pa.Array.from_buffers(values.type, len(values), [None, values.buffers()[1]], offset=values.offset)
    return numbers.to_numpy() | -np.asarray(values.is_null()).view(np.int8)


def coded(codes: np.ndarray, values: pa.Array) -> pa.DictionaryArray:
    """Return the column that `codes_and_values` would take apart."""
    buffers = [pa.py_buffer(np.packbits(codes >= 0, bitorder="little")), pa.py_buffer(np.ascontiguousarray(codes))]
    indices = pa.Array.from_buffers(pa.from_numpy_dtype(codes.dtype), len(codes), buffers)
    return pa.DictionaryArray.from_arrays(indices, values, safe=False)


def codes_and_values(column: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Return the distinct values of a column and each row's position among them (-1 for null)."""
    encoded = pc.dictionary_encode(column)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
    return integers(encoded.indices), encoded.dictionary


def table_of_rows(rows: Iterable[Sequence], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


def with_columns(table: pa.Table, **columns: np.ndarray | list | pa.ChunkedArray) -> pa.Table:
    for name, values in columns.items():
        table = table.set_column(table.column_names.index(name), name, pa.array(values, table[name].type))
    return table


def add_up(tables: Iterable[pa.Table], keys: Sequence[str]) -> pa.Table:
    """Sum the other columns of the tables by key. Each table has a key once."""
    parts: list[pa.Table] = []

    def merged() -> pa.Table:
        if len(parts) == 1:
            return parts[0]
        counts = [name for name in parts[0].column_names if name not in keys]
        sums = pa.concat_tables(parts).group_by(keys, use_threads=False)
        summed = sums.aggregate([(name, "sum") for name in counts])
        return summed.rename_columns({f"{name}_sum": name for name in counts}).select(parts[0].column_names)

    for table in tables:
        parts.append(table)
        # Merging whenever the newcomers outweigh the total keeps both time and memory linear.
        if sum(map(len, parts[1:])) > max(len(parts[0]), 1_000_000):
            parts = [merged()]
    return merged()


def places_in_runs(starts: np.ndarray) -> np.ndarray:
    """Return each row's position within its run, from 0."""
    return np.arange(len(starts)) - np.flatnonzero(starts)[run_numbers(starts)]


def renumbered(groups: np.ndarray) -> np.ndarray:
    """Close the gaps in group numbers, keeping their order. -1 stays."""
    used = np.bincount(groups + 1, minlength=1)[1:] > 0
    return np.append(np.cumsum(used) - 1, -1)[groups]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """More would spin on while our own threads work, and might round differently."""
    with _BLAS_LOCK, _BLAS.limit(limits=1, user_api="blas"):
        yield


def column_products(matrix: np.ndarray) -> np.ndarray:
    """Return the dot product of each pair of columns."""
    with one_blas_thread():
        return (matrix.T @ matrix).astype(float)
