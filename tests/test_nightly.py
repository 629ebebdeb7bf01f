import errno
import subprocess
import sys

import dagster as dg
import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest

import polytopic
from polytopic import TopicModel
from polytopic.pipelines.cli import main
from polytopic.pipelines.deployment import build_definitions
from polytopic.store.manifests import current_manifest
from polytopic.store.project import Project
from support import (
    GERMAN,
    MUSIC,
    add_settings,
    demo,
    invented_themes,
    invented_words,
    planted,
    query,
    results,
    stored_files,
    texts_of,
    topic_of,
    write_rows,
)


def dated(rows, date):
    return [row | {"date": date} for row in rows]


OLD, NEW = dated(planted(), "2025-01-10"), dated(MUSIC, "2025-12-20")


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    assert main(["run", str(write_rows(folder / "p.csv", OLD)), "--out", str(folder)]) == 0
    return folder


def test_ids_survive_a_retrain_and_are_never_used_again(out, night):
    before = topic_of(out)
    assert "36 texts analysed" in night(OLD + NEW)
    assert topic_of(out) == before | {row["id"]: 3 for row in NEW}
    assert query(out, "SELECT period::TEXT, count(*), sum(n_documents) FROM topic_trends GROUP BY 1 ORDER BY 1") == [
        ("2025-01-01", 3, 84),
        ("2025-12-01", 1, 36),
    ]
    # The damaged fit is made again from its spare copy, and the history from the warehouse.
    whole = results(out), query(out, "FROM topic_lineage ORDER BY ALL")
    entry = current_manifest(Project(out))["corpora"]["p"]
    files = [file for output in entry["outputs"] for file in output["files"]] + entry["history"]
    for table in ("fit_texts", "tokens", "topic_lineage", "document_history"):
        path = out / "data" / next(file["path"] for file in reversed(files) if file["table"] == table)
        path.write_bytes(path.read_bytes()[::-1])
    night(OLD + NEW)
    assert (results(out), query(out, "FROM topic_lineage ORDER BY ALL")) == whole
    night(OLD)
    night(OLD + NEW, "--no-warm-start")
    sql = "SELECT revision, topic_id, previous_topic_id, event FROM topic_lineage WHERE revision > 1 AND event != ?"
    assert sorted(query(out, sql, "continued")) == [(2, 3, None, "born"), (3, None, 3, "ended"), (4, 4, None, "born")]
    sql = "SELECT revision, count(*) FROM document_history GROUP BY 1 ORDER BY 1"
    assert query(out, sql) == [(1, 84), (2, 84), (3, 84), (4, 120)]


def test_a_new_theme_in_one_text_of_a_hundred_is_born(tmp_path):
    texts, themes = map(np.array, invented_themes(5, 500))
    old, arrived = list(texts[themes < 4]), list(texts[themes == 4][:20])
    first = TopicModel("en").fit(old)
    second = TopicModel("en").fit(old + arrived, previous=first)
    assert np.array_equal(second.labels_[: len(old)], first.labels_)
    (born,) = set(second.labels_[len(old) :])
    assert born not in {topic.id for level in range(3) for topic in first.topics(level)}
    TopicModel("en").fit(old, previous=second).save(tmp_path)
    assert TopicModel("en").fit(old + arrived, previous=polytopic.load(tmp_path)).labels_[-1] > born


def test_without_the_previous_model_an_incremental_run_is_a_fresh_one(out, night):
    rows = dated(demo("en"), "2025-01-10")
    night(rows[:200], "--force")
    night(rows[20:], "--no-warm-start")
    words = polytopic.load(out).top_words(50).values()
    assert sorted(words) == sorted(TopicModel("en").fit(texts_of(rows[20:])).top_words(50).values())


def test_a_run_with_nothing_changed_touches_nothing(out, night):
    def states():
        return {path: path.stat().st_mtime_ns for path in stored_files(out) if path.name != "p.csv"}

    before = states()
    assert "up to date" in night(OLD)
    assert states() == before


