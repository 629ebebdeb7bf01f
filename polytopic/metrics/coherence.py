"""How well a topic's top words go together.

Each measure takes window counts and `top`, topics x ranks word ids with -1 for none, and scores each topic.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, repeat
from operator import add

import numpy as np

from polytopic.association import npmi
from polytopic.errors import InputError, check_whole, suggest
from polytopic.metrics.windows import WHOLE_TEXT, WindowCounts, count_windows
from polytopic.metrics.words import number_words

# gensim's smoothing, which keeps the logarithm of a pair that never occurs finite.
EPSILON = 1e-12
WORDS_AT_ONCE = 500_000


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)


def _mean_of_pairs(scores: np.ndarray, top: np.ndarray) -> np.ndarray:
    """Average over each word and every better-ranked one. A topic with no pair scores 0."""
    pairs = np.tril((top >= 0)[:, :, None] & (top >= 0)[:, None, :], -1)
    return _ratio(scores.sum(axis=(1, 2), where=pairs), pairs.sum(axis=(1, 2)))


def _smoothed_npmi(counts: WindowCounts) -> np.ndarray:
    """Return topics x ranks x ranks NPMI. The texts say nothing of a word that they lack, so its pairs score 0."""
    both, alone = counts.together / counts.n_windows + EPSILON, counts.alone / counts.n_windows
    chance = alone[:, :, None] * alone[:, None, :]
    return np.log(both / np.where(chance > 0, chance, both)) / -np.log(both)


def _c_v(counts: WindowCounts, top: np.ndarray) -> np.ndarray:
    vectors = _smoothed_npmi(counts)
    # gensim adds up the entries of a word that a topic lists twice.
    vectors *= np.sqrt((top[:, :, None] == top[:, None, :]).sum(axis=1, keepdims=True))
    whole = vectors.sum(axis=1, keepdims=True)
    cosines = _ratio((vectors * whole).sum(axis=2), np.linalg.norm(vectors, axis=2) * np.linalg.norm(whole, axis=2))
    return np.clip(_ratio(cosines.sum(axis=1), (top >= 0).sum(axis=1)), -1, 1)


def _c_npmi(counts: WindowCounts, top: np.ndarray) -> np.ndarray:
    return np.clip(_mean_of_pairs(_smoothed_npmi(counts), top), -1, 1)


def _u_mass(counts: WindowCounts, top: np.ndarray) -> np.ndarray:
    both, better = counts.together / counts.n_windows + EPSILON, counts.alone[:, None, :] / counts.n_windows
    return _mean_of_pairs(np.log(both / np.where(better > 0, better, both)), top)


def _npmi(counts: WindowCounts, top: np.ndarray) -> np.ndarray:
    alone = counts.alone
    return _mean_of_pairs(npmi(counts.together, alone[:, :, None], alone[:, None, :], counts.n_windows), top)


# Each with its usual width of window.
MEASURES = {"c_v": (_c_v, 110), "c_npmi": (_c_npmi, 10), "u_mass": (_u_mass, WHOLE_TEXT), "npmi": (_npmi, WHOLE_TEXT)}


def _batches(texts: Iterable[Sequence[Hashable]]) -> Iterator[list[Sequence[Hashable]]]:
    batch: list[Sequence[Hashable]] = []
    n_words = 0
    for text in texts:
        if isinstance(text, str | bytes) or not hasattr(text, "__len__"):
            raise InputError("Each text must be a list of words. Split the texts first, as polytopic.terms does.")
        if n_words >= WORDS_AT_ONCE:
            yield batch
            batch, n_words = [], 0
        batch.append(text)
        n_words += len(text)
    yield batch


def topic_coherence(
    topics: Iterable[Iterable[Hashable]],
    texts: Iterable[Sequence[Hashable]],
    measure: str = "c_v",
    window: int | None = None,
    skip_absent: bool = True,
) -> np.ndarray:
    """Return each topic's coherence: that of gensim's `CoherenceModel` wherever it is finite, and never NaN.

    Parameters
    ----------
    topics : each topic's words, best first. All are scored.
    texts : each text's words. They are read once, so a generator will do.
    measure : c_v, c_npmi, u_mass or npmi (unsmoothed).
    window : its width in words. By default 110 for c_v, 10 for c_npmi and the whole text for the others.
    skip_absent : leave out the words that no text holds, as gensim does given `Dictionary(texts)`.

    References
    ----------
    Röder, Both and Hinneburg, "Exploring the Space of Topic Coherence Measures", 2015.

    >>> topic_coherence([["flour", "yeast"]], [["flour", "yeast"], ["mast", "keel"]], "c_npmi").round(6)
    array([1.])
    """
    if measure not in MEASURES:
        raise InputError(f"There is no measure {measure!r}. {suggest(str(measure), MEASURES)}")
    if window is not None:
        check_whole("window", window, 1)
    score, usual_width = MEASURES[measure]
    ids, top = number_words(topics)

    def count(batch: list[Sequence[Hashable]]) -> WindowCounts:
        lengths = np.fromiter(map(len, batch), np.int64, len(batch))
        words = np.fromiter(map(ids.get, chain.from_iterable(batch), repeat(-1)), np.int32, lengths.sum())
        return count_windows(top, words, lengths, [window or usual_width])[0]

    counts = reduce(add, map(count, _batches(texts)))
    if not counts.alone.any():
        raise InputError("No text holds a word of any topic. Prepare the texts as those of the topics were.")
    return score(counts, np.where(counts.alone > 0, top, -1) if skip_absent else top)
