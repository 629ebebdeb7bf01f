"""A retrain that starts from the previous topics: they stay, unless the texts give good reason to change them."""

import numpy as np
from scipy import sparse

from polytopic.arrays import column_products, renumbered
from polytopic.topics.lineage import best_pairs
from polytopic.topics.vectors import left_out_similarities, loadings_of, sums_by_group

# The share of earlier texts that splits and merges may move in one retrain, and what growth adds to it.
MAY_MOVE, MAY_MOVE_PER_GROWTH = 0.03, 0.1
# A new theme needs this share of the texts. A topic ends when it has less than a third of that.
SMALLEST_THEME, FEWEST_TEXTS = 0.005, 8
_MOSTLY = 0.75
_CHANCE = 1e-4
# The cosine of loadings at which two groups are parts of one theme.
_SAME_THEME = 0.8
_MOST_THEMES, _ROUNDS = 20, 3


def _with_new_themes(vectors: sparse.csr_array, group: np.ndarray, is_new: np.ndarray, fewest: float) -> np.ndarray:
    """Grow a group around each term that has arrived with the new texts, and keep it if it is mostly theirs."""
    from scipy.special import bdtrc

    holders = vectors.sign().tocsc()
    in_all, in_new = (np.rint(mask @ holders).astype(int) for mask in (np.ones(len(group)), is_new.astype(float)))
    chance = bdtrc(in_new - 1, in_all, is_new.mean())
    has_arrived, n_before = (chance < _CHANCE) & (in_new >= _MOSTLY * in_all), group.max() + 1
    for _ in range(_MOST_THEMES):
        if not has_arrived.any():
            break
        term = np.where(has_arrived, chance, np.inf).argmin()
        is_free = group < n_before
        theme = (holders[:, [term]].toarray().ravel() > 0) & is_new & is_free
        has_arrived &= theme @ holders < in_new / 2
        has_arrived[term] = False
        for _ in range(_ROUNDS):
            trial = np.where(theme, group.max() + 1, group)
            loadings = loadings_of(sums_by_group(vectors, trial, group.max() + 2))
            similarity = vectors @ loadings
            similarity[np.flatnonzero(trial >= 0), trial[trial >= 0]] = left_out_similarities(vectors, trial)[
                trial >= 0
            ]
            theme = (similarity.argmax(axis=1) == group.max() + 1) & is_free
        if theme.sum() >= fewest and is_new[theme].mean() >= _MOSTLY:
            trial = np.where(theme, group.max() + 1, group)
            # The terms of a topic that has grown fast also seem to have arrived.
            if _cosines(vectors, trial)[-1].max() < _SAME_THEME:
                group = trial
    return group


def _in_new_group(group: np.ndarray, is_new: np.ndarray) -> np.ndarray:
    """Mark the texts of the groups that are mostly of new texts."""
    return (np.bincount(group + 1, is_new) >= _MOSTLY * np.bincount(group + 1))[group + 1] & (group >= 0)


def _cosines(vectors: sparse.csr_array, group: np.ndarray) -> np.ndarray:
    cosines = column_products(loadings_of(sums_by_group(vectors, group, group.max() + 1)))
    np.fill_diagonal(cosines, 0)
    return cosines


def _changes(vectors: sparse.csr_array, group: np.ndarray, fresh: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Return the splits and merges that a fresh fit suggests: the texts to move, and their new group."""
    shared = np.zeros((group.max() + 2, fresh.max() + 2))
    np.add.at(shared, (group + 1, fresh + 1), 1)
    sizes, fresh_sizes, shared = shared.sum(axis=1)[1:], shared.sum(axis=0)[1:], shared[1:, 1:]
    pairs = best_pairs(shared, 2 * shared / np.maximum(np.add.outer(sizes, fresh_sizes), 1))
    changes = [(fresh == new, len(sizes) + new) for new in range(len(fresh_sizes)) if new not in pairs]
    cosines, closest_apart = _cosines(vectors, group), _cosines(vectors, fresh).max()
    for old in sorted(set(range(len(sizes))) - set(pairs.values())):
        heir = pairs.get(home := int(shared[old].argmax()))
        if heir is not None and shared[old, home] >= _MOSTLY * sizes[old] and cosines[old, heir] > closest_apart > 0:
            changes.append((group == old, heir))
    return changes


def continued(
    vectors: sparse.csr_array, before: np.ndarray, is_new: np.ndarray, fresh: np.ndarray, fixed_number: bool
) -> np.ndarray:
    """Return each text's group, given its group under the previous topics and in a fit that ignores them."""
    fewest = max(SMALLEST_THEME * len(before), FEWEST_TEXTS)
    group = renumbered(np.where(np.bincount(before + 1)[before + 1] >= fewest / 3, before, -1))
    growth = is_new.sum() / max((~is_new).sum(), 1)
    if group.max() < 0 or is_new.mean() > _MOSTLY:
        return fresh
    if fixed_number:
        # With no room for one more, the previous topics stand only while the fresh ones have no new theme.
        return group if group.max() == fresh.max() and not _in_new_group(fresh, is_new).any() else fresh
    # Where new texts have all but taken over a topic, it was only the nearest place for them.
    taken_over = _in_new_group(group, is_new) & _in_new_group(fresh, is_new)
    if taken_over.any():
        starts = np.bincount(fresh[taken_over], minlength=fresh.max() + 1) > np.bincount(fresh[fresh >= 0]) / 2
        moves = np.append(starts, False)[fresh]
        group = renumbered(np.where(moves, group.max() + 1 + fresh, group))
        group = renumbered(np.where(np.bincount(group + 1)[group + 1] >= fewest, group, -1))
    group = _with_new_themes(vectors, group, is_new, fewest)
    allowance = (MAY_MOVE + MAY_MOVE_PER_GROWTH * growth) * (~is_new).sum()
    for texts, target in sorted(_changes(vectors, group, fresh), key=lambda change: (change[0] & ~is_new).sum()):
        if (allowance := allowance - (texts & ~is_new).sum()) >= 0:
            group = np.where(texts, target, group)
    return renumbered(group)