def test_edits_outlast_a_retrain(out, night):
    bak, sai, ast = (topic_of(out)[f"{theme}01"] for theme in ("bak", "sai", "ast"))
    add_settings(out, f'[corpora.p.edits.en]\n{bak}.name = "Both"\n{sai}.merge_into = {bak}\n{ast}.hide = true')
    night(OLD + NEW)
    sql = "SELECT topic_id, name = 'Both', status, count(*) FROM current_topics GROUP BY ALL ORDER BY ALL"
    assert query(out, sql) == [(bak, True, "ok", 56), (3, False, "ok", 36), (None, None, "hidden topic", 28)]
    assert polytopic.load(out).predict(["mast keel", "comet orbit"]).tolist() == [bak, -1]


def test_joint_topics_keep_their_ids_and_another_language_is_left_alone(out, night):
    night(OLD + dated(GERMAN, "2025-01-10"))
    before = topic_of(out)
    add_settings(out, f'[corpora.p.edits.joint]\n{before["gar01"]}.name = "Garden"')
    assert "p de " not in night(OLD + dated(GERMAN, "2025-01-10") + NEW)
    assert before.items() <= topic_of(out).items()
    assert topic_of(out)["mus01"] not in before.values()
    assert query(out, "SELECT name FROM current_topics WHERE doc_id = 'gar01'") == [("Garden",)]


def test_ids_last_when_a_second_language_makes_the_joint_topics_the_main_ones(out, night):
    german = dated(GERMAN, "2025-01-10")
    night(OLD + NEW)
    before = topic_of(out)
    add_settings(out, '[corpora.p.edits.en]\n0.name = "Mine"')
    printed = night(OLD + NEW + german)
    assert "Warning: p" not in printed
    joint = topic_of(out)
    assert before.items() <= joint.items() and joint["gar01"] not in before.values()
    night(OLD + NEW)
    assert topic_of(out) == before
    assert "under another topic" in night(OLD + NEW + german)
    assert set(topic_of(out).values()).isdisjoint(joint.values())


def test_no_id_changes_its_meaning_when_one_language_is_left(out, night):
    rows = dated(GERMAN, "2025-01-10")
    night(OLD + rows)
    joint = topic_of(out)
    ((own_id,),) = query(
        out, "SELECT topic_id FROM document_topics WHERE doc_id = ? AND model != 'joint' AND rank = 1", rows[-1]["id"]
    )
    add_settings(out, f'[corpora.p.edits.de]\n{own_id}.name = "Mine"')
    assert "no topic for the edit" not in night(rows, "--force")
    assert all(now == joint[doc_id] or now not in joint.values() for doc_id, now in topic_of(out).items())
    assert query(out, "SELECT DISTINCT doc_id[:3] FROM current_topics WHERE name = 'Mine'") == [(rows[-1]["id"][:3],)]
    assert "Everything is up to date" in night(rows)


def test_a_language_that_replaces_another_has_none_of_its_ids(out, night):
    before = topic_of(out)
    night(dated(GERMAN, "2025-01-10"), "--force")
    assert set(topic_of(out).values()).isdisjoint(before.values())


def test_a_frozen_corpus_keeps_the_topics_of_a_language_that_dwindles(out, night):
    german = dated(GERMAN, "2025-01-10")
    night(OLD + german, "--frozen")
    before = topic_of(out)
    night(OLD + german[:3])
    terms = results(out)["topic_terms"]
    assert topic_of(out).items() <= before.items()
    assert "lose its topics in de" in night(OLD, status=2)
    assert results(out)["topic_terms"] == terms


def test_a_frozen_corpus_assigns_and_tells_its_drift(out, night):
    def drift():
        return query(out, "SELECT value FROM topic_metrics WHERE metric = 'drift'")[0][0]

    terms, alike = results(out)["topic_terms"], [row | {"id": "n" + row["id"], "text": row["text"][:-1]} for row in OLD]
    night(OLD + alike, "--frozen")
    assert drift() == 0 and topic_of(out)["nbak01"] == topic_of(out)["bak01"]
    assert "drift 1.00" in night(OLD[10:] + NEW, "--force")
    assert results(out)["topic_terms"] == terms
    assert "--no-frozen" in night(OLD, "--topics", 2, status=2)


