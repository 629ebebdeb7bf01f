"""Figures with a 95% interval and the value that chance alone would give."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

_Z = 1.96
_BLOCKS, _DRAWS = 10, 400


class Figure(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None
    chance: float | None = None


def share(hits: int, n: int, chance: float | None = None) -> Figure:
    """Return a share with Wilson's interval."""
    middle, reach = hits + _Z**2 / 2, _Z * np.sqrt(hits * (n - hits) / n + _Z**2 / 4)
    low, high = (middle - reach) / (n + _Z**2), (middle + reach) / (n + _Z**2)
    return Figure(hits / n, np.clip(low, 0, hits / n), np.clip(high, hits / n, 1), chance)


def gap(values: np.ndarray, others: np.ndarray) -> Figure:
    """Return the difference of two means with Welch's interval, which a single value does not have."""
    value, sizes = values.mean() - others.mean(), np.array([len(values), len(others)])
    if sizes.min() < 2:
        return Figure(value, chance=0)
    variances, reach = np.array([values.var(ddof=1), others.var(ddof=1)]) / sizes, 0
    if variances.any():
        reach = stdtrit(variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum(), 0.975) * np.sqrt(variances.sum())
    return Figure(value, value - reach, value + reach, 0)


def jackknifed(measure: Callable[..., Mapping[str, float]], *columns: np.ndarray) -> dict[str, Figure]:
    """Return figures that are at most 1 and are 0 by chance, with intervals from leaving out each tenth of the rows."""
    block = np.arange(len(columns[0])) % _BLOCKS
    without = [measure(*(column[block != left_out] for column in columns)) for left_out in range(_BLOCKS)]
    return {
        name: Figure(value, value - reach, min(value + reach, 1), 0)
        for name, value in measure(*columns).items()
        for reach in [stdtrit(_BLOCKS - 1, 0.975) * np.sqrt((_BLOCKS - 1) * np.var([f[name] for f in without]))]
    }


def distance(counts: np.ndarray, others: np.ndarray) -> Figure:
    """Return the share of one side that would have to move to match the other.

    Chance is its mean for two samples of these sizes from one population. The interval reaches as far to each side
    as 95% of resamples do.
    """
    random = np.random.default_rng(0)

    def drawn(population: np.ndarray, other_population: np.ndarray) -> np.ndarray:
        sides = (counts.sum(), population), (others.sum(), other_population)
        left, right = (random.multinomial(n, side / side.sum(), _DRAWS) / n for n, side in sides)
        return np.abs(left - right).sum(axis=1) / 2

    value = np.abs(counts / counts.sum() - others / others.sum()).sum() / 2
    reach = np.quantile(np.abs(drawn(counts, others) - value), 0.95)
    return Figure(value, max(value - reach, 0), min(value + reach, 1), drawn(counts + others, counts + others).mean())
