"""Work on several threads, with the results in order."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, TypeVar

import pyarrow as pa

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Each = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""Calls a function on each item, and returns the results in order."""

# More threads only queue for the interpreter lock.
_MOST_THREADS = 4


def once(make: Callable[[K], T]) -> Callable[[K], T]:
    """Like `cache`, but threads that ask at the same moment do not each do the work."""
    cached, lock = cache(make), threading.Lock()

    @wraps(make)
    def get(key: K) -> T:
        with lock:
            return cached(key)

    return get


def thread_count() -> int:
    return min(pa.cpu_count(), _MOST_THREADS)


def on_threads(make: Callable[[int], T], count: int) -> Iterator[T]:
    """Yield `make` of each number below `count`, with only a few made ahead."""
    threads = min(thread_count(), count)
    if threads <= 1:
        yield from map(make, range(count))
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[T]] = deque()
        for index in range(count):
            pending.append(pool.submit(make, index))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def two_threads(worthwhile: bool = True) -> Iterator[Each]:
    """Yield an `Each` that gives the later half of the items to another thread, if there is a core for it.

    It is for steps that are too short to start threads for, and too many to do one by one.
    """
    with ThreadPoolExecutor(1) as other:

        def each(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            if not worthwhile or thread_count() < 2:
                return list(map(function, items))
            later = other.submit(list, map(function, items[len(items) // 2 :]))
            return [*map(function, items[: len(items) // 2]), *later.result()]

        yield each
