"""From many small groups of texts to topics: sharpen the groups, and merge those that say the same.

Texts belong to groups by degrees, and are judged by the other texts only. Both keep a group from hardening
around its first members, which is why different seeds end at the same topics.
"""

from functools import partial, reduce
from itertools import pairwise
from operator import iadd

import numpy as np
from scipy import sparse

from polytopic.arrays import column_products, renumbered
from polytopic.threads import Each, two_threads
from polytopic.topics.vectors import TINY, lifts, loadings_of, nearest, sums_by_group

FOLDS = 6
# A text's shares go with this power of its similarities. Far lower, and all groups melt into one.
SHARPNESS = 11
FIRST_ROUNDS, LAST_ROUNDS = 4, 15
# Between merges, rounds times groups: the last merges matter most, and with few groups rounds are cheap.
_WORK_BETWEEN_MERGES = 100
# Rounds end early once this share of the texts' weight moves.
_SETTLED = 0.005
# Two groups stay apart if merging them would cost this share of a corpus of 2,000 texts.
# The share falls with the 0.3rd power of the corpus's size, since more texts can carry more topics.
WORTH_KEEPING = 0.0195
# An eighth of the groups merge at a time. While they are many the merges are obvious, and more of the surplus do.
_MERGES_AT_A_TIME, _MANY_GROUPS, _HASTE = 1 / 8, 16, 0.4
_LEAST_LIFT = 0.1
# In a corpus on one subject all merges are cheap. The last few face half the bar, so that it still has topics.
_FEW_GROUPS = 4
# In uses of terms. Below this, handing a fold to another thread takes longer than moving it.
_WORTH_A_THREAD = 40_000


class _Groups:
    """`shares` is texts x groups and `sums` is terms x groups. A pinned text never leaves its group."""

    def __init__(self, vectors: sparse.csr_array, shares: np.ndarray, pinned: np.ndarray, each: Each) -> None:
        bounds = np.linspace(0, len(shares), FOLDS + 1).astype(int)
        self._rows = [slice(start, end) for start, end in pairwise(bounds)]
        vectors = vectors.astype(np.float32)
        self._folds = [vectors[rows] for rows in self._rows]
        self._turned = [fold.T for fold in self._folds]
        self._is_pinned, self._each = pinned >= 0, each
        self.n_pinned = np.bincount(pinned[pinned >= 0])
        self.shares = shares
        self._moved = np.zeros(FOLDS)

    def __len__(self) -> int:
        return self.shares.shape[1]

    def _part(self, fold: int) -> np.ndarray:
        """Return a fold's part of the sums."""
        return self._turned[fold] @ self.shares[self._rows[fold]]

    def _move(self, parts: list[np.ndarray], fold: int) -> np.ndarray:
        """Score a fold against the others' sums, and return the change in its part."""
        rows, others = self._rows[fold], self.sums - parts[fold]
        # Rounding leaves some sums just under 0.
        totals = np.einsum("ij->j", np.abs(others, out=others))
        # This is `loadings_of`, divided late. With a row for each group, the steps below run along memory.
        shares = np.ascontiguousarray((self._folds[fold] @ np.sqrt(others, out=others)).T)
        shares /= np.sqrt(totals + TINY)[:, None]
        best = shares.max(axis=0)
        shares /= best + TINY
        # Raising the far groups to a floor keeps their shares clear of slow, denormal numbers.
        np.power(np.maximum(shares, 0.1, out=shares), SHARPNESS, out=shares)
        shares /= shares.sum(axis=0)
        stays = np.flatnonzero((best == 0) | self._is_pinned[rows])
        shares[:, stays] = self.shares[rows][stays].T
        moved = self.shares[rows].copy()
        self.shares[rows] = shares.T
        self._moved[fold] = np.abs(np.subtract(moved, self.shares[rows], out=moved), out=moved).sum() / 2
        before, parts[fold] = parts[fold], self._part(fold)
        return np.subtract(parts[fold], before, out=before)

    def sharpen(self, rounds: int) -> None:
        """Move the folds two at a time, so that two cores have work."""
        parts = self._each(self._part, range(FOLDS))
        self.sums = reduce(iadd, parts[1:], parts[0].copy())
        for _ in range(rounds):
            for first in range(0, FOLDS, 2):
                self.sums = reduce(iadd, self._each(partial(self._move, parts), (first, first + 1)), self.sums)
            if self._moved.sum() < _SETTLED * len(self.shares):
                break
        np.maximum(self.sums, 0, out=self.sums)

    def merge_costs(self) -> np.ndarray:
        """Return Ward's cost, the groups' distance times the harmonic mean of their sizes, above the diagonal."""
        sizes = self.shares.sum(axis=0, dtype=float) + TINY
        costs = (1 - column_products(loadings_of(self.sums))) * 2 / np.add.outer(1 / sizes, 1 / sizes)
        costs[np.tril_indices(len(self))] = np.inf
        # Pinned groups come first. They take in neither each other nor a group that would outweigh their own texts.
        for group, n_pinned in enumerate(self.n_pinned):
            costs[group, (sizes > n_pinned) | (np.arange(len(self)) < len(self.n_pinned))] = np.inf
        return costs

    def merge(self, costs: np.ndarray, most: int) -> None:
        """Merge the cheapest pairs that have no group in common."""
        merged: list[np.intp] = []
        while len(merged) < most and np.isfinite(costs.min()):
            kept, gone = pair = np.unravel_index(costs.argmin(), costs.shape)
            costs[pair, :] = costs[:, pair] = np.inf
            self.shares[:, kept] += self.shares[:, gone]
            merged.append(gone)
        self.shares = np.delete(self.shares, merged, axis=1)


