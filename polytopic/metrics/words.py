"""Topics' words as one array of integers."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from polytopic.errors import InputError

# Work and memory grow with the square of a topic's length.
MOST_WORDS = 200


def padded(topics: Sequence[Sequence[int]]) -> np.ndarray:
    """Return topics x ranks word ids, with -1 past the end of a shorter topic."""
    lengths = np.array([len(topic) for topic in topics])
    top = np.full((len(topics), lengths.max(initial=1)), -1)
    top[np.arange(top.shape[1]) < lengths[:, None]] = [word for topic in topics for word in topic]
    return top


def number_words(topics: Iterable[Iterable[Hashable]]) -> tuple[dict[Hashable, int], np.ndarray]:
    """Return an id for each word of a user's topics, and the topics as `padded` gives them."""
    ids: dict[Hashable, int] = {}
    numbered = []
    for topic in topics:
        words = list(topic) if isinstance(topic, Iterable) and not isinstance(topic, str) else None
        if words is None or not all(isinstance(word, str | int | np.integer) for word in words):
            raise InputError("Each topic must be a list of words, without weights: [['flour', 'yeast'], ...].")
        if len(words) > MOST_WORDS:
            raise InputError(f"A topic has {len(words):,} words. Pass at most the best {MOST_WORDS} of each.")
        numbered.append([ids.setdefault(word, len(ids)) for word in words])
    if not ids:
        raise InputError("The topics hold no words. Pass a list of words for each topic.")
    return ids, padded(numbered)
