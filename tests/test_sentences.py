"""Topics among the sentences of documents."""

import random

import numpy as np
import pytest

import polytopic
from polytopic import InputError, TopicModel
from support import add_settings, demo, planted, query, texts_of, topic_of, write_rows

SENTENCES = [text.capitalize() for text in texts_of(planted())]


def reviews(count, seed=0):
    """Texts of three sentences on any themes, and each sentence's start, stop and theme."""
    chance, texts, spans = random.Random(seed), [], []
    for document in range(count):
        text = "Dear Zoë,\n\n" * (document % 2)
        for row in chance.sample(range(len(SENTENCES)), 3):
            spans.append((document, len(text), len(text) + len(SENTENCES[row]), row // 28))
            text += f"{SENTENCES[row]} "
        texts.append(text.strip())
    return texts, spans


TEXTS, SPANS = reviews(90)


@pytest.fixture(scope="module")
def model():
    return TopicModel("en", unit="sentence").fit(TEXTS)


def expected(model, spans):
    topic_of_theme = model.predict(SENTENCES[::28]).tolist()
    assert len(set(topic_of_theme)) == 3
    return [(document, start, stop, topic_of_theme[theme]) for document, start, stop, theme in spans]


def test_each_passage_is_found_where_it_lies(model):
    assert len(model.topics()) == 3
    for texts, spans in ((TEXTS, SPANS), reviews(10, seed=1)):
        assert [tuple(row.values()) for row in model.passage_topics(texts).to_pylist()] == expected(model, spans)


def test_a_documents_shares_are_those_of_its_passages(model):
    shares = np.zeros((len(TEXTS), 3))
    for document, _, _, topic in expected(model, SPANS):
        shares[document, topic] += 1 / 3
    assert model.transform(TEXTS) == pytest.approx(shares, abs=1e-6)
    assert model.predict(TEXTS).tolist() == model.labels_.tolist()
    # Of topics with equal shares, the first in the text is the main one.
    topics = np.reshape([topic for *_, topic in expected(model, SPANS)], (-1, 3)).tolist()
    assert model.labels_.tolist() == [max(of_text, key=of_text.count) for of_text in topics]


def test_the_model_can_be_explored_saved_and_followed(model, tmp_path):
    assert all(topic.typical_documents(1) for topic in model.topics())
    assert list(model.find(TEXTS[0]).values())[:1] == pytest.approx([model.transform(TEXTS[:1]).max()])
    assert model.follow([SENTENCES[0], "", SENTENCES[0]])["topic_id"].to_pylist() == [*model.predict(SENTENCES[:1])] * 3
    assert "<html" in model.report(TEXTS).html
    model.save(tmp_path)
    assert polytopic.load(tmp_path).passage_topics(TEXTS) == model.passage_topics(TEXTS)
    later = TopicModel("en", unit="sentence").fit(TEXTS + reviews(20, seed=2)[0], previous=model)
    assert later.passage_topics(TEXTS) == model.passage_topics(TEXTS)


def test_another_method_works_among_sentences_too():
    model = TopicModel("en", "nmf", n_topics=3, unit="sentence").fit(TEXTS)
    assert [tuple(row.values()) for row in model.passage_topics(TEXTS).to_pylist()] == expected(model, SPANS)


def test_a_project_stores_the_passages_and_hides_those_of_a_hidden_topic(model, command, tmp_path):
    source = write_rows(tmp_path / "reviews.csv", [{"id": n, "text": text} for n, text in enumerate(TEXTS)])
    out, passages = tmp_path / "out", "SELECT doc_id::INT, start, stop, topic_id FROM passage_topics ORDER BY ALL"
    assert command("run", source, "--out", out, "--lang", "en", "--unit", "sentence")[0] == 0
    assert query(out, passages) == expected(model, SPANS)
    assert [topic_of(out)[str(n)] for n in range(len(TEXTS))] == model.labels_.tolist()
    add_settings(out, "[corpora.reviews.edits.en]\n1 = { hide = true }")
    assert command("run", "--out", out)[0] == 0
    assert {row[3] for row in query(out, passages)} == {0, 2}
    assert set(query(out, passages)) <= set(expected(model, SPANS))


def test_joint_topics_have_passages_in_each_language():
    rows = demo("en") + demo("fr")
    model = TopicModel(unit="sentence").fit(texts_of(rows), langs=[row["lang"] for row in rows])
    found = model.passage_topics(texts_of(rows)).to_pylist()
    assert {rows[row["document"]]["lang"] for row in found} == {"en", "fr"}
    assert {row["topic_id"] for row in found} <= set(model.topic_ids_)


def test_what_cannot_work_by_sentence_is_refused():
    with pytest.raises(InputError, match='unit="sentence"'):
        TopicModel("en").fit(TEXTS).passage_topics(TEXTS)
    with pytest.raises(InputError, match="built-in sentences"):
        TopicModel("en", unit="sentence", engine="spacy")
    with pytest.raises(InputError, match="Pass an encoder"):
        TopicModel("en", unit="sentence").fit(TEXTS, vectors=np.ones((len(TEXTS), 4)))
