"""Which terms describe a topic."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from Stemmer import Stemmer

from polytopic.arrays import column_products, integers
from polytopic.association import npmi
from polytopic.text.normalise import fold
from polytopic.text.rules import rules_for
from polytopic.text.short_texts import NEGATION
from polytopic.topics.sample import Sample
from polytopic.topics.vectors import sums_by_group

STORED_TERMS = 50
_CANDIDATES = 100
_CHOSEN_TOGETHER = 10
LIFT_POWER = 3
# A text counts this much for each chosen term that it already has, so that the terms span the whole topic.
COVERED = 0.7
# How much a term's NPMI with each chosen one counts, beside the best remaining term's score of 1.
COHERENCE = 0.44
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}+#]+")


def _clashes(spellings: Sequence[str], lang: str) -> np.ndarray:
    """Mark the pairs of terms in which one has all the other's words, in any form: a list shows only one."""
    rules = rules_for(lang)
    words = [_WORD.findall(folded) for folded in fold(spellings, rules)]
    stems = [word for term in words for word in term]
    if rules.stemmer:
        stems = Stemmer(rules.stemmer).stemWords(stems)
    has = np.zeros((len(words), len(stems)), dtype=np.float32)
    has[np.repeat(np.arange(len(words)), list(map(len, words))), np.unique(stems, return_inverse=True)[1]] = 1
    within = column_products(has.T) == has.sum(axis=1)
    return within | within.T


def _best_together(
    sample: Sample, terms: np.ndarray, texts: np.ndarray, telling: np.ndarray, clashes: np.ndarray
) -> list[int]:
    """Choose terms one by one, each telling of the texts not yet described and at home with the chosen ones."""
    holders = sample.holders[:, terms].tocsr()
    together = (holders.T @ holders).toarray()
    association = npmi(together, together.diagonal()[:, None], together.diagonal(), len(sample))
    inside = holders[texts].T.tocsr()
    undescribed, free = np.ones(len(texts)), np.ones(len(terms), dtype=bool)
    chosen: list[int] = []
    coherence = np.zeros(len(terms))
    while len(chosen) < _CHOSEN_TOGETHER and free.any():
        gain = inside @ undescribed * telling * free
        best = np.where(free, gain / gain.max() + COHERENCE * coherence, -np.inf).argmax()
        chosen.append(int(best))
        free &= ~clashes[best]
        coherence += association[best]
        undescribed[inside.indices[inside.indptr[best] : inside.indptr[best + 1]]] *= COVERED
    return sorted(chosen)


def _is_outweighed_negation(keys: pa.ChunkedArray, holding: np.ndarray) -> np.ndarray:
    """Mark, for each topic, a term such as "not working" if more of its texts have the term without the negation."""
    marked = np.zeros(holding.shape, bool)
    negated = np.flatnonzero(pc.match_substring(keys, NEGATION))
    plain = integers(pc.index_in(pc.utf8_trim(keys.take(negated), f"{NEGATION} "), keys.combine_chunks()))
    marked[negated] = (plain >= 0)[:, None] & (holding[plain] > holding[negated])
    return marked


def rank_terms(sample: Sample, topic: np.ndarray, n_topics: int, weights: np.ndarray | None = None) -> pa.Table:
    """Return each topic's best terms: topic_id, rank, term_id, term and weight (summing to 1 over the topic).

    `topic` is that of each text. Unless the method has terms x topics `weights` of its own, a term's weight is
    n log³(lift): n counts the topic's texts that hold it, and lift is its share there over its share in all.
    """
    telling = None
    if weights is None:
        holding = sums_by_group(sample.vectors.sign(), topic, n_topics)
        sizes = np.bincount(topic[topic >= 0], minlength=n_topics)
        lift = holding * sizes.sum() / np.maximum(np.outer(holding.sum(axis=1), sizes), 1)
        # With a single topic every lift is 1, and the floor leaves the order to n.
        telling = np.zeros_like(lift)
        telling[lift >= 1] = np.log(np.maximum(lift[lift >= 1], 1.001)) ** LIFT_POWER
        weights = holding * telling * ~_is_outweighed_negation(sample.terms["key"], holding)

    ranked = []
    for topic_id, column in enumerate(weights.T):
        terms = np.flatnonzero(column > 0)
        terms = terms[np.argsort(-column[terms], kind="stable")[:_CANDIDATES]]
        clashes = _clashes(sample.terms["spelling"].take(terms).to_pylist(), sample.lang)
        chosen = []
        if telling is not None:
            texts = np.flatnonzero(topic == topic_id)
            chosen = _best_together(sample, terms, texts, telling[terms, topic_id], clashes)
        free = ~clashes[chosen].any(axis=0)
        while len(chosen) < STORED_TERMS and free.any():
            chosen.append(int(free.argmax()))
            free &= ~clashes[chosen[-1]]
        # No term outweighs one that is ranked above it.
        weight = np.minimum.accumulate(column[terms[chosen]])
        columns = {
            "topic_id": np.full(len(chosen), topic_id, dtype=np.int32),
            "rank": np.arange(1, len(chosen) + 1, dtype=np.int32),
            "term_id": terms[chosen].astype(np.int32),
            "term": sample.terms["spelling"].take(terms[chosen]),
            "weight": weight / weight.sum(),
        }
        ranked.append(pa.table(columns))
    return pa.concat_tables(ranked).combine_chunks()


def top_values(ranked: pa.Table, column: str, n: int) -> dict[int, list]:
    """Return a column of a ranked table for each topic's first n rows."""
    top: dict[int, list] = {}
    for row in ranked.select(["topic_id", "rank", column]).to_pylist():
        if row["rank"] <= n:
            top.setdefault(row["topic_id"], []).append(row[column])
    return top
