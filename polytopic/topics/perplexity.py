"""Perplexity by completion: how well one half of each text predicts the other."""

import numpy as np
import pyarrow as pa

from polytopic.arrays import places_in_runs, run_starts
from polytopic.shards import Shards
from polytopic.text.matrices import term_rows
from polytopic.topics.result import Topics, as_shares

# Logarithms are rounded to integers, whose sums do not depend on how the texts are divided into shards.
_SCALE = 1 << 24


def perplexity(topics: Topics, uses: Shards[pa.Table]) -> float | None:
    """Infer each text's mixture from its 1st, 3rd, 5th... terms, and return exp(-mean log p) of the others.

    It is None if the method is no model of text, or if no text has two terms.
    """
    if not topics.scoring or (probabilities := topics.scoring.scorer.term_probabilities()) is None:
        return None
    scorer = topics.scoring.scorer

    def complete(shard: pa.Table) -> np.ndarray:
        is_given = places_in_runs(run_starts(shard["text_hash"].to_numpy())) % 2 == 0
        if is_given.all():
            return np.zeros(2, np.int64)
        given, rest = topics.batch(shard.filter(is_given)), topics.batch(shard.filter(~is_given))
        mixtures = as_shares(scorer.scores(given))[np.isin(given.hashes, rest.hashes)]
        n_terms, chance = np.diff(rest.counts.indptr), np.zeros(rest.counts.nnz)
        for shares, of_terms in zip(mixtures.T, probabilities.T, strict=True):
            chance += np.repeat(shares, n_terms) * of_terms[rest.counts.indices]
        return np.array([np.rint(np.log(chance) * _SCALE).astype(np.int64) @ rest.counts.data, rest.counts.sum()])

    logs, n_uses = np.sum(list(uses.map(term_rows).map(complete)), axis=0)
    return float(np.exp(-logs / _SCALE / n_uses)) if n_uses else None
