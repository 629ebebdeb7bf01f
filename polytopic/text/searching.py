"""Find the texts that match a pattern, without a call to Arrow where none can."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class Searcher:
    """Searches a column of texts. Each call to Arrow compiles its pattern and visits every text, however short."""

    def __init__(self, texts: pa.Array) -> None:
        self._texts = texts
        chunks = texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]
        self._bytes = b"".join(map(_bytes, chunks))

    def holding(self, signs: dict[str, str]) -> np.ndarray:
        """Mark the texts that match any pattern in `signs`, whose values are characters that every match has."""
        marked = np.zeros(len(self._texts), dtype=bool)
        for pattern, characters in signs.items():
            if all(byte in self._bytes for byte in characters.encode()):
                found = pc.match_substring_regex(self._texts, pattern)
                marked |= np.asarray(found.fill_null(False) if found.null_count else found)
        return marked


def _bytes(texts: pa.Array) -> pa.Buffer | bytes:
    if not len(texts):
        return b""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int64 if pa.types.is_large_string(texts.type) else np.int32)
    return data[ends[texts.offset] : ends[texts.offset + len(texts)]] if data else b""
