"""A method's own way to score texts, kept as plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from importlib import import_module
from io import BytesIO
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.arrays import positions_in, table_of_rows
from polytopic.errors import InputError
from polytopic.topics.sample import Batch

HIDDEN, DROPPED = -1, -2
_SCHEMA = pa.schema({"field": pa.string(), "kind": pa.string(), "value": pa.large_binary()})


@dataclass(frozen=True)
class Stored(ABC):  # noqa: B024
    """A frozen dataclass in a file of `methods`. Its fields are arrays, dense or sparse, scalars or others like it."""


@dataclass(frozen=True)
class Scorer(Stored):
    """What gives texts a method's topics."""

    reads_words: ClassVar[bool] = False
    """Whether it goes by all the words of a text, and not by its terms."""

    @abstractmethod
    def scores(self, batch: Batch) -> np.ndarray:
        """Return texts x fitted topics, none below 0. A row depends on its own text alone, which is not empty."""

    def term_probabilities(self) -> np.ndarray | None:
        """Return terms x fitted topics, if the scores are a text's mixture of these distributions."""
        return None

    def encoder_identity(self) -> str | None:
        """Return which encoder's vectors it needs, if it reads more than a text's terms."""
        return None

    def users_vectors(self) -> str | None:
        """Return the same, if only the user can supply those vectors."""
        return None


def _rows(path: str, value: Any) -> Iterator[tuple[str, str, bytes]]:
    file = BytesIO()
    if isinstance(value, Stored):
        yield path, "scorer", f"{type(value).__module__.rpartition('.')[2]}.{type(value).__name__}".encode()
        for field in fields(value):
            yield from _rows(f"{path}.{field.name}", getattr(value, field.name))
    elif value is None:
        yield path, "none", b""
    elif sparse.issparse(value):
        sparse.save_npz(file, value, compressed=False)
        yield path, "sparse", file.getvalue()
    else:
        np.save(file, value, allow_pickle=False)
        yield path, "array" if isinstance(value, np.ndarray) else "scalar", file.getvalue()


def _value(path: str, rows: dict[str, dict]) -> Any:
    kind, stored = rows[path]["kind"], rows[path]["value"]
    if kind == "scorer":
        module, _, name = stored.decode().partition(".")
        found = getattr(import_module(f"polytopic.methods.{module}"), name, None)
        if not (isinstance(found, type) and issubclass(found, Stored)):
            raise InputError(f"This version of polytopic has no scorer {name!r}. Upgrade it, or fit the model again.")
        return found(**{field.name: _value(f"{path}.{field.name}", rows) for field in fields(found)})
    if kind == "none":
        return None
    if kind == "sparse":
        return sparse.load_npz(BytesIO(stored))
    array = np.load(BytesIO(stored), allow_pickle=False)
    return array if kind == "array" else array.item()


@dataclass(frozen=True)
class Scoring:
    """A scorer, and which main topic each of its columns now is."""

    scorer: Scorer
    topic_ids: np.ndarray
    """Merged topics share an id. A column can also be HIDDEN by the user, or DROPPED for having no terms."""
    known: tuple[np.ndarray, np.ndarray] | None = None
    """The hashes, ascending, and scores of texts that are asked for again and again."""
    fitted_terms: tuple[sparse.csr_array, np.ndarray] | None = None
    """Where the texts come in other terms than the fit's: those x the fit's, and the weights of the fit's."""

    def as_table(self) -> pa.Table:
        return table_of_rows([*_rows("scorer", self.scorer), *_rows("topic_ids", self.topic_ids)], _SCHEMA)

    @classmethod
    def from_table(cls, table: pa.Table) -> "Scoring":
        rows = {row["field"]: row for row in table.to_pylist()}
        return cls(_value("scorer", rows), _value("topic_ids", rows))

    def relabelled(self, ids: np.ndarray, new_ids: np.ndarray) -> "Scoring":
        position = positions_in(self.topic_ids, ids)
        return replace(self, topic_ids=np.where(position >= 0, new_ids[position], self.topic_ids))

    def _columns(self, batch: Batch) -> np.ndarray:
        if self.fitted_terms:
            counts = (batch.counts @ self.fitted_terms[0]).sorted_indices()
            batch = Batch(batch.hashes, counts, self.fitted_terms[1], batch.raw, words=batch.words)
        scores, is_due = np.zeros((len(batch), len(self.topic_ids))), np.diff(batch.counts.indptr) > 0
        if self.scorer.reads_words and batch.words is not None:
            is_due = np.array(batch.words.is_valid())
        if self.known:
            position = np.where(is_due, positions_in(batch.hashes, self.known[0]), -1)
            scores[position >= 0] = self.known[1][position[position >= 0]]
            is_due &= position < 0
        if is_due.any():
            scores[is_due] = self.scorer.scores(batch if is_due.all() else batch.only(np.flatnonzero(is_due)))
        return scores * (self.topic_ids != DROPPED)

    def knowing(self, batch: Batch) -> "Scoring":
        order = np.argsort(batch.hashes)
        return replace(self, known=(batch.hashes[order], self._columns(batch)[order]))

    def _is_hidden(self, columns: np.ndarray) -> np.ndarray:
        return columns.any(axis=1) & (self.topic_ids[columns.argmax(axis=1)] == HIDDEN)

    def is_hidden(self, batch: Batch) -> np.ndarray:
        """Mark the texts whose best topic is hidden."""
        return self._is_hidden(self._columns(batch))

    def scores(self, batch: Batch, ids: np.ndarray) -> np.ndarray:
        """Return texts x ids. A merged topic scores as its best part, and a hidden one leaves zeros."""
        columns = self._columns(batch)
        columns[self._is_hidden(columns)] = 0
        return np.column_stack([columns[:, self.topic_ids == one].max(axis=1) for one in ids])
