"""Themes of a dozen long texts, which merging by size would lose beside a dominant subject."""

import numpy as np
from scipy import sparse

from polytopic.arrays import renumbered
from polytopic.text.points import membership

# A text is foreign to its corpus if it has under this share of the median text's similarity to all the others.
FOREIGN = 0.35
# The texts of a theme are at least this many times as like each other as they are like those of any topic.
DISTINCT = 4
FEWEST_TEXTS = 10
_MOST_FOREIGN, _MOST_STARTS, _ROUNDS = 1000, 40, 3
_FEWEST_AT_START = 4
# While a theme grows, a text joins if it is this much nearer to it than to any topic, and near beside its members.
_NEARER, _NEAR_ENOUGH = 1.5, 0.4


def _starting_terms(foreign: sparse.csr_array, n_texts_of_term: np.ndarray) -> np.ndarray:
    """Return the terms that lie mostly in foreign texts, and in ones that are like each other, the best first."""
    holders = foreign.sign().tocsc()
    terms = np.flatnonzero((n_holding := holders.sum(axis=0)) >= _FEWEST_AT_START)
    own_products = holders[:, terms].T @ foreign.power(2).sum(axis=1)
    cohesion = ((holders[:, terms].T @ foreign).power(2).sum(axis=1) - own_products) / n_holding[terms] ** 2
    promise = cohesion * n_holding[terms] ** 1.5 / n_texts_of_term[terms]
    return terms[np.argsort(-promise, kind="stable")[:_MOST_STARTS]]


def with_small_themes(vectors: sparse.csr_array, group: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """Grow a group around each promising term of the free texts that are foreign, and keep it if it is distinct."""
    to_all = vectors @ vectors.sum(axis=0) - vectors.power(2).sum(axis=1)
    rows = np.flatnonzero((to_all < FOREIGN * np.median(to_all)) & is_free)
    if len(rows := np.sort(rows[np.argsort(to_all[rows], kind="stable")[:_MOST_FOREIGN]])) < FEWEST_TEXTS:
        return group
    foreign, members = vectors[rows], membership(group)
    products, to_topics = (foreign @ foreign.T).toarray(), foreign @ (members @ vectors).T.toarray()
    homes, sizes = members[:, rows].toarray().T, members.sum(axis=1)
    group, is_taken, is_tried = group.copy(), np.zeros(len(rows), bool), np.zeros(len(rows), bool)

    def grown(theme: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the texts that are nearer to the theme than to a topic without it, and how many times nearer."""
        to_members = products[theme].T
        own = (to_members.sum(axis=1) - theme * products.diagonal()) / (theme.sum() - theme)
        to_rest = (to_topics - to_members @ homes[theme]) / np.maximum(sizes - homes[theme].sum(axis=0), 1)
        other = to_rest.max(axis=1)
        joins = (own > _NEARER * other) & (own > _NEAR_ENOUGH * np.median(own[theme])) & ~is_taken
        return joins, own[joins].sum() / max(other[joins].sum(), 1)

    starts = _starting_terms(foreign, np.bincount(vectors.indices, minlength=vectors.shape[1]))
    for theme in foreign[:, starts].toarray().T > 0:
        if is_tried[theme].mean() > 0.5:
            continue
        distinctness = 0.0
        for _ in range(_ROUNDS):
            if theme.sum() >= _FEWEST_AT_START:
                theme, distinctness = grown(theme)
        is_tried |= theme
        # A theme that is most of its topic has a topic already.
        is_lost = (2 * homes[theme].sum(axis=0) < sizes).all()
        if theme.sum() >= FEWEST_TEXTS and distinctness >= DISTINCT and is_lost:
            group[rows[theme]] = group.max() + 1
            is_taken |= theme
    return renumbered(group)
