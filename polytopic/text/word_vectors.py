"""The word vectors that ship with the package: one table for each language, all in one space.

A text's meaning is the sum of its words' vectors, so a vector's length is its word's weight.
`docs/vectors.md` says how the tables are made.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from scipy import sparse
from Stemmer import Stemmer

from polytopic.languages import RESOURCES
from polytopic.text.normalise import LONGEST_TERM, fold
from polytopic.text.rules import Rules, rules_for
from polytopic.threads import once

DIMENSIONS = 128
# Each dimension is stored in four bits. This step, in standard deviations, loses least of a normal distribution.
_STEP = 0.335
_LEVELS = 16
# In letters. Shorter pieces of a word are seldom words of their own by more than chance.
_SHORTEST_PIECE = 4
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_JOINER = regex.compile(r"[-_'.&]")


def words_of_forms(forms: pa.Array, rules: Rules) -> pa.Array:
    """Return each token as a folded word, stop words included, or null for numbers, marks and links."""
    forms = pc.utf8_slice_codeunits(forms.cast(pa.string()), 0, LONGEST_TERM)
    words = pc.utf8_trim(pa.array(fold(forms.to_pylist(), rules), pa.string()), "'.")
    is_word = pc.and_not(
        pc.utf8_is_alpha(pc.utf8_slice_codeunits(words, 0, 1)), pc.match_substring_regex(words, r"[@/ ]|^www\.")
    )
    return pc.if_else(is_word, words, None)


def without_accents(words: Sequence[str]) -> list[str]:
    """Return the words as typed on a keyboard that has only plain Latin letters. Other scripts stay as they are."""
    decomposed = unicodedata.normalize("NFD", "\n".join(words))
    return unicodedata.normalize("NFC", _ACCENT.sub("", decomposed)).split("\n") if words else []


def stems_of(words: Sequence[str], rules: Rules) -> list[str]:
    """Return Snowball stems without accents, which the forms of a word share."""
    return without_accents(Stemmer(rules.stemmer, 0).stemWords(words) if rules.stemmer else words)


@dataclass(frozen=True)
class WordTable:
    """One language's words, the commonest first, with a packed vector for each."""

    words: list[str]
    stems: list[str]
    packed: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, words: list[str], vectors: np.ndarray, rules: Rules) -> "WordTable":
        lengths = np.linalg.norm(vectors, axis=1)
        deviations = vectors * (DIMENSIONS**0.5 / lengths[:, None])
        levels = np.clip(np.floor(deviations / _STEP) + _LEVELS // 2, 0, _LEVELS - 1).astype(np.uint8)
        return cls(words, stems_of(words, rules), levels[:, ::2] << 4 | levels[:, 1::2], lengths.astype(np.float16))

    def save(self, path: Path) -> None:
        words, stems = (np.frombuffer("\n".join(lines).encode(), np.uint8) for lines in (self.words, self.stems))
        np.savez(path, words=words, stems=stems, packed=self.packed, lengths=self.lengths)

    @cached_property
    def row_of_word(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def row_of_stem(self) -> dict[str, int]:
        """The row of each stem's commonest word."""
        return dict(zip(reversed(self.stems), reversed(range(len(self.stems))), strict=True))

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        packed = self.packed[rows]
        levels = np.stack([packed >> 4, packed & _LEVELS - 1], axis=2).reshape(len(rows), DIMENSIONS)
        centred = levels.astype(np.float32) - np.float32((_LEVELS - 1) / 2)
        return centred * (self.lengths[rows] / np.linalg.norm(centred, axis=1))[:, None]

    def rows_of_pieces(self, word: str) -> list[int]:
        """Return the rows of a joined word's parts, or else of the longest words that it starts and ends with."""
        if len(parts := _JOINER.split(word)) > 1:
            return [self.row_of_word[part] for part in parts if part in self.row_of_word]
        starts = (word[:end] for end in range(len(word) - 1, _SHORTEST_PIECE - 1, -1))
        ends = (word[start:] for start in range(1, len(word) - _SHORTEST_PIECE + 1))
        found = (next(filter(self.row_of_word.__contains__, pieces), None) for pieces in (starts, ends))
        return [self.row_of_word[piece] for piece in found if piece]


@once
def table_for(lang: str) -> WordTable:
    """A language without a file of vectors has an empty table."""
    if not (path := RESOURCES / lang / "vectors.npz").exists():
        return WordTable([], [], np.zeros((0, DIMENSIONS // 2), np.uint8), np.zeros(0, np.float16))
    with np.load(path) as stored:
        words, stems = (stored[name].tobytes().decode().split("\n") for name in ("words", "stems"))
        return WordTable(words, stems, stored["packed"], stored["lengths"])


def summing_matrix(rows: Sequence[Sequence[int]], n_columns: int) -> sparse.csr_array:
    """Return a matrix with a 1 at each of the columns that each row lists."""
    columns = np.fromiter((column for row in rows for column in row), np.int32)
    offsets = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, offsets), (len(rows), n_columns))


def rows_in(table: WordTable, words: Sequence[str], stems: Sequence[str]) -> list[list[int]]:
    """Return the row of each word, or else of another form of it, or none."""
    found = map(table.row_of_word.get, words)
    found_by_stem = (
        table.row_of_stem.get(stem) if row is None else row for row, stem in zip(found, stems, strict=True)
    )
    return [[] if row is None else [row] for row in found_by_stem]


def word_vectors(words: Sequence[str], lang: str) -> tuple[np.ndarray, np.ndarray]:
    """Return words x dimensions, and which of the words the tables know.

    A word that its language's table lacks is looked up by its stem, and then in English, from which all languages
    borrow. Any other, such as a compound or a typo, has the sum of its known pieces, which may be none.
    """
    vectors, is_known = np.zeros((len(words), DIMENSIONS), np.float32), np.zeros(len(words), bool)

    def add(table: WordTable, positions: np.ndarray, rows: list[list[int]]) -> None:
        parts = summing_matrix(rows, len(table.words))
        used, parts.indices[:] = np.unique(parts.indices, return_inverse=True)
        parts.resize(len(rows), len(used))
        vectors[positions] += parts @ table.vectors(used)

    for source in dict.fromkeys([lang, "en"]):
        if len(positions := np.flatnonzero(~is_known)):
            wanted = [words[position] for position in positions.tolist()]
            rows = rows_in(table_for(source), wanted, stems_of(wanted, rules_for(source)))
            add(table_for(source), positions, rows)
            is_known[positions] = list(map(bool, rows))
    unknown = np.flatnonzero(~is_known)
    add(table_for(lang), unknown, [table_for(lang).rows_of_pieces(words[position]) for position in unknown.tolist()])
    return vectors, is_known
