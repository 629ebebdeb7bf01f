"""Communities of the term graph."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.graph.personas import split_personas
from polytopic.graph.search import partition, weighted_graph
from polytopic.settings import CommunitySettings

FEWEST_TERMS = 3


def edges_within(edges: pa.Table, is_member: np.ndarray) -> pa.Table:
    return edges.filter(is_member[edges["term_id"].to_numpy()] & is_member[edges["other_term_id"].to_numpy()])


class TermGraph:
    """The terms that have edges, ready to be searched at any resolution."""

    def __init__(self, edges: pa.Table, n_terms: int, options: CommunitySettings, seed: int) -> None:
        self._vocabulary_size, self._options = n_terms, options
        ends = np.stack([edges["term_id"].to_numpy(), edges["other_term_id"].to_numpy()])
        is_node = np.bincount(ends.ravel(), minlength=n_terms) > 0
        self._term = np.flatnonzero(is_node)
        self.n_terms = len(self._term)
        left, right = (np.cumsum(is_node) - 1)[ends]
        self._graph = weighted_graph(len(self._term), left, right, edges["weight"].to_numpy())
        if options.overlap and len(edges):
            self._graph, origins = split_personas(self._graph, seed)
            self._term = self._term[origins]

    def communities(self, resolution: float, seed: int) -> sparse.csc_array:
        """Return terms x communities, 1 for a member. Communities of under three terms are left out."""
        if not len(self._term):
            return sparse.csc_array((self._vocabulary_size, 0))
        community = partition(self._graph, self._options, resolution, seed)
        shape = (self._vocabulary_size, community.max() + 1)
        members = sparse.csc_array((np.ones(len(community)), (self._term, community)), shape).sign()
        return members[:, np.diff(members.indptr) >= FEWEST_TERMS]