def test_a_window_trains_on_recent_documents_and_assigns_the_rest(out, night):
    night(OLD[:1] + dated(OLD[1:56], "2025-12-01") + OLD[56:] + NEW, "--window-days", 90)
    assert query(out, "SELECT count(*) FROM topics WHERE level = 1") == [(3,)]
    assert topic_of(out)["bak01"] == topic_of(out)["bak02"] and topic_of(out)["ast01"] is None


def test_an_overwritten_export_stops_the_run_or_is_added(out, night):
    printed = night(NEW, status=2)
    assert "--keep-earlier" in printed and "--force" in printed and len(topic_of(out)) == 84
    night(NEW, "--keep-earlier")
    night([OLD[0] | {"text": "mast keel hull"}, OLD[1] | {"text": ""}])
    topic = topic_of(out)
    assert len(topic) == 120 and topic["bak01"] == topic["sai01"] and "bak02" not in topic


def test_a_kept_text_that_comes_again_on_another_day_is_another_document(out, night):
    def days():
        return dict(query(out, "SELECT doc_id, day(date) FROM documents WHERE month(date) = 2"))

    def export(*days):
        return [{"text": OLD[0]["text"], "date": f"2025-02-{day:02}"} for day in days]

    night(export(5, 5), "--keep-earlier")
    first = days()
    night(export(6, 5, 4))
    assert sorted(days().values()) == [4, 5, 5, 6] and first.items() <= days().items()


def test_kept_documents_outlast_a_slip_in_the_settings(out, night):
    night(dated(GERMAN, "2025-01-10"), "--keep-earlier")
    settings = (path := out / "polytopic.toml").read_text()
    night(NEW, "--lang", "en")
    path.write_text(settings.replace("corpora.p", "corpora.q"))
    assert "no longer lists p" in night(OLD, status=2)
    path.write_text(settings)
    night(NEW)
    assert len(topic_of(out)) == 176 and None not in topic_of(out).values()


def test_the_users_own_files_under_data_stay(out, night):
    own = write_rows(out / "data" / "_raw" / "export.json", OLD)
    (out / "data" / "_staged" / "warehouse.json").write_text("{")
    night(OLD)
    assert own.exists()


@pytest.mark.parametrize("source", ["in", "in/*", "in/*/*.parquet", "**/*.parquet", "in/2025/a.parquet"])
def test_assign_writes_over_no_source(tmp_path, command, source):
    (tmp_path / "polytopic.toml").write_text(f'[corpora.p]\nsources = ["{source}"]')
    new, to = write_rows(tmp_path / "new.csv", OLD), write_rows(tmp_path / "in" / "2025" / "a.parquet", OLD)
    status, printed = command("assign", new, "--out", tmp_path, "--to", to)
    assert status == 2 and "another path" in printed


def test_a_failed_blocking_check_leaves_the_warehouse(out, night):
    before, blanked = (out / "warehouse.duckdb").read_bytes(), [row | {"text": ""} for row in OLD[:28]] + OLD[28:]
    assert "--force" in night(blanked, status=2)
    assert (out / "warehouse.duckdb").read_bytes() == before
    night(blanked, "--force")
    assert query(out, "SELECT count(*) FROM documents WHERE status = 'empty'") == [(28,)]


def test_checks_warn_of_worse_topics_and_old_revisions_expire(out, night):
    def revisions(table):
        return [revision for (revision,) in query(out, f"SELECT DISTINCT revision FROM {table} ORDER BY 1")]

    warnings = ("(de) has documents but no topics", "has NPMI", "has 33% of its earlier documents under another topic")
    (path := out / "polytopic.toml").write_text(
        path.read_text().replace("[corpora.p]", "[corpora.p]\nkeep_revisions = 2")
    )
    printed = night([*OLD, OLD[0] | {"id": "again"}])
    assert not any(warning in printed for warning in warnings)
    unrelated = dated([{"id": word, "lang": "de", "text": word} for word in invented_words(20)], "2025-01-10")
    printed = night(OLD + unrelated, "--topics", 2)
    assert [warning for warning in warnings if warning not in printed] == []
    for table in ("topic_history", "topic_term_history", "document_history"):
        assert revisions(table) == [2, 3]
        assert len(list((out / "data" / table).rglob("*.parquet"))) == 2
    assert revisions("topic_lineage") == [1, 2, 3]


