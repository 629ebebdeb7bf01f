"""Texts ordered and de-duplicated by their hash, so that ids and row order change no result."""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError

LARGEST_TEXT_BYTES = 100_000_000
# Each shard works out its distinct words anew, so larger ones save time, and cost memory.
SHARD_BYTES = 9_000_000


def too_large(what: str) -> InputError:
    return InputError(f"{what} is over the limit of {LARGEST_TEXT_BYTES // 10**6} MB for a document. Split it up.")


def mended(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold. They come from an emoji cut in half."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _in_arrow(texts: Any) -> pa.Array:
    if hasattr(texts, "__arrow_c_stream__") and not hasattr(texts, "iloc"):
        return pa.chunked_array(texts).combine_chunks()
    if isinstance(texts, pa.Array):
        return texts
    texts = list(texts)
    try:
        return pa.array(texts, from_pandas=True)
    except UnicodeEncodeError:
        return pa.array([mended(text) if isinstance(text, str) else text for text in texts], from_pandas=True)


def as_texts(texts: Iterable[Any]) -> pa.Array:
    """Return a list, or a NumPy, Arrow, pandas or Polars column, in Arrow. None and NaN count as empty."""
    if isinstance(texts, str | bytes):
        raise InputError("Expected several texts but got one. Pass a list: [text].")
    if isinstance(texts, Mapping) or len(getattr(texts, "shape", ())) > 1:
        raise InputError("Expected one column of texts but got a table. Pass its column: table['text'].")
    try:
        given = _in_arrow(texts)
        kind = given.type.value_type if pa.types.is_dictionary(given.type) else given.type
        if given.null_count < len(given) and "string" not in str(kind) and "binary" not in str(kind):
            raise TypeError(kind)
        if pa.types.is_dictionary(given.type):
            given = given.dictionary.cast(pa.large_string()).take(given.indices)
        column = pc.fill_null(given.cast(pa.large_string()), "")
    except (pa.ArrowException, TypeError):
        raise InputError("Each text must be a string or None. Convert or remove the other values.") from None
    if len(large := np.flatnonzero(pc.binary_length(column).to_numpy() > LARGEST_TEXT_BYTES)):
        raise too_large(f"The text at position {large[0]}")
    return column


def as_column(values: Iterable[Any] | None, n_texts: int, name: str) -> pa.Array:
    """Return a value for each text, such as its label, as text. None, NaN and blanks are null."""
    if isinstance(values, str | bytes):
        raise InputError(f"{name} is one value. Pass a list with one for each text.")
    try:
        column = (pa.nulls(n_texts) if values is None else _in_arrow(values)).cast(pa.string())
    except (pa.ArrowException, TypeError):
        raise InputError(f"{name} must be all text or all numbers, and None where missing.") from None
    if len(column) != n_texts:
        raise InputError(f"There are {len(column):,} {name} for {n_texts:,} texts. Pass one for each.")
    return pc.if_else(pc.equal(pc.utf8_trim_whitespace(column), ""), None, column)


def hash_text(text: bytes) -> int:
    return int.from_bytes(sha256(text).digest()[:8], "little")


def hash_texts(texts: pa.Array) -> np.ndarray:
    return np.fromiter((hash_text(text.as_buffer()) for text in texts.cast(pa.large_binary())), np.uint64, len(texts))


def shard_rows(texts: pa.Array, hashes: np.ndarray) -> list[np.ndarray]:
    return shard_rows_by_size(pc.binary_length(texts).to_numpy(), hashes)


def shard_rows_by_size(text_bytes: np.ndarray, hashes: np.ndarray) -> list[np.ndarray]:
    """Return the row of each distinct text, in order of hash, in shards of similar size."""
    rows = np.unique(hashes, return_index=True)[1]
    sizes = np.cumsum(text_bytes[rows])
    total = int(sizes.max(initial=0))
    # An even number keeps two cores busy to the end.
    n_shards = 2 * (total // (2 * SHARD_BYTES) + 1) if total > SHARD_BYTES // 16 else 1
    cuts = np.searchsorted(sizes, np.linspace(0, total, n_shards + 1)[1:-1])
    return np.split(rows, np.unique(cuts[cuts > 0]))
