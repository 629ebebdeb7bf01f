"""No run loses a document of which the project has the only copy, or a file that is someone else's."""

import shutil
import subprocess
import sys

import duckdb
import pytest

from polytopic.corpus import documents as reading
from polytopic.store import documents as storing
from support import MUSIC, planted, query, results, stored_files, stored_texts, topic_of, write_rows

ROWS = planted()


def by_id(rows):
    return {row["id"]: row["text"] for row in rows}


def as_csv(rows, broken=()):
    """The broken rows have a comma without quotes."""
    lines = [f"{row['id']},en,{row['text']}" for row in rows] + [
        f"{row['id']},en,well, {row['text']}" for row in broken
    ]
    return "\n".join(["id,lang,text", *lines])


@pytest.fixture(scope="module")
def first_night(first_night, tmp_path_factory):
    from polytopic.pipelines.cli import main

    folder = shutil.copytree(first_night, tmp_path_factory.mktemp("kept") / "out")
    assert main(["run", "--out", str(folder), "--keep-earlier"]) == 0
    return folder


def test_unreadable_rows_replace_nothing_and_are_judged_by_the_nights_rows(out, night):
    assert "100% empty, unreadable" in night(as_csv([], broken=ROWS[:12]), status=2)
    assert "0 added, 0 changed, 0 removed" in night(as_csv([], broken=ROWS[:12]), "--force")
    assert stored_texts(out) == by_id(ROWS)
    assert query(out, "SELECT count(*), count(topic_id) FROM current_topics WHERE doc_id LIKE 'bak%'") == [(28, 28)]


def test_ids_that_restart_stop_the_run(out, night):
    def renumbered(texts, ids):
        return [row | {"id": other["id"]} for row, other in zip(texts, ids, strict=False)]

    assert "would lose 84 of its 84" in night(renumbered(MUSIC * 3, ROWS), status=2)
    assert "would lose 25 of its 84" in night(renumbered(MUSIC, ROWS[:25]), status=2)
    assert stored_texts(out) == by_id(ROWS)
    corrected = [row | {"text": row["text"] + " Thanks."} for row in ROWS[:25]]
    assert "0 added, 25 changed, 0 removed" in night(corrected)
    night(renumbered(MUSIC, ROWS[:25]), "--force")
    assert stored_texts(out) == by_id(ROWS + renumbered(MUSIC, ROWS[:25]))


def test_a_lost_keep_earlier_line_deletes_nothing(out, night):
    night(MUSIC[:5])
    (settings := out / "polytopic.toml").write_text(settings.read_text().replace("keep_earlier = true", ""))
    assert "no longer sets keep_earlier" in night(ROWS, status=2)
    night(ROWS, "--keep-earlier")
    assert stored_texts(out) == by_id(ROWS + MUSIC[:5])
    assert "5 removed" in night(ROWS, "--no-keep-earlier")


def test_a_column_that_is_no_longer_carried_loses_no_kept_value_unasked(out, night):
    teams = "SELECT count(extra['team']) FROM documents"
    night([row | {"team": "red", "city": ""} for row in MUSIC[:5]], "--carry", "team", "--carry", "city")
    later = [row | {"desk": "one"} for row in MUSIC[5:9]]
    assert "no longer carries 'team', whose" in night(later, "--carry", "desk", status=2)
    assert query(out, teams) == [(5,)]
    night(later, "--carry", "desk", "--force")
    assert query(out, teams) == [(0,)]


def test_the_good_rows_of_a_blocked_night_outlast_the_next_export(out, night):
    night(as_csv(MUSIC[:10], broken=MUSIC[10:20]), status=2)
    night(MUSIC[20:25] + [row | {"text": ""} for row in ROWS[:40]], status=2)
    assert len(topic_of(out)) == 84
    (settings := out / "polytopic.toml").write_text(settings.read_text() + 'date_order = "day-first"\n')
    assert "26 added, 0 changed, 0 removed" in night(MUSIC[25:])
    assert stored_texts(out) == by_id(ROWS + MUSIC[:10] + MUSIC[20:])


def test_many_removals_need_force_and_a_few_do_not(out, night):
    blanked = [row | {"text": ""} for row in ROWS]
    assert "8 removed" in night(blanked[:8])
    assert "would remove 26%" in night(blanked[8:28], status=2)
    assert "20 removed" in night(blanked[8:28], "--force")
    assert stored_texts(out) == by_id(ROWS[28:])


@pytest.mark.parametrize("name", ["warehouse.duckdb", "report/p.html"])
@pytest.mark.parametrize("is_database", [True, False])
def test_someone_elses_file_is_not_replaced(tmp_path, command, name, is_database):
    source, path = write_rows(tmp_path / "p.csv", ROWS), tmp_path / name
    path.parent.mkdir(exist_ok=True)
    if is_database:
        with duckdb.connect(path) as database:
            database.execute("CREATE TABLE sales AS FROM range(9)")
    else:
        path.write_text("mine")
    before = stored_files(tmp_path)
    status, printed = command("run", source, "--out", tmp_path, "--force")
    assert status == 2 and "Move it" in printed and stored_files(tmp_path) == before


