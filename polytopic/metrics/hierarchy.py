"""Whether topics grow more specific down a hierarchy, and resemble their own sub-topics more than others."""

import numpy as np
from scipy import sparse


def _unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / np.maximum(np.sqrt(rows.power(2).sum(axis=1)), 1e-300)) @ rows


def specialisation(distributions: sparse.csr_array, term_counts: np.ndarray) -> np.ndarray:
    """Return the cosine distance of each row of topics x terms from the corpus's use of the terms."""
    return np.clip(1 - _unit_rows(distributions) @ (term_counts / max(np.linalg.norm(term_counts), 1.0)), 0, 1)


def affinities(distributions: sparse.csr_array, parent: np.ndarray, level: np.ndarray) -> dict[str, dict[int, float]]:
    """Return child_affinity and non_child_affinity by row, for the topics that have children.

    They are a topic's mean cosine with its children, and with the other topics of their level, if there are any.
    `parent` has the row of each topic's parent, or -1.
    """
    unit = _unit_rows(distributions)
    own: dict[int, float] = {}
    others: dict[int, float] = {}
    for depth in np.unique(level[parent >= 0]):
        below = np.flatnonzero(level == depth)
        children = below[parent[below] >= 0]
        above, family, n_children = np.unique(parent[children], return_inverse=True, return_counts=True)
        with_own = np.bincount(family, (unit[children] * unit[parent[children]]).sum(axis=1))
        with_others = np.maximum(unit[above] @ unit[below].sum(axis=0) - with_own, 0)
        some = n_children < len(below)
        own.update(zip(above, with_own / n_children, strict=True))
        others.update(zip(above[some], with_others[some] / (len(below) - n_children[some]), strict=True))
    return {"child_affinity": own, "non_child_affinity": others}
