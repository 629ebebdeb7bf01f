"""Texts ordered and de-duplicated by their hash, so that ids and row order change no result."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError

SHARD_BYTES = 4_000_000


def as_texts(texts: Iterable[Any]) -> pa.Array:
    """Return a column of texts in Arrow. A missing text (None or NaN) counts as empty."""
    if isinstance(texts, str | bytes):
        raise InputError("Expected several texts but got one. Pass a list: [text].")
    try:
        column = pa.array(texts if hasattr(texts, "dtype") or hasattr(texts, "type") else list(texts), from_pandas=True)
    except (pa.ArrowException, TypeError) as error:
        raise InputError("Each text must be a string or None. Convert or remove the other values.") from error
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    return pc.fill_null(column.cast(pa.large_string()), "")


def hash_texts(texts: pa.Array) -> np.ndarray:
    digests = (sha256(text).digest()[:8] for text in texts.cast(pa.large_binary()).to_pylist())
    return np.frombuffer(b"".join(digests), dtype="<u8")


def shard_rows(texts: pa.Array, hashes: np.ndarray) -> list[np.ndarray]:
    """Return the row of each distinct text, in order of hash, in shards of similar size."""
    rows = np.unique(hashes, return_index=True)[1]
    sizes = np.cumsum(pc.binary_length(texts).to_numpy()[rows])
    total = int(sizes.max(initial=0))
    cuts = np.searchsorted(sizes, np.linspace(0, total, total // SHARD_BYTES + 2)[1:-1])
    return np.split(rows, np.unique(cuts[cuts > 0]))
