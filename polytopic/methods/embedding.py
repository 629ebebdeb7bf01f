"""Topics as clusters of a sentence encoder's vectors, after Grootendorst (2022), "BERTopic"."""

import warnings
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from polytopic.errors import InputError, NoTopicsError
from polytopic.methods.task import Task
from polytopic.settings.embedding import EmbeddingSettings
from polytopic.text.encoder import AS_WRITTEN, LENGTH, check_extra, identify_encoder, remembered
from polytopic.topics.describe import Found
from polytopic.topics.result import best_of
from polytopic.topics.sample import Batch
from polytopic.topics.scorer import Scorer
from polytopic.topics.vectors import SCALE, TINY, loadings_of, sums_by_group

FEWEST_TEXTS = 10
TERM_DIMENSIONS = 100
_DENSITY_NEIGHBOURS = 10
# HDBSCAN otherwise tends to stop at the first split, between one outlying theme and all the rest.
_LARGEST_SHARE = 0.6
_ROUNDING_ERROR = 1e-6


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _ROUNDING_ERROR)


def _encoded(batch: Batch, encoder: str, lang: str) -> np.ndarray:
    assert batch.raw, "The batch was made without its texts."
    if batch.raw.stored_vectors:
        return batch.raw.stored_vectors(batch.hashes) / LENGTH
    return remembered(encoder, lang, batch.hashes, batch.raw.read, *AS_WRITTEN) / LENGTH


def _points(sides: list[np.ndarray], centre: np.ndarray, term_share: float) -> np.ndarray:
    """Join the encoder's and the terms' side of each text. In integers, so that no batch changes a product."""
    own = np.split(np.hstack(sides) - centre, [sides[0].shape[1]], axis=1)
    return np.rint(LENGTH * np.hstack([_unit(own[0]) * (1 - term_share) ** 0.5, _unit(own[1]) * term_share**0.5]))


def _term_side(batch: Batch, basis: np.ndarray) -> np.ndarray:
    return _unit(batch.vectors @ basis / SCALE)


