"""A shard's uses of terms as sparse matrices."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.arrays import run_starts


def counts_by_column(row: np.ndarray, column: np.ndarray, n_columns: int) -> sparse.csc_array:
    """Count the columns within each run of equal `row` values."""
    offsets = np.append(np.flatnonzero(run_starts(row)), len(row)).astype(np.int32)
    ones = np.ones(len(row), dtype=np.int32)
    # Going by columns sorts in linear time, where `sum_duplicates` alone would sort each row.
    by_column = sparse.csr_array((ones, column, offsets), shape=(len(offsets) - 1, n_columns)).tocsc()
    by_column.sum_duplicates()
    return by_column


def count_matrix(row: np.ndarray, column: np.ndarray, n_columns: int) -> sparse.csr_array:
    return counts_by_column(row, column, n_columns).tocsr()


def term_rows(uses: pa.Table) -> pa.Table:
    """Leave out the rows that hold the words of short texts, and no term."""
    if not uses["term_id"].null_count:
        return uses
    return uses.select(["text_hash", "sentence", "term_id"]).filter(uses["term_id"].is_valid())


def text_term_counts(uses: pa.Table, n_terms: int) -> tuple[np.ndarray, sparse.csr_array]:
    """Return the hashes of the texts that have a term, and texts x terms counts."""
    uses = term_rows(uses)
    text_hash = uses["text_hash"].to_numpy()
    return text_hash[run_starts(text_hash)], count_matrix(text_hash, uses["term_id"].to_numpy(), n_terms)


def presence(counts: sparse.csr_array) -> sparse.csr_array:
    """Return 1 wherever the matrix has an entry."""
    return sparse.csr_array((np.ones(counts.nnz, np.int32), counts.indices, counts.indptr), shape=counts.shape)
