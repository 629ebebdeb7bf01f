"""Seeded community detection on an igraph graph."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import igraph
import numpy as np

from polytopic.settings import CommunitySettings

# igraph has one random number generator for the whole process.
_GENERATOR_LOCK = threading.Lock()
_LEIDENALG_NAMES = {
    "cpm": "CPM",
    "rb_configuration": "RBConfiguration",
    "rber": "RBER",
    "significance": "Significance",
    "surprise": "Surprise",
}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with _GENERATOR_LOCK:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)


def weighted_graph(n_nodes: int, left: np.ndarray, right: np.ndarray, weight: np.ndarray) -> igraph.Graph:
    # igraph takes pairs of Python integers several times faster than a NumPy array.
    graph = igraph.Graph(n=n_nodes, edges=zip(left.tolist(), right.tolist(), strict=True))
    graph.es["weight"] = weight.tolist()
    return graph


def _leidenalg(graph: igraph.Graph, quality: str, resolution: float, seed: int) -> igraph.VertexClustering:
    import leidenalg

    arguments: dict[str, object] = {} if quality == "significance" else {"weights": "weight"}
    if quality not in ("significance", "surprise"):
        arguments["resolution_parameter"] = resolution
    partition = getattr(leidenalg, f"{_LEIDENALG_NAMES[quality]}VertexPartition")
    return leidenalg.find_partition(graph, partition, seed=seed % 2**31, **arguments)


def partition(graph: igraph.Graph, options: CommunitySettings, resolution: float, seed: int) -> np.ndarray:
    """Return each node's community. Walktrap, significance and surprise have no resolution."""
    with seeded(seed):
        if options.algorithm == "walktrap":
            found = graph.community_walktrap("weight").as_clustering()
        elif options.algorithm == "louvain":
            found = graph.community_multilevel("weight", resolution=resolution)
        elif options.quality == "modularity":
            found = graph.community_leiden("modularity", "weight", resolution)
        else:
            found = _leidenalg(graph, options.quality, resolution, seed)
    return np.array(found.membership, dtype=np.intp)
