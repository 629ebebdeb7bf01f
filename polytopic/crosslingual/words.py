"""Pairs of terms that translate each other."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.crosslingual.dictionary import dictionary_scores, read_dictionary
from polytopic.crosslingual.documents import Pair, Parallel
from polytopic.crosslingual.encoder import encoder_scores
from polytopic.crosslingual.spelling import spelled_alike
from polytopic.settings import TextSettings
from polytopic.settings.crosslingual import CrosslingualSettings
from polytopic.topics.sample import Sample

# The commonest terms of each language are compared. The rest say little about any topic.
MOST_TERMS = 8000
FEWEST_SHARED_DOCUMENTS = 3
LEAST_DICE = 0.3
_LEAST_LIFT = 1.5
_BLOCK_TERMS = 1000


@dataclass(frozen=True)
class WordPairs:
    """For two languages: positions of terms in each, a score from 0 to 1, and the strongest kind of evidence."""

    term: np.ndarray
    other_term: np.ndarray
    score: np.ndarray
    evidence: np.ndarray

    @classmethod
    def stored(cls, table: pa.Table, lang: str, other: str) -> "WordPairs":
        """Read two languages' pairs back from `as_table`."""
        rows = table.filter((pc.field("lang") == lang) & (pc.field("other_lang") == other))
        return cls(*(rows[name].to_numpy() for name in ("term_id", "other_term_id", "score", "evidence")))

    def reversed(self) -> "WordPairs":
        return WordPairs(self.other_term, self.term, self.score, self.evidence)


def _common_terms(sample: Sample) -> np.ndarray:
    return np.argsort(-sample.terms["n_texts"].to_numpy(), kind="stable")[:MOST_TERMS]


def _in_documents(left: sparse.csc_array, right: sparse.csr_array, spelled: sparse.csr_array) -> sparse.csr_array:
    """Score terms by the Dice overlap of their translated documents. Spelling settles close cases."""
    n_left, n_right = left.sum(axis=0), right.sum(axis=0)
    blocks = []
    for start in range(0, left.shape[1], _BLOCK_TERMS):
        together = (left[:, start : start + _BLOCK_TERMS].T @ right).tocoo()
        often = together.data >= FEWEST_SHARED_DOCUMENTS
        row, column = together.row[often], together.col[often]
        size, other_size = n_left[start + row], n_right[column]
        # One document less, so that rare terms do not match by luck.
        dice = 2 * (together.data[often] - 1) / (size + other_size)
        by_chance = size / left.shape[0] * other_size
        kept = (dice >= LEAST_DICE) & (together.data[often] > _LEAST_LIFT * by_chance)
        blocks.append(sparse.csr_array((dice[kept], (row[kept], column[kept])), together.shape))
    dice = sparse.vstack(blocks, format="csr")
    return dice + (dice.sign() - dice) * spelled / 2


def _mutual_best(scores: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row, column and score of each entry that is the first best of both its row and its column."""
    cells = scores.tocoo()
    order = np.lexsort((cells.col, cells.row, -cells.data))[: np.count_nonzero(cells.data > 0)]
    of_rows, of_columns = (order[np.unique(axis[order], return_index=True)[1]] for axis in (cells.row, cells.col))
    first = np.intersect1d(of_rows, of_columns)
    return cells.row[first], cells.col[first], cells.data[first]


def _chosen(candidates: Mapping[str, sparse.csr_array]) -> WordPairs:
    """Take the kinds of evidence in order. Each pairs only terms that those before it left single."""
    free, other_free = map(np.ones, candidates["spelling"].shape)
    found = []
    for evidence, scores in candidates.items():
        row, column, score = _mutual_best(sparse.diags_array(free) @ scores @ sparse.diags_array(other_free))
        free[row] = other_free[column] = 0
        found.append((row, column, score, np.full(len(row), evidence, object)))
    return WordPairs(*map(np.concatenate, zip(*found, strict=True)))


def _bridged(evidence: Mapping[Pair, dict[str, sparse.csr_array]], langs: Collection[str]) -> dict[Pair, WordPairs]:
    """Choose the pairs, with those through a third language last: Hindi borrows from English, not from French."""
    links = {}
    for (lang, other), candidates in evidence.items():
        found = _chosen(candidates)
        links[lang, other] = sparse.csr_array(
            (found.score, (found.term, found.other_term)), candidates["spelling"].shape
        )
        links[other, lang] = links[lang, other].T
    pairs = {}
    for (lang, other), candidates in evidence.items():
        routes = [links[lang, third] @ links[third, other] for third in langs if third not in (lang, other)]
        bridges = {"third language": reduce(lambda best, route: best.maximum(route), routes)} if routes else {}
        pairs[lang, other] = _chosen(candidates | bridges)
    return pairs


def pair_words(parallel: Parallel, settings: CrosslingualSettings, text: TextSettings) -> dict[Pair, WordPairs]:
    """Return the word pairs of every two languages, both ways round. A term has at most one in each language."""
    common = {lang: _common_terms(sample) for lang, sample in parallel.samples.items()}
    terms = {lang: parallel.samples[lang].terms.take(common[lang]) for lang in common}
    spellings = {lang: table["spelling"].to_pylist() for lang, table in terms.items()}
    dictionary, encoder = settings.dictionary, settings.encoder
    given = dictionary_scores(read_dictionary(Path(dictionary)), terms, text) if dictionary else {}
    encoded = encoder_scores(encoder, spellings) if encoder else {}
    holders = {lang: parallel.samples[lang].holders[:, common[lang]].tocsr() for lang in common}
    evidence = {}
    for lang, other in combinations(common, 2):
        spelled = spelled_alike(spellings[lang], spellings[other])
        candidates = {"dictionary": given[lang, other]} if (lang, other) in given else {}
        texts, other_texts = parallel.translations(lang, other)
        if len(texts):
            candidates["documents"] = _in_documents(holders[lang][texts].tocsc(), holders[other][other_texts], spelled)
        if encoded:
            meant = encoded[lang, other]
            candidates["encoder"] = meant + (meant.sign() - meant) * spelled / 2
        evidence[lang, other] = candidates | {"spelling": spelled}
    pairs = {}
    for (lang, other), found in _bridged(evidence, common).items():
        pairs[lang, other] = replace(found, term=common[lang][found.term], other_term=common[other][found.other_term])
        pairs[other, lang] = pairs[lang, other].reversed()
    return pairs


def as_table(pairs: Mapping[Pair, WordPairs]) -> pa.Table:
    """Return lang, other_lang, term_id, other_term_id, score and evidence."""
    return pa.concat_tables(
        pa.table(
            {
                "lang": pa.repeat(lang, len(found.term)),
                "other_lang": pa.repeat(other, len(found.term)),
                "term_id": found.term,
                "other_term_id": found.other_term,
                "score": found.score.astype(float),
                "evidence": pa.array(found.evidence, pa.string()),
            }
        )
        for (lang, other), found in pairs.items()
    )
