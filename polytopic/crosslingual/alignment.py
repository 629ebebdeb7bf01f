"""Which topics of two languages are about the same thing. A topic may match several, or none."""

from collections.abc import Mapping
from itertools import combinations, permutations

import numpy as np
import pyarrow as pa

from polytopic.arrays import table_of_rows
from polytopic.crosslingual.documents import STANDARD_ERRORS, Pair, Parallel
from polytopic.crosslingual.words import WordPairs
from polytopic.topics.result import Topics
from polytopic.topics.vectors import TINY, loadings_of, sums_by_group

LEAST_DICE = 0.3
LEAST_CORRELATION = 0.25
# A topic's second match must be nearly as good as its first.
NEAR_BEST = 0.9
FEWEST_TRANSLATIONS = 5
_SCHEMA = pa.schema(
    {
        "lang": pa.string(),
        "topic_id": pa.int32(),
        "other_lang": pa.string(),
        "other_topic_id": pa.int32(),
        "score": pa.float64(),
        "evidence": pa.string(),
    }
)


def profiles(sums: np.ndarray) -> np.ndarray:
    """Return how much more each topic uses each term than its language does, given terms x topics sums."""
    # What two topics both lack does not make them alike.
    return np.maximum(loadings_of(sums) - loadings_of(sums.sum(axis=1, keepdims=True)), 0)


def by_words(left: np.ndarray, right: np.ndarray, pairs: WordPairs) -> np.ndarray:
    """Return the correlation of two languages' `profiles` over their word pairs, or 0 where chance could give it."""
    weight = pairs.score[:, None] ** 2
    left, right = left[pairs.term] * weight, right[pairs.other_term] * weight
    left, right = (side - side.sum(axis=0) / max(len(side), 1) for side in (left, right))
    products = np.einsum("ti,tj->ij", left, right)
    correlation = products / (np.outer(np.linalg.norm(left, axis=0), np.linalg.norm(right, axis=0)) + TINY)
    return np.where(correlation * np.sqrt(len(weight)) > STANDARD_ERRORS, correlation, 0)


def matches(correlation: np.ndarray) -> np.ndarray:
    best = np.minimum(correlation.max(axis=0, initial=0), correlation.max(axis=1, initial=0)[:, None])
    return np.where((correlation >= LEAST_CORRELATION) & (correlation >= NEAR_BEST * best), correlation, 0)


def by_documents(topic: np.ndarray, other_topic: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return the Dice overlap of two languages' topics on translated documents, or 0 where it is low or by chance."""
    together = np.zeros((shape[0] + 1, shape[1] + 1))
    np.add.at(together, (topic, other_topic), 1)
    n, sizes, other_sizes = max(len(topic), 1), together.sum(axis=1)[:, None], together.sum(axis=0)
    by_chance = sizes * other_sizes / n
    error = np.sqrt(by_chance * (1 - sizes / n) * (1 - other_sizes / n))
    dice = 2 * together / np.maximum(sizes + other_sizes, 1)
    return np.where((dice >= LEAST_DICE) & (together >= by_chance + STANDARD_ERRORS * error), dice, 0)[:-1, :-1]


def main_topic_of_texts(parallel: Parallel, topics: Mapping[str, Topics]) -> dict[str, np.ndarray]:
    """Return, by language, the position among the main topics of each sampled text's own, or -1."""
    return {lang: topics[lang].nearest(sample) for lang, sample in parallel.samples.items()}


def _weightiest(evidence: np.ndarray, weights: np.ndarray) -> str:
    kinds, kind = np.unique(evidence, return_inverse=True)
    return kinds[np.bincount(kind, weights).argmax()].replace("documents", "translated words")


def align_topics(parallel: Parallel, topics: Mapping[str, Topics], pairs: Mapping[Pair, WordPairs]) -> pa.Table:
    """Return the matches of main topics, both ways round. A topic without one has a null other_topic_id.

    Two topics are judged by their documents if both have translated ones, and otherwise by their words.
    """
    topic, ids = main_topic_of_texts(parallel, topics), {lang: topics[lang].main_ids for lang in topics}
    profile = {
        lang: profiles(sums_by_group(parallel.samples[lang].vectors, topic[lang], len(ids[lang]))) for lang in ids
    }
    rows: list[tuple] = []
    for lang, other in combinations(topics, 2):
        texts, other_texts = parallel.translations(lang, other)
        sides = (topic[lang][texts], len(ids[lang])), (topic[other][other_texts], len(ids[other]))
        has, other_has = (np.bincount(side + 1, minlength=n + 1)[1:] >= FEWEST_TRANSLATIONS for side, n in sides)
        translated, words = np.outer(has, other_has), pairs[lang, other]
        score = np.where(
            translated,
            by_documents(sides[0][0], sides[1][0], translated.shape),
            matches(by_words(profile[lang], profile[other], words)),
        )
        for row, column in zip(*np.nonzero(score), strict=True):
            parts = profile[lang][words.term, row] * profile[other][words.other_term, column]
            evidence = "documents" if translated[row, column] else _weightiest(words.evidence, parts)
            ends = (lang, ids[lang][row]), (other, ids[other][column])
            rows += [(*one, *two, score[row, column], evidence) for one, two in (ends, ends[::-1])]
        rows += [(lang, alone, other, None, None, "none") for alone in ids[lang][~score.any(axis=1)]]
        rows += [(other, alone, lang, None, None, "none") for alone in ids[other][~score.any(axis=0)]]
    return table_of_rows(rows, _SCHEMA)


def align_by_id(topics: Mapping[str, Topics]) -> pa.Table:
    """Return the same table for joint topics, which match by construction wherever both languages have them."""
    rows = [
        (lang, topic_id, other, topic_id, 1.0, "joint")
        if topic_id in topics[other].main_ids
        else (lang, topic_id, other, None, None, "none")
        for lang, other in permutations(topics, 2)
        for topic_id in topics[lang].main_ids
    ]
    return table_of_rows(rows, _SCHEMA)
