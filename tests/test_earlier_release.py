"""What commit d269420 stored still opens. Never write the archive again with later code.

It holds `planted` texts as a saved model, and as a project without its warehouse. The corpus `two` has joint topics,
and `kept` is frozen and edited. Sailing came a revision later, so a fresh fit would give other ids.
"""

import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import polytopic
from support import planted, query, texts_of

IDS = {"bak": 0, "ast": 1, "sai": 2}
TEXTS, TOPICS = texts_of(planted()), [IDS[row["id"][:3]] for row in planted()]


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).parent / "data" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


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
