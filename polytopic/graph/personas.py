"""Persona splitting: a node becomes one node for each group of its neighbours.

The neighbours of *bank* fall into a group about money and one about rivers, so *bank* becomes two nodes, which
different communities can hold.
"""

import igraph
import numpy as np

from polytopic.graph.search import seeded, weighted_graph


def split_personas(graph: igraph.Graph, seed: int) -> tuple[igraph.Graph, np.ndarray]:
    """Return the graph of personas, which has the same edges, and the node that each persona stands for."""
    ends = np.array(graph.get_edgelist()).T
    # Each edge once from either end, by node and then by neighbour: the order of a subgraph's nodes.
    node, neighbour = ends.ravel(), ends[::-1].ravel()
    order = np.lexsort((neighbour, node))
    persona = np.empty_like(node)
    origins: list[int] = []
    with seeded(seed):
        for centre, sides in enumerate(np.split(order, np.cumsum(graph.degree())[:-1])):
            around = graph.induced_subgraph(neighbour[sides].tolist())
            groups = around.community_leiden("modularity", "weight" if around.ecount() else None)
            persona[sides] = len(origins) + np.array(groups.membership)
            origins += [centre] * len(groups)
    left, right = persona.reshape(2, -1)
    return weighted_graph(len(origins), left, right, np.array(graph.es["weight"])), np.array(origins)
