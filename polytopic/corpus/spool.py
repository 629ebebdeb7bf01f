"""Texts set aside in a temporary file, so that a corpus need not fit in memory."""

from array import array
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets = array("q", [0])
        self._is_at_end = True

    def add(self, text: bytes) -> None:
        if not self._is_at_end:
            self._file.seek(self._offsets[-1])
            self._is_at_end = True
        self._offsets.append(self._offsets[-1] + self._file.write(text))

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self._offsets)

    def read(self, rows: Iterable[int]) -> Iterator[str]:
        for row in rows:
            self._is_at_end = False
            start = self._file.seek(self._offsets[row])
            yield self._file.read(self._offsets[row + 1] - start).decode()
