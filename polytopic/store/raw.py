"""A corpus's stored texts by their hashes, for a method that reads more than their terms."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.store.chain import Chain
from polytopic.store.outputs import escape
from polytopic.topics.sample import RawTexts


def raw_texts(chain: Chain, lang: str) -> RawTexts:
    @cache
    def last_hashes() -> np.ndarray:
        """The texts are stored in order of their hashes."""
        shards = chain.documents.shards("texts", lang, ["text_hash"])
        return np.array([shard["text_hash"][-1].as_py() for shard in shards], np.uint64)

    def read(hashes: np.ndarray) -> list[str]:
        shards = chain.documents.shards("texts", lang)
        parts = (shards[at] for at in np.unique(np.searchsorted(last_hashes(), hashes)))
        found = pa.concat_tables(part.filter(pc.is_in(part["text_hash"], pa.array(hashes))) for part in parts)
        return found["text"].take(pc.index_in(hashes, found["text_hash"].combine_chunks())).to_pylist()

    return RawTexts(read, chain.project.folder / ".cache" / escape(chain.corpus) / lang)
