"""A linear part-of-speech tagger whose work per token is five table rows and an argmax.

A word's features are hashed, and their weights summed, once per distinct word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import positions_in, ranges
from polytopic.languages import RESOURCES
from polytopic.text.tokenise import Tokens
from polytopic.threads import once

UPOS = (
    "NOUN", "PROPN", "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ",
    "NUM", "PART", "PRON", "PUNCT", "SCONJ", "SYM", "VERB", "X",
)  # fmt: skip
# The tagger never answers X, on which treebanks disagree. NumPy also copies rows of 16 scores fastest.
N_TAGS = UPOS.index("X")
OFFSETS = (0, -1, 1, -2, 2)
# After the offsets comes one more slot: the word itself where its letter case says little.
N_SLOTS = len(OFFSETS) + 1

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_WORDS, _TOKENS = 1 << 11, 1 << 14
_TIE_BREAKS = np.tile(np.arange(N_TAGS, dtype=np.int16)[::-1], 3 * (_TOKENS + 4))


def _positions(hashes: np.ndarray, known: np.ndarray) -> np.ndarray:
    return positions_in(hashes.ravel(), known).reshape(hashes.shape)


def _shortened(hashes: np.ndarray) -> np.ndarray:
    return (((hashes ^ (hashes >> np.uint64(29))) * _MULTIPLIER) >> np.uint64(32)).astype(np.uint32)


def _shapes(forms: pa.Array) -> np.ndarray:
    shape = np.zeros(len(forms), dtype=np.uint64)
    initial, final = pc.utf8_slice_codeunits(forms, 0, 1), pc.utf8_slice_codeunits(forms, -1)
    tests = [pc.utf8_is_upper(forms), pc.utf8_is_upper(initial), pc.utf8_is_alpha(initial), pc.utf8_is_digit(initial)]
    tests += [pc.utf8_is_digit(final)]
    tests += [pc.match_substring(forms, mark) for mark in "-."]
    for test in tests:
        shape = 2 * shape + test.to_numpy(zero_copy_only=False)
    return shape


def spelling_hashes(folded: Sequence[str]) -> list[np.ndarray]:
    """Hash each word whole, its last 1 to 5 letters and its first 3. One more word, the padding, is empty."""
    letters = np.frombuffer("\n".join([*folded, "", ""]).encode("utf-32-le"), np.uint32)
    ends = np.flatnonzero(letters == ord("\n"))
    lengths = np.diff(ends, prepend=-1) - 1
    starts = ends - lengths
    powers = np.cumprod(np.full(lengths.max() + 1, _MULTIPLIER))
    whole = np.add.reduceat(letters * powers[ranges(np.zeros_like(starts), lengths + 1)], starts)

    def affixes(origin: np.ndarray, step: int, longest: int) -> list[np.ndarray]:
        hashes = [np.zeros_like(whole)]
        for n in range(longest):
            letter = letters.take(origin + step * n, mode="clip") * (n < lengths)
            hashes.append((hashes[-1] + letter) * _MULTIPLIER)
        return hashes[1:]

    return [whole, *affixes(ends - 1, -1, 5), affixes(starts, 1, 3)[-1]]


@dataclass(frozen=True)
class Lexicon:
    """Hashed words and their classes. A class has a bit for each possible tag and, above those, the usual tag."""

    words: np.ndarray
    classes: np.ndarray

    @classmethod
    def of(cls, folded: Sequence[str], classes: np.ndarray) -> "Lexicon":
        words, first = np.unique(_shortened(spelling_hashes(folded)[0][:-1]), return_index=True)
        return cls(words, classes[first].astype(np.uint32))

    def features(self, forms: pa.Array, folded: Sequence[str]) -> np.ndarray:
        """Return hashed features, features x (words + 1). The last word is the padding between sentences."""
        spelling = spelling_hashes(folded)
        word_class = np.append(self.classes, np.uint64(0))[_positions(_shortened(spelling[0]), self.words)]
        possible, usual = word_class & np.uint64(2**N_TAGS - 1), word_class >> np.uint64(N_TAGS)
        shape = np.append(_shapes(forms), np.uint64(255)) << np.uint64(32)
        features = np.stack([*spelling, shape, word_class, usual + shape, possible + shape, usual + spelling[2]])
        features += np.arange(1, len(features) + 1, dtype=np.uint64)[:, None] << np.uint64(40)
        return _shortened(features)


def padded_words(form: np.ndarray, starts_sentence: np.ndarray, padding: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the forms with two paddings around each sentence, and where each went."""
    steps = 2 * starts_sentence.astype(np.intp) + 1
    steps[:1] = 2
    place = np.cumsum(steps, out=steps)
    padded = np.full(place[-1:].max(initial=1) + 3, padding, dtype=np.intp)
    padded[place] = form
    return padded, place


