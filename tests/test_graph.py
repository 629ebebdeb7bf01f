import math
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

from polytopic import CommunitySettings
from polytopic.graph import cooccurrence
from polytopic.graph.centrality import centrality
from polytopic.graph.communities import TermGraph
from polytopic.shards import Shards


def graph_of(sentences, n_terms, **options):
    rows = [{"text_hash": n // 3, "sentence": n % 3, "term_id": t} for n, terms in enumerate(sentences) for t in terms]
    options = CommunitySettings(**{"edges_per_term": 0} | options)
    terms = pa.table({"in_graph": [True] * n_terms})
    edges = cooccurrence.build_graph(Shards.of([pa.Table.from_pylist(rows)]), terms, options)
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


def test_each_term_keeps_its_strongest_edges():
    kept, everything = graph_of(random_sentences(0), 30, edges_per_term=2), by_definition(random_sentences(0))
    assert len(kept) <= 2 * 30 < len(everything)
    for term in range(30):
        best, best_kept = (sorted(w for pair, w in edges.items() if term in pair)[-2:] for edges in (everything, kept))
        assert best_kept == pytest.approx(best)


@pytest.mark.parametrize("width", [2, 5, 30])
def test_sliding_windows_cross_sentences_but_not_texts(width):
    sentences = random_sentences(1)
    texts = [[term for terms in sentences[n : n + 3] for term in terms] for n in range(0, len(sentences), 3)]
    windows = [text[start : start + width] for text in texts for start in range(max(1, len(text) - width + 1))]
    assert graph_of(sentences, 30, window=width) == pytest.approx(by_definition(windows))


def test_weights_and_thresholds():
    sentences = random_sentences(2)
    counts = Counter(pair for terms in sentences for pair in combinations(sorted(set(terms)), 2))
    strong = {pair: score for pair, score in by_definition(sentences).items() if score > 0.1}
    assert graph_of(sentences, 30, weights="count", threshold=2) == {pair: n for pair, n in counts.items() if n > 2}
    assert graph_of(sentences, 30, threshold=0.1) == pytest.approx(strong)


def edge_table(weights):
    return pa.Table.from_pylist([{"term_id": a, "other_term_id": b, "weight": w} for (a, b), w in weights.items()])


@pytest.mark.parametrize(
    ("measure", "of_first_term"),
    [
        ("degree", 3),
        ("weighted_degree", 10),
        ("internal_degree", 2),
        ("internal_weighted_degree", 3),
        ("embeddedness", 2 / 3),
        ("weighted_embeddedness", 0.3),
    ],
)
def test_the_six_rankings(measure, of_first_term):
    edges = edge_table({(0, 1): 1.0, (0, 2): 2.0, (0, 3): 7.0, (1, 2): 5.0})
    members = np.array([[1, 0], [1, 0], [1, 0], [0, 1]], dtype=bool)
    assert centrality(edges, members, measure)[0].tolist() == pytest.approx([of_first_term, 0])


@pytest.mark.parametrize("overlap", [False, True])
def test_personas_let_two_communities_share_a_term(overlap):
    money, river, bank = [0, 1, 2, 3], [5, 6, 7, 8], 4
    edges = edge_table({pair: 1.0 for words in (money, river) for pair in combinations(sorted([*words, bank]), 2)})
    members = TermGraph(edges, 9, CommunitySettings(overlap=overlap), 0).communities(1, 0).toarray()
    assert members.shape == (9, 2)
    assert members.sum(axis=1).tolist() == [1] * 4 + [1 + overlap] + [1] * 4


def test_one_huge_text_weighs_as_a_few_ordinary_ones():
    text = np.repeat(np.arange(51), [2] * 50 + [200_000])
    uses = pa.table({"text_hash": text, "sentence": np.arange(len(text)) // 2, "term_id": np.arange(len(text)) % 2})
    terms, options = pa.table({"in_graph": [True] * 2}), CommunitySettings(weights="count")
    assert cooccurrence.build_graph(Shards.of([uses]), terms, options)["n_windows"].to_pylist() == [50 + 200]


@pytest.mark.parametrize("n_shards", [1, 7])
def test_a_large_vocabulary_gives_the_graph_its_commonest_terms(monkeypatch, n_shards):
    monkeypatch.setattr(cooccurrence, "MOST_TERMS", 10)
    monkeypatch.setattr(cooccurrence, "_MOST_WAITING", 80)
    monkeypatch.setattr(cooccurrence, "_BAND_ROWS", 7)
    sentences = random_sentences(3)
    rows = [[{"text_hash": n, "sentence": 0, "term_id": term} for term in terms] for n, terms in enumerate(sentences)]
    shards = [pa.Table.from_pylist([row for text in rows[n::n_shards] for row in text]) for n in range(n_shards)]
    terms = pa.table({"in_graph": [True] * 29 + [False], "n_texts": np.arange(30) // 2})
    edges = cooccurrence.build_graph(Shards.of(shards), terms, CommunitySettings(edges_per_term=0)).to_pylist()
    commonest = ([term for term in terms if term in (18, *range(20, 29))] for terms in sentences)
    wanted = by_definition(list(filter(None, commonest)))
    assert {(edge["term_id"], edge["other_term_id"]): edge["weight"] for edge in edges} == pytest.approx(wanted)
