"""A corpus's stored texts by their hashes, for a method that reads more than their terms."""

from bisect import bisect_left

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.store.chain import Chain
from polytopic.store.embeddings import StoredVectors
from polytopic.topics.sample import RawTexts


def raw_texts(chain: Chain, lang: str) -> RawTexts:
    shards, ends = chain.documents.shards("texts", lang), dict[int, int]()
    hashes_only = chain.documents.shards("texts", lang, ["text_hash"])

    def end_of(shard: int) -> int:
        if shard not in ends:
            ends[shard] = hashes_only[shard]["text_hash"][-1].as_py()
        return ends[shard]

    def read(hashes: np.ndarray) -> list[str]:
        # The shards are in order of hash, so bisection opens few besides those that hold the texts.
        holding = sorted({bisect_left(range(len(shards) - 1), one, key=end_of) for one in hashes.tolist()} or {0})
        found = pa.concat_tables(shards[at].filter(pc.field("text_hash").isin(hashes)) for at in holding)
        return found["text"].take(pc.index_in(hashes, found["text_hash"].combine_chunks())).to_pylist()

    embeddings = chain.of_language(lang).get("embeddings")
    return RawTexts(read, StoredVectors(embeddings) if embeddings and embeddings.is_complete else None)
