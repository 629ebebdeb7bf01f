"""How far two ways of grouping the same documents agree. The figures are scikit-learn's, which is slow to import."""

from collections.abc import Iterable
from math import fsum
from typing import Any

import numpy as np
from scipy import sparse

from polytopic.arrays import codes_and_values, ranges
from polytopic.errors import InputError
from polytopic.texts import as_column

INDICES = ("ari", "van_dongen", "nvi")


def _contingency(groups: np.ndarray, other_groups: np.ndarray) -> sparse.csr_array:
    cells = tuple(np.unique(side, return_inverse=True)[1] for side in (groups, other_groups))
    return sparse.csr_array((np.ones(len(groups), dtype=np.int64), cells))


def _entropy(sizes: np.ndarray) -> float:
    shares = sizes / sizes.sum()
    # An exact sum does not depend on the order of the groups.
    return -fsum(shares * np.log(shares))


def _chance_information(sizes: np.ndarray, other_sizes: np.ndarray) -> float:
    """Return the mean mutual information of random groupings with these sizes (Vinh, Epps and Bailey, 2010)."""
    from scipy.special import gammaln

    def log_choose(n: Any, k: Any) -> np.ndarray:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    n, total = sizes.sum(), 0.0
    others, n_others = np.unique(other_sizes, return_counts=True)
    for size, n_groups in zip(*np.unique(sizes, return_counts=True), strict=True):
        mean = size * others / n
        # Overlaps further from the mean are too unlikely to change a float.
        reach = 10 * np.sqrt(mean) + 40
        least = np.maximum(np.maximum(size + others - n, 1), mean - reach).astype(np.int64)
        number = np.minimum(np.minimum(size, others), mean + reach).astype(np.int64) - least + 1
        shared, other = ranges(least, number), np.repeat(others, number)
        chance = np.exp(log_choose(other, shared) + log_choose(n - other, size - shared) - log_choose(n, size))
        information = shared / n * np.log(shared / np.repeat(mean, number))
        total += n_groups * (chance * information * np.repeat(n_others, number)).sum()
    return float(total)


def _figures(table: sparse.csr_array) -> dict[str, float]:
    sizes, other_sizes = table.sum(axis=1), table.sum(axis=0)
    if table.nnz == len(sizes) == len(other_sizes):
        return {"nmi": 1.0, "ami": 1.0, "ari": 1.0}
    mean_entropy = (_entropy(sizes) + _entropy(other_sizes)) / 2
    information = max(2 * mean_entropy - _entropy(table.data), 0.0)
    by_chance = _chance_information(sizes, other_sizes)
    both, left, right, pairs = (int((n * (n - 1)).sum()) for n in (table.data, sizes, other_sizes, sizes.sum()))
    return {
        "nmi": information / mean_entropy,
        "ami": (information - by_chance) / (mean_entropy - by_chance),
        "ari": 2 * (both * pairs - left * right) / ((left + right) * pairs - 2 * left * right),
    }


def agreement(groups: np.ndarray, other_groups: np.ndarray) -> dict[str, float]:
    """Return AMI and ARI: 1 for the same grouping, about 0 for chance."""
    figures = _figures(_contingency(groups, other_groups))
    return {name: figures[name] for name in ("ami", "ari")}


def comparison_indices(groups: np.ndarray, other_groups: np.ndarray) -> dict[str, float]:
    """Return ARI, and two distances from 0 for the same grouping to at most 1.

    Van Dongen's is the share of documents outside their group's best match, averaged over both directions.
    NVI is the variation of information over the joint entropy.
    """
    table = _contingency(groups, other_groups)
    matched = table.max(axis=0).sum() + table.max(axis=1).sum()
    joint = _entropy(table.data)
    variation = max(2 * joint - _entropy(table.sum(axis=0)) - _entropy(table.sum(axis=1)), 0.0)
    figures = _figures(table)["ari"], float(1 - matched / (2 * len(groups))), variation and variation / joint
    return dict(zip(INDICES, figures, strict=True))


def label_agreement(labels: Iterable[Any], topics: Iterable[int]) -> dict[str, float]:
    """Return purity, nmi, ami and ari, given each document's label and topic id.

    Documents without a label are left out. Those without a topic (-1) count as one more topic.
    """
    topic = np.asarray(topics if isinstance(topics, np.ndarray) else list(topics))
    label = codes_and_values(as_column(labels, len(topic), "labels"))[0]
    if not (label >= 0).any():
        raise InputError("No document has a label. Pass labels for at least some.")
    if topic.dtype.kind not in "iu":
        raise InputError("Topic ids must be integers. Pass -1 for a document without a topic.")
    table = _contingency(label[label >= 0], topic[label >= 0])
    return {"purity": float(table.max(axis=0).sum() / table.sum())} | _figures(table)
