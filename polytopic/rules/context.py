"""Formal contexts: which objects have which attributes. Here they are texts, and terms at some count."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from polytopic.arrays import ranges


def graded(counts: sparse.csr_array, grades: int) -> sparse.csr_array:
    """Return texts x attributes: attribute `term * grades + g` says that the term occurs at least 2**g times.

    A graded set is so an ordinary one, and two of them differ by the sum of the differences of their grades.
    """
    reached = np.minimum(np.frexp(counts.data)[1], grades)
    attributes, offsets = ranges(counts.indices * grades, reached), np.append(0, reached.cumsum())[counts.indptr]
    shape = counts.shape[0], counts.shape[1] * grades
    return sparse.csr_array((np.ones(len(attributes), np.int32), attributes, offsets), shape)


def members(bits: int) -> Iterator[int]:
    """Yield the members of a set that is held as the bits of an integer, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def as_bits(words: np.ndarray) -> int:
    return int.from_bytes(words.tobytes(), "little")


def _packed(matrix: sparse.sparray) -> np.ndarray:
    """Return each row as the bits of 64-bit words."""
    row, column = matrix.nonzero()
    words = np.zeros((matrix.shape[0], matrix.shape[1] // 64 + 1), "<u8")
    np.bitwise_or.at(words, (row, column // 64), np.uint64(1) << (column % 64).astype(np.uint64))
    return words


class Context:
    """`has` is objects x attributes, with a 1 where the object has the attribute."""

    def __init__(self, has: sparse.csr_array) -> None:
        self.has = has
        self.lengths = np.diff(has.indptr)
        self.supports = np.bincount(has.indices, minlength=has.shape[1])
        self.rows = _packed(has)

    def __len__(self) -> int:
        return self.has.shape[0]

    @cached_property
    def _columns(self) -> list[int]:
        return [as_bits(words) for words in _packed(self.has.T)]

    def extent_bits(self, attributes: Sequence[int]) -> int:
        objects = (1 << len(self)) - 1
        for attribute in attributes:
            objects &= self._columns[attribute]
        return objects

    def objects(self, bits: int) -> np.ndarray:
        packed = np.frombuffer(bits.to_bytes(len(self) // 8 + 1, "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))

    def extent(self, attributes: Sequence[int]) -> np.ndarray:
        """Return the objects that have all the attributes."""
        return self.objects(self.extent_bits(attributes))

    def extensions(
        self, attributes: Sequence[int], among: np.ndarray, min_support: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the marked attributes that leave fewer objects, but enough, with supports and packed closures."""
        objects = self.extent(attributes)
        held = self.has.indices[ranges(self.has.indptr[objects], self.lengths[objects])]
        supports = np.bincount(held, minlength=len(among))
        is_wanted = among & (supports >= min_support) & (supports < len(objects))
        cells, supports = is_wanted[held], supports[is_wanted]
        holders = np.repeat(objects, self.lengths[objects])[cells][np.argsort(held[cells])]
        closures = np.bitwise_and.reduceat(self.rows[holders], supports.cumsum() - supports)
        return np.flatnonzero(is_wanted), supports, closures
