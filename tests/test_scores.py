from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial.distance import cosine

from polytopic import InputError, TopicModel
from polytopic.metrics import topic_coherence, topic_diversity
from polytopic.shards import Shards
from polytopic.topics.scores import score_topics
from support import demo, planted, query, texts_of, write_rows

# topic_id: parent_id and level. Topic 4 has no sub-topics, and 90 has every main topic.
TREE = {90: (None, 0), 7: (90, 1), 2: (90, 1), 4: (90, 1), 30: (7, 2), 11: (7, 2), 12: (2, 2), 5: (30, 3)}
RANDOM = np.random.default_rng(0)
SHARES = dict(zip(TREE, RANDOM.dirichlet(np.full(30, 0.3), len(TREE)), strict=True))
TOP = {topic: np.argsort(-shares)[:12].tolist() for topic, shares in SHARES.items()}
TEXTS = [RANDOM.integers(30, size=length).tolist() for length in (5, 40, 1, 150, 12, 9)]


def figures(table):
    return {(row["topic_id"], row["metric"]): row["value"] for row in table.to_pylist()}


def tree_figures(*shards):
    topics = SimpleNamespace(
        scoring=None,
        topics=pa.Table.from_pylist([{"topic_id": t, "parent_id": up, "level": n} for t, (up, n) in TREE.items()]),
        topic_terms=pa.Table.from_pylist(
            [{"topic_id": t, "rank": rank, "term_id": term} for t in TOP for rank, term in enumerate(TOP[t], 1)]
        ),
        term_distributions=lambda: (np.array(list(TREE)), sparse.csr_array(np.array(list(SHARES.values())))),
    )
    schema = pa.schema({"text_hash": pa.uint64(), "term_id": pa.int32()})
    uses = [[{"text_hash": text, "term_id": term} for text in shard for term in TEXTS[text]] for shard in shards]
    documents = pa.table({"label": ["a", "a", "b", None], "topic_id": [7, 7, 7, None]})
    return figures(score_topics(topics, Shards.of([pa.Table.from_pylist(rows, schema) for rows in uses]), documents))


def test_every_level_is_scored_and_the_whole_model_is_level_one():
    scores, top = tree_figures(range(6)), {topic: terms[:10] for topic, terms in TOP.items()}
    for measure in ("c_v", "c_npmi", "u_mass", "npmi"):
        assert [scores[t, measure] for t in TREE] == pytest.approx(topic_coherence(top.values(), TEXTS, measure))
        assert scores[None, measure] == pytest.approx(np.mean([scores[t, measure] for t in (2, 4, 7)]))
    expected = {"n_topics": 3, "assigned_share": 0.75, "purity": 2 / 3} | topic_diversity(top[t] for t in (2, 4, 7))
    assert {name: scores[None, name] for name in expected} == pytest.approx(expected)


def test_shards_change_no_figure():
    assert tree_figures([0], [], [1, 2, 3], [4, 5]) == tree_figures(range(6))


def test_hierarchy_figures_follow_their_definitions():
    scores, corpus = tree_figures(range(6)), np.bincount(np.concatenate(TEXTS))
    for topic, shares in SHARES.items():
        assert scores[topic, "specialisation"] == pytest.approx(cosine(shares, corpus))
    for metric, related in {
        "child_affinity": {90: [7, 2, 4], 7: [30, 11], 2: [12], 30: [5]},
        "non_child_affinity": {7: [12], 2: [30, 11]},
    }.items():
        expected = {t: np.mean([1 - cosine(SHARES[t], SHARES[other]) for other in related[t]]) for t in related}
        expected[None] = (expected[7] + expected[2]) / 2
        assert {t: value for (t, name), value in scores.items() if name == metric} == pytest.approx(expected)


def assert_in_range(scores):
    assert np.isfinite(list(scores.values())).all()
    assert {(None, name) for name in ("c_v", "c_npmi", "u_mass", "npmi")} <= set(scores)
    assert all(-1 <= value <= 1 for (_, name), value in scores.items() if "npmi" in name)


@pytest.mark.parametrize(
    "rows",
    [
        [*planted(), {"id": "stop", "lang": "en", "text": "the of and"}],
        [row | {"text": f"festival {row['text']}"} for row in planted()],
        [*demo("en"), demo("en")[0] | {"id": "blank", "text": " "}, demo("en")[0] | {"id": "copy"}],
    ],
    ids=["a text without terms", "a word in every text", "labels"],
)
def test_a_runs_figures_are_finite_and_those_of_evaluate(rows, tmp_path, command):
    assert command("run", write_rows(tmp_path / "texts.jsonl", rows), "--out", tmp_path / "out")[0] == 0
    stored = query(tmp_path / "out", "SELECT topic_id, metric, value FROM topic_metrics")
    scores = {(topic, metric): value for topic, metric, value in stored}
    assert_in_range(scores)
    texts = texts_of(rows)
    assert figures(TopicModel().fit(texts).evaluate(texts, [row.get("label") for row in rows])) == scores


@pytest.fixture(scope="module")
def model():
    return TopicModel().fit(texts_of(planted()))


def test_topics_that_held_out_texts_lack_have_finite_figures(model):
    scores = figures(model.evaluate(texts_of(planted()[:28])))
    assert_in_range(scores)
    bakery, sailing = model.labels_[[0, 28]]
    assert (scores[bakery, "present_share"], scores[sailing, "present_share"]) == (1, 0)
    assert scores[sailing, "c_v"] == scores[sailing, "c_npmi"] == 0


def test_evaluate_scores_the_chosen_number_of_terms_and_the_labels(model):
    rows = planted()[::3]
    scores = figures(model.evaluate(texts_of(rows), [row["id"][:3] for row in rows], top_n=3))
    top, words = model.top_words(3), [row["text"].strip(".").split() for row in rows]
    assert [scores[topic, "c_npmi"] for topic in top] == pytest.approx(topic_coherence(top.values(), words, "c_npmi"))
    assert scores[None, "ami"] == scores[None, "purity"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "None of the texts"),
        ((["the of", None],), "None of the texts"),
        ((["flour"], ["a", "b"]), "2 labels for 1"),
        ((["flour"], None, 51), "from 2 to 50"),
    ],
)
def test_bad_input_to_evaluate_is_explained(model, arguments, message):
    with pytest.raises(InputError, match=message):
        model.evaluate(*arguments)
