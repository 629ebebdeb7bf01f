"""Texts as TF-IDF vectors, and topics as loadings on the same terms."""

import numpy as np
from scipy import sparse

from polytopic.arrays import column_products

# Vectors are rounded to integers, whose sums do not depend on how the texts are divided into shards.
SCALE = 1 << 16
TINY = 1e-30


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


def loadings_of(sums: np.ndarray) -> np.ndarray:
    """Return the root of each term's share of a topic's summed vectors.

    The columns have length 1, like a centroid's, but a topic's few commonest terms do not drown its many others.
    """
    return np.sqrt(sums / (np.einsum("ij->j", sums) + TINY))


def own_terms(loadings: np.ndarray) -> np.ndarray:
    """Mark, for each term, the topics that it loads on most."""
    return (loadings > 0) & (loadings == loadings.max(axis=1, keepdims=True))


def nearest(vectors: sparse.csr_array, loadings: np.ndarray | sparse.sparray) -> np.ndarray:
    """Return each row's most similar topic, or -1 if it shares no term with any."""
    similarity = vectors @ loadings
    if sparse.issparse(similarity):
        similarity = similarity.toarray()
    return np.where(similarity.max(axis=1) > 0, similarity.argmax(axis=1), -1)


def lifts(sums: np.ndarray) -> np.ndarray:
    """Return how similar the texts of each pair of topics are, over what their similarity to all texts predicts."""
    similarity = column_products(sums / SCALE)
    to_all = similarity.sum(axis=1) + TINY
    return similarity * to_all.sum() / np.outer(to_all, to_all)


def left_out_similarities(vectors: sparse.csr_array, group: np.ndarray) -> np.ndarray:
    """Return each text's similarity to the other texts of its group, as if it were a new text."""
    sums = sums_by_group(vectors, group + 1, group.max() + 2)
    text = np.repeat(np.arange(len(group)), np.diff(vectors.indptr))
    others = sums[vectors.indices, group[text] + 1] - vectors.data
    products = np.bincount(text, vectors.data * np.sqrt(others), minlength=len(group))
    return products / np.sqrt(np.maximum(sums.sum(axis=0)[group + 1] - vectors.sum(axis=1), 1))
