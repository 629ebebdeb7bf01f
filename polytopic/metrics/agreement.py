"""How far two ways of grouping the same documents agree."""

import warnings

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score


def agreement(groups: np.ndarray, other_groups: np.ndarray) -> dict[str, float]:
    """Return AMI and ARI: 1 for the same grouping, about 0 for chance."""
    with warnings.catch_warnings():
        # scikit-learn takes many small groups for a regression target.
        warnings.filterwarnings("ignore", "The number of unique classes")
        return {
            "ami": float(adjusted_mutual_info_score(groups, other_groups)),
            "ari": float(adjusted_rand_score(groups, other_groups)),
        }
