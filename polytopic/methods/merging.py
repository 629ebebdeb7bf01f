"""Ways to merge groups of short texts. A text's group is -1 where it has none."""

import numpy as np
from scipy import sparse

from polytopic.arrays import renumbered
from polytopic.text.points import membership, unit
from polytopic.topics.chance import is_homogeneous

# Two groups with this cosine of TF-IDF centroids have the same terms, and a reader could not tell them apart.
SAME_TERMS = 0.82
# From this cosine, they are one unless their words go together by more than chance.
SIMILAR_TERMS = 0.5
# An encoder may know a difference that the words do not show, so its mean vectors need this cosine as well.
SAME_MEANING = 0.8
# A group is a template if this share of its words are in nearly all of its texts.
FIXED_SHARE = 0.35
# The cosine from which two templates are about the same.
SAME_GIST = 0.6
_NEARLY_ALL = 0.9
_TESTED_TEXTS = 400


def merged_templates(group: np.ndarray, stems: sparse.csr_array, gists: np.ndarray, resolution: float) -> np.ndarray:
    """Merge the groups that are each one fixed phrasing, as forms and menus give, if they are about the same.

    Such texts are so near each other that every phrasing is a community. `gists` have the corpus's mean taken off.
    """
    members, target = membership(group), np.arange(group.max() + 1)
    counts = (members @ stems).toarray()
    is_fixed = counts >= _NEARLY_ALL * members.sum(axis=1)[:, None]
    is_template = (counts * is_fixed).sum(axis=1) >= FIXED_SHARE * counts.sum(axis=1)
    sums = (members @ gists) * is_template[:, None]
    while len(np.unique(target)) > 2:
        if (cosines := np.triu(unit(sums) @ unit(sums).T, 1)).max() <= SAME_GIST ** (1 / resolution):
            break
        kept, gone = np.unravel_index(cosines.argmax(), cosines.shape)
        target[target == gone] = kept
        sums[kept], sums[gone] = sums[kept] + sums[gone], 0
    return renumbered(np.append(target, -1)[group])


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