def case_says_little(tokens: Tokens) -> np.ndarray:
    """Mark each sentence's first token, and all of a sentence in lower case, in capitals or in title case."""
    initial = pc.utf8_slice_codeunits(tokens.forms, 0, 1)
    # Title case leaves short words in lower case.
    tests = pc.utf8_is_upper(initial), pc.and_(pc.utf8_is_lower(initial), pc.greater(pc.utf8_length(tokens.forms), 3))
    upper, lower = (test.to_numpy(zero_copy_only=False).view(np.uint8) for test in tests)
    first = np.flatnonzero(tokens.starts_sentence)
    cases = np.bitwise_or.reduceat((upper + 2 * lower).take(tokens.form), first)
    return tokens.starts_sentence | np.repeat((cases == 1) | (cases == 2), np.diff(first, append=len(tokens.form)))


def _best(scores: np.ndarray) -> np.ndarray:
    """Return `argmax` of each row, which NumPy finds slowly in rows this short. The scores are used up."""
    # The tag goes into the low bits. Real scores are far smaller than the limit that this leaves them.
    flat = scores.ravel()
    flat.clip(np.int16(-2047), np.int16(2047), out=flat)
    flat *= N_TAGS
    flat |= _TIE_BREAKS[: len(flat)]
    for step in (8, 4, 2, 1):
        flat = np.maximum(flat[:-step], flat[step:])
    return ~flat[::N_TAGS] & N_TAGS - 1


@dataclass(frozen=True)
class Tagger:
    """`weights` is features x slots x tags. `features` holds the sorted hashes of its rows but the last, all 0."""

    lexicon: Lexicon
    features: np.ndarray
    weights: np.ndarray

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self.lexicon), features=self.features, weights=self.weights)

    def _tables(self, forms: pa.Array, folded: Sequence[str]) -> np.ndarray:
        """Return slots x words x tags: the sum of the weights of each word's features."""
        rows = _positions(self.lexicon.features(forms, folded), self.features)
        tables = np.empty((N_SLOTS, rows.shape[1], N_TAGS), dtype=np.int16)
        for start in range(0, rows.shape[1], _WORDS):
            weights = self.weights.take(rows[:, start : start + _WORDS], axis=0)
            tables[:, start : start + _WORDS] = weights.sum(axis=0, dtype=np.int16).swapaxes(0, 1)
        return tables

    def tag(self, tokens: Tokens, folded: Sequence[str]) -> np.ndarray:
        """Return each token's position in `UPOS`."""
        tables = self._tables(tokens.forms, folded)
        # With the first slot added to the last, one look-up serves a word in either.
        tables[-1] += tables[0]
        own, to_caseless = tables.reshape(-1, N_TAGS), (N_SLOTS - 1) * tables.shape[1]
        says_little, tags = case_says_little(tokens), np.empty(len(tokens.form), dtype=np.int8)
        # Blocks stay in the processor's cache. Two more tokens on each side are their context.
        for start in range(0, len(tags), _TOKENS):
            before = min(start, 2)
            block = slice(start - before, start + _TOKENS + 2)
            padded, place = padded_words(tokens.form[block], tokens.starts_sentence[block], len(tokens.forms))
            # Scoring the paddings too lets the neighbours be plain slices.
            words = padded.copy()
            words[place.compress(says_little[block])] += to_caseless
            scores = own.take(words[2:-2], axis=0)
            for table, offset in zip(tables[1:-1], OFFSETS[1:], strict=True):
                scores += table.take(padded[2 + offset : len(padded) - 2 + offset], axis=0)
            tags[start : start + _TOKENS] = _best(scores).take(place[before : before + _TOKENS] - 2)
        return tags


@once
def tagger_for(lang: str) -> Tagger:
    with np.load(RESOURCES / lang / "tagger.npz") as stored:
        return Tagger(Lexicon(stored["words"], stored["classes"]), stored["features"], stored["weights"])
