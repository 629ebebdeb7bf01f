"""Sub-topics for the methods that have no graph to divide."""

import numpy as np
from scipy import sparse

from polytopic.methods.community import FEWEST_TEXTS_TO_SPLIT
from polytopic.topics.describe import Found, largest_first
from polytopic.topics.refine import refine
from polytopic.topics.sample import Sample
from polytopic.topics.vectors import loadings_of, nearest, sums_by_group

_STARTING_TERMS = 24


def split(texts: Sample, is_own_term: np.ndarray) -> Found | None:
    """Start a group at each of the topic's commonest terms, and let the texts sharpen and merge them."""
    if len(texts) < FEWEST_TEXTS_TO_SPLIT:
        return None
    holding = np.diff(texts.holders.indptr) * is_own_term
    terms = np.argsort(-holding, kind="stable")[: min(_STARTING_TERMS, np.count_nonzero(holding))]
    if len(terms) < 2:
        return None
    start = nearest(texts.vectors[:, terms], sparse.eye_array(len(terms)))
    group = refine(texts.vectors, start, np.full(len(texts), -1), 1, 1, exactly=False)
    if group.max() < 1:
        return None
    loadings = loadings_of(sums_by_group(texts.vectors, group, group.max() + 1))
    return Found(loadings[:, largest_first(texts, loadings, keep_empty=False)])
