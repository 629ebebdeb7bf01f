"""The six measures by which Community Topic orders a community's terms."""

import numpy as np
import pyarrow as pa
from scipy import sparse


def adjacency(edges: pa.Table, n_terms: int) -> sparse.csr_array:
    ends = edges["term_id"].to_numpy(), edges["other_term_id"].to_numpy()
    upper = sparse.csr_array((edges["weight"].to_numpy(), ends), shape=(n_terms, n_terms))
    return upper + upper.T


def centrality(edges: pa.Table, members: np.ndarray, measure: str) -> np.ndarray:
    """Return terms x communities scores, 0 outside a community.

    The degree counts a term's edges, the internal degree those within the community, and embeddedness is the
    second over the first. The weighted measures add up the edges' weights instead.
    """
    links = adjacency(edges, len(members))
    if "weighted" not in measure:
        links = links.sign()
    total, internal = links.sum(axis=1)[:, None], links @ members
    if "embeddedness" in measure:
        return members * internal / np.where(total > 0, total, 1)
    return members * (internal if "internal" in measure else total)
