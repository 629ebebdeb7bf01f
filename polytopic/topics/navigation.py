"""Moving between topics, and from texts to topics."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import places_in_runs, run_starts, table_of_rows
from polytopic.errors import InputError, check_whole
from polytopic.topics.hierarchy import relations
from polytopic.topics.ranking import STORED_TERMS, top_values
from polytopic.topics.result import Topics, as_shares
from polytopic.topics.sample import Batch
from polytopic.topics.vectors import SCALE

# How much of a conversation's past stays with each new turn.
MEMORY = 0.5


@dataclass(frozen=True)
class Topic:
    """One topic of a fitted model. Level 1 is the main list, 2 and up are sub-topics, and 0 super-topics."""

    id: int
    name: str
    level: int
    n_documents: int
    flag: str | None = field(repr=False)
    """Why it is not like the other topics, such as having been set aside by refinement."""
    _tree: "Tree" = field(repr=False, compare=False)
    _parent_id: int | None = field(repr=False)

    @property
    def parent(self) -> "Topic | None":
        return None if self._parent_id is None else self._tree.topic(self._parent_id)

    @property
    def subtopics(self) -> list["Topic"]:
        return [self._tree.topic(child) for child in self._tree.topics.children(self.id)]

    def words(self, n: int = 10) -> list[str]:
        return self._tree.words.get(self.id, [])[: check_whole("n", n)]

    def related(self, n: int = 3) -> dict["Topic", float]:
        """Return the topics beside this one that share most of its terms, with a weight from 0 to 1."""
        return dict([pair for pair in self._tree.neighbours(self.id) if pair[1] > 0][: check_whole("n", n)])

    def unrelated(self, n: int = 3) -> dict["Topic", float]:
        """Return those that share least."""
        return dict(self._tree.neighbours(self.id)[::-1][: check_whole("n", n)])

    def typical_documents(self, n: int = 3) -> list:
        """Return up to ten documents, no text twice: positions in the fitted texts, or a project's document ids."""
        return self._tree.typical_documents.get(self.id, [])[: check_whole("n", n)]


@dataclass(frozen=True)
class Tree:
    """A model's topics, with the documents that it was fitted on."""

    topics: Topics
    documents: pa.Table
    """document, text_hash and topic_id: its main topic, or -1."""
    document_subtopics: pa.Table
    """A row with the topic_id for each document and level below the first."""

    TABLES = ("documents", "document_subtopics")

    @cached_property
    def by_id(self) -> dict[int, Topic]:
        sizes = Counter(self.documents["topic_id"].to_pylist() + self.document_subtopics["topic_id"].to_pylist())
        rows = self.topics.topics.to_pylist()
        for row in rows:
            if row["level"] == 1:
                sizes[row["parent_id"]] += sizes[row["topic_id"]]
        return {
            row["topic_id"]: Topic(
                row["topic_id"], row["name"], row["level"], sizes[row["topic_id"]], row["flag"], self, row["parent_id"]
            )
            for row in rows
        }

    def topic(self, topic_id: int) -> Topic:
        if topic_id not in self.by_id:
            main = ", ".join(map(str, self.topics.main_ids))
            raise InputError(f"There is no topic {topic_id!r}. The main topics are {main}.")
        return self.by_id[topic_id]

    @cached_property
    def words(self) -> dict[int, list[str]]:
        return top_values(self.topics.topic_terms, "term", STORED_TERMS)

    @cached_property
    def typical_documents(self) -> dict[int, list]:
        typical = with_documents(self.topics.typical_texts, self.documents, "document")
        return top_values(typical, "document", len(typical))

    @cached_property
    def _relations(self) -> pa.Table:
        return relations(self.topics).sort_by([("weight", "descending")])

    def neighbours(self, topic_id: int) -> list[tuple[Topic, float]]:
        rows = self._relations.filter(pc.field("topic_id") == topic_id).to_pylist()
        return [(self.topic(row["other_topic_id"]), row["weight"]) for row in rows]

    def find(self, text: Batch) -> dict[Topic, float]:
        """Return a text's main topics with its shares, each followed by its sub-topics, which divide that share."""
        found: dict[Topic, float] = {}

        def descend(ids: np.ndarray, shares: np.ndarray) -> None:
            for position in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]:
                found[self.topic(ids[position])] = float(shares[position])
                if len(children := self.topics.children(ids[position])):
                    descend(children, shares[position] * self.topics.shares_by_loadings(text.vectors, children)[0])

        descend(self.topics.main_ids, self.topics.shares(text)[0])
        return found

    def _shares_so_far(self, turns: Batch) -> Iterator[np.ndarray]:
        """A method's own model scores single texts, so there the past is kept as shares and not as terms."""
        if self.topics.scoring:
            past = np.zeros((1, len(self.topics.main_ids)))
            for shares in self.topics.shares(turns):
                past = as_shares(MEMORY * past + shares)
                yield past[0]
            return
        context = sparse.csr_array((1, turns.vectors.shape[1]))
        for turn in range(len(turns)):
            if (vector := turns.vectors[[turn]]).nnz:
                context = MEMORY * context + vector
                context *= SCALE / np.linalg.norm(context.data)
            yield self.topics.shares_by_loadings(context, self.topics.main_ids)[0]

    def follow(self, turns: Batch) -> pa.Table:
        """Return a row per turn: turn, topic_id, name, share and drift. A turn without terms keeps the topic."""
        before = np.zeros(len(self.topics.main_ids))
        rows: list[Sequence] = []
        for turn, shares in enumerate(self._shares_so_far(turns)):
            topic = self.topic(self.topics.main_ids[shares.argmax()]) if shares.any() else None
            drift = np.abs(shares - before).sum() / 2 if before.any() else 0
            rows.append((turn, topic.id if topic else -1, topic and topic.name, shares.max(), drift))
            before = shares
        types = {
            "turn": pa.int32(),
            "topic_id": pa.int32(),
            "name": pa.string(),
            "share": pa.float64(),
            "drift": pa.float64(),
        }
        return table_of_rows(rows, pa.schema(types))


def with_documents(typical_texts: pa.Table, documents: pa.Table, column: str) -> pa.Table:
    """Put in place of each text the first of the documents that have it. Texts that have left are left out."""
    first = pc.index_in(typical_texts["text_hash"], documents["text_hash"].combine_chunks())
    typical = typical_texts.drop_columns("text_hash").append_column(column, documents[column].take(first))
    typical = typical.filter(first.is_valid())
    rank = places_in_runs(run_starts(typical["topic_id"].to_numpy())) + 1
    return typical.set_column(1, "rank", pa.array(rank, pa.int32()))
