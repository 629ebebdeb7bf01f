import numpy as np
import pyarrow as pa

from polytopic.crosslingual.consistency import language_consistency

METRICS = pa.table(
    {
        "topic_id": pa.nulls(4, pa.int32()),
        "metric": ["n_topics", "npmi", "unique_share", "assigned_share"],
        "value": [3, 0.2, 1, 1],
    }
)


def figures(lengths, other_lengths):
    topics = np.arange(60) % 3
    ids = list(map(str, range(60)))
    documents = {
        "en": pa.table({"doc_id": ids, "length": lengths, "topic_id": topics}),
        "fr": pa.table({"doc_id": ids, "length": other_lengths, "topic_id": 2 - topics}),
    }
    table = language_consistency(documents, {"en": METRICS, "fr": METRICS})
    return {row["metric"]: row["value"] for row in table.to_pylist()}


def test_translations_are_compared_whatever_the_topics_numbers():
    lengths = np.random.default_rng(0).integers(50, 500, 60)
    found = figures(lengths, lengths * 1.2)
    assert (found["translated_documents"], found["ami"], found["ari"]) == (60, 1, 1)


def test_ids_that_merely_collide_are_not_compared():
    found = figures(*np.random.default_rng(0).integers(50, 500, (2, 60)))
    assert (found["shared_ids"], found["translated_documents"]) == (60, 0)
    assert "ami" not in found
