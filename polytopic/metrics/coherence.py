"""How well a topic's top terms go together."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from polytopic.association import npmi
from polytopic.shards import Shards
from polytopic.text.matrices import presence, text_term_counts


def document_npmi(top_terms: Mapping[int, Sequence[int]], uses: Shards[pa.Table], n_terms: int) -> dict[int, float]:
    """Return the mean NPMI of each topic's pairs of terms, by the texts that hold both. A lone term scores 0."""
    columns = np.unique([term for terms in top_terms.values() for term in terms])
    n_texts, together = 0, np.zeros((len(columns), len(columns)), dtype=np.int64)
    for holds in uses.map(lambda shard: presence(text_term_counts(shard, n_terms)[1])[:, columns]):
        n_texts += holds.shape[0]
        together += (holds.T @ holds).toarray()
    scores = {}
    for topic, terms in top_terms.items():
        left, right = np.searchsorted(columns, terms)[np.array(np.triu_indices(len(terms), 1))]
        pairs = npmi(together[left, right], together[left, left], together[right, right], n_texts)
        scores[topic] = float(pairs.mean()) if len(pairs) else 0.0
    return scores
