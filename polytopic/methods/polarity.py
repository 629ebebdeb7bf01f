"""Parting "works" from "does not work", which are near in meaning but no one reason to write in."""

import numpy as np

from polytopic.text.points import Bags, membership

# A group is parted by a word that this share of its texts negate, and this share have without a negation.
EACH_SIDE = 0.15
FEWEST_TEXTS = 4


def parted_by_negation(group: np.ndarray, bags: Bags) -> np.ndarray:
    """Give a group of their own to the texts that negate what many others of their group say."""
    if not (is_negated := bags.negated_stems > 0).any():
        return group
    stems, members = np.unique(bags.negated_stems[is_negated]), membership(group)
    of_stem = membership(np.where(is_negated, np.searchsorted(stems, bags.negated_stems), -1))
    negating = (bags.held @ of_stem.T).sign()
    n_negating = (members @ negating).toarray()
    smaller_side = np.minimum(n_negating, (members @ bags.over(stems)).toarray() - n_negating)
    is_disputed = smaller_side >= np.maximum(EACH_SIDE * members.sum(axis=1), FEWEST_TEXTS)[:, None]
    parted = group.copy()
    for one in np.flatnonzero(is_disputed.any(axis=1)):
        parted[(group == one) & (negating @ is_disputed[one] > 0)] = parted.max() + 1
    return parted
