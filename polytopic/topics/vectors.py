"""Texts as TF-IDF vectors, and topics as their centroids."""

import numpy as np
from scipy import sparse

# Vectors are rounded to integers, whose sums do not depend on how the texts are divided into shards.
SCALE = 1 << 16


def inverse_frequency(n_texts_with_term: np.ndarray, n_texts: int) -> np.ndarray:
    return np.log((n_texts + 1) / n_texts_with_term)


def text_vectors(counts: sparse.csr_array, term_weights: np.ndarray) -> sparse.csr_array:
    """Return (1 + log count) x weight, with every row of length SCALE, so that a long text counts as one."""
    values = (1 + np.log(counts.data)) * term_weights[counts.indices]
    lengths = np.sqrt(np.add.reduceat(values**2, counts.indptr[:-1]))
    values = np.ceil(values * np.repeat(SCALE / lengths, np.diff(counts.indptr)))
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def sums_by_group(rows: sparse.csr_array, group: np.ndarray, n_groups: int) -> np.ndarray:
    """Return columns x groups sums of the rows. Rows of group -1 are left out."""
    cell = rows.indices.astype(np.intp) * (n_groups + 1) + np.repeat(group + 1, np.diff(rows.indptr))
    sums = np.bincount(cell, rows.data, minlength=rows.shape[1] * (n_groups + 1))
    return sums.reshape(-1, n_groups + 1)[:, 1:]


def unit_columns(sums: np.ndarray) -> np.ndarray:
    return sums / np.maximum(np.linalg.norm(sums, axis=0), 1e-300)


def nearest(vectors: sparse.csr_array, centroids: np.ndarray) -> np.ndarray:
    """Return each row's most similar centroid, or -1 if it shares no term with any."""
    similarity = vectors @ centroids
    return np.where(similarity.max(axis=1) > 0, similarity.argmax(axis=1), -1)
