"""k-medoids on a matrix of distances, and the silhouette that chooses their number."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

_MOST_ROUNDS = 20


def _sums_by_cluster(cluster: np.ndarray, n_clusters: int, rows: np.ndarray) -> np.ndarray:
    cells = cluster, np.arange(len(cluster))
    return sparse.csr_array((np.ones(len(cluster), rows.dtype), cells), (n_clusters, len(cluster))) @ rows


def _swapped(distances: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    """Exchange medoids for other points while that lowers the total distance.

    One pass prices all exchanges, as in FastPAM (Schubert and Rousseeuw), and each medoid's best one is then tried.
    """
    for _ in range(_MOST_ROUNDS):
        before, near = medoids, distances[medoids]
        first, second = np.partition(near, 1, axis=0)[:2, :, None]
        kept = np.minimum(distances, first)
        orphaned = _sums_by_cluster(near.argmin(axis=0), len(medoids), np.minimum(distances, second) - kept)
        totals, total = kept.sum(axis=0) + orphaned, first.sum(dtype=float)
        best = totals.min(axis=1)
        for place in np.argsort(best, kind="stable")[: np.count_nonzero(best < total)]:
            tried = medoids.copy()
            tried[place] = totals[place].argmin()
            if (lower := distances[tried].min(axis=0).sum(dtype=float)) < total:
                medoids, total = tried, lower
        if medoids is before:
            break
    return medoids


def k_medoids(distances: np.ndarray, numbers: range) -> Iterator[np.ndarray]:
    """Yield the medoids for each of the numbers, as far as there are distinct points. Nothing is random."""
    medoids = distances.sum(axis=0).argmin(keepdims=True)
    while True:
        if len(medoids) in numbers:
            yield (medoids := _swapped(distances, medoids) if len(medoids) > 1 else medoids)
        nearest = distances[medoids].min(axis=0)
        if len(medoids) >= numbers[-1] or not nearest.any():
            return
        totals = np.minimum(distances, nearest[:, None]).sum(axis=0)
        medoids = np.append(medoids, np.where(nearest > 0, totals, np.inf).argmin())


def silhouette(distances: np.ndarray, cluster: np.ndarray) -> float:
    """Return how much nearer points are to their own cluster than to the next, from -1 to 1. A lone point scores 0."""
    _, cluster, sizes = np.unique(cluster, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return 0.0
    points = np.arange(len(cluster))
    sums = _sums_by_cluster(cluster, len(sizes), distances).astype(float)
    within = sums[cluster, points] / np.maximum(sizes[cluster] - 1, 1)
    sums[cluster, points] = np.inf
    between = (sums / sizes[:, None]).min(axis=0)
    return float(np.mean((between - within) / np.maximum(within, between).clip(1e-30) * (sizes[cluster] > 1)))
