"""The word pairs that are sure enough to show. Topics are matched on hundreds at once, and can bear wrong ones."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pyarrow as pa

from polytopic.crosslingual.documents import Pair
from polytopic.crosslingual.words import WordPairs
from polytopic.topics.sample import Sample
from polytopic.topics.vectors import TINY

_CONTEXT_TERMS = 1000
_STANDARD_ERRORS = 2
_COLUMNS = ("lang", "term", "other_lang", "other_term", "score", "evidence")


def _company(sample: Sample, terms: np.ndarray, context: np.ndarray) -> np.ndarray:
    """Return how far each term shares texts with each context term above chance, as centred rows of length 1."""
    together = (sample.holders[:, terms].T @ sample.holders[:, context]).toarray() * (terms[:, None] != context)
    expected = np.outer(together.sum(axis=1), together.sum(axis=0)) / max(together.sum(), 1)
    excess = np.maximum(np.sqrt(together) - np.sqrt(expected), 0)
    excess -= excess.mean(axis=1, keepdims=True)
    return excess / (np.linalg.norm(excess, axis=1, keepdims=True) + TINY)


def _are_sure(sample: Sample, other: Sample, pairs: WordPairs) -> np.ndarray:
    """Guessed pairs must also occur beside the same paired terms: a "rate" is no "Rat"."""
    sure = (pairs.evidence == "dictionary") | (pairs.evidence == "documents")
    if not sure.all():
        context = np.argsort(-sample.terms["n_texts"].to_numpy()[pairs.term], kind="stable")[:_CONTEXT_TERMS]
        left = _company(sample, pairs.term[~sure], pairs.term[context])
        right = _company(other, pairs.other_term[~sure], pairs.other_term[context])
        sure[~sure] = (left * right).sum(axis=1) * np.sqrt(len(context)) > _STANDARD_ERRORS
    return sure


def term_translations(samples: Mapping[str, Sample], pairs: Mapping[Pair, WordPairs]) -> pa.Table:
    """Return lang, term, other_lang, other_term, score and evidence, both ways round."""
    parts = []
    for lang, other in combinations(samples, 2):
        found = pairs[lang, other]
        one, two = (
            (pa.repeat(side, len(terms)), samples[side].terms["spelling"].take(terms))
            for side, terms in ((lang, found.term), (other, found.other_term))
        )
        rest = pa.array(found.score, pa.float64()), pa.array(found.evidence, pa.string())
        sure = pa.array(_are_sure(samples[lang], samples[other], found))
        parts += [pa.table([*ends, *rest], _COLUMNS).filter(sure) for ends in (one + two, two + one)]
    return pa.concat_tables(parts)
