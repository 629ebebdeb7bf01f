"""What `lsi` and `ita` share: the main axes of the texts, and topics that are signed directions among the terms."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from polytopic.topics.sample import Batch
from polytopic.topics.scorer import Scorer
from polytopic.topics.vectors import SCALE

# Left as they are, the commonest terms take the first axes, and small topics get none.
_DAMPING = 0.25
_POWER_ITERATIONS = 5
ROUNDING_ERROR = 1e-4


@dataclass(frozen=True)
class DirectionScorer(Scorer):
    directions: np.ndarray
    """Terms x topics. A text's TF-IDF times these is its cosine with each topic, up to a factor of its own."""

    def scores(self, batch: Batch) -> np.ndarray:
        return np.maximum(batch.vectors @ self.directions / SCALE, 0) ** 2


def damped(batch: Batch) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the texts' TF-IDF with less weight on common terms, in rows of length 1, and each term's factor."""
    totals = batch.vectors.sum(axis=0) / SCALE
    factors = np.power(totals, -_DAMPING, out=np.zeros_like(totals), where=totals > 0)
    return normalize(batch.vectors @ sparse.diags_array(factors)), factors


def main_axes(matrix: sparse.csr_array, most: int, seed: int) -> np.ndarray:
    """Return terms x axes: the first right singular vectors, or all of them if the matrix's rank is lower."""
    _, values, axes = randomized_svd(matrix.astype(np.float32), most, n_iter=_POWER_ITERATIONS, random_state=seed)
    return axes[values > ROUNDING_ERROR * values[0]].T


def oriented(axes: np.ndarray) -> np.ndarray:
    """An axis has no sign of its own. Turn each so that its heaviest terms are positive."""
    return np.where((axes**3).sum(axis=0) < 0, -axes, axes)


def positive_part(directions: np.ndarray) -> np.ndarray:
    return directions * (directions > ROUNDING_ERROR * directions.max(axis=0).clip(0))
