"""How far new texts have moved from the topics of a frozen model.

A text fits by its similarity to its topic, and by how densely it holds terms that the model knows.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import positions_in
from polytopic.shards import Shards
from polytopic.topics.result import Topics
from polytopic.topics.sample import Batch, RawTexts, Sample
from polytopic.topics.vectors import left_out_similarities

POOREST = 0.1


def _fit(similarity: np.ndarray, batch: Batch, lengths: np.ndarray) -> np.ndarray:
    return similarity * np.sqrt(batch.counts.sum(axis=1) / lengths)


def poor_fit(topics: Topics, sample: Sample, documents: pa.Table) -> float:
    """Return the fit below which a tenth of the training texts lie. `documents` has text_hash and length."""
    similarity = left_out_similarities(sample.vectors, topics.nearest(sample))
    documents = documents.filter(pc.field("text_hash").isin(sample.hashes))
    lengths = documents["length"].take(pc.index_in(sample.hashes, documents["text_hash"].combine_chunks()))
    return float(np.quantile(_fit(similarity, sample, lengths.to_numpy()), POOREST))


def drift(topics: Topics, poor: float, uses: Shards[pa.Table], new_documents: pa.Table, raw: RawTexts) -> float:
    """Return the share of new texts that fit poorly, beyond the tenth that is usual: from 0 to 1."""
    new, first = np.unique(new_documents["text_hash"].to_numpy(), return_index=True)
    lengths, loadings = new_documents["length"].to_numpy()[first], topics.loadings_for(topics.main_ids)

    def count_fitting(shard: pa.Table) -> int:
        if not len(shard := shard.filter(positions_in(shard["text_hash"].to_numpy(), new) >= 0)):
            return 0
        topic = topics.nearest(batch := topics.batch(shard, raw))
        similarity = (batch.vectors @ loadings)[np.arange(len(batch)), topic] * (topic >= 0)
        fit = _fit(similarity, batch, lengths[positions_in(batch.hashes, new)])
        # Texts that fit exactly as well as the training ones must not fail by rounding.
        return int(np.sum(fit >= 0.999 * poor))

    return max(0, 1 - sum(uses.map(count_fitting)) / len(new) / (1 - POOREST)) if len(new) else 0
