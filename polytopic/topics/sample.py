"""The texts that a search for topics holds in memory: all of them, up to a limit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import positions_in, rows_at, run_starts
from polytopic.shards import Shards
from polytopic.text.encoder import Encodes
from polytopic.text.matrices import presence, term_rows, text_term_counts
from polytopic.text.points import membership
from polytopic.text.sentence_keys import by_sentence, is_by_sentence, text_of_sentence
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
    """From hashes to an encoder's vectors, where a project keeps them or the user supplies them."""
    encoder: Encodes | None = None
    """The user's own encoder object."""
    vectors_identity: str | None = None
    """What tells the user's own vectors or encoder object from others."""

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
    words: pa.Array | None = field(default=None, kw_only=True)
    """In a corpus of short texts, all the words of each, joined by spaces."""
    sentences: "Batch | None" = field(default=None, kw_only=True)
    """Where topics are found among sentences, those of the texts, each as a text."""

    @staticmethod
    def of(uses: pa.Table, term_weights: np.ndarray, raw: RawTexts | None = None, termless: bool = False) -> "Batch":
        """Return the texts of a shard that have a term and, with `termless`, those that have only other words."""
        hashes, counts = text_term_counts(uses, len(term_weights))
        if termless:
            with_terms, hashes = hashes, np.unique(uses["text_hash"])
            counts = rows_at(counts, positions_in(hashes, with_terms))
        if is_by_sentence(uses):
            own = Batch.of(by_sentence(uses), term_weights, termless=termless)
            return Batch(hashes, counts, term_weights, raw, sentences=own.read_as_words(raw))
        if "words" not in uses.column_names:
            return Batch(hashes, counts, term_weights, raw)
        rows = uses.filter(uses["words"].is_valid())
        words = rows["words"].combine_chunks().take(pc.index_in(hashes, rows["text_hash"].combine_chunks()))
        return Batch(hashes, counts, term_weights, raw, words=words)

    def read_as_words(self, raw: RawTexts | None) -> Self:
        """An encoder is given a sentence's words, since only whole texts are kept."""
        assert self.words is not None
        read = RawTexts.of(self.words.fill_null(""), self.hashes).read
        return replace(self, raw=replace(raw, read=read, stored_vectors=None) if raw else RawTexts(read))

    def __len__(self) -> int:
        return len(self.hashes)

    def only(self, rows: np.ndarray) -> Self:
        """Return the texts at some positions."""
        words = None if self.words is None else self.words.take(rows)
        sentences = self.sentences
        if sentences is not None:
            own = np.flatnonzero(np.isin(self.hashes[self.text_of_sentence], self.hashes[rows]))
            sentences = sentences.only(own[np.argsort(sentences.hashes[own], kind="stable")])
        return replace(self, hashes=self.hashes[rows], counts=self.counts[rows], words=words, sentences=sentences)

    @cached_property
    def text_of_sentence(self) -> np.ndarray:
        """The position of each sentence's text. Of repeated texts, it is one."""
        assert self.sentences is not None
        order = np.argsort(self.hashes, kind="stable")
        return order[text_of_sentence(self.sentences.hashes, self.hashes[order])]

    def added_up(self, of_sentences: sparse.csr_array) -> np.ndarray:
        """Return, for each text, the sum of its sentences' rows."""
        hashes, text = np.unique(self.hashes, return_inverse=True)
        return (membership(text[self.text_of_sentence], len(hashes)) @ of_sentences).toarray()[text]

    @property
    def has_own_vectors(self) -> bool:
        """Whether the user supplies the texts' vectors, or an encoder object."""
        return bool(self.raw and self.raw.vectors_identity)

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


def stacked(batches: Sequence[Batch]) -> Batch:
    """Put together batches over the same terms."""
    words = [batch.words for batch in batches if batch.words is not None]
    sentences = [batch.sentences for batch in batches if batch.sentences is not None]
    return replace(
        batches[-1],
        hashes=np.concatenate([batch.hashes for batch in batches]),
        counts=sparse.vstack([batch.counts for batch in batches], format="csr"),
        words=pa.concat_arrays(words) if words else None,
        sentences=stacked(sentences).read_as_words(batches[-1].raw) if sentences else None,
    )


def _extent(uses: pa.Table) -> tuple[int, int, int]:
    """Return a shard's highest hash, its lowest, and its number of texts."""
    hashes = term_rows(uses)["text_hash"].to_numpy()
    return int(hashes.max(initial=0)), int(hashes.min(initial=_HIGHEST)), int(run_starts(hashes).sum())


def draw_sample(uses: Shards[pa.Table], terms: pa.Table, lang: str, raw: RawTexts | None = None) -> Sample:
    highest, lowest, n_texts = np.array(list(uses.map(_extent)), np.uint64).T
    # Shards hold ranges of hashes, so most have none of the sample.
    order, term_weights = np.argsort(highest), np.log((int(n_texts.sum()) + 1) / terms["n_texts"].to_numpy())
    last = highest[order][np.cumsum(n_texts[order]) >= MOST_TEXTS].min(initial=_HIGHEST)

    def texts_of(shard: pa.Table) -> Batch:
        wanted = shard["text_hash"].to_numpy() <= last
        return Batch.of(shard if wanted.all() else shard.filter(wanted), term_weights)

    drawn = Batch(np.zeros(0, np.uint64), sparse.csr_array((0, len(terms)), dtype=np.int32), term_weights, None)
    for batch in uses.only(np.flatnonzero(lowest <= last).tolist()).map(texts_of):
        drawn = stacked([drawn, batch])
        drawn = drawn.only(np.argsort(drawn.hashes, kind="stable")[:MOST_TEXTS])
    sentences = None if drawn.sentences is None else drawn.sentences.read_as_words(raw)
    return Sample(drawn.hashes, drawn.counts, term_weights, raw, lang, terms, words=drawn.words, sentences=sentences)