def _similarities(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return squared cosines. The least leaves a text that is unlike all topics with its nearest one."""
    cosines = points @ centroids.T / LENGTH**2
    return np.maximum(cosines, _ROUNDING_ERROR * (cosines == cosines.max(axis=1, keepdims=True))) ** 2


@dataclass(frozen=True)
class EmbeddingScorer(Scorer):
    """A text goes to the nearest cluster centre. That needs neither UMAP nor the vector of any fitted text."""

    encoder: str
    identity: str
    lang: str
    term_share: float
    basis: np.ndarray
    """Terms x dimensions."""
    centre: np.ndarray
    centroids: np.ndarray

    def encoder_identity(self) -> str:
        return self.identity

    def scores(self, batch: Batch) -> np.ndarray:
        if identify_encoder(self.encoder) != self.identity:
            raise InputError(
                f"The encoder in {self.encoder} has changed or gone since the topics were fitted. "
                "Put it back, or fit them again."
            )
        sides = [_encoded(batch, self.encoder, self.lang), _term_side(batch, self.basis)]
        return _similarities(_points(sides, self.centre, self.term_share), self.centroids)


def _layout(points: np.ndarray, options: EmbeddingSettings, seed: int) -> np.ndarray:
    from sklearn.neighbors import NearestNeighbors
    from umap import UMAP

    points, n_neighbours = (points / LENGTH).astype(np.float32), min(options.neighbours, len(points) // 3)
    # An exact search takes seconds at a sample's size, which is less than compiling UMAP's own.
    distances, nearest = NearestNeighbors(n_neighbors=n_neighbours).fit(points).kneighbors(points)
    model = UMAP(
        n_neighbors=n_neighbours,
        n_components=min(options.dimensions, len(points) - 2),
        min_dist=0,
        metric="cosine",
        precomputed_knn=(nearest, distances**2 / 2),
        compatibility_layout=True,
        random_state=seed,
        n_jobs=1,
    )
    with warnings.catch_warnings():
        # It warns that it cannot place new texts, which it is never asked to.
        warnings.filterwarnings("ignore", r"precomputed_knn\[2\]")
        return model.fit_transform(points)


def dense_clusters(layout: np.ndarray, smallest: int) -> np.ndarray:
    """Return HDBSCAN's cluster of each point, or -1. A cluster that holds most points gives way to its parts."""
    from sklearn.cluster import HDBSCAN

    model = HDBSCAN(min_cluster_size=smallest, min_samples=min(smallest, _DENSITY_NEIGHBOURS), copy=True)
    cluster, most = model.fit_predict(layout), int(_LARGEST_SHARE * len(layout))
    if np.bincount(cluster[cluster >= 0]).max(initial=0) <= most:
        return cluster
    # If it has no parts, the limit only makes outliers of it, and leaves fewer clusters.
    return max(cluster, model.set_params(max_cluster_size=most).fit_predict(layout), key=np.max)


def _clusters(layout: np.ndarray, task: Task[EmbeddingSettings]) -> tuple[np.ndarray, np.ndarray | None]:
    """Return each text's cluster or -1, and HDBSCAN's outliers. HDBSCAN takes no number, so k-means does."""
    from sklearn.cluster import KMeans

    smallest = task.options.min_topic_size or max(5, round(len(layout) ** 0.5))
    if task.n_topics:
        cluster = KMeans(task.n_topics, n_init=10, random_state=task.seed).fit_predict(layout)
        return cluster, dense_clusters(layout, smallest) < 0 if task.options.iterative else None
    if (cluster := dense_clusters(layout, smallest)).max() < 0:
        raise NoTopicsError(
            f"embedding found no two clusters of {smallest:,} texts among {len(layout):,}. "
            "Add documents, lower embedding.min_topic_size, or give the number of topics."
        )
    return cluster, cluster < 0


def class_tf_idf(counts: np.ndarray) -> np.ndarray:
    """Weigh terms x topics counts: a term's share of the topic, times log(1 + a topic's mean count / the term's)."""
    sizes = counts.sum(axis=0)
    return counts / (sizes + TINY) * np.log1p(sizes.mean() / np.maximum(counts.sum(axis=1, keepdims=True), 1))


def fit(task: Task[EmbeddingSettings]) -> Found:
    import sklearn.cluster  # noqa: F401  Loads the thread pool that is limited below.
    from sklearn.utils.extmath import randomized_svd

    sample, options = task.sample, task.options
    if len(sample) < FEWEST_TEXTS:
        raise NoTopicsError(
            f"embedding needs {FEWEST_TEXTS} distinct texts with terms, but there are {len(sample)}. Add documents."
        )
    check_extra()
    encoded = _encoded(sample, options.encoder, sample.lang)
    with threadpool_limits(1):
        rank = min(TERM_DIMENSIONS if options.term_share else 1, *sample.counts.shape)
        basis = randomized_svd(sample.vectors, rank, n_iter=4, random_state=task.seed)[2].T.astype(np.float32, "C")
        sides = [encoded, _term_side(sample, basis)]
        points = _points(sides, centre := np.hstack(sides).mean(axis=0), options.term_share)
        cluster, outliers = _clusters(_layout(points, options, task.seed), task)
    means = [points[cluster == one].mean(axis=0) for one in np.unique(cluster[cluster >= 0])]
    centroids = np.rint(LENGTH * _unit(np.array(means)))
    topic = best_of(_similarities(points, centroids))
    identity = identify_encoder(options.encoder)
    return Found(
        loadings_of(sums_by_group(sample.vectors, topic, len(centroids))),
        class_tf_idf(sums_by_group(sample.counts, topic, len(centroids))) if options.ranking == "weight" else None,
        scorer=EmbeddingScorer(options.encoder, identity, sample.lang, options.term_share, basis, centre, centroids),
        outliers=outliers,
    )
