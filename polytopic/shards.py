"""A corpus as a series of parts, so that a pass over it holds only a few in memory."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

import pyarrow as pa

T = TypeVar("T")
U = TypeVar("U")

# More threads only queue for the interpreter lock.
MOST_THREADS = 4
# At about 700,000 words a shard, 20 million words need no second reading.
KEPT_SHARDS = 32


class Shards(Generic[T]):
    """Parts that are made on demand. Iterating makes them on several threads and yields them in order."""

    def __init__(self, count: int, make: Callable[[int], T]) -> None:
        self._count = count
        self._make = make

    @staticmethod
    def of(parts: Sequence[U]) -> "Shards[U]":
        return Shards(len(parts), parts.__getitem__)

    def map(self, function: Callable[[T], U]) -> "Shards[U]":
        return Shards(self._count, lambda index: function(self._make(index)))

    def beside(self, other: "Shards[U]") -> "Shards[tuple[T, U]]":
        return Shards(self._count, lambda index: (self._make(index), other._make(index)))

    def kept(self) -> "Shards[T]":
        """Remember the first shards for later passes; the rest are made again each time."""
        memory: dict[int, T] = {}

        def make(index: int) -> T:
            if index >= KEPT_SHARDS:
                return self._make(index)
            if index not in memory:
                memory[index] = self._make(index)
            return memory[index]

        return Shards(self._count, make)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> T:
        return self._make(index)

    def __iter__(self) -> Iterator[T]:
        threads = min(pa.cpu_count(), MOST_THREADS, self._count)
        if threads <= 1:
            yield from map(self._make, range(self._count))
            return
        with ThreadPoolExecutor(threads) as pool:
            pending: deque[Future[T]] = deque()
            for index in range(self._count):
                pending.append(pool.submit(self._make, index))
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
