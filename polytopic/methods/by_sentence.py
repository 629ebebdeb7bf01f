"""Any method among the sentences of the documents, in place of the documents themselves."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from polytopic.arrays import places_in_runs, run_starts, with_columns
from polytopic.shards import Shards
from polytopic.text.sentence_keys import by_sentence, text_of_sentence
from polytopic.topics.lineage import Previous, members_of
from polytopic.topics.result import Topics
from polytopic.topics.sample import MOST_TEXTS, Sample


class FindsTopics(Protocol):
    def main_topics(self, uses: Shards[pa.Table]) -> Topics: ...

    def with_hierarchy(self, main: Topics) -> Topics: ...


class BySentence:
    """The method sees each sentence as a text. A topic's typical documents are those of its typical sentences."""

    def __init__(
        self, documents: Sample, method: Callable[[Sample, Previous | None], FindsTopics], start: Previous | None
    ) -> None:
        assert documents.sentences is not None
        own = documents.sentences.only(np.flatnonzero(np.diff(documents.sentences.counts.indptr))[:MOST_TEXTS])
        sample = replace(documents, hashes=own.hashes, counts=own.counts, raw=own.raw, words=own.words, sentences=None)
        self._documents = documents
        start = start and replace(start, hashes=own.hashes[np.isin(self._hashes_of(own.hashes), start.hashes)])
        self._method = method(sample, start)

    def _hashes_of(self, sentences: np.ndarray) -> np.ndarray:
        return self._documents.hashes[text_of_sentence(sentences, self._documents.hashes)]

    def _of_documents(self, topics: Topics) -> Topics:
        """Count documents in place of sentences, and name typical ones."""
        sizes = members_of(topics, self._documents, topics.ids).sum(axis=0).astype(int)
        typical = topics.typical_texts
        hashes, topic = self._hashes_of(typical["text_hash"].to_numpy()), typical["topic_id"].to_numpy()
        first = np.sort(np.unique([topic.astype(np.uint64), hashes], axis=1, return_index=True)[1])
        rank = places_in_runs(run_starts(topic[first])) + 1
        typical = with_columns(typical.take(first), text_hash=hashes[first], rank=rank)
        return replace(topics, topics=with_columns(topics.topics, n_texts=sizes), typical_texts=typical)

    def main_topics(self, uses: Shards[pa.Table]) -> Topics:
        self._main = self._method.main_topics(uses.map(by_sentence))
        return self._of_documents(self._main)

    def with_hierarchy(self, main: Topics) -> Topics:
        return self._of_documents(self._method.with_hierarchy(self._main))
