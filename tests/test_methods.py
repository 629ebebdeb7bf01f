"""What every method owes its user. A method joins these tests by being in the registry."""

import random
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

import polytopic
from polytopic.pipelines.cli import main
from polytopic.settings.fit import METHODS
from support import LANGUAGES, THEMES, demo, planted, query, texts_of, write_rows

every_method = pytest.mark.parametrize(
    "method", [pytest.param(name, marks=[pytest.mark.encoder] * (name == "embedding")) for name in METHODS]
)
TEXTS = texts_of(demo("en"))
UNSEEN = ["The train left the station late.", "", "A goal in the match, then rain and wind.", "xyzzy"]


@cache
def fitted(method):
    return polytopic.TopicModel("en", method, 6).fit(TEXTS)


@every_method
@pytest.mark.parametrize("n_topics", [3, None])
def test_planted_topics_are_found(method, n_topics):
    rows = planted()
    model = polytopic.TopicModel("en", method, n_topics).fit(texts_of(rows))
    pairs = {(row["id"][:3], topic) for row, topic in zip(rows, model.labels_.tolist(), strict=True)}
    assert len(pairs) == len({topic for _, topic in pairs}) == len(model.topic_ids_) == 3
    for theme, topic in pairs:
        assert set(model.top_words(5)[topic]) <= set(THEMES[theme].split())


@every_method
def test_a_seed_repeats_whatever_the_order_of_rows(method):
    order = random.Random(0).sample(range(len(TEXTS)), len(TEXTS))
    again = polytopic.TopicModel("en", getattr(polytopic, METHODS[method].__name__)(), 6)
    again.fit(TEXTS[row] for row in order)
    assert again.top_words() == fitted(method).top_words()
    assert again.labels_.tolist() == fitted(method).labels_[order].tolist()


@every_method
def test_a_loaded_model_predicts_as_the_fit_did_in_any_batch(method, tmp_path):
    model = fitted(method)
    model.save(tmp_path)
    loaded = polytopic.load(tmp_path)
    assert loaded.top_words() == model.top_words()
    assert loaded.tables() == model.tables()
    assert loaded.predict(TEXTS).tolist() == model.predict(TEXTS).tolist() == model.labels_.tolist()

    texts = TEXTS[::40] + UNSEEN
    shares, labels = loaded.transform(texts), loaded.predict(texts)
    np.testing.assert_allclose(shares, model.transform(texts), atol=1e-5)
    np.testing.assert_allclose(shares, np.vstack([loaded.transform([text]) for text in texts]), atol=1e-5)
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=1), labels >= 0)
    assert labels[-3] == labels[-1] == -1
    assert loaded.topic_ids_[shares.argmax(axis=1)][labels >= 0].tolist() == labels[labels >= 0].tolist()
    assert loaded.transform([]).shape == (0, len(loaded.topic_ids_))


@every_method
def test_every_way_in_agrees_on_a_texts_topic(method):
    model = fitted(method)
    assert [topic.n_documents for topic in model.topics()] == np.bincount(model.labels_ + 1, minlength=7)[1:].tolist()
    for topic in model.topics():
        assert topic.words()
        for row in topic.typical_documents(1):
            assert model.labels_[row] == next(iter(model.find(TEXTS[row]))).id == topic.id
            assert model.follow([TEXTS[row], ""])["topic_id"].to_pylist() == [topic.id] * 2


@every_method
def test_ids_last_through_a_refit_on_other_terms(method):
    rows = planted()
    before = polytopic.TopicModel("en", method, 2).fit(texts_of(rows[28:]))
    after = polytopic.TopicModel("en", method, 3).fit(texts_of(rows), previous=before)
    assert after.labels_.tolist() == [2] * 28 + before.labels_.tolist()
    assert after.predict(texts_of(rows)).tolist() == after.labels_.tolist()


@every_method
@pytest.mark.parametrize("texts", [["flour"], ["", "the"], ["flour yeast", "mast keel"], ["flour and yeast"] * 30])
def test_a_tiny_corpus_gets_an_explanation(method, texts):
    with pytest.raises(polytopic.InputError, match="documents"):
        polytopic.TopicModel("en", method).fit(texts)


@every_method
@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_language_has_topics(method, lang):
    rows = demo(lang)
    model = fitted(method) if lang == "en" else polytopic.TopicModel(lang, method, 6).fit(texts_of(rows))
    scores = model.evaluate(texts_of(rows), [row["label"] for row in rows]).to_pylist()
    assert next(row["value"] for row in scores if row["metric"] == "ami") > 0.2


@pytest.fixture(scope="module")
def project_with(tmp_path_factory):
    """One run serves all the methods that need no extra."""

    @cache
    def project(methods):
        folder = tmp_path_factory.mktemp("methods")
        source = write_rows(folder / "notes.jsonl", demo("en"))
        assert main(["run", str(source), "--out", str(folder), "--method", methods, "--topics", "6"]) == 0
        return folder

    return lambda method: project(method if method == "embedding" else ",".join(sorted(METHODS.keys() - {"embedding"})))


@every_method
def test_the_command_line_gives_what_python_does(method, project_with):
    project, model = project_with(method), fitted(method)
    stored, rows = np.zeros((len(TEXTS), len(model.topic_ids_))), [row["id"] for row in demo("en")]
    sql = "SELECT doc_id, topic_id, weight FROM document_topics WHERE model = ?"
    for doc_id, topic, weight in query(project, sql, method):
        stored[rows.index(doc_id), topic] = weight
    np.testing.assert_allclose(stored, model.transform(TEXTS), atol=1e-5)
    loaded = polytopic.load(project, model=method)
    assert loaded.tables() == model.tables()
    np.testing.assert_allclose(loaded.transform(UNSEEN), model.transform(UNSEEN), atol=1e-5)


@every_method
def test_two_languages_get_joint_topics(method):
    rows = demo("en") + demo("fr")
    langs, ids = ([row[name] for row in rows] for name in ("lang", "id"))
    model = polytopic.TopicModel(None, method, 6).fit(texts_of(rows), langs=langs, ids=ids)
    topic = dict(zip(zip(langs, ids, strict=True), model.labels_, strict=True))
    assert np.mean([topic["en", doc_id] == topic["fr", doc_id] for doc_id in ids]) > 0.9
    assert len(model.topics()) == 6


def test_the_default_method_imports_no_other_methods_libraries():
    script = (
        f"import sys, polytopic; polytopic.TopicModel('en').fit({texts_of(planted())!r}).topics(); "
        "assert not {'gensim', 'sklearn', 'tomotopy', 'torch'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
