"""A linear part-of-speech tagger whose work per token is five table rows and an argmax.

A word's features are hashed, and their weights summed, once per distinct word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import positions_in, ranges, run_numbers
from polytopic.languages import RESOURCES
from polytopic.text.tokenise import Tokens

UPOS = (
    "NOUN", "PROPN", "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ",
    "NUM", "PART", "PRON", "PUNCT", "SCONJ", "SYM", "VERB", "X",
)  # fmt: skip
OFFSETS = (0, -1, 1, -2, 2)
# After the offsets comes one more slot: the word itself when it opens a sentence, where a capital says little.
N_SLOTS = len(OFFSETS) + 1

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 1 << 13


def _shapes(forms: pa.Array) -> np.ndarray:
    shape = np.zeros(len(forms), dtype=np.uint64)
    tests = [pc.utf8_is_upper(forms)]
    tests += [pc.match_substring_regex(forms, rule) for rule in (r"^\p{Lu}", r"\pN", r"\pL")]
    tests += [pc.match_substring(forms, mark) for mark in "-."]
    for test in tests:
        shape = 2 * shape + test.to_numpy(zero_copy_only=False)
    return shape


def word_features(forms: pa.Array, folded: Sequence[str]) -> np.ndarray:
    """Return hashed features, features x (words + 1). The last word is the padding between sentences."""
    letters = np.frombuffer("\n".join([*folded, "", ""]).encode("utf-32-le"), np.uint32).astype(np.uint64)
    ends = np.flatnonzero(letters == ord("\n"))
    lengths = np.diff(ends, prepend=-1) - 1
    starts = ends - lengths
    powers = np.cumprod(np.full(lengths.max() + 1, _MULTIPLIER))
    whole = np.add.reduceat(letters * powers[ranges(np.zeros_like(starts), lengths + 1)], starts)

    def affixes(origin: np.ndarray, step: int, longest: int) -> list[np.ndarray]:
        hashes = [np.zeros_like(whole)]
        for n in range(longest):
            letter = np.where(n < lengths, letters.take(origin + step * n, mode="clip"), 0)
            hashes.append((hashes[-1] + letter) * _MULTIPLIER)
        return hashes[1:]

    shape = np.append(_shapes(forms), np.uint64(255))
    features = np.stack([whole, shape, *affixes(ends - 1, -1, 5), *affixes(starts, 1, 3)[1:]])
    features += np.arange(1, len(features) + 1, dtype=np.uint64)[:, None] << np.uint64(40)
    features ^= features >> np.uint64(29)
    return ((features * _MULTIPLIER) >> np.uint64(32)).astype(np.uint32)


def padded_words(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Return the tokens' forms with two paddings around each sentence, and where each token went."""
    place = np.arange(2, len(tokens.form) + 2) + 2 * run_numbers(tokens.starts_sentence)
    padded = np.full(place.max(initial=1) + 3, len(tokens.forms), dtype=np.intp)
    padded[place] = tokens.form
    return padded, place


@dataclass(frozen=True)
class Tagger:
    """`weights` is features x slots x tags. `features` holds the sorted hashes of its rows but the last, all 0."""

    features: np.ndarray
    weights: np.ndarray

    def save(self, path: Path) -> None:
        np.savez_compressed(path, features=self.features, weights=self.weights)

    def tag(self, tokens: Tokens, folded: Sequence[str]) -> np.ndarray:
        """Return each token's position in `UPOS`."""
        summed = np.zeros((len(folded) + 1, N_SLOTS, len(UPOS)), dtype=np.int16)
        for feature in word_features(tokens.forms, folded):
            summed += self.weights.take(positions_in(feature, self.features), axis=0)
        *in_context, opening = np.ascontiguousarray(summed.swapaxes(0, 1))

        padded, place = padded_words(tokens)
        tags = np.empty(len(place), dtype=np.int8)
        for start in range(0, len(place), _BLOCK):
            block = slice(start, start + _BLOCK)
            scores = np.zeros((len(place[block]), len(UPOS)), dtype=np.int16)
            for table, offset in zip(in_context, OFFSETS, strict=True):
                scores += table.take(padded[place[block] + offset], axis=0)
            first = np.flatnonzero(tokens.starts_sentence[block])
            scores[first] += opening[tokens.form[block][first]]
            tags[block] = scores.argmax(axis=1)
        return tags


@cache
def tagger_for(lang: str) -> Tagger:
    with np.load(RESOURCES / lang / "tagger.npz") as stored:
        return Tagger(stored["features"], stored["weights"])
