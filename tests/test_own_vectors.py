"""An encoder, or the user's own vectors, in place of the built-in word vectors."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import polytopic
from polytopic import InputError, TopicModel
from support import add_settings, demo, query, texts_of, topic_of, write_rows

TEXTS = texts_of(demo("en"))


class ByLength:
    """Sees nothing in a text but whether its length is even, which no word tells."""

    def __init__(self, shift=0):
        self.shift = shift

    def encode(self, texts):
        noise = np.array([np.random.default_rng(sum(text.encode())).normal(size=8) for text in texts])
        return np.roll(10 * np.eye(8)[[len(text) % 2 for text in texts]] + noise, self.shift, axis=1)


PARITY = [len(text) % 2 for text in TEXTS]
VECTORS = ByLength().encode(TEXTS)


def follows_parity(labels):
    return all(len({PARITY[row] for row in np.flatnonzero(labels == topic)}) == 1 for topic in set(labels))


def test_own_vectors_decide_the_topics(tmp_path):
    model = TopicModel("en").fit(TEXTS, vectors=VECTORS)
    assert follows_parity(model.labels_)
    assert model.predict(TEXTS).tolist() == model.labels_.tolist()
    assert "<html" in model.report(TEXTS).html
    model.save(tmp_path)
    assert polytopic.load(tmp_path).predict(TEXTS, vectors=VECTORS).tolist() == model.labels_.tolist()
    for call, reason in [
        (lambda: model.predict(["The bank raised a fee."]), "Pass these texts' too"),
        (lambda: polytopic.load(tmp_path).predict(TEXTS), "Pass these texts' too"),
        (lambda: model.predict(TEXTS, vectors=VECTORS[:, :4]), "8 dimensions"),
        (lambda: model.predict(TEXTS, vectors=VECTORS[:5]), "one row of numbers for each"),
        (lambda: TopicModel("en").fit(TEXTS).predict(TEXTS, vectors=VECTORS), "Leave them out"),
        (lambda: TopicModel("en", "nmf").fit(TEXTS, vectors=VECTORS), "Only the community method"),
    ]:
        with pytest.raises(InputError, match=reason):
            call()


def test_own_vectors_serve_long_texts_too():
    long = [" ".join([text] * 4) for text in TEXTS]
    assert follows_parity(TopicModel("en").fit(long, vectors=VECTORS).labels_)


def test_an_encoder_object_decides_the_topics_and_is_given_again_on_loading(tmp_path):
    model = TopicModel("en", encoder=ByLength()).fit(TEXTS)
    assert follows_parity(model.labels_)
    model.save(tmp_path)
    assert polytopic.load(tmp_path, encoder=ByLength()).predict(TEXTS).tolist() == model.labels_.tolist()
    with pytest.raises(InputError, match="is not saved"):
        polytopic.load(tmp_path).predict(TEXTS)
    with pytest.raises(InputError, match="another encoder"):
        polytopic.load(tmp_path, encoder=ByLength(shift=3)).predict(TEXTS)


def test_a_model_of_own_vectors_can_be_followed_by_one_without():
    first = TopicModel("en").fit(TEXTS, vectors=VECTORS)
    assert len(set(TopicModel("en").fit(TEXTS, previous=first).labels_)) >= 6


@pytest.mark.encoder
def test_a_project_encodes_each_text_once_and_agrees_with_the_class(command, tmp_path):
    name, rows, out = "sentence-transformers/all-MiniLM-L6-v2", demo("en"), tmp_path / "out"
    source = write_rows(tmp_path / "news.csv", rows[:-5])
    assert command("run", source, "--out", out, "--encoder", name)[0] == 0
    model = TopicModel("en", encoder=name).fit(TEXTS[:-5])
    assert [topic_of(out)[row["id"]] for row in rows[:-5]] == model.labels_.tolist()
    assert adjusted_mutual_info_score([row["id"].split("-")[0] for row in rows[:-5]], model.labels_) > 0.95
    write_rows(source, rows)
    add_settings(out, "frozen = true")
    assert " 5 texts encoded" in command("run", "--out", out)[1]
    assert query(out, "SELECT count(topic_id) FROM current_topics")[0][0] >= len(rows) - 1
    assert polytopic.load(out).predict(TEXTS[:-5]).tolist() == model.labels_.tolist()
