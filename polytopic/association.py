"""How strongly two things occur together."""

import numpy as np


def npmi(together: np.ndarray, left: np.ndarray, right: np.ndarray, total: int) -> np.ndarray:
    """Return normalised pointwise mutual information from counts, in [-1, 1] and never NaN.

    A pair that never occurs scores -1. One that occurs everywhere says nothing, and scores 0.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        score = np.log(together / left * (total / right)) / -np.log(together / total)
    return np.select([together == 0, together == total], [-1.0, 0.0], np.clip(score, -1, 1))
