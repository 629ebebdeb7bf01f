"""Bytes to lines of text."""

import gzip
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from polytopic.texts import LARGEST_TEXT_BYTES, too_large

_SAMPLE_BYTES = 1 << 20


def _open(path: Path) -> IO[bytes] | Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _encoding(path: Path) -> str:
    """Count characters, because detector libraries rule UTF-8 out at one broken byte and so garble every row."""
    with _open(path) as file:
        block = file.read(_SAMPLE_BYTES)
        if (marked := json.detect_encoding(block)) != "utf-8":
            return marked
        while block and block.isascii():
            block = file.read(_SAMPLE_BYTES)
        block += file.read(_SAMPLE_BYTES)
    text = block.decode(errors="ignore")
    intact = len(text) - len(text.encode("ascii", "ignore"))
    broken = len(block.decode(errors="replace")) - len(text)
    return "cp1252" if broken > intact else "utf-8"


def read_lines(path: Path) -> Iterator[str]:
    """Yield the lines with their own ends. A broken character becomes U+FFFD."""
    with io.TextIOWrapper(_open(path), _encoding(path), errors="replace", newline="") as file:
        # JSON may spend six characters on two bytes.
        while line := file.readline(longest := 4 * LARGEST_TEXT_BYTES):
            if len(line) == longest:
                raise too_large(f"A line of {path}")
            yield line
