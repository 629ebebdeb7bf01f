"""A second thread for steps that are too short to start threads for, and too many to do one by one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

Each = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""Calls a function on each item, and returns the results in order."""


@contextmanager
def two_threads(worthwhile: bool = True) -> Iterator[Each]:
    """Yield an `Each` that gives the later half of the items to another thread, if there is a core for it."""
    with ThreadPoolExecutor(1) as other:

        def each(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            if not worthwhile or pa.cpu_count() < 2:
                return list(map(function, items))
            later = other.submit(list, map(function, items[len(items) // 2 :]))
            return [*map(function, items[: len(items) // 2]), *later.result()]

        yield each
