"""Tests of whether the words of some texts occur together more than by chance. Counts are texts x terms."""

import numpy as np
from scipy import sparse

from polytopic.arrays import places_in_runs, run_starts
from polytopic.text.points import Bags, unit
from polytopic.topics.sample import Sample

_TESTED_TEXTS, _TESTED_TERMS, _SHUFFLES = 1500, 12, 2
# Real texts repeat pairs of terms at least this much more often than the same terms dealt out at random.
ABOVE_CHANCE = 1.15
# In standard deviations.
_NOISE = 4
# With fewer pairs of terms to a term, even real texts may repeat none.
_FEWEST_PAIRS = 5
# The chance that any pair of terms in random texts passes for one that goes together.
_FALSE_ALARM = 0.01
# It takes this many pairs of words to show that they are unrelated in meaning.
_FEWEST_PAIRS_OF_MEANINGS = 1000


def _uses(counts: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the text and term of each use. Long texts keep a few, the same ones, so that their pairs can recur."""
    uses = counts.tocoo()
    order = np.lexsort((np.random.default_rng(0).permutation(counts.shape[1])[uses.col], uses.row))
    order = order[places_in_runs(run_starts(uses.row[order])) < _TESTED_TERMS]
    return uses.row[order], uses.col[order]


def _n_pairs(text: np.ndarray) -> float:
    lengths = np.bincount(text)
    return float((lengths * (lengths - 1)).sum() / 2)


def _pair_counts(text: np.ndarray, term: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each pair of terms that some text holds, how many do, and how many would by chance."""
    held = sparse.csr_array((np.ones(len(text)), (text, term))).sign()
    together, shares = sparse.triu(held.T @ held, 1), held.sum(axis=0) / held.nnz
    per_share = 2 * together.sum() / max(1 - shares @ shares, 1e-9)
    return together.data, per_share * shares[together.row] * shares[together.col]


def _repeats(text: np.ndarray, term: np.ndarray) -> np.ndarray:
    """Return how often two texts have the same two terms, beside chance, and the variance of that.

    A rare pair weighs more, or the commonest words alone would decide.
    """
    together, expected = _pair_counts(text, term)
    repeats, weights = together * (together - 1) / 2, 1 / (expected + 0.1) / max(together.sum(), 1)
    return np.array([repeats @ weights, repeats @ weights**2])


def is_homogeneous(counts: sparse.csr_array, fewest_pairs: float = _FEWEST_PAIRS) -> bool:
    """Tell whether pairs of terms recur, on the whole, no more than in a permutation test."""
    text, term = _uses(counts[:_TESTED_TEXTS])
    if _n_pairs(text) < max(fewest_pairs * len(np.unique(term)), 1):
        return False
    random = np.random.default_rng(0)
    by_chance, variance = np.mean([_repeats(text, random.permutation(term)) for _ in range(_SHUFFLES)], axis=0)
    return bool(_repeats(text, term)[0] <= ABOVE_CHANCE * by_chance + _NOISE * variance**0.5)


def _is_random(counts: sparse.csr_array, fewest_pairs: float = _FEWEST_PAIRS) -> bool:
    """Tell whether the texts are homogeneous, and not even a few of them have a pair of terms of their own."""
    if not is_homogeneous(counts, fewest_pairs):
        return False
    from scipy.special import pdtrc

    together, expected = _pair_counts(*_uses(counts))
    return bool(pdtrc(together - 1, expected).min() > _FALSE_ALARM / counts.shape[1] ** 2)


def _are_unrelated_in_meaning(bags: Bags) -> bool:
    held = bags.held[:, has_meaning := bags.is_in_table & bags.is_content]
    lengths, n_uses = held.sum(axis=1), held.sum(axis=0)
    if (n_pairs := (lengths * (lengths - 1)).sum() / 2) < _FEWEST_PAIRS_OF_MEANINGS:
        return False
    # Less their mean, the vectors of unrelated words have a cosine of 0.
    directions = unit(bags.vectors[has_meaning])
    directions -= n_uses @ directions / n_uses.sum()
    cosines = (np.square(held @ directions).sum() - n_uses @ np.square(directions).sum(axis=1)) / 2
    deviation = np.linalg.norm((directions.T * n_uses) @ directions / n_uses.sum()) * n_pairs**0.5
    return bool(cosines <= _NOISE * deviation)


def is_noise(sample: Sample) -> bool:
    """Tell whether the texts are random words.

    Short texts may repeat too few terms to tell by, so there the words' meanings can show it too. And sentences from
    a template are no noise even if its slots are filled at random, so their function words must be random as well.
    """
    if sample.words is None:
        return _is_random(sample.counts)
    if not (_is_random(sample.counts) or _are_unrelated_in_meaning(Bags.of(sample.words[:_TESTED_TEXTS], sample.lang))):
        return False
    return _is_random(Bags.of(sample.words, sample.lang).held, fewest_pairs=0)
