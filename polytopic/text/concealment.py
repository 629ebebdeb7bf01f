"""Digests that stand in for the words of removed documents, so that a frozen model predicts as before without them."""

from hashlib import blake2b

import pyarrow as pa
import pyarrow.compute as pc

# No word or term starts with it.
_MARK = "§"


def is_concealed(word: str) -> bool:
    return word.startswith(_MARK)


def has_concealed(words: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.starts_with(words, _MARK)).as_py())


def concealed(word: str) -> str:
    if is_concealed(word):
        return word
    return f"{_MARK}{int.from_bytes(blake2b(word.encode(), digest_size=8).digest())}"


def revealed(words: pa.Array, candidates: pa.Array) -> pa.Array:
    """Put each of the candidates in the place of its digest."""
    digests = pa.array(map(concealed, candidates.to_pylist()), words.type)
    return pc.coalesce(candidates.cast(words.type).take(pc.index_in(words, digests)), words)
