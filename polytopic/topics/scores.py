"""The rows of `topic_metrics` for one model."""

import numpy as np
import pyarrow as pa

from polytopic.arrays import codes_and_values, integers
from polytopic.metrics.agreement import agreement
from polytopic.metrics.coherence import document_npmi
from polytopic.metrics.diversity import unique_share
from polytopic.shards import Shards
from polytopic.topics.ranking import top_values
from polytopic.topics.result import Topics

SCORED_TERMS = 10


def score_topics(topics: Topics, uses: Shards[pa.Table], documents: pa.Table) -> pa.Table:
    """Return topic_id (null for the whole model), metric and value. `documents` has label and topic_id."""
    top_terms = top_values(topics.topic_terms, "term_id", SCORED_TERMS)
    coherence = document_npmi(top_terms, uses, len(topics.centroids))
    topic = integers(documents["topic_id"])
    whole = {
        "n_topics": len(top_terms),
        "npmi": np.mean(list(coherence.values())),
        "unique_share": unique_share(top_terms.values()),
        "assigned_share": np.mean(topic >= 0),
    }
    label, labels = codes_and_values(documents["label"])
    if len(labels) > 1:
        whole |= agreement(label[label >= 0], topic[label >= 0])
    rows: list[tuple] = [(None, metric, value) for metric, value in whole.items()]
    rows += [(topic_id, "npmi", value) for topic_id, value in coherence.items()]
    schema = pa.schema({"topic_id": pa.int32(), "metric": pa.string(), "value": pa.float64()})
    return pa.table(list(map(list, zip(*rows, strict=True))), schema=schema)
