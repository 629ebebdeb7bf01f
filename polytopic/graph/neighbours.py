"""The graph that joins each text to its nearest neighbours, and its communities."""

import numpy as np
from scipy import sparse

from polytopic.arrays import renumbered
from polytopic.graph.search import partition, weighted_graph
from polytopic.settings import CommunitySettings
from polytopic.text.encoder import LENGTH
from polytopic.text.points import centroids_of
from polytopic.threads import two_threads

NEIGHBOURS = 10
# The search is that of an inverted file (Sivic and Zisserman 2003): it compares only texts of the same k-means cell.
_TEXTS_PER_CELL = 150
# Each text is a candidate in this many cells.
_CELLS_PER_TEXT = 12
_CELL_ROUNDS = 3
_ROWS_AT_ONCE = 512
# What is left of an edge that every run has cut.
_LEAST_AGREEMENT = 0.02


def _highest(similarity: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(similarity, -count, axis=1)[:, -count:]


def _cells(points: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the texts of each cell, and the candidates for their neighbours."""
    if len(points) <= 2 * _CELLS_PER_TEXT * _TEXTS_PER_CELL:
        return [(np.arange(len(points)), np.arange(len(points)))]
    similarity = points @ points[::_TEXTS_PER_CELL].T
    for _ in range(_CELL_ROUNDS):
        similarity = points @ centroids_of(points, renumbered(similarity.argmax(axis=1))).T
    home, near = similarity.argmax(axis=1), _highest(similarity, min(_CELLS_PER_TEXT, similarity.shape[1]))
    return [(np.flatnonzero(home == cell), np.flatnonzero((near == cell).any(axis=1))) for cell in np.unique(home)]


def nearest_neighbours(points: np.ndarray, count: int) -> sparse.csr_array:
    """Return texts x texts cosines, for about the `count` nearest of each text. The points have length LENGTH."""

    def search(block: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, ...]:
        texts, candidates = block
        similarity = points[texts] @ points[candidates].T
        # One more, since a text finds itself.
        found = _highest(similarity, min(count + 1, len(candidates)))
        cosines = np.take_along_axis(similarity, found, axis=1).ravel() / LENGTH**2
        return np.repeat(texts, found.shape[1]), candidates[found].ravel(), cosines

    blocks = [
        (texts[start : start + _ROWS_AT_ONCE], candidates)
        for texts, candidates in _cells(points)
        for start in range(0, len(texts), _ROWS_AT_ONCE)
    ]
    with two_threads(len(blocks) > 1) as each:
        text, neighbour, cosine = map(np.concatenate, zip(*each(search, blocks), strict=True))
    kept = (text != neighbour) & (cosine > 0)
    return sparse.csr_array((cosine[kept], (text[kept], neighbour[kept])), (len(points), len(points)))


class NeighbourGraph:
    """Texts with the same point are one node, or their copies would be their only neighbours."""

    def __init__(self, points: np.ndarray) -> None:
        signature = points.astype(np.int64) @ np.random.default_rng(0).integers(1 << 40, size=points.shape[1])
        _, first, self._node = np.unique(signature, return_index=True, return_inverse=True)
        # Keeping the texts' order keeps the search's start the same when a few points move.
        self._node = np.argsort(np.argsort(first))[self._node]
        count = int(np.clip(len(first) ** 0.5 / 1.5, 2, NEIGHBOURS))
        nearest = nearest_neighbours(points[np.sort(first)], count)
        self._nearest = nearest
        edges = sparse.triu(nearest + nearest.T).tocoo()
        self._edges, self._graph = edges, weighted_graph(len(first), edges.row, edges.col, edges.data)

    def closeness(self, among: np.ndarray) -> float:
        """Return the mean cosine of the marked texts with their neighbours."""
        nearest = self._nearest[np.unique(self._node[among])]
        return float(nearest.data.sum(dtype=float)) / max(nearest.nnz, 1)

    def communities(self, options: CommunitySettings, resolution: float, seed: int, runs: int = 1) -> np.ndarray:
        """Return each text's community.

        Of several `runs` it is the consensus (Lancichinetti and Fortunato 2012), which depends far less on the seed:
        one more search, in which an edge weighs by the share of the runs that kept its ends together.
        """
        found = [partition(self._graph, options, resolution, seed * runs + run) for run in range(runs)]
        if runs == 1:
            return found[0][self._node]
        edges = self._edges
        agreement = np.mean([one[edges.row] == one[edges.col] for one in found], axis=0)
        agreed = weighted_graph(edges.shape[0], edges.row, edges.col, edges.data * (agreement + _LEAST_AGREEMENT))
        return partition(agreed, options, resolution, seed)[self._node]
