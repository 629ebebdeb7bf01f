"""A sentence encoder's vectors of the texts. Each revision takes over those of the texts that stay."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.store.chain import Chain
from polytopic.store.files import is_intact, read_stored
from polytopic.store.outputs import Output, Summary
from polytopic.text.encoder import check_extra, encode


class StoredVectors:
    """Finds vectors by their texts' hashes, and opens only the files that hold them."""

    def __init__(self, output: Output, skip_damaged: bool = False) -> None:
        self._data = output.data
        self._files = [file for file in output.record["files"] if not skip_damaged or is_intact(output.data, file)]
        self._held = [read_stored(self._data, file, ["text_hash"])["text_hash"].to_numpy() for file in self._files]

    def parts(self, hashes: np.ndarray) -> list[pa.Table]:
        wanted = zip(self._files, (np.isin(held, hashes) for held in self._held), strict=True)
        return [read_stored(self._data, file).filter(rows) for file, rows in wanted if rows.any()]

    def __call__(self, hashes: np.ndarray) -> np.ndarray:
        found = pa.concat_tables(self.parts(hashes))
        vectors = found["vector"].take(pc.index_in(hashes, found["text_hash"].combine_chunks()))
        return vectors.combine_chunks().flatten().to_numpy().reshape(len(hashes), -1)


def write_embeddings(chain: Chain, lang: str, output: Output, read: Callable[[np.ndarray], list[str]]) -> Summary:
    """Write a part for each shard of tokens, since later stages ask for the vectors by those shards."""
    if chain.method == "embedding":
        check_extra()
    last, reading = chain.last("embeddings", lang), chain.encoding
    assert reading
    earlier = StoredVectors(last, skip_damaged=True) if last and last.plan == output.plan else None

    def of_shard(tokens: pa.Table) -> tuple[list[pa.Table], int]:
        added = np.unique(tokens["text_hash"].to_numpy())
        parts = earlier.parts(added) if earlier else []
        for part in parts:
            added = np.setdiff1d(added, part["text_hash"].to_numpy(), assume_unique=True)
        if len(added):
            vectors = encode(reading.encoder, read(added), lang, reading.prompt, reading.text)
            column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
            parts.append(pa.table({"text_hash": added, "vector": column}))
        return parts, len(added)

    n_encoded, shards = 0, chain.of_language(lang)["tokens"].shards("tokens", columns=["text_hash"])
    for parts, n_added in shards.made_by(chain.project.makers).map(of_shard):
        if parts:
            output.write("embeddings", pa.concat_tables(parts).sort_by("text_hash"))
        n_encoded += n_added
    return {"vectors": sum(file["rows"] for file in output.written), "texts encoded": n_encoded}