def _merge_alike(groups: _Groups, resolution: float, fewest: int, exactly: bool) -> None:
    n_texts = len(groups.shares)
    worth_keeping = WORTH_KEEPING * n_texts * (n_texts / 2000) ** -0.3 / resolution**1.5
    while len(groups) > fewest:
        costs = groups.merge_costs()
        if not exactly:
            # Groups with little in common stay apart even if they are small, and close ones merge even if large.
            bar = worth_keeping * (lifts(groups.sums) + _LEAST_LIFT) / (1 + _LEAST_LIFT)
            costs[costs > (bar if len(groups) > _FEW_GROUPS else bar / 2)] = np.inf
        if not np.isfinite(costs.min()):
            break
        at_a_time = max(1, len(groups) * _MERGES_AT_A_TIME, (len(groups) - max(_MANY_GROUPS, fewest)) * _HASTE)
        groups.merge(costs, min(int(at_a_time), len(groups) - fewest))
        groups.sharpen(max(1, _WORK_BETWEEN_MERGES // len(groups)))


def _settle(vectors: sparse.csr_array, group: np.ndarray) -> np.ndarray:
    return nearest(vectors, loadings_of(sums_by_group(vectors, group, group.max() + 1)))


def _split_until(vectors: sparse.csr_array, group: np.ndarray, pinned: np.ndarray, n_topics: int) -> np.ndarray:
    """While groups are missing, split one by the term that parts most of its free texts from the rest."""
    tried = np.zeros(vectors.shape[1], dtype=bool)
    for _ in range(3 * n_topics):
        n_groups, free = group.max() + 1, np.where(pinned < 0, group, -1)
        if renumbered(_settle(vectors, _settle(vectors, group))).max() + 1 >= n_topics:
            break
        holding = sums_by_group(vectors.sign(), free, n_groups)
        parted = np.minimum(holding, np.bincount(group[group >= 0]) - holding) * ~tried[:, None]
        term, parent = np.unravel_index(parted.argmax(), parted.shape)
        if not parted[term, parent]:
            break
        tried[term] = True
        group = np.where((free == parent) & (vectors[:, [term]].toarray().ravel() > 0), n_groups, group)
        group = renumbered(np.where(pinned >= 0, pinned, _settle(vectors, group)))
    return group


def refine(
    vectors: sparse.csr_array,
    start: np.ndarray,
    pinned: np.ndarray,
    resolution: float,
    fewest: int,
    exactly: bool,
) -> np.ndarray:
    """Return each text's group, or -1. There are at least `fewest` if the start has that many, or `exactly` so many.

    `start` and `pinned` number a text's group from 0, or have -1. The pinned groups keep their numbers.
    """
    if exactly and fewest <= pinned.max() + 1:
        start = pinned
    group = renumbered(np.where(pinned >= 0, pinned, np.where(start < 0, -1, start + pinned.max() + 1)))
    # Terms that only one of these texts has say nothing about the others.
    shared = vectors[:, np.bincount(vectors.indices, minlength=vectors.shape[1]) > 1]
    with two_threads(shared.nnz >= _WORTH_A_THREAD) as each:
        groups = _Groups(shared, (group[:, None] == np.arange(group.max() + 1)).astype(np.float32), pinned, each)
        groups.sharpen(FIRST_ROUNDS)
        _merge_alike(groups, resolution, fewest, exactly)
        groups.sharpen(LAST_ROUNDS)
    group = renumbered(np.where(pinned >= 0, pinned, nearest(shared, loadings_of(groups.sums))))
    return _split_until(vectors, group, pinned, fewest) if exactly else group
