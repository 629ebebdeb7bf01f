"""Where in its text each topic lies."""

import numpy as np
import pyarrow as pa

from polytopic.arrays import run_starts
from polytopic.settings import TextSettings
from polytopic.text.passages import passages
from polytopic.text.sentence_keys import sentence_numbers, text_of_sentence
from polytopic.topics.result import Topics, best_of
from polytopic.topics.sample import RawTexts


def passage_topics(topics: Topics, uses: pa.Table, raw: RawTexts, lang: str, settings: TextSettings) -> pa.Table:
    """Return text_hash, start, stop and topic_id for each sentence of a shard that has a main topic."""
    texts = topics.batch(uses, raw)
    assert texts.sentences is not None
    topic, keys = best_of(topics.shares(texts.sentences)), texts.sentences.hashes
    text, number = (locate(keys[topic >= 0], texts.hashes) for locate in (text_of_sentence, sentence_numbers))
    spans = passages(pa.array(texts.texts(), pa.large_string()), lang, settings)
    first = np.searchsorted(spans["doc"].to_numpy(), np.arange(len(texts) + 1))
    row = np.minimum(first[text] + number, first[text + 1] - 1)
    rows = spans.take(row).set_column(0, "text_hash", pa.array(texts.hashes[text]))
    return rows.append_column("topic_id", pa.array(topics.main_ids[topic[topic >= 0]])).filter(run_starts(row))
