import json
import shutil
import sys
from collections import OrderedDict

import numpy as np
import pyarrow.parquet as pq
import pytest

import polytopic
from polytopic.methods.embedding import class_tf_idf, dense_clusters
from polytopic.metrics import label_agreement
from polytopic.text import encoder
from polytopic.texts import hash_text
from support import demo, planted, query, texts_of, write_rows

NAME = polytopic.EmbeddingSettings().encoder
TEXTS = texts_of(demo("en"))


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach the real encoder, in a process that remembers none."""
    seen, openings = [], encoder.openings
    monkeypatch.setattr(encoder, "_memory", OrderedDict())
    monkeypatch.setattr(encoder, "openings", lambda texts, *rest: seen.extend(texts) or openings(texts, *rest))
    return seen


def test_a_missing_extra_is_named_before_any_work(monkeypatch, command, tmp_path, encoded):
    monkeypatch.setitem(sys.modules, "umap", None)
    with pytest.raises(polytopic.InputError, match=r"pip install 'polytopic\[embedding\]'"):
        polytopic.TopicModel("en", "embedding").fit(TEXTS)
    source = write_rows(tmp_path / "notes.jsonl", planted())
    status, printed = command("run", source, "--out", tmp_path / "project", "--method", "embedding")
    assert (status, encoded) == (2, [])
    assert "polytopic[embedding]" in printed


def test_the_models_encoder_is_the_methods_unless_that_has_its_own():
    def chosen(method):
        return polytopic.TopicModel("en", method, encoder="given").settings.embedding

    assert chosen("embedding") == polytopic.EmbeddingSettings(encoder="given")
    assert chosen(polytopic.EmbeddingSettings(iterative=True)) == polytopic.EmbeddingSettings(
        encoder="given", iterative=True
    )
    assert chosen(polytopic.EmbeddingSettings(encoder="own")).encoder == "own"


def test_the_encoder_reads_no_markup_or_links():
    text = "<p>Fish &amp;\r\n chips</p> https://t.co/x1 @user a.b@shop.example cafe\u0301"
    assert encoder.openings([text, "", "word " * 99], "en", 19) == ["Fish & chips café", "", "word word word word"]


def test_class_tf_idf_follows_its_formula():
    expected = [[3 / 4 * np.log(1 + 5 / 3), 0], [1 / 4 * np.log(1 + 5 / 7), np.log(1 + 5 / 7)], [0, 0]]
    np.testing.assert_allclose(class_tf_idf(np.array([[3, 0], [1, 6], [0, 0]])), expected)


@pytest.mark.parametrize(("centres", "sizes"), [([0, 1000], [320, 80]), ([0, 12, 1000], [160, 160, 80])])
def test_a_cluster_of_most_points_is_split_only_if_it_has_parts(centres, sizes):
    planted = np.repeat(centres, sizes)
    found = dense_clusters(np.random.default_rng(0).normal(planted[:, None], size=(400, 5)), 20)
    assert found.min() == 0
    assert label_agreement(planted, found)["ari"] == 1


@pytest.mark.encoder
def test_vectors_are_the_librarys_whatever_the_batch_and_threads():
    import torch
    from sentence_transformers import SentenceTransformer

    texts = [*TEXTS[:30], " ".join(TEXTS), "", *texts_of(demo("hi")[:3])]
    together, threads = encoder.encode(NAME, texts, "en"), torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        alone = [encoder.encode(NAME, [text], "en")[0].tolist() for text in texts[-8:]]
        expected = SentenceTransformer(NAME).encode(texts, normalize_embeddings=True)
    finally:
        torch.set_num_threads(threads)
    assert alone == together[-8:].tolist()
    assert (together * expected).sum(axis=1).min() / encoder.LENGTH > 0.998


@pytest.mark.encoder
def test_python_encodes_a_text_once(encoded, monkeypatch):
    texts, new = texts_of(planted()), "yeast dough"
    model = polytopic.TopicModel("en", "embedding").fit(texts * 2)
    assert model.transform([*texts, new]).argmax(axis=1).tolist() == model.predict([*texts, new]).tolist()
    polytopic.TopicModel("en", "embedding", 2).fit(texts).topics()
    assert sorted(encoded) == sorted([*texts, new])

    monkeypatch.setattr(encoder, "MOST_REMEMBERED", 2)
    assert model.predict(["mast keel", "comet orbit", "oven crust"]).tolist() == model.labels_[[28, 56, 0]].tolist()
    assert len(encoder._memory) == 2


@pytest.mark.encoder
def test_a_project_encodes_a_text_once_and_forgets_a_removed_one(encoded, command, tmp_path):
    rows, project = planted(), tmp_path / "project"

    def night(rows, *options):
        encoded.clear()
        source = write_rows(tmp_path / "notes.jsonl", rows)
        status, printed = command("run", source, "--out", project, "--method", "embedding", *options)
        assert status == 0, printed
        files = [path for path in project.rglob("*.parquet") if "vector" in pq.read_schema(path).names]
        held = [one for path in files for one in pq.read_table(path)["text_hash"].to_pylist()]
        assert sorted(held) == sorted(hash_text(text.encode()) for text in texts_of(rows))
        themes = query(project, "SELECT DISTINCT doc_id[:3], topic_id FROM current_topics")
        assert len(themes) == len({topic for _, topic in themes}) == 3
        return sorted(encoded), files

    assert night(rows[:-2])[0] == sorted(texts_of(rows[:-2]))
    assert night(rows[1:-1], "--seed", 1)[0] == [rows[-2]["text"]]
    added, files = night(rows[2:], "--frozen")
    assert added == [rows[-1]["text"]]
    for file in files:
        file.write_bytes(b"")
    assert night(rows[2:])[0] == sorted(texts_of(rows[2:]))


@pytest.mark.encoder
def test_refinement_sets_hdbscans_outliers_aside(tmp_path):
    settings = polytopic.EmbeddingSettings(min_topic_size=2, iterative={"max_steps": 2})
    model = polytopic.TopicModel("en", settings).fit(TEXTS)
    steps = model.tables()["refinement_steps"].to_pydict()
    assert steps["n_topics"][0] > steps["n_topics"][1]
    assert sum(topic.n_documents for topic in model.topics() if topic.flag) == sum(steps["n_set_aside"]) > 0
    model.save(tmp_path)
    assert polytopic.load(tmp_path).predict(TEXTS[::-1]).tolist() == model.labels_[::-1].tolist()


@pytest.mark.encoder
def test_two_languages_get_joint_topics():
    rows = demo("de") + demo("en")
    texts, langs, ids = ([row[column] for row in rows] for column in ("text", "lang", "id"))
    model = polytopic.TopicModel(None, "embedding", 6).fit(texts, langs=langs, ids=ids)
    assert model.predict(texts, langs=langs).tolist() == model.labels_.tolist()
    assert label_agreement([row["label"] for row in rows], model.labels_)["ami"] > 0.5


@pytest.fixture
def folder(tmp_path):
    """A copy of the default encoder."""
    from huggingface_hub import hf_hub_download

    return shutil.copytree(hf_hub_download(NAME, "modules.json").removesuffix("modules.json"), tmp_path / "encoder")


def double_the_dimensions(folder):
    config = folder / "1_Pooling" / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"pooling_mode_max_tokens": True}))


@pytest.mark.encoder
def test_a_model_refuses_a_changed_encoder_but_lends_its_ids(folder, tmp_path):
    texts, settings = texts_of(planted()), polytopic.EmbeddingSettings(encoder=folder)
    model = polytopic.TopicModel("en", settings).fit(texts[28:])
    assert model.predict(["mast keel"]) == model.labels_[0]
    model.save(tmp_path / "model")
    double_the_dimensions(folder)
    with pytest.raises(polytopic.InputError, match="has changed"):
        model.predict(["mast keel"])
    refitted = polytopic.TopicModel("en", settings).fit(texts, previous=polytopic.load(tmp_path / "model"))
    assert refitted.labels_.tolist() == [2] * 28 + model.labels_.tolist()


@pytest.mark.encoder
def test_a_project_keeps_its_ids_under_another_encoder(folder, command, tmp_path):
    source, project = write_rows(tmp_path / "notes.jsonl", planted()[28:]), tmp_path / "project"
    assert command("run", source, "--out", project, "--method", "embedding")[0] == 0
    before = dict(query(project, "SELECT doc_id, topic_id FROM current_topics"))
    double_the_dimensions(folder)
    write_rows(source, planted())
    with (project / "polytopic.toml").open("a") as file:
        file.write(f"\nembedding.encoder = '{folder}'\n")
    status, printed = command("run", "--out", project)
    assert status == 0, printed
    added = {row["id"]: 2 for row in planted()[:28]}
    assert dict(query(project, "SELECT doc_id, topic_id FROM current_topics")) == before | added


@pytest.mark.encoder
def test_the_ranking_changes_the_terms_alone():
    own, telling = (
        polytopic.TopicModel("en", polytopic.EmbeddingSettings(ranking=ranking)).fit(TEXTS)
        for ranking in ("weight", "telling")
    )
    assert own.labels_.tolist() == telling.labels_.tolist()
    assert own.top_words() != telling.top_words()


@pytest.mark.encoder
def test_texts_without_clusters_get_an_explanation():
    with pytest.raises(polytopic.InputError, match="min_topic_size"):
        polytopic.TopicModel("en", polytopic.EmbeddingSettings(min_topic_size=50)).fit(texts_of(planted()))
