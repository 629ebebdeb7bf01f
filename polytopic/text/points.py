"""Short texts as points, which are near if the texts mean the same or are worded alike.

Points are rounded to integers of one length. Their products are then exact, so no batch or thread changes them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import codes_and_values, positions_in
from polytopic.text.encoder import LENGTH
from polytopic.text.matrices import presence
from polytopic.text.rules import rules_for
from polytopic.text.short_texts import NEGATION, function_words, negations
from polytopic.text.word_vectors import DIMENSIONS, stems_of, word_vectors

# The table's weights suit sentences of any kind. Within one corpus, function words deserve more of a say.
WEIGHT_POWER = 0.5
# The weight of a word of the corpus's jargon, beside 1 for the table's median word.
JARGON_WEIGHT = 1.2
# The length of a negated word's vector, beside the word's own.
NEGATION_WEIGHT = 0.5
_HEAVIEST = 1.5
_WORD_SCALE = 256
_SIGN_BYTES = DIMENSIONS // 8


def unit(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays."""
    return rows / np.maximum(np.sqrt(np.square(rows).sum(axis=1, keepdims=True)), 1e-9)


def as_points(rows: np.ndarray) -> np.ndarray:
    return np.rint(unit(rows) * LENGTH).astype(np.float32)


def membership(group: np.ndarray, n_groups: int | None = None) -> sparse.csr_array:
    """Return groups x texts, with a 1 where the text is in the group. Texts of group -1 are in none."""
    texts = np.flatnonzero(group >= 0)
    shape = (group.max() + 1 if n_groups is None else n_groups, len(group))
    return sparse.csr_array((np.ones(len(texts), np.float32), (group[texts], texts)), shape)


def centroids_of(points: np.ndarray, group: np.ndarray) -> np.ndarray:
    return as_points(membership(group) @ points)


def _digests(stems: Iterable[str]) -> np.ndarray:
    digests = b"".join(blake2b(stem.encode(), digest_size=2 * _SIGN_BYTES).digest() for stem in stems)
    return np.frombuffer(digests, np.uint8).reshape(-1, 2 * _SIGN_BYTES)


def _numbers(digests: np.ndarray) -> np.ndarray:
    return digests.view("<u8")[:, 0]


def _signs(digests: np.ndarray) -> np.ndarray:
    """Return a direction for each digest. Any two are nearly at right angles."""
    return (np.unpackbits(digests, axis=1).astype(np.float32) * 2 - 1) / np.float32(DIMENSIONS**0.5)


@dataclass(frozen=True)
class Bags:
    """The distinct words of some texts. A model knows a word by a hash of its stem, and so stores none."""

    held: sparse.csr_array
    """Texts x words, 1 where the text has the word."""
    digests: np.ndarray
    """Words x bytes of the hash of the word's stem."""
    vectors: np.ndarray
    is_in_table: np.ndarray
    is_content: np.ndarray
    negated_stems: np.ndarray
    """For a negated word, the stem that is negated, and otherwise 0."""

    @classmethod
    def of(cls, texts: pa.Array, lang: str) -> "Bags":
        """`texts` holds each text's words, joined by spaces, or null."""
        # A negated word counts as itself, and once more as negated.
        texts = pc.replace_substring_regex(texts, rf"{NEGATION}(\S+)", r"\1 \0")
        split, rules = pc.split_pattern(texts, " "), rules_for(lang)
        word, distinct = codes_and_values(split.flatten())
        cells = pc.list_parent_indices(split).to_numpy(), word
        held = presence(sparse.csr_array((np.ones(len(word)), cells), (len(texts), len(distinct))))
        is_negated, is_negation = np.asarray(pc.starts_with(distinct, NEGATION)), negations(distinct, rules)
        words = pc.utf8_ltrim(distinct, NEGATION).to_pylist()
        stems = np.array(stems_of(words, rules), object)
        negated_stems = np.zeros(len(stems), np.uint64)
        negated_stems[is_negated] = _numbers(_digests(stems[is_negated]))
        stems[is_negation], stems[is_negated] = NEGATION, NEGATION + stems[is_negated]
        digests = _digests(stems)
        vectors, is_in_table = word_vectors(words, lang)
        # All negated words have one direction.
        negation = _signs(_digests([NEGATION])[:, _SIGN_BYTES:]) * NEGATION_WEIGHT
        vectors[is_negated] = negation * np.sqrt(np.square(vectors[is_negated]).sum(axis=1, keepdims=True))
        is_content = ~(np.asarray(pc.is_in(distinct, function_words(rules))) | is_negation)
        return cls(held, digests, vectors, is_in_table, is_content, negated_stems)

    @property
    def stems(self) -> np.ndarray:
        """Each word's stem, as a number."""
        return _numbers(self.digests)

    def over(self, stems: np.ndarray) -> sparse.csr_array:
        """Return texts x the given, sorted stems, 1 where the text has the stem."""
        position = positions_in(self.stems, stems)
        held = presence(sparse.csr_array(self.held @ membership(position, len(stems)).T))
        return held.astype(np.float32).sorted_indices()

    def meaning(self, weights: np.ndarray, is_common: np.ndarray) -> np.ndarray:
        """Return texts x dimensions: the weighted sum of each text's word vectors.

        A word that `is_common` in the corpus but not in the table is its jargon, and gets a direction of its own.
        """
        lengths = np.sqrt(np.square(self.vectors).sum(axis=1)) ** WEIGHT_POWER
        directions, is_jargon = unit(self.vectors), is_common & ~self.is_in_table
        directions[is_jargon] = unit(directions[is_jargon] + _signs(self.digests[is_jargon, _SIGN_BYTES:]))
        lengths[is_jargon] = JARGON_WEIGHT
        return self.held @ np.rint(directions * (lengths * weights * _WORD_SCALE)[:, None]).astype(np.float32)

    def gist(self, is_common: np.ndarray) -> np.ndarray:
        """Return the meaning of the words that say most, which a text's phrasing hardly changes."""
        lengths = np.sqrt(np.square(self.vectors).sum(axis=1)).clip(0, _HEAVIEST)
        return self.meaning(np.where(self.is_in_table, lengths**2, 1) * self.is_content, is_common)

    def wording(self, stems: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return texts x dimensions: a random projection of the weighted `stems` that each text has."""
        word, position = np.zeros(len(stems), np.intp), positions_in(self.stems, stems)
        word[position[position >= 0]] = np.flatnonzero(position >= 0)
        return self.over(stems) @ (_signs(self.digests[word, :_SIGN_BYTES]) * weights[:, None])
