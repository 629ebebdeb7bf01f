"""Which terms describe a topic."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import regex
from Stemmer import Stemmer

from polytopic.text.normalise import fold
from polytopic.text.rules import rules_for

STORED_TERMS = 50
NAME_TERMS = 3


def telling_weights(holding: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Score terms x topics by n log²(lift), given n: how many of a topic's texts hold a term.

    Lift is a term's share of the topic's texts over its share of all texts. Terms with a lift below 1 score 0.
    """
    lift = holding * sizes.sum() / np.maximum(np.outer(holding.sum(axis=1), sizes), 1)
    # With a single topic every lift is 1, and the floor leaves the order to n.
    return np.where(lift >= 1, holding * np.log(np.maximum(lift, 1.001)) ** 2, 0)


def _distinct(spellings: Sequence[str], lang: str) -> list[int]:
    """Return the positions of the terms that neither contain an earlier one's words nor are contained in them."""
    rules = rules_for(lang)
    stem = Stemmer(rules.stemmer).stemWords if rules.stemmer else list
    chosen: dict[frozenset[str], int] = {}
    seen: set[str] = set()
    for position, folded in enumerate(fold(spellings, rules)):
        words = frozenset(stem(regex.findall(r"[\p{L}\p{M}\p{N}]+", folded)))
        if words.isdisjoint(seen) or not any(words <= other or other <= words for other in chosen):
            chosen[words] = position
            seen |= words
            if len(chosen) == STORED_TERMS:
                break
    return list(chosen.values())


def rank_terms(weights: np.ndarray, terms: pa.Table, lang: str) -> pa.Table:
    """Return each topic's best terms: topic_id, rank, term_id, term and weight (summing to 1 over the topic)."""
    topics = []
    for topic_id, column in enumerate(weights.T):
        best = np.argsort(-column, kind="stable")[: 3 * STORED_TERMS]
        best = best[column[best] > 0]
        best = best[_distinct(terms["spelling"].take(best).to_pylist(), lang)]
        ranked = {
            "topic_id": np.full(len(best), topic_id, dtype=np.int32),
            "rank": np.arange(1, len(best) + 1, dtype=np.int32),
            "term_id": best.astype(np.int32),
            "term": terms["spelling"].take(best),
            "weight": column[best] / column[best].sum(),
        }
        topics.append(pa.table(ranked))
    return pa.concat_tables(topics).combine_chunks()


def top_values(ranked: pa.Table, column: str, n: int) -> dict[int, list]:
    """Return a column of `rank_terms` for each topic's first n terms."""
    top: dict[int, list] = {}
    for row in ranked.select(["topic_id", "rank", column]).to_pylist():
        if row["rank"] <= n:
            top.setdefault(row["topic_id"], []).append(row[column])
    return top
