import json
import os
import random
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import polytopic
from polytopic import InputError, TopicModel
from support import LANGUAGES, THEMES, demo, planted, texts_of

PLANTED = texts_of(planted())


def test_the_planted_corpus_gives_exactly_its_three_topics():
    model = TopicModel("en").fit(PLANTED)
    assert sorted(map(sorted, model.top_words().values())) == sorted(sorted(line.split()) for line in THEMES.values())
    for text, topic in zip(PLANTED, model.labels_, strict=True):
        assert text.split()[0] in model.top_words()[topic]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_demo_themes_are_found_in_every_language(lang):
    rows = demo(lang)
    model = TopicModel(lang).fit(texts_of(rows))
    assert adjusted_mutual_info_score([row["label"] for row in rows], model.labels_) > 0.95
    everything = " ".join(texts_of(rows)).replace("’", "'")
    assert all(word in everything for words in model.top_words().values() for word in words)


def test_clear_documents_have_a_topic_and_others_none():
    texts = [f"{text} festival" for text in PLANTED] + [
        "yeast dough",
        "yeast dough",
        "xylophone",
        None,
        "the of",
    ]
    model = TopicModel("en").fit(texts)
    assert len(model.top_words()) == 3
    assert model.labels_[84:].tolist() == [model.labels_[0]] * 2 + [-1] * 3
    assert all(words[0] != "festival" for words in model.top_words().values())


def test_predict_and_transform_agree_with_the_fit():
    texts = [*PLANTED, "flour yeast dough mast anchor", ""]
    model = TopicModel("en").fit(texts)
    shares = model.transform(texts)
    assert model.predict(texts).tolist() == model.labels_.tolist()
    assert shares[:-1].argmax(axis=1).tolist() == model.labels_[:-1].tolist()
    assert shares.sum(axis=1) == pytest.approx([1] * 85 + [0])
    assert np.count_nonzero(shares[84]) == 2
    assert np.array_equal(model.transform(texts[84:85])[0], shares[84])
    assert model.transform([]).shape == (0, 3)
    assert model.predict(["the"]).tolist() == [-1]


def test_order_and_repeats_change_nothing():
    texts = PLANTED + ["salt flour dough", "salt mast keel", "salt comet orbit"] * 4 + texts_of(demo("en"))
    model = TopicModel("en").fit(texts)
    shuffled = random.Random(1).sample(texts + texts[:30] * 5, len(texts) + 150)
    other = TopicModel("en").fit(shuffled)
    assert other.top_words(50) == model.top_words(50)
    assert np.array_equal(other.transform(texts), model.transform(texts))


@pytest.mark.parametrize(("shard_bytes", "kept"), [(9000, 32), (900, 3)])
def test_the_division_into_shards_changes_nothing(monkeypatch, shard_bytes, kept):
    texts = texts_of(demo("fr"))
    whole = TopicModel("fr").fit(texts)
    expected = whole.transform(texts)
    monkeypatch.setattr("polytopic.texts.SHARD_BYTES", shard_bytes)
    monkeypatch.setattr("polytopic.shards.KEPT_SHARDS", kept)
    sharded = TopicModel("fr").fit(texts)
    assert sharded.top_words(50) == whole.top_words(50)
    assert np.array_equal(sharded.transform(texts), expected)


