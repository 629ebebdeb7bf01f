"""Two ways to merge groups of short texts. A text's group is -1 where it has none."""

import numpy as np
from scipy import sparse

from polytopic.arrays import renumbered
from polytopic.text.points import membership, unit
from polytopic.topics.chance import is_homogeneous

# Two groups with this cosine of TF-IDF centroids have the same terms, and a reader could not tell them apart.
SAME_TERMS = 0.75
# From this cosine, they are one unless their words go together by more than chance.
SIMILAR_TERMS = 0.5
# An encoder may know a difference that the words do not show, so its mean vectors need this cosine as well.
SAME_MEANING = 0.8
_TESTED_TEXTS = 400


def merged_by_terms(
    group: np.ndarray, terms: sparse.csr_array, stems: sparse.csr_array, encoded: np.ndarray | None, resolution: float
) -> np.ndarray:
    """Merge what modularity has divided although it is all alike, or differs only in its phrasing.

    Each text has a row in `terms` (TF-IDF), in `stems` and, if there is an encoder, in `encoded`.
    """
    members, target = membership(group), np.arange(group.max() + 1)
    products = ((sums := members @ terms) @ sums.T).toarray()
    meanings = np.ones((len(target), 1)) if encoded is None else members @ unit(encoded)
    same, similar = SAME_TERMS ** (1 / resolution), SIMILAR_TERMS ** (1 / resolution)
    is_untried = np.triu(np.ones(products.shape, bool), 1)
    while len(np.unique(target)) > 2:
        lengths = np.sqrt(products.diagonal()) + 1
        if (cosines := products / np.outer(lengths, lengths) * is_untried).max() <= similar:
            break
        kept, gone = pair = np.unravel_index(cosines.argmax(), cosines.shape)
        is_untried[pair] = False
        texts = np.flatnonzero(np.isin(np.append(target, -1)[group], pair))[:_TESTED_TEXTS]
        mean_the_same = np.dot(*unit(meanings[[kept, gone]])) >= SAME_MEANING
        if mean_the_same and (cosines[pair] > same or is_homogeneous(stems[texts])):
            target[target == gone] = kept
            meanings[kept] += meanings[gone]
            products[kept] += products[gone]
            products[:, kept] += products[:, gone]
            products[gone] = products[:, gone] = 0
            is_untried[:kept, kept] = is_untried[kept, kept + 1 :] = True
    return renumbered(np.append(target, -1)[group])


def merged_by_ward(group: np.ndarray, points: np.ndarray, n_groups: int, n_pinned: int) -> np.ndarray:
    """Merge down to `n_groups` by Ward's criterion. The first `n_pinned` groups do not merge with each other."""
    sizes, sums = np.bincount(group[group >= 0]).astype(float), membership(group) @ points.astype(float)
    target = np.arange(len(sizes))

    def costs_of(one: int) -> np.ndarray:
        distances = np.square(sums / sizes[:, None] - sums[one] / sizes[one]).sum(axis=1)
        is_barred = (target != np.arange(len(sizes))) | (target == one) | (target < n_pinned) & (one < n_pinned)
        return np.where(is_barred, np.inf, distances / (1 / sizes + 1 / sizes[one]))

    costs = np.array([costs_of(one) for one in range(len(sizes))])
    for _ in range(len(sizes) - n_groups):
        kept, gone = sorted(np.unravel_index(costs.argmin(), costs.shape))
        target[target == gone] = kept
        sizes[kept], sums[kept] = sizes[kept] + sizes[gone], sums[kept] + sums[gone]
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = costs_of(int(kept))
    return renumbered(np.append(target, -1)[group])
