"""The texts that a search for topics holds in memory: all of them, up to a limit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.arrays import run_starts
from polytopic.shards import Shards
from polytopic.text.matrices import presence, text_term_counts
from polytopic.topics.vectors import text_vectors

# A theme in one text of a thousand still has twenty here.
MOST_TEXTS = 20_000
_HIGHEST = np.uint64(2**64 - 1)


@dataclass(frozen=True)
class Sample:
    """The texts with the lowest hashes, in that order: a random choice that no row order or shard changes."""

    lang: str
    terms: pa.Table
    term_weights: np.ndarray
    hashes: np.ndarray
    counts: sparse.csr_array

    def __len__(self) -> int:
        return len(self.hashes)

    def only(self, rows: np.ndarray) -> "Sample":
        return replace(self, hashes=self.hashes[rows], counts=self.counts[rows])

    @property
    def weights_by_key(self) -> pa.Table:
        return pa.table({"key": self.terms["key"], "weight": self.term_weights})

    @cached_property
    def vectors(self) -> sparse.csr_array:
        return text_vectors(self.counts, self.term_weights)

    @cached_property
    def holders(self) -> sparse.csc_array:
        """Texts x terms, 1 where the text has the term."""
        return presence(self.counts).tocsc()


def _extent(uses: pa.Table) -> tuple[int, int, int]:
    """Return a shard's highest hash, its lowest, and its number of texts."""
    hashes = uses["text_hash"].to_numpy()
    return int(hashes.max(initial=0)), int(hashes.min(initial=_HIGHEST)), int(run_starts(hashes).sum())


def draw_sample(uses: Shards[pa.Table], terms: pa.Table, lang: str) -> Sample:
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
    return Sample(lang, terms, term_weights, hashes, counts)
