"""Which texts are one document in several languages, and a sample that keeps them together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import integers, positions_in, rows_at
from polytopic.crosslingual.spelling import spelled_alike
from polytopic.shards import Shards
from polytopic.topics.result import Topics
from polytopic.topics.sample import MOST_TEXTS, RawTexts, Sample, draw_sample

Pair = tuple[str, str]
# Unrelated texts pass this many standard errors about once in a thousand times.
STANDARD_ERRORS = 3
# Among many documents, a slight likeness is above chance too. Translations have far more.
_LEAST_CORRELATION, _LEAST_WINS = 0.5, 0.75
_TESTED_DOCUMENTS = 1000


@dataclass(frozen=True)
class Language:
    """What the stages of one language leave."""

    lang: str
    terms: pa.Table
    uses: Shards[pa.Table]
    topics: Topics
    documents: pa.Table
    """doc_id (null where there is none), text_hash and length."""
    raw: RawTexts | None = None

    def sample(self, hashes: np.ndarray) -> Sample:
        wanted = pa.array(hashes, pa.uint64())
        uses = self.uses.map(lambda shard: shard.filter(pc.is_in(shard["text_hash"], wanted)))
        weights = self.topics.term_weights["weight"].to_numpy()
        return replace(draw_sample(uses, self.terms, self.lang, self.raw), term_weights=weights)


def with_same_id(documents: pa.Table, others: pa.Table) -> pa.Table:
    """Put side by side the documents that share an id. The second's columns end in _other."""
    return documents.join(others, "doc_id", join_type="inner", right_suffix="_other").sort_by("doc_id")


def _agree_in_length(both: pa.Table) -> bool:
    lengths = np.log([both["length"].to_numpy(), both["length_other"].to_numpy()])
    if len(both) < 2 or not np.ptp(lengths, axis=1).all():
        return False
    return bool(np.corrcoef(lengths)[0, 1] > max(_LEAST_CORRELATION, STANDARD_ERRORS / np.sqrt(len(both) - 1)))


def _agree_in_names(both: pa.Table, language: Language, other: Language) -> bool:
    """Tell whether texts share more names and cognates with their own id's text than with the next id's."""
    if len(both) <= STANDARD_ERRORS**2:
        return False
    vectors = []
    for side, column in ((language, "text_hash"), (other, "text_hash_other")):
        sample = side.sample(hashes := both[column].to_numpy()[:_TESTED_DOCUMENTS])
        vectors.append(rows_at(sample.vectors, positions_in(hashes, sample.hashes)))
    left = vectors[0] @ spelled_alike(*(side.terms["spelling"].to_pylist() for side in (language, other)))
    lead = (left[:-1] * vectors[1][:-1]).sum(axis=1) - (left[:-1] * vectors[1][1:]).sum(axis=1)
    wins, decided = (lead > 0).sum(), (lead != 0).sum()
    return bool(wins > max(_LEAST_WINS * decided, (decided + STANDARD_ERRORS * np.sqrt(decided)) / 2))


def translated_pairs(languages: Mapping[str, Language]) -> list[Pair]:
    """Return the pairs of languages whose shared ids mark translations: two help desks can both have a ticket 1042."""
    return [
        (lang, other)
        for lang, other in combinations(languages, 2)
        for both in [with_same_id(languages[lang].documents, languages[other].documents)]
        if _agree_in_length(both) or _agree_in_names(both, languages[lang], languages[other])
    ]


def _documents(languages: Mapping[str, Language], translated: list[Pair]) -> np.ndarray:
    """Return documents x languages hashes of texts, 0 for none, in an order that neither ids nor rows change."""
    family = {lang: {lang} for lang in languages}
    for lang, other in translated:
        family |= dict.fromkeys(merged := family[lang] | family[other], merged)
    parts = []
    for members in {frozenset(members) for members in family.values() if len(members) > 1}:
        ids = pa.concat_tables(languages[lang].documents for lang in members)["doc_id"].drop_null().unique()
        part = np.zeros((len(ids), len(languages)), np.uint64)
        for column, (lang, language) in enumerate(languages.items()):
            if lang in members:
                row = integers(pc.index_in(ids, language.documents["doc_id"].combine_chunks()))
                part[row >= 0, column] = language.documents["text_hash"].to_numpy()[row[row >= 0]]
        parts.append(part[np.count_nonzero(part, axis=1) > 1])
    together = np.vstack([np.zeros((0, len(languages)), np.uint64), *parts])
    for column, language in enumerate(languages.values()):
        alone = np.setdiff1d(language.documents["text_hash"].to_numpy(), together[:, column])
        parts.append(np.outer(alone, np.arange(len(languages)) == column))
    hashes = np.unique(np.vstack(parts), axis=0)
    return hashes[np.argsort(hashes.sum(axis=1), kind="stable")]


@dataclass(frozen=True)
class Parallel:
    """A sample of documents, each with its texts in one language or several."""

    samples: dict[str, Sample]
    positions: dict[str, np.ndarray]
    """For each document, where its text is in the language's sample, or -1."""

    def __len__(self) -> int:
        return len(next(iter(self.positions.values())))

    def only(self, documents: np.ndarray) -> "Parallel":
        samples, positions = {}, {}
        for lang, position in self.positions.items():
            if len(texts := np.setdiff1d(position[documents], [-1])):
                samples[lang], positions[lang] = (
                    self.samples[lang].only(texts),
                    positions_in(position[documents], texts),
                )
        return Parallel(samples, positions)

    def vectors(self) -> dict[str, sparse.csr_array]:
        """Return documents x terms for each language."""
        return {lang: rows_at(sample.vectors, self.positions[lang]) for lang, sample in self.samples.items()}

    def translations(self, lang: str, other: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions, in the two samples, of the documents that have both languages."""
        both = (self.positions[lang] >= 0) & (self.positions[other] >= 0)
        return self.positions[lang][both], self.positions[other][both]


def draw_parallel(languages: Mapping[str, Language], translated: list[Pair]) -> Parallel:
    hashes = _documents(languages, translated)
    samples, positions = {}, {}
    for column, (lang, language) in zip(hashes.T, languages.items(), strict=True):
        samples[lang] = language.sample(column[column > 0][:MOST_TEXTS])
        positions[lang] = positions_in(column, samples[lang].hashes)
    has_text = np.max(list(positions.values()), axis=0) >= 0
    return Parallel(samples, {lang: position[has_text] for lang, position in positions.items()})
