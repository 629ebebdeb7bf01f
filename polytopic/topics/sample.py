"""The texts that a search for topics holds in memory: all of them, up to a limit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import rows_at, run_starts
from polytopic.shards import Shards
from polytopic.text.matrices import presence, text_term_counts
from polytopic.topics.vectors import text_vectors

# A theme in one text of a thousand still has twenty here.
MOST_TEXTS = 20_000
_HIGHEST = np.uint64(2**64 - 1)


@dataclass(frozen=True)
class RawTexts:
    """The texts as written, for a method that reads more than their terms."""

    read: Callable[[np.ndarray], list[str]]
    """From hashes to their texts, in that order."""
    stored_vectors: Callable[[np.ndarray], np.ndarray] | None = None
    """From hashes to the encoder's vectors, where a project keeps them."""

    @classmethod
    def of(cls, texts: pa.Array, hashes: np.ndarray) -> "RawTexts":
        return cls(lambda wanted: texts.take(pc.index_in(wanted, pa.array(hashes))).to_pylist())


@dataclass(frozen=True)
class Batch:
    """Texts in the terms of one model."""

    hashes: np.ndarray
    counts: sparse.csr_array
    term_weights: np.ndarray
    raw: RawTexts | None

    def __len__(self) -> int:
        return len(self.hashes)

    def only(self, rows: np.ndarray) -> Self:
        return replace(self, hashes=self.hashes[rows], counts=self.counts[rows])

    def texts(self) -> list[str]:
        assert self.raw, "The batch was made without its texts."
        return self.raw.read(self.hashes)

    @cached_property
    def vectors(self) -> sparse.csr_array:
        if (has_term := np.diff(self.counts.indptr) > 0).all():
            return text_vectors(self.counts, self.term_weights)
        return rows_at(text_vectors(self.counts[has_term], self.term_weights), np.cumsum(has_term) * has_term - 1)


@dataclass(frozen=True)
class Sample(Batch):
    """The texts with the lowest hashes, in that order: a random choice that no row order or shard changes."""

    lang: str
    terms: pa.Table

    @property
    def weights_by_key(self) -> pa.Table:
        return pa.table({"key": self.terms["key"], "weight": self.term_weights})

    @cached_property
    def holders(self) -> sparse.csc_array:
        """Texts x terms, 1 where the text has the term."""
        return presence(self.counts).tocsc()


def _extent(uses: pa.Table) -> tuple[int, int, int]:
    """Return a shard's highest hash, its lowest, and its number of texts."""
    hashes = uses["text_hash"].to_numpy()
    return int(hashes.max(initial=0)), int(hashes.min(initial=_HIGHEST)), int(run_starts(hashes).sum())


def draw_sample(uses: Shards[pa.Table], terms: pa.Table, lang: str, raw: RawTexts | None = None) -> Sample:
    highest, lowest, n_texts = np.array(list(uses.map(_extent)), np.uint64).T
    # Shards hold ranges of hashes, so most have none of the sample.
    order, n_terms = np.argsort(highest), len(terms)
    last = highest[order][np.cumsum(n_texts[order]) >= MOST_TEXTS].min(initial=_HIGHEST)

    def count(shard: pa.Table) -> tuple[np.ndarray, sparse.csr_array]:
        wanted = shard["text_hash"].to_numpy() <= last
        return text_term_counts(shard if wanted.all() else shard.filter(wanted), n_terms)

    hashes, counts = np.zeros(0, dtype=np.uint64), sparse.csr_array((0, n_terms), dtype=np.int32)
    for shard_hashes, shard_counts in uses.only(np.flatnonzero(lowest <= last).tolist()).map(count):
        hashes = np.append(hashes, shard_hashes)
        first = np.argsort(hashes, kind="stable")[:MOST_TEXTS]
        hashes, counts = hashes[first], sparse.vstack([counts, shard_counts], format="csr")[first]
    term_weights = np.log((int(n_texts.sum()) + 1) / terms["n_texts"].to_numpy())
    return Sample(hashes, counts, term_weights, raw, lang, terms)
