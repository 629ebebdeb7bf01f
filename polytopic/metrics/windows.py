"""How many sliding windows hold each pair of a topic's words, counted without visiting a window.

A window is named by the position of its first word. Each use of a word is in a span of consecutive windows, so
two words share as many windows as their spans overlap.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from polytopic.arrays import ranges, run_starts

# A window this wide holds any text whole.
WHOLE_TEXT = 1 << 40
# Topics are counted in groups of about this many possible overlaps, which bounds memory however many there are.
OVERLAPS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class WindowCounts:
    """`together` is topics x ranks x ranks: the windows that hold both words. Those of shards add up."""

    n_windows: int
    together: np.ndarray

    def __add__(self, other: "WindowCounts") -> "WindowCounts":
        return WindowCounts(self.n_windows + other.n_windows, self.together + other.together)

    @property
    def alone(self) -> np.ndarray:
        """Topics x ranks: the windows that hold each word."""
        return self.together.diagonal(axis1=1, axis2=2)


def _overlaps(first: np.ndarray, number: np.ndarray, start: np.ndarray, length: np.ndarray) -> np.ndarray:
    """Return topics x ranks x ranks overlaps, given topics x ranks: where a word's spans lie and their number."""
    n_topics, n_ranks = first.shape
    span = ranges(first.ravel(), number.ravel())
    cell = np.repeat(np.arange(first.size), number.ravel())
    # Each topic has a stretch of the number line to itself.
    opens = cell // n_ranks * WHOLE_TEXT + start[span]
    order = np.argsort(opens, kind="stable")
    opens, cell, length = opens[order], cell[order], length[span[order]]
    closes, following = opens + length, np.arange(1, len(opens) + 1)
    n_later = np.searchsorted(opens, closes) - following
    earlier, later = np.repeat(following - 1, n_later), ranges(following, n_later)
    shared = np.minimum(closes[earlier], closes[later]) - opens[later]
    pair = cell[earlier] * n_ranks + (cell % n_ranks)[later]
    counts = np.bincount(pair, shared, first.size * n_ranks).astype(np.int64).reshape(n_topics, n_ranks, n_ranks)
    counts = counts + counts.transpose(0, 2, 1)
    counts[:, range(n_ranks), range(n_ranks)] = np.bincount(cell, length, first.size).reshape(first.shape)
    return counts


def count_windows(top: np.ndarray, words: np.ndarray, lengths: np.ndarray, widths: Iterable[int]) -> list[WindowCounts]:
    """Count one shard for each width of window. A text shorter than the width, even an empty one, is one window.

    `top` is topics x ranks word ids. `words` has the ids of the texts end to end, and `lengths` each text's number
    of words. In both, -1 is no topic's word.
    """
    wanted = np.zeros(max(top.max(), words.max(initial=0)) + 2, dtype=bool)
    wanted[top[top >= 0]] = True
    place = np.flatnonzero(wanted[words])
    # Each word has a stretch of the number line to itself, so one search serves all words.
    stretch = len(words) + 1
    use = np.sort(words[place].astype(np.int64) * stretch + place)
    place = use % stretch
    text = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[place]
    text_start = use - place + (np.cumsum(lengths) - lengths)[text]

    counts = []
    for width in widths:
        n_windows = np.maximum(lengths - width + 1, 1)
        start = np.maximum(use - width + 1, text_start)
        # As in gensim, a word is gone once any use of it slides out, even if another is still in the window.
        end = np.minimum(use[np.searchsorted(use, start)] + 1, text_start + n_windows[text])
        end[:-1] = np.minimum(end[:-1], start[1:])
        start, length = start[end > start], (end - start)[end > start]
        first = np.searchsorted(start, top * stretch)
        number = np.searchsorted(start, (top + 1) * stretch) - first
        start %= stretch
        group = np.cumsum(number.sum(axis=1)) * top.shape[1] // OVERLAPS_AT_ONCE
        groups = np.split(np.arange(len(top)), np.flatnonzero(run_starts(group))[1:])
        together = np.concatenate([_overlaps(first[rows], number[rows], start, length) for rows in groups])
        counts.append(WindowCounts(int(n_windows.sum()), together))
    return counts