def test_another_process_with_one_thread_fits_and_loads_the_same_model(tmp_path):
    texts = texts_of(demo("hi"))
    model = TopicModel("hi", random_state=3).fit(texts)
    model.save(tmp_path / "model")
    script = """
import json, sys, polytopic
texts = json.load(sys.stdin)
models = polytopic.TopicModel("hi", random_state=3).fit(texts), polytopic.load(sys.argv[1])
print(json.dumps([[m.labels_.tolist(), list(m.top_words().values()), m.transform(texts).tolist()] for m in models]))
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "model"],
        input=json.dumps(texts),
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "7"},
    )
    expected = [model.labels_.tolist(), list(model.top_words().values()), model.transform(texts).tolist()]
    assert json.loads(printed) == [expected, expected]


def test_a_fit_leaves_the_global_random_state_alone():
    state = random.getstate()
    TopicModel("en").fit(PLANTED)
    assert random.getstate() == state


def test_saving_again_replaces_the_model_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    TopicModel("en").fit(PLANTED).save(tmp_path)
    count = len(list(tmp_path.iterdir()))
    TopicModel("de").fit(texts_of(demo("de"))).save(tmp_path)
    assert polytopic.load(tmp_path).lang == "de"
    assert len(list(tmp_path.iterdir())) == count
    assert {path.suffix for path in tmp_path.iterdir()} == {".txt", ".parquet", ".json"}


def test_a_missing_damaged_or_newer_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="no saved model"):
        polytopic.load(tmp_path)
    TopicModel("en").fit(PLANTED).save(tmp_path)
    with pytest.raises(InputError, match="for a project"):
        polytopic.load(tmp_path, lang="fr")
    next(tmp_path.glob("en-terms-*")).write_bytes(b"PAR1")
    with pytest.raises(InputError, match="damaged"):
        polytopic.load(tmp_path)
    (tmp_path / "polytopic-model.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        polytopic.load(tmp_path)


@pytest.mark.parametrize("n_topics", [1, 2, 6, 10])
def test_a_given_number_of_topics_is_found(n_topics):
    model = TopicModel("en", n_topics=n_topics).fit(texts_of(demo("en")))
    assert sorted(set(model.labels_)) == list(model.top_words()) == list(range(n_topics))


@pytest.mark.parametrize("column", [tuple, iter, np.array, pa.array, lambda texts: pa.chunked_array([texts])])
def test_any_column_of_texts_is_taken(column):
    assert TopicModel("en").fit(column(PLANTED)).top_words() == TopicModel("en").fit(PLANTED).top_words()


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        ([], "no documents"),
        ("one text", "Pass a list"),
        (["flour", 3], "must be a string"),
        (["The kettle leaks."], "No terms"),
        (["the and of"] * 30, "No terms"),
        (
            [f"{word} {n}" for line in THEMES.values() for word in line.split() for n in range(5)],
            "No co-occurring",
        ),
    ],
)
def test_unusable_texts_get_an_explanation(texts, reason):
    with pytest.raises(InputError, match=reason):
        TopicModel("en").fit(texts)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TopicModel("xx"), "not supported"),
        (lambda: TopicModel("en", method="comunity"), "Did you mean 'community'"),
        (lambda: TopicModel("en", n_topics=0), "topics"),
        (lambda: TopicModel("en").top_words(), "Call fit"),
        (lambda: TopicModel(PLANTED), "^lang must be one language"),
        (lambda: TopicModel(seed_words={"Bread": "flour"}), "seed_words.Bread: .* Write a list"),
        (lambda: TopicModel(text={"max_share": 2}), "^text.max_share: "),
        (lambda: polytopic.TextSettings(max_share=2), "^max_share: "),
        (lambda: TopicModel("en").fit(PLANTED, previous="folder"), "polytopic.load"),
        (lambda: TopicModel("en").fit(PLANTED).top_words(10, "en"), "level is 'en'"),
        (lambda: TopicModel("en").fit(PLANTED).predict(PLANTED, 1.5), "whole number from 1"),
        (lambda: TopicModel("en").fit(PLANTED).topic(0).words(-1), "n is -1"),
        (lambda: TopicModel("en").fit(PLANTED).find("flour", "fr"), "no topics in 'fr'"),
        (lambda: TopicModel("en").fit(PLANTED).evaluate(PLANTED[:5], "label"), "labels is one value"),
    ],
)
def test_mistaken_calls_say_what_to_do(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("seeds", [{"Bread": ["flour"]}, {"Bread": ["flour"], "Yeast": ["yeast"]}])
def test_as_many_topics_as_seeds_leaves_no_other(seeds):
    model = TopicModel("en", n_topics=len(seeds), seed_words=seeds).fit(PLANTED)
    assert sorted(topic.name for topic in model.topics()) == sorted(seeds)


def test_a_seeded_topic_keeps_its_texts_among_many_topics():
    texts = texts_of(demo("en"))
    model = TopicModel("en", n_topics=40, seed_words={"Wet": ["rain"]}).fit(texts)
    given = {model.topic(topic).name for text, topic in zip(texts, model.labels_, strict=True) if " rain " in text}
    assert (given, len(model.topics())) == ({"Wet"}, 40)
