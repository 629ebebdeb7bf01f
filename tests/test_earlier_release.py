"""What earlier code stored still opens. Never write the archives again with later code.

`format-1` is of commit d269420. It holds `planted` texts as a saved model, and as a project without its warehouse.
The corpus `two` has joint topics, and `kept` is frozen and edited. Sailing came a revision later, so a fresh fit would
give other ids.

`format-1-edited` is of commit 8a1d54c, with the results of that time in `expected.json`. The corpus `frozen` has the
English demo, and is the saved model too. `kept` has earlier documents, edits, and a history with removed documents.
"""

import json
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import polytopic
from support import demo, places_that_hold, planted, query, texts_of

IDS = {"bak": 0, "ast": 1, "sai": 2}
TEXTS, TOPICS = texts_of(planted()), [IDS[row["id"][:3]] for row in planted()]


def extracted(name, folder):
    with tarfile.open(Path(__file__).parent / "data" / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def stored(tmp_path):
    return extracted("format-1", tmp_path)


def test_a_saved_model_predicts_and_lends_its_ids(stored):
    model = polytopic.load(stored / "model")
    assert model.labels_.tolist() == model.predict(TEXTS).tolist() == TOPICS
    assert [topic.flag for topic in model.topics()] == [None] * 3
    assert polytopic.TopicModel("en").fit(TEXTS).labels_.tolist() != TOPICS
    for method in ("community", "nmf"):
        assert polytopic.TopicModel("en", method).fit(TEXTS, previous=model).labels_.tolist() == TOPICS


def test_a_project_assigns_and_runs_with_its_ids_edits_and_history(stored, command):
    project, to = stored / "project", stored / "assigned.parquet"
    assert polytopic.load(project, corpus="two").predict(TEXTS).tolist() == TOPICS
    assert command("assign", project / "kept.jsonl", "--out", project, "--corpus", "kept", "--to", to)[0] == 0
    assert pq.read_table(to)["topic_id"].to_pylist() == TOPICS

    status, printed = command("run", "--out", project)
    assert status == 0, printed
    assert set(query(project, "SELECT doc_id[:3], topic_id FROM document_topics WHERE rank = 1")) == set(IDS.items())
    assert query(project, "SELECT count(*) FROM current_topics") == [(3 * len(TEXTS),)]
    assert query(project, "SELECT corpus, topic_id FROM topics WHERE name = 'Mine'") == [("kept", 1)]
    assert query(project, "SELECT count(*) FROM topic_history WHERE revision = 1 AND corpus = 'kept'") == [(2,)]


def test_a_frozen_and_a_kept_corpus_go_on_as_before_in_format_2(tmp_path, command):
    project = extracted("format-1-edited", tmp_path) / "project"
    expected = json.loads((tmp_path / "expected.json").read_text())
    for model in (polytopic.load(tmp_path / "model"), polytopic.load(project, corpus="frozen")):
        assert model.predict(expected["texts"]).tolist() == expected["topics"]

    assert places_that_hold(project, "zorbulak") and places_that_hold(project, "gone01")
    status, printed = command("run", "--out", project)
    assert status == 0, printed
    assert places_that_hold(project, "zorbulak", "gone01") == []
    assert polytopic.load(project, corpus="frozen").predict(expected["texts"]).tolist() == expected["topics"]
    rows = query(project, "SELECT corpus, doc_id, status, topic_id, name FROM current_topics ORDER BY ALL")
    for row, before in zip(rows, expected["rows"], strict=True):
        # The corpus that is not frozen is trained again, and only the user's name is sure to stay.
        n_compared = 5 if row[0] == "frozen" or before[4] == "Bread" else 4
        assert list(row[:n_compared]) == before[:n_compared]
    assert query(project, "SELECT format_version FROM revision") == [(2,)]
    assert {json.loads(path.read_text())["format_version"] for path in project.glob("data/_manifests/*")} == {2}


def test_a_stored_model_reads_texts_by_the_rules_that_it_was_fitted_with(tmp_path, command):
    project = extracted("format-1-edited", tmp_path) / "project"
    assert command("run", "--out", project)[0] == 0
    # Today's rules leave the quoted mail out, and the first ones counted it.
    reply = "The train was late.\n\nOn Monday, Ann wrote:\n> The bank raised the fee on the loan and the account."
    for model in (polytopic.load(tmp_path / "model"), polytopic.load(project, corpus="frozen")):
        assert model.predict([reply]) == model.predict(["The bank raised the fee."])
        model.save(tmp_path / "again")
        assert polytopic.load(tmp_path / "again").predict([reply]) == model.predict([reply])
    today = polytopic.TopicModel("en").fit(texts_of(demo("en")))
    assert today.predict([reply]) == today.predict(["The train was late."])
