"""Communities of the term graph, by the Leiden algorithm."""

import random
import threading

import igraph
import numpy as np
import pyarrow as pa

FEWEST_TERMS = 3
# igraph has one random number generator for the whole process.
_GENERATOR_LOCK = threading.Lock()


class TermGraph:
    def __init__(self, edges: pa.Table, n_terms: int) -> None:
        # igraph takes pairs of Python integers several times faster than a NumPy array.
        ends = zip(*(edges[end].to_numpy().tolist() for end in ("term_id", "other_term_id")), strict=True)
        self._graph = igraph.Graph(n=n_terms, edges=ends)
        self._weights = edges["weight"].to_numpy().tolist()

    def communities(self, resolution: float, seed: int) -> np.ndarray:
        """Return each term's community, from 0, or -1 where that has fewer than three terms."""
        with _GENERATOR_LOCK:
            igraph.set_random_number_generator(random.Random(seed))
            try:
                found = self._graph.community_leiden("modularity", self._weights, resolution)
            finally:
                igraph.set_random_number_generator(random)
        membership = np.array(found.membership, dtype=np.intp)
        large = np.bincount(membership) >= FEWEST_TERMS
        return np.where(large, np.cumsum(large) - 1, -1)[membership]
