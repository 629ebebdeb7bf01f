"""How far new texts have moved from the topics of a frozen model.

A text fits by its similarity to its topic, and by how densely it holds terms that the model knows.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.shards import Shards
from polytopic.topics.result import Topics
from polytopic.topics.sample import RawTexts, Sample
from polytopic.topics.vectors import left_out_similarities

POOREST = 0.1


def _fit(similarity: np.ndarray, n_uses: np.ndarray, hashes: np.ndarray, documents: pa.Table) -> np.ndarray:
    lengths = documents["length"].take(pc.index_in(hashes, documents["text_hash"].combine_chunks()))
    return similarity * np.sqrt(n_uses / lengths.to_numpy())


def poor_fit(topics: Topics, sample: Sample, documents: pa.Table) -> float:
    """Return the fit below which a tenth of the training texts lie. `documents` has text_hash and length."""
    similarity = left_out_similarities(sample.vectors, topics.nearest(sample))
    return float(np.quantile(_fit(similarity, sample.counts.sum(axis=1), sample.hashes, documents), POOREST))


def drift(topics: Topics, poor: float, uses: Shards[pa.Table], new_documents: pa.Table, raw: RawTexts) -> float:
    """Return the share of new texts that fit poorly, beyond the tenth that is usual: from 0 to 1."""
    new, loadings = np.unique(new_documents["text_hash"].to_numpy()), topics.loadings_for(topics.main_ids)

    def count_fitting(shard: pa.Table) -> int:
        if not len(shard := shard.filter(np.isin(shard["text_hash"].to_numpy(), new))):
            return 0
        topic = topics.nearest(batch := topics.batch(shard, raw))
        similarity = (batch.vectors @ loadings)[np.arange(len(batch)), topic] * (topic >= 0)
        # Texts that fit exactly as well as the training ones must not fail by rounding.
        return int(np.sum(_fit(similarity, batch.counts.sum(axis=1), batch.hashes, new_documents) >= 0.999 * poor))

    return max(0, 1 - sum(uses.map(count_fitting)) / len(new) / (1 - POOREST)) if len(new) else 0
