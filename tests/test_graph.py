import math
import random
from collections import Counter
from itertools import combinations

import pyarrow as pa
import pytest

from polytopic.graph import cooccurrence
from polytopic.shards import Shards


def graph_of(sentences, n_terms):
    rows = [{"text_hash": n // 3, "sentence": n % 3, "term_id": t} for n, terms in enumerate(sentences) for t in terms]
    edges = cooccurrence.build_graph(Shards.of([pa.Table.from_pylist(rows)]), n_terms)
    return {(edge["term_id"], edge["other_term_id"]): edge["weight"] for edge in edges.to_pylist()}


def by_definition(sentences):
    alone = Counter(term for terms in sentences for term in set(terms))
    together = Counter(pair for terms in sentences for pair in combinations(sorted(set(terms)), 2))
    total = len(sentences)
    return {
        (a, b): math.log(n * total / (alone[a] * alone[b])) / -math.log(n / total)
        for (a, b), n in together.items()
        if n * total > alone[a] * alone[b]
    }


def random_sentences(seed):
    chance = random.Random(seed)
    return [chance.choices(range(30), k=chance.randint(1, 8)) for _ in range(200)]


@pytest.mark.parametrize("seed", range(5))
def test_edges_are_the_pairs_with_positive_npmi(seed):
    assert graph_of(random_sentences(seed), 30) == pytest.approx(by_definition(random_sentences(seed)))


def test_each_term_keeps_its_strongest_edges(monkeypatch):
    monkeypatch.setattr(cooccurrence, "EDGES_PER_TERM", 2)
    kept, everything = graph_of(random_sentences(0), 30), by_definition(random_sentences(0))
    assert len(kept) <= 2 * 30 < len(everything)
    for term in range(30):
        best, best_kept = (sorted(w for pair, w in edges.items() if term in pair)[-2:] for edges in (everything, kept))
        assert best_kept == pytest.approx(best)
