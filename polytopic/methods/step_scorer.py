"""How a model that was refined step by step scores a text."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from polytopic.topics.sample import Batch
from polytopic.topics.scorer import Scorer
from polytopic.topics.vectors import SCALE


def certainty(scores: np.ndarray) -> np.ndarray:
    """Return the lead of each text's best score over its second, as a share of the best. It is -1 with no score."""
    second, best = np.sort(np.pad(scores, ((0, 0), (1, 0))), axis=1)[:, -2:].T
    # Rounded, so that texts that are equally certain but for the last digit share their fate.
    return np.divide(best - second, best, out=np.full(len(best), -1.0), where=best > 0).round(9)


@dataclass(frozen=True)
class CosineScorer(Scorer):
    """For a method without a scorer of its own."""

    loadings: sparse.csr_array

    def scores(self, batch: Batch) -> np.ndarray:
        return ((batch.vectors @ self.loadings).toarray() / SCALE) ** 2


@dataclass(frozen=True)
class StepScorer(Scorer):
    """A text passes the steps in order, and stays at the first that is unsure of it."""

    model: Scorer
    has_terms: np.ndarray
    """Which of the model's topics count."""
    least_certainty: float
    exceptions: np.ndarray
    """The hashes of the fitted texts where the method's own outliers are not the least certain."""
    column: int
    """The position of this step's group among the `n_columns` topics, or -1 if it set nothing aside."""
    n_columns: int
    later: "StepScorer | None"

    def encoder_identity(self) -> str | None:
        return self.model.encoder_identity()

    def scores(self, batch: Batch) -> np.ndarray:
        own, scores = self.model.scores(batch) * self.has_terms, np.zeros((len(batch), self.n_columns))
        is_aside = (certainty(own) < self.least_certainty) ^ np.isin(batch.hashes, self.exceptions)
        is_aside &= self.column >= 0
        if not self.later:
            scores[~is_aside, : own.shape[1]] = own[~is_aside]
        elif not is_aside.all():
            scores[~is_aside] = self.later.scores(batch.only(np.flatnonzero(~is_aside)))
        scores[is_aside, self.column] = 1
        return scores
