"""A linear classifier that learns the groups of short texts, and then gives any text its topic or none.

It is multinomial logistic regression on a text's meaning and stems, by gradient descent from the groups' means.
Stopping early is its regularisation.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from polytopic.methods.familiarity import Familiarity
from polytopic.methods.meaning import EncoderMeaning, Meaning
from polytopic.text.encoder import LENGTH
from polytopic.text.points import Bags, as_points, membership, unit
from polytopic.topics.result import SMALLEST_SHARE, as_shares
from polytopic.topics.sample import Batch, Sample
from polytopic.topics.scorer import Scorer

STEPS, STEP_SIZE, MOMENTUM = 15, 0.7, 0.5
# What the logits, which start as cosines, are multiplied by in training.
TRAINING_SHARPNESS = 15
# A text has a share of a further topic only if it is this near it, beside its nearest.
SECOND_TOPIC = 0.43
# What a seed word adds to its topic's logit.
SEED_BONUS = 0.7
# Weights on the meaning are integers, whose sums are exact in any order.
_WEIGHT_SCALE = 4096
_SHORTEST_MEAN = 0.1
# Scoring makes several arrays of texts x topics, so this bounds its memory.
_TEXTS_AT_ONCE = 20_000
# Every text pulls on the biases, so they take smaller steps.
_BIAS_RATE = 0.05


def _softmax(logits: np.ndarray) -> np.ndarray:
    logits -= logits.max(axis=1, keepdims=True)
    # The floor keeps the far topics clear of slow, denormal numbers.
    np.exp(np.maximum(logits, -30, out=logits), out=logits)
    return np.divide(logits, logits.sum(axis=1, keepdims=True), out=logits)


def _unit_rows(held: sparse.csr_array) -> sparse.csr_array:
    n_stems = np.diff(held.indptr)
    values = np.repeat(np.maximum(n_stems, 1) ** -0.5, n_stems).astype(np.float32)
    return sparse.csr_array((values, held.indices, held.indptr), held.shape)


@dataclass(frozen=True)
class ShortTextScorer(Scorer):
    """A text's scores are its shares of the topics, or zeros if it is about none of them."""

    reads_words: ClassVar[bool] = True

    lang: str
    meaning: Meaning
    centre: np.ndarray
    meaning_weights: np.ndarray
    """Dimensions x topics."""
    stems: np.ndarray
    stem_weights: np.ndarray
    """Stems x topics."""
    biases: np.ndarray
    """1 x topics."""
    seed_terms: sparse.csr_array
    """Terms x topics, 1 for a seed."""
    familiarity: Familiarity

    def encoder_identity(self) -> str | None:
        return self.meaning.identity if isinstance(self.meaning, EncoderMeaning) else None

    def users_vectors(self) -> str | None:
        return self.meaning.identity if isinstance(self.meaning, EncoderMeaning) and not self.meaning.name else None

    def scores(self, batch: Batch) -> np.ndarray:
        starts = range(_TEXTS_AT_ONCE, len(batch), _TEXTS_AT_ONCE)
        return np.vstack([self._scores_of_part(batch.only(rows)) for rows in np.split(np.arange(len(batch)), starts)])

    def _scores_of_part(self, batch: Batch) -> np.ndarray:
        assert batch.words is not None, "The batch was made without its words."
        return self.scores_of_bags(batch, Bags.of(batch.words, self.lang))

    def scores_of_bags(self, batch: Batch, bags: Bags) -> np.ndarray:
        points, held = as_points(unit(self.meaning.of(batch, bags)) - self.centre), bags.over(self.stems)
        has_seed = (batch.counts @ self.seed_terms).toarray() > 0
        logits = points @ self.meaning_weights.astype(float) / (LENGTH * _WEIGHT_SCALE)
        logits += _unit_rows(held) @ self.stem_weights + self.biases + SEED_BONUS * has_seed
        cosines = self.familiarity.cosines(self.meaning.unweighted.of(batch, bags))
        fits = self.familiarity.fits(cosines, held, np.diff(bags.held.indptr)) | has_seed.any(axis=1)
        is_best = logits == logits.max(axis=1, keepdims=True)
        is_shared = is_best | (cosines >= SECOND_TOPIC * cosines.max(axis=1, keepdims=True))
        # Shares are softer, so that a second topic shows, but less so where many topics would each take a little.
        sharpness = 2 * np.log(logits.shape[1] + 1)
        return as_shares(_softmax(sharpness * logits) * is_shared, SMALLEST_SHARE) * fits[:, None]

    def of_topics(self, positions: np.ndarray) -> Self:
        """Return the scorer of some of the topics, in that order."""
        names = "meaning_weights", "stem_weights", "biases"
        weights = {name: getattr(self, name).take(positions, axis=1) for name in names}
        familiarity = replace(self.familiarity, centroids=self.familiarity.centroids[positions])
        return replace(self, **weights, seed_terms=self.seed_terms[:, positions], familiarity=familiarity)


def train(
    sample: Sample, bags: Bags, meaning: Meaning, stems: np.ndarray, group: np.ndarray, seeds: np.ndarray, steps: int
) -> ShortTextScorer:
    """Learn each text's `group`, which is -1 for a text that has none. `seeds` is terms x the first groups."""
    vectors, held, grouped = unit(meaning.of(sample, bags)), bags.over(stems), np.flatnonzero(group >= 0)
    centre, labels, n_groups = vectors.mean(axis=0), group[grouped], group.max() + 1
    dense, wording, sizes = unit(vectors - centre)[grouped], _unit_rows(held)[grouped], np.bincount(labels)
    features = dense, wording, np.full((len(labels), 1), _BIAS_RATE, np.float32)
    # At the start, a text goes to the nearest mean.
    means = (membership(labels) @ dense / sizes[:, None]).astype(np.float32)
    lengths = np.square(means).sum(axis=1)
    scale = 1 / max(float(lengths.mean()) ** 0.5, _SHORTEST_MEAN)
    weights = means.T * scale, np.zeros((len(stems), n_groups), np.float32), -lengths[None] * scale / 2
    velocities = [np.zeros_like(part) for part in weights]
    # A text counts for less in a larger group, so that small topics are learnt as well as large ones.
    step_sizes = (STEP_SIZE / sizes[labels, None]).astype(np.float32)
    for _ in range(steps):
        errors = _softmax(TRAINING_SHARPNESS * (dense @ weights[0] + wording @ weights[1] + weights[2]))
        errors[np.arange(len(labels)), labels] -= 1
        errors *= step_sizes
        for part, weight, velocity in zip(features, weights, velocities, strict=True):
            velocity[:] = MOMENTUM * velocity - part.T @ errors
            weight += velocity
    seed_terms = sparse.csr_array(seeds)
    seed_terms.resize(len(seeds), n_groups)
    familiarity = Familiarity.of(meaning.unweighted.of(sample, bags), held, group)
    rounded = np.rint(weights[0] * _WEIGHT_SCALE)
    return ShortTextScorer(
        sample.lang, meaning, centre, rounded, stems, weights[1], weights[2], seed_terms, familiarity
    )
