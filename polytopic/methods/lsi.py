"""Latent semantic indexing: a truncated SVD of the texts' TF-IDF, and cosines in the space that it gives.

Deerwester, Dumais, Furnas, Landauer and Harshman, "Indexing by Latent Semantic Analysis", 1990.
"""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from polytopic.methods.latent import DirectionScorer, damped, main_axes, oriented, positive_part
from polytopic.methods.task import Task
from polytopic.settings.lsi import LsiSettings
from polytopic.topics.describe import Found

_AXES_PER_TOPIC = 2
_RESTARTS = 5
# The previous clusters stay unless they are this many times as loose as fresh ones.
_STEADINESS = 1.1


def _centroids(points: np.ndarray, n_topics: int, task: Task) -> np.ndarray:
    """Return axes x clusters, each of length 1. There are fewer than asked for if so many points coincide."""
    # Threads would add up their sums in any order.
    with threadpool_limits(1, "openmp"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters", ConvergenceWarning)
        clusters = KMeans(n_topics, n_init=_RESTARTS, random_state=task.seed).fit(points := normalize(points))
        if task.previous and len(task.previous.main_ids) == n_topics:
            topic = task.previous.nearest(task.sample)
            start = [points[topic == one].sum(axis=0) / max((topic == one).sum(), 1) for one in range(n_topics)]
            warm = KMeans(n_topics, init=np.array(start, points.dtype)).fit(points)
            clusters = warm if warm.inertia_ <= _STEADINESS * clusters.inertia_ else clusters
    return normalize(clusters.cluster_centers_[np.unique(clusters.labels_)]).T


def fit(task: Task[LsiSettings]) -> Found:
    assert task.n_topics
    matrix, factors = damped(task.sample)
    if task.options.cluster:
        axes = main_axes(matrix, task.options.dimensions or _AXES_PER_TOPIC * task.n_topics, task.seed)
        directions = axes @ _centroids(matrix @ axes, task.n_topics, task)
    else:
        # The first axis has no negative terms, and would take most texts if the others' counted against them.
        directions = normalize(positive_part(oriented(main_axes(matrix, task.n_topics, task.seed))), axis=0)
    return Found(positive_part(directions), scorer=DirectionScorer((factors[:, None] * directions).astype(np.float32)))
