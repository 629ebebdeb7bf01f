"""Independent topic analysis: the main axes of the texts, rotated until each is concentrated on its own terms.

Yasutomi, Yamada and Onoda, "Examination of Document Clustering Based on Independent Topic Analysis and Word
Embeddings", 2025.
"""

import numpy as np
import pyarrow as pa
from sklearn.preprocessing import normalize

from polytopic.arrays import places_in_runs, positions_in, run_starts
from polytopic.methods.gensim_models import gensim_models
from polytopic.methods.latent import ROUNDING_ERROR, DirectionScorer, damped, main_axes, oriented, positive_part
from polytopic.methods.mixture import MOST_USES
from polytopic.methods.task import Task
from polytopic.settings.ita import ItaSettings
from polytopic.text.matrices import term_rows
from polytopic.topics.describe import Found

_MOST_ROUNDS = 300
_SETTLED = 1e-9


def rotated(axes: np.ndarray, seed: int) -> np.ndarray:
    """Return the rotation of orthonormal columns that has the greatest sum of kurtoses, taken about 0.

    A rotation keeps the second moments, so only the fourth count. Their sum is convex, so the rotation nearest
    to its gradient never lowers it.
    """
    axes, n_axes = axes.astype(float), axes.shape[1]
    # Where two topics mirror each other, the axes as they come are at a minimum, from which no step leads away.
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(n_axes, n_axes)))[0]
    for _ in range(_MOST_ROUNDS):
        topics = axes @ rotation
        left, _, right = np.linalg.svd(axes.T @ (topics * topics * topics))
        before, rotation = rotation, left @ right
        if (before * rotation).sum(axis=0).min() > 1 - _SETTLED:
            break
    return oriented(axes @ rotation)


def _sequences(task: Task) -> list[list[int]]:
    """Return the terms of the sample's texts in word order."""
    sampled = task.sample.hashes

    def openings(uses: pa.Table) -> pa.Table:
        hashes = uses["text_hash"].to_numpy()
        return uses.filter((positions_in(hashes, sampled) >= 0) & (places_in_runs(run_starts(hashes)) < MOST_USES))

    uses = pa.concat_tables(task.uses.map(term_rows).map(openings)).sort_by("text_hash")
    starts = np.flatnonzero(run_starts(uses["text_hash"].to_numpy()))
    return [terms.tolist() for terms in np.split(uses["term_id"].to_numpy(), starts[1:])]


def _word_vectors(task: Task[ItaSettings]) -> np.ndarray:
    """Return terms x dimensions, in rows of length 1, or 0 for a term that word2vec did not see."""
    options = task.options.model_dump(include={"vector_size", "window", "epochs"})
    # Several workers would update the vectors in any order.
    trained = gensim_models().Word2Vec(_sequences(task), sg=0, min_count=1, workers=1, seed=task.seed, **options).wv
    seen = normalize(trained.vectors)
    if task.options.whiten:
        # On a corpus of this size a few directions hold nearly all the variance, and all sums would look alike.
        left, values, _ = np.linalg.svd(seen - seen.mean(axis=0), full_matrices=False)
        seen = normalize(left * (values > ROUNDING_ERROR * values[0]))
    vectors = np.zeros((len(task.sample.terms), seen.shape[1]), np.float32)
    vectors[trained.index_to_key] = seen
    return vectors


def fit(task: Task[ItaSettings]) -> Found:
    assert task.n_topics
    matrix = task.sample.counts if task.options.matrix == "counts" else damped(task.sample)[0]
    directions = importances = rotated(main_axes(matrix, task.n_topics, task.seed), task.seed)
    if task.options.classify == "word2vec":
        # A text's vector is a weighted sum of its words', so each word's product with each topic is all to keep.
        vectors = _word_vectors(task)
        directions = vectors @ normalize(vectors.T @ importances, axis=0)
    return Found(positive_part(importances), scorer=DirectionScorer(directions.astype(np.float32)))
