"""How near a topic a text must be to get one, learnt from how near the corpus's own texts are."""

import numpy as np
from scipy import sparse

# A text's cosine with its topic grows with about this power of its number of terms.
LENGTH_POWER = 0.25
# So few words are a query, which is far from any whole text.
KEYWORDS = 2
# Where all texts are very near their topics, the floor is still this far below the median.
HIGHEST_FLOOR = 0.7


def learnt_floor(left_out: np.ndarray, turned_away: float) -> float:
    """Return the similarity that all but a share of the texts reach, each left out of its own topic."""
    ordered, expected = np.sort(left_out), turned_away * len(left_out)
    # A few texts say little about so low a quantile, so it errs on the side of keeping them.
    return float(min(ordered[max(int(expected - 2 * expected**0.5), 0)], HIGHEST_FLOOR * np.median(ordered)))


def length_allowance(vectors: sparse.csr_array) -> np.ndarray:
    """Return what a floor is multiplied by, for each text: more for a longer one, and 0 for keywords."""
    n_terms = np.diff(vectors.indptr)
    return np.where(n_terms > KEYWORDS, n_terms**LENGTH_POWER, 0)