def test_someone_elses_files_among_the_stored_ones_stay(out, night):
    own = [out / "data" / "_outputs" / "notes.json", next(out.glob("data/documents/*/*")) / "copy.parquet"]
    for path in own:
        path.write_text("mine")
    night(MUSIC)
    assert all(path.exists() for path in own)


def test_a_corpus_can_be_renamed_on_a_disk_that_ignores_case(out, night):
    for folder in list(out.glob("data/*/corpus=p")):
        folder.with_name("corpus=P").symlink_to(folder.name)
    (settings := out / "polytopic.toml").write_text(settings.read_text().replace("corpora.p", "corpora.P"))
    night(ROWS, "--force")
    assert "Everything is up to date" in night(ROWS)
    (out / ".LOCK").symlink_to(".lock")
    settings.write_text(settings.read_text() + '[corpora.p]\nsources = ["p.csv"]\n')
    assert "cannot tell the corpora" in night(ROWS, status=2)


def test_a_storage_under_another_spelling_is_not_emptied(out, night, tmp_path):
    night(ROWS, "--storage", tmp_path / "topics")
    (tmp_path / "Topics").symlink_to("topics")
    night(MUSIC, "--storage", tmp_path / "Topics")
    assert stored_texts(tmp_path / "topics") == by_id(ROWS + MUSIC)


WRITER = """
import duckdb, os, sys
database = duckdb.connect(sys.argv[1])
print(flush=True)
input()
try:
    database.execute("DELETE FROM documents WHERE doc_id LIKE 'bak%'")
finally:
    os._exit(0)
"""


def start_writer(out):
    arguments = [sys.executable, "-c", WRITER, out / "warehouse.duckdb"]
    writer = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    writer.stdout.readline()
    return writer


@pytest.mark.faults
def test_a_writer_of_the_old_warehouse_changes_no_row_of_the_new(out, night):
    with start_writer(out) as writer:
        night(MUSIC)
        before = results(out)
        night(MUSIC)
        writer.communicate("\n")
    assert results(out) == before
    # Once it has ended the file can be written to again, and the next run undoes what a log would change.
    night(MUSIC)
    with start_writer(out) as writer:
        writer.communicate("\n")
    assert results(out) != before
    night(MUSIC)
    assert results(out) == before


@pytest.fixture
def while_read(out, monkeypatch):
    """Overwrite the source with each of the given exports in turn, just as a run starts to read it."""

    def overwrite(*exports):
        waiting, read_records = list(exports), reading.read_records

        def read(*arguments):
            if waiting:
                write_rows(out / "p.csv", waiting.pop(0))
            return read_records(*arguments)

        monkeypatch.setattr(reading, "read_records", read)
        monkeypatch.setattr(storing, "PAUSE_SECONDS", 0)

    return overwrite


def test_a_source_that_changes_is_read_again_or_refused(out, night, while_read):
    while_read(ROWS[:60])
    assert "was cut short" in night(ROWS + MUSIC, "--no-keep-earlier", status=2)
    while_read(*(ROWS + MUSIC[:n] for n in (2, 3, 4)))
    assert "kept changing" in night(ROWS + MUSIC[:1], status=2)
    assert stored_texts(out) == by_id(ROWS)
    while_read(ROWS + MUSIC)
    assert "36 added" in night(ROWS + MUSIC[:1])
    assert "Everything is up to date" in night(ROWS + MUSIC)


def test_every_run_counts_its_changes(night):
    rows = [ROWS[0] | {"text": "mast keel"}, *ROWS[1:50], *MUSIC[:2]]
    assert "p: 2 added, 1 changed, 34 removed." in night(rows, "--no-keep-earlier")
    assert "p: 0 added, 0 changed, 0 removed." in night(rows)


def test_a_document_in_an_unsupported_language_is_kept_too(out, night):
    foreign = [{"id": f"pt{n}", "lang": lang, "text": f"O forno {n}."} for n, lang in enumerate(["pt", "../x"])]
    night(MUSIC[:5] + foreign)
    assert "0 removed" in night(MUSIC[5:9])
    assert stored_texts(out) == by_id(ROWS + MUSIC[:9] + foreign)


def test_a_probe_that_a_run_on_a_cluster_left_is_removed_and_a_users_file_is_not(out, night):
    probe, own = (out / "data" / "_outputs" / name for name in (f"probe-{'0a' * 16}", "probe-notes"))
    probe.write_text("probe")
    own.write_text("mine")
    night(planted()[1:])
    assert (probe.exists(), own.exists()) == (False, True)
