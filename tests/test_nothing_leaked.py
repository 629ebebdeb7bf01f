"""A removed document's id and words leave the project, and what a refusal quotes is never stored."""

import subprocess
import sys

import dagster as dg
import duckdb
import pytest

import polytopic
from polytopic.errors import InputError
from polytopic.pipelines.earlier_history import CLEARED
from support import GERMAN, MUSIC, places_that_hold, planted, query, results, texts_of, topic_of, write_rows

ROWS = planted()
# One theme is the person's alone, and they are in some documents of another.
SECRET = [row | {"id": f"gone-{row['id']}", "text": f"Zorbulak Quenwick, {row['text']}"} for row in MUSIC + ROWS[:9]]
TRACES = ("zorbulak", "quenwick", "gone-", "banjo")


@pytest.mark.parametrize(
    ("options", "others"),
    [([], []), pytest.param(["--method", "community,implications"], GERMAN, marks=pytest.mark.faults)],
    ids=["one model", "methods and languages"],
)
@pytest.mark.parametrize("frozen", ["--no-frozen", "--frozen"])
def test_a_removed_document_leaves_no_id_or_word(out, night, options, others, frozen):
    night(ROWS + others + SECRET, *options)
    assert {"topic_history", "report", "warehouse.duckdb"} <= {
        part for place in places_that_hold(out, *TRACES) for part in place.split("/")
    }
    before = topic_of(out)
    night(ROWS + others, frozen)
    assert places_that_hold(out, *TRACES) == []
    assert topic_of(out).items() <= before.items()
    assert query(out, "SELECT count(DISTINCT revision) FROM topic_term_history WHERE term = 'mast'") == [(3,)]
    assert query(out, "SELECT count(DISTINCT revision) FROM document_history WHERE doc_id = 'sai01'") == [(3,)]


@pytest.mark.faults
@pytest.mark.parametrize(("repeats", "unit"), [(12, "document"), (2, "sentence")], ids=["long texts", "sentences"])
def test_a_frozen_model_of_long_texts_or_of_sentences_forgets_too(out, night, repeats, unit):
    rows = [row | {"text": " ".join([row["text"]] * repeats)} for row in ROWS + SECRET]
    night(rows, "--unit", unit)
    assert "report/p.html" in places_that_hold(out, *TRACES)
    night(rows[: len(ROWS)], "--frozen")
    assert places_that_hold(out, *TRACES) == []


def test_a_frozen_model_predicts_as_before_and_shows_words_that_come_back(out, night):
    night(ROWS + SECRET)
    before, shares = results(out), polytopic.load(out).transform(texts_of(SECRET))
    night(ROWS, "--frozen")
    assert (polytopic.load(out).transform(texts_of(SECRET)) == shares).all()
    night(ROWS + SECRET)
    for table in ("topics", "topic_terms", "document_topics"):
        assert results(out)[table] == before[table]


def test_a_kept_document_that_is_emptied_or_corrected_is_forgotten_in_the_storage_too(out, night, tmp_path):
    night(ROWS + SECRET[-9:], "--keep-earlier", "--storage", tmp_path / "storage")
    assert places_that_hold(tmp_path / "storage", "zorbulak")
    night([row | {"text": ""} for row in SECRET[-9:-4]] + [row | {"text": "flour yeast"} for row in SECRET[-4:]])
    assert places_that_hold(tmp_path, "zorbulak", *(row["id"] for row in SECRET[-9:-4])) == []


@pytest.mark.parametrize(
    ("content", "quote"),
    [
        ("id,text\nzorbulak,flour yeast\nzorbulak,mast keel\n", "zorbulak"),
        ("date,text\n04/09/2025,flour yeast\n", "04/09/2025"),
        ("lang,text\nzorbulak,flour yeast\n", "zorbulak"),
        ("Zorbulak Quenwick,flour yeast\nmast keel,comet orbit\n", "Zorbulak"),
    ],
)
def test_only_the_terminal_shows_what_a_refusal_quotes(out, night, content, quote):
    assert quote in night(content, status=2)
    assert places_that_hold(out, quote) == []
    assert places_that_hold(out, "(withheld)")


def test_an_earlier_run_history_is_cleared_and_still_opens(out, night):
    @dg.asset
    def topics():
        return dg.MaterializeResult(metadata={"preview": dg.MetadataValue.md("zorbulak"), "topics": 3})

    @dg.asset(deps=[topics])
    def warehouse():
        raise InputError("The id 'quenwick' has two different texts.")

    with dg.DagsterInstance.from_config(str(out / ".dagster")) as instance:
        job = dg.Definitions([topics, warehouse], jobs=[dg.define_asset_job("publish")]).resolve_job_def("publish")
        run_id = job.execute_in_process(instance=instance, raise_on_error=False).run_id
    (out / ".dagster" / CLEARED).unlink()
    assert places_that_hold(out, "zorbulak") and places_that_hold(out, "quenwick")
    night(ROWS[1:])
    assert places_that_hold(out, "zorbulak", "quenwick") == []
    with dg.DagsterInstance.from_config(str(out / ".dagster")) as instance:
        (event,) = instance.all_logs(run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    assert event.asset_materialization.metadata["topics"].value == 3


def test_escape_codes_in_file_names_do_not_reach_the_terminal(tmp_path, command):
    source = write_rows(tmp_path / "in\x1b[2J" / "p.csv", ROWS).parent
    (source / "\x1b]0;title\x07.xyz").write_text("")
    for path, expected in ((source, 0), (source / "\x9b31m.csv", 2)):
        status, printed = command("run", path, "--out", tmp_path / "out")
        assert status == expected and "in\\x1b[2J" in printed and not {"\x1b", "\x07", "\x9b"} & set(printed)


def test_a_frozen_language_may_lose_all_its_words(out, night):
    night(ROWS + GERMAN)
    night([*ROWS, {"id": "new", "lang": "de", "text": "Der Hund bellt."}], "--frozen")
    assert places_that_hold(out, "tulpe", "gar01") == []


@pytest.mark.faults
def test_the_copy_of_a_source_that_a_killed_run_leaves_is_deleted(out, night, tmp_path, monkeypatch):
    killed_while_copying = (
        "import os, shutil, sys; from polytopic.pipelines.cli import main; copy = shutil.copy\n"
        "shutil.copy = lambda *paths: copy(*paths) and os._exit(9); main(sys.argv[1:])"
    )
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    # A database that is open for writing is read from a copy.
    with duckdb.connect(source := tmp_path / "open.duckdb") as database:
        database.execute("CREATE TABLE tickets AS SELECT 'zorbulak' AS text")
        assert subprocess.run([sys.executable, "-c", killed_while_copying, "run", source, "--out", out]).returncode == 9
    assert len(list(tmp_path.rglob(source.name))) == 2
    night(ROWS)
    assert list(tmp_path.rglob(source.name)) == [source]