def test_assign_reads_the_named_table(out, command, tmp_path):
    with duckdb.connect(tmp_path / "new.duckdb") as database:
        for name, text in {"bread": "flour yeast", "boats": "mast keel"}.items():
            database.execute(f"CREATE TABLE {name} AS SELECT ? AS text", [text])
    to = tmp_path / "to.parquet"
    for name, alike in {"bread": "bak01", "boats": "sai01"}.items():
        assert command("assign", tmp_path / "new.duckdb", "--table", name, "--out", out, "--to", to)[0] == 0
        assert pq.read_table(to)["topic_id"].to_pylist() == [topic_of(out)[alike]]


@pytest.mark.parametrize("table", ["terms", "topics"])
def test_assign_names_a_damaged_file(out, command, tmp_path, table):
    (path,) = (out / "data" / table).rglob("*.parquet")
    path.write_bytes(path.read_bytes()[:-9])
    status, printed = command("assign", out / "p.csv", "--out", out, "--to", tmp_path / "to.parquet")
    assert status == 2 and f"{path.name} is damaged" in printed and "polytopic run" in printed


def test_assign_gives_known_texts_their_topics(out, command, tmp_path):
    new = write_rows(tmp_path / "new.csv", [{"id": row["id"], "text": row["text"]} for row in OLD + NEW[:1]])
    assert command("assign", new, "--out", out, "--to", tmp_path / "to.parquet")[0] == 0
    rows = [tuple(row.values()) for row in pq.read_table(tmp_path / "to.parquet").to_pylist()]
    assert sorted(rows[:-1]) == query(out, "SELECT doc_id, lang, topic_id, weight FROM current_topics ORDER BY 1")
    assert rows[-1] == ("mus01", "en", None, None)


def test_a_full_disk_is_tried_again_and_loses_nothing(out, night, monkeypatch):
    tries = []

    def full(*_, **__):
        tries.append(1)
        raise OSError(errno.ENOSPC, "No space left on device")

    before = results(out)
    with monkeypatch.context() as patched:
        patched.setattr(pq, "write_table", full)
        patched.setattr("polytopic.assets.project.RETRY_SECONDS", 0)
        assert "No space left" in night(OLD + NEW, status=1)
    assert len(tries) == 3 and results(out) == before
    night(OLD + NEW)
    assert len(topic_of(out)) == 120


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_warehouse_does_not_block_a_run(out, night, read_only):
    code = f"import duckdb, sys; d = duckdb.connect(sys.argv[1], {read_only}); print(flush=True); input()\n"
    code += "print(d.sql('FROM documents').shape[0])"
    arguments = [sys.executable, "-c", code, out / "warehouse.duckdb"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
        reader.stdout.readline()
        night(OLD)
        night(OLD + NEW)
        assert reader.communicate("\n")[0].strip() == "84"
    assert len(topic_of(out)) == 120


def test_the_sensor_asks_once_for_a_run_that_updates_the_project(out):
    definitions = build_definitions(out)
    write_rows(out / "p.csv", OLD + NEW)
    with dg.DagsterInstance.ephemeral() as instance:
        sensor, context = definitions.resolve_sensor_def("changed_files"), dg.build_sensor_context(instance)
        assert isinstance(sensor(context), dg.RunRequest)
        assert isinstance(sensor(context), dg.SkipReason)
        assert definitions.resolve_job_def("update_project").execute_in_process(instance=instance).success
        topics = instance.get_latest_materialization_event(dg.AssetKey("topics")).asset_materialization.metadata
    assert len(topic_of(out)) == 120
    assert topics["dagster/row_count"].value >= 4 and "n\\_texts" in topics["preview"].value
