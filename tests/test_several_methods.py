import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import polytopic
from polytopic.pipelines.cli import main
from polytopic.pipelines.planner import steps_of_corpus
from polytopic.store.project import Project
from support import MUSIC, add_settings, demo, planted, query, texts_of, write_rows


def main_topics(out, model):
    return dict(query(out, "SELECT doc_id, topic_id FROM document_topics WHERE model = ? AND rank = 1", model))


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("both")
    source = write_rows(folder / "p.csv", [row | {"label": row["id"][:3]} for row in planted()])
    assert main(["run", str(source), "--out", str(folder), "--method", "nmf", "--method", "community"]) == 0
    return folder


@pytest.fixture
def out(both, tmp_path):
    return shutil.copytree(both, tmp_path / "out")


def planned_assets(out, *methods):
    steps = steps_of_corpus(Project(out).with_corpus("p", [], {"method": methods, "seed": 1}), "p")
    return next(steps).assets


def test_only_the_listed_methods_get_steps(both):
    assert planned_assets(both, "community") == ["topics", "document_topics", "topic_metrics"]
    assert planned_assets(both, "nmf") == ["nmf_topics", "document_topics", "topic_metrics"]


def test_each_method_can_be_read_and_the_first_is_the_main_one(both, command, tmp_path):
    assert query(both, "SELECT DISTINCT model FROM current_topics") == [("nmf",)]
    for name in ("nmf", "community"):
        stored, alone = main_topics(both, name), polytopic.TopicModel("en", name).fit(texts_of(planted()))
        assert [stored[row["id"]] for row in planted()] == alone.labels_.tolist()
        loaded = polytopic.load(both, model=name)
        assert (loaded.settings.method, loaded.top_words()) == (name, alone.top_words())
        assert command("assign", both / "p.csv", "--out", both, "--model", name, "--to", tmp_path / "a.parquet")[0] == 0
        assert {row["doc_id"]: row["topic_id"] for row in pq.read_table(tmp_path / "a.parquet").to_pylist()} == stored
        assert alone.topics()[0].name in command("explore", "--out", both, "--model", name, "topics")[1]


def test_each_method_keeps_its_own_ids_and_edits(out, command):
    before = {name: main_topics(out, name) for name in ("nmf", "community")}
    write_rows(out / "p.csv", planted() + MUSIC)
    add_settings(out, '[corpora.p.edits]\nen.1.merge_into = 0\nen.2.hide = true\ncommunity.en.1.name = "One"')
    assert command("run", "--out", out)[0] == 0
    music = {row["id"]: 3 for row in MUSIC}
    assert main_topics(out, "community") == before["community"] | music
    assert main_topics(out, "nmf") == {doc: 0 for doc, topic in before["nmf"].items() if topic != 2} | music
    assert query(out, "SELECT count(*) FROM documents WHERE status = 'hidden topic'") == [(28,)]
    assert query(out, "SELECT model, topic_id FROM topics WHERE name = 'One'") == [("community", 1)]
    born = "SELECT model, topic_id FROM topic_lineage WHERE revision = 2 AND event != 'continued' ORDER BY 1"
    assert query(out, born) == [("community", 3), ("nmf", 3)]
    np.testing.assert_array_equal(polytopic.load(out).transform(["violin and cello"]), [[0, 1]])

    status, printed = command("run", "--out", out, "--method", "community,nmf")
    assert (status, "edits.nmf.en" in printed) == (2, True)


def test_a_new_first_method_takes_over_the_ids(command, tmp_path):
    def night(rows, method):
        status, printed = command("run", write_rows(tmp_path / "p.csv", rows), "--out", tmp_path, "--method", method)
        assert status == 0, printed
        return dict(query(tmp_path, "SELECT DISTINCT doc_id[:3], topic_id FROM current_topics"))

    night(planted()[:28] + planted()[56:], "lsi")
    ids = {"bak": 0, "ast": 1, "sai": 2}
    assert night(planted(), "lsi") == night(planted(), "community") == ids
    assert night(planted() + MUSIC, "community") == ids | {"mus": 3}
    # Its earlier ids may have meant other topics, and community's may not be used for others.
    assert sorted(night(planted(), "lsi").values()) == [4, 5, 6]


def test_frozen_methods_assign_new_documents_and_report_drift(out, command):
    before = main_topics(out, "nmf")
    write_rows(out / "p.csv", [*planted(), *MUSIC, {"id": "new", "lang": "en", "text": "flour, yeast and butter"}])
    assert command("run", "--out", out, "--frozen")[0] == 0
    assert main_topics(out, "nmf") == before | {"new": before["bak01"]}
    drifting = "SELECT model FROM topic_metrics WHERE metric = 'drift' AND value > 0.9 ORDER BY 1"
    assert query(out, drifting) == [("community",), ("nmf",)]


def test_adding_a_method_refits_no_other_and_aligns_its_languages(command, tmp_path):
    source = write_rows(tmp_path / "p.jsonl", demo("en") + demo("fr"))
    assert command("run", source, "--out", tmp_path, "--topics", 6)[0] == 0
    fits, before = set(tmp_path.glob("data/_outputs/fit-*")), query(tmp_path, "FROM current_topics ORDER BY ALL")
    status, printed = command("run", "--out", tmp_path, "--method", "community, nmf")
    assert status == 0, printed
    # A fit for each language, and its spare copy.
    assert len(set(tmp_path.glob("data/_outputs/fit-*")) ^ fits) == 4
    assert query(tmp_path, "FROM current_topics ORDER BY ALL") == before
    for table in (
        "topics",
        "topic_metrics",
        "topic_alignment",
        "language_consistency",
        "topic_points",
        "topic_lineage",
    ):
        assert query(tmp_path, f"SELECT DISTINCT model FROM {table} ORDER BY 1") == [
            ("community",),
            ("joint",),
            ("nmf",),
        ]


def test_a_later_method_without_topics_only_warns(out, command):
    status, printed = command("run", "--out", out, "--method", "community,nmf", "--topics", 30)
    assert (status, "p (en, nmf) has documents but no topics. nmf cannot find 30" in printed) == (0, True)
    assert query(out, "SELECT DISTINCT model FROM topics") == [("community",)]


def test_a_wrong_method_is_explained():
    with pytest.raises(polytopic.InputError, match="Did you mean 'nmf'"):
        polytopic.TopicModel("en", "nmff")
    with pytest.raises(polytopic.InputError, match=r"LdaSettings\(\)"):
        polytopic.TopicModel("en", polytopic.NmfSettings)
    with pytest.raises(polytopic.InputError, match="one method"):
        polytopic.TopicModel("en", ["community", "nmf"])
