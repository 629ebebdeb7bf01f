"""A corpus as a series of parts, so that a pass over it holds only a few in memory."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from polytopic.threads import on_threads

T = TypeVar("T")
U = TypeVar("U")
Makers = Callable[[Callable[[int], Any], int], Iterator[Any]]
"""Given what makes a part from its number, and how many there are, yields the parts in order."""

# At about 1.4 million words a shard, 8 million words need no second reading.
KEPT_SHARDS = 6


class _Kept(Generic[T]):
    """Remembers the first parts, and each thread's latest, which shards that lie `beside` each other both ask for."""

    def __init__(self, make: Callable[[int], T], most: int) -> None:
        self._make, self._most = make, most
        self._first: dict[int, T] = {}
        self._latest = threading.local()

    def __call__(self, index: int) -> T:
        memory = self._first if index < self._most else vars(self._latest)
        if index not in memory:
            vars(self._latest).clear()
            memory[index] = self._make(index)  # type: ignore[index]
        return memory[index]  # type: ignore[index]

    def __reduce__(self) -> tuple[type, tuple]:
        """Another process gets it for one pass."""
        return _Kept, (self._make, 0)


class Shards(Generic[T]):
    """Parts that are made on demand. Iterating makes several at a time and yields them in order.

    They may be made on another machine. So a function given to `map` changes nothing outside itself, and should refer
    to little that is large.
    """

    def __init__(self, count: int, make: Callable[[int], T], makers: Makers = on_threads) -> None:
        self._count, self._make, self._makers = count, make, makers

    @staticmethod
    def of(parts: Sequence[U]) -> "Shards[U]":
        return Shards(len(parts), parts.__getitem__)

    def made_by(self, makers: Makers) -> "Shards[T]":
        """Have these parts, and all that are made from them, made elsewhere."""
        return Shards(self._count, self._make, makers)

    def map(self, function: Callable[[T], U]) -> "Shards[U]":
        return Shards(self._count, lambda index: function(self._make(index)), self._makers)

    def beside(self, other: "Shards[U]") -> "Shards[tuple[T, U]]":
        return Shards(self._count, lambda index: (self._make(index), other._make(index)), self._makers)

    def numbered(self) -> "Shards[tuple[int, T]]":
        return Shards(self._count, lambda index: (index, self._make(index)), self._makers)

    def only(self, indices: Sequence[int]) -> "Shards[T]":
        return Shards(len(indices), lambda index: self._make(indices[index]), self._makers)

    def kept(self) -> "Shards[T]":
        """Remember the first shards for later passes; the rest are made again each time."""
        return Shards(self._count, _Kept(self._make, KEPT_SHARDS), self._makers)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> T:
        return self._make(index)

    def __iter__(self) -> Iterator[T]:
        return self._makers(self._make, self._count)
