"""How many of a topic's documents hold its terms, and which terms they hold together."""

import numpy as np
import pyarrow as pa
from scipy import sparse

SHOWN_TERMS = 15
GRAPH_TERMS = 20
EDGES_PER_TERM = 2
_LAMBDAS = np.linspace(0, 1, 21)[:, None]


def relevant_terms(holding: sparse.csr_array, in_all: np.ndarray) -> list[np.ndarray]:
    """Return, for each row of topics x terms counts, the terms that are among its most relevant at some λ.

    Relevance is λ log p(term | topic) + (1 - λ) log lift (Sievert and Shirley, 2014), less what all terms share.
    """
    found = []
    for start, end in zip(holding.indptr[:-1], holding.indptr[1:], strict=True):
        order = start + np.lexsort((holding.indices[start:end], -holding.data[start:end]))
        terms, counts = holding.indices[order], holding.data[order]
        relevance = np.log(counts) - (1 - _LAMBDAS) * np.log(in_all[terms])
        # Ties, as at λ = 0 among the terms that no other topic has, go to the commoner term.
        relevance = relevance.round(9) - 1e-14 * np.arange(len(terms))
        if len(terms) > SHOWN_TERMS:
            terms = terms[np.unique(np.argpartition(-relevance, SHOWN_TERMS, axis=1)[:, :SHOWN_TERMS])]
        found.append(terms)
    return found


def term_counts(
    topic_ids: np.ndarray, holding: sparse.csr_array, in_all: np.ndarray, ranked: list[np.ndarray], spellings: pa.Array
) -> pa.Table:
    """Return topic_id, term, n_documents and n_all_documents, for each topic's first and its relevant terms."""
    relevant = relevant_terms(holding, in_all)
    chosen = [np.union1d(own[:GRAPH_TERMS], more) for own, more in zip(ranked, relevant, strict=True)]
    row, term = np.repeat(np.arange(len(chosen)), list(map(len, chosen))), np.concatenate(chosen)
    columns = {
        "topic_id": topic_ids[row],
        "term": spellings.take(term),
        "n_documents": holding[row, term],
        "n_all_documents": in_all[term],
    }
    return pa.table(columns)


def term_relations(
    topic_ids: np.ndarray,
    members: sparse.csr_array,
    holders: sparse.csc_array,
    ranked: list[np.ndarray],
    spellings: pa.Array,
) -> pa.Table:
    """Return topic_id, term, other_term and weight: the correlation of two terms over the topic's texts.

    `members` is topics x texts, and `holders` texts x terms. Each term keeps its strongest edges.
    """
    edges = []
    for row, terms in enumerate(own[:GRAPH_TERMS] for own in ranked):
        texts = members.indices[members.indptr[row] : members.indptr[row + 1]]
        holds = holders[:, terms].toarray()[texts].astype(np.float32)
        together = (holds.T @ holds).astype(float)
        covariance = len(texts) * together - np.outer(together.diagonal(), together.diagonal())
        weights = covariance / np.sqrt(np.maximum(np.outer(covariance.diagonal(), covariance.diagonal()), 1))
        np.fill_diagonal(weights, 0)
        kept = np.zeros(weights.shape, dtype=bool)
        np.put_along_axis(kept, np.argsort(-weights, axis=1, kind="stable")[:, :EDGES_PER_TERM], True, axis=1)
        left, right = np.nonzero(np.triu(kept | kept.T) & (weights > 0))
        edges.append((np.full(len(left), topic_ids[row]), terms[left], terms[right], weights[left, right]))
    topic, term, other, weight = map(np.concatenate, zip(*edges, strict=True))
    return pa.table(
        {"topic_id": topic, "term": spellings.take(term), "other_term": spellings.take(other), "weight": weight}
    )
