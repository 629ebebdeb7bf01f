"""Files as people save them."""

import csv
import gzip
import io
import json
import subprocess
import sys
from datetime import date, datetime

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polytopic.corpus.sources import corpus_name
from polytopic.errors import InputError
from support import planted, read_back, write_rows

ROWS = [("r1", "L’œuvre du musée, 12 €"), ("007", "Un café; une crème"), ("NA", 'Le "Spaß“\r\nde\tla | rue')]
RECORDS = [{"id": doc_id, "text": text} for doc_id, text in ROWS]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(newline=""), **dialect).writerows(rows)
    return text.getvalue()


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def rows_of(path, **options):
    return read_back(path, "doc_id", "text", lang="fr", **options)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_separators_and_encodings(tmp_path, separator, encoding):
    content = as_csv([("id", "text"), *ROWS], delimiter=separator).encode(encoding)
    assert rows_of(saved(tmp_path / "a.csv", content)) == ROWS
    assert rows_of(saved(tmp_path / "a.TSV.gz", gzip.compress(content))) == ROWS


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "top",
    [
        [(" ID ", "Text")],
        [("id", "commentaire")],
        [("Tickets, March",), (), ("id", "text")],
        [("Tickets",), ("id", "commentaire")],
        [("Exported", "2025"), ("Language", "fr"), ("id", "text"), ("", "")],
    ],
)
def test_titles_headers_and_line_ends(tmp_path, top, end):
    content = as_csv([*top, *ROWS], lineterminator=end, quoting=csv.QUOTE_ALL)
    assert rows_of(saved(tmp_path / "a.csv", content)) == ROWS


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("text\nun, deux\ntrois, quatre\n", ["un, deux", "trois, quatre"]),
        (",text\n0,un deux\n1,trois\n", ["un deux", "trois"]),
        ("nr,kind,body\n1,text,un deux\n2,call,trois\n", ["un deux", "trois"]),
        ('id\ttext\n1\t"Oui" dit-il\n2\t"Non\n3\tfin\n', ['"Oui" dit-il', '"Non', "fin"]),
        ('sep=;\nid; text\n1; "un; deux"\n', ["un; deux"]),
    ],
)
def test_no_row_is_mistaken_for_a_header_or_split(tmp_path, content, texts):
    assert read_back(saved(tmp_path / "a.csv", content), "text", lang="fr") == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,titre,corps\n1,un deux,secret de famille\n", "'titre', 'corps'.*--text-column"),
        ("a.csv", "le secret de la famille Dupont\nun deux\n", "--text-column"),
        ("a.csv", "avis\nun, secret\ntrois, quatre\n", "--text-column"),
        ("a.csv", "text,Text\nsecret,secret\n", "--text-column"),
        ("a.csv", 'id,text\n1,"secret\n2,un\n3,deux\n', "line 2"),
        ("a.json", '[{"text": "secret"},\n{"text"]', "Line 2"),
        ("a.jsonl", "secret\n", "No row"),
        *((f"a.{ending}", "secret", "damaged") for ending in ("csv.gz", "xlsx", "parquet", "duckdb")),
        ("a.pdf", "secret", "must end in"),
    ],
)
def test_a_refusal_names_the_cause_and_quotes_no_text(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        rows_of(saved(tmp_path / name, content))
    assert "secret" not in str(refusal.value)


def test_a_broken_character_affects_only_its_row(tmp_path):
    path = saved(tmp_path / "a.csv", as_csv([("id", "text"), *ROWS]).encode() + b"x,caf\xc3 noir\n")
    assert rows_of(path) == [*ROWS, ("x", "caf\ufffd noir")]
    assert read_back(path, "notes") == ["Texts with a broken character: 1, first in row 6 of a.csv."]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    content = as_csv([("id", "text"), ("long", "mot " * 400_000), *ROWS])
    assert rows_of(saved(tmp_path / "a.csv", content.encode(encoding)))[1:] == ROWS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text\n1,un deux\n2,trois, quatre\n3,cinq\n"),
        ("a.csv", 'id,text\n1,un deux\n2,"trois" quatre\n3,cinq\n'),
        ("a.jsonl", '{"text": "un deux"}\n{"text": "tro\n{"text": "cinq \\ud83d"}\n'),
    ],
)
def test_a_broken_row_is_recorded_and_the_rest_are_read(tmp_path, name, content):
    assert read_back(saved(tmp_path / name, content), "status", lang="fr") == ["ok", "unreadable", "ok"]


def test_rows_that_end_early_are_reported(tmp_path):
    path = saved(tmp_path / "a.csv", "id,text,label\n1,un,a\n2,deux\ntrois,b\n")
    assert read_back(path, "notes", lang="fr") == [
        "Rows with fewer values than the header: 2, first in row 3 of a.csv."
    ]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_layouts(tmp_path, name):
    for content in (json.dumps(RECORDS), json.dumps(RECORDS, indent=1), "\n\n".join(map(json.dumps, RECORDS))):
        assert rows_of(saved(tmp_path / name, content)) == ROWS


def test_wrapped_json_and_numbers_as_written(tmp_path):
    for content in (json.dumps({"count": 3, "data": RECORDS}), pd.DataFrame(RECORDS).to_json()):
        assert rows_of(saved(tmp_path / "a.json", content)) == ROWS
    content = '{"id": 12345678901234567890123, "text": "un"}\n{"id": 1.10, "text": NaN}'
    assert rows_of(saved(tmp_path / "a.jsonl", content)) == [("12345678901234567890123", "un"), ("1.10", "")]


def test_a_workbook_with_notes_and_a_title(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active.append(["Read me"])
    for row in (["Tickets"], [], ["ID", "Text", "Date"], [1042, "un café", date(2025, 9, 4)], ["007", "thé"]):
        (book["March"] if "March" in book else book.create_sheet("March")).append(row)
    book.save(path)
    expected = [("1042", "un café", datetime(2025, 9, 4), 4), ("007", "thé", None, 5)]
    assert read_back(path, "doc_id", "text", "date", "source_row", lang="fr") == expected
    book.copy_worksheet(book["March"])
    book.save(path)
    with pytest.raises(InputError, match="--table"):
        rows_of(path)
    assert len(rows_of(path, table="March")) == 2


def test_typed_parquet_columns_in_hive_folders(tmp_path):
    table = {
        "id": [2**62 + 1],
        "text": pa.array(["un café"]).dictionary_encode(),
        "date": pa.array([datetime(2025, 9, 4, 22)], pa.timestamp("ns", "Asia/Kolkata")),
        "label": [["a", "b"]],
        "took": pa.array([5], pa.duration("s")),
    }
    pq.write_table(pa.table(table), saved(tmp_path / "lang=fr" / "0.parquet", ""))
    assert read_back(tmp_path, "doc_id", "text", "lang", "date", "label") == [
        (str(2**62 + 1), "un café", "fr", datetime(2025, 9, 4, 22), '["a", "b"]')
    ]


def test_a_database_that_its_owner_has_open(tmp_path):
    path, name = tmp_path / "a.duckdb", 'it\'s "new"'
    with duckdb.connect(path) as database:
        database.execute('CREATE TABLE users (name TEXT); CREATE TABLE "it\'s ""new""" (id INT, text TEXT)')
        database.execute('INSERT INTO "it\'s ""new""" VALUES (1, \'un\')')
    assert rows_of(path) == [("1", "un")]
    owner = "import duckdb, sys; d = duckdb.connect(sys.argv[1]); d.execute(sys.argv[2]); print(flush=True); input()"
    command = [sys.executable, "-c", owner, path, 'INSERT INTO "it\'s ""new""" VALUES (2, \'deux\')']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert rows_of(path, table=name) == [("1", "un"), ("2", "deux")]
        process.communicate(b"\n")


def test_a_folder_of_texts_less_what_is_not_the_users(tmp_path):
    for name in ("a.txt", "sub/b.md", ".hidden.txt", ".git/c.txt", "~$a.xlsx", "project/d.txt", "scan.pdf"):
        saved(tmp_path / name, "Un café".encode("cp1252"))
    assert rows_of(tmp_path) == [("a.txt", "Un café"), ("sub/b.md", "Un café")]
    assert read_back(tmp_path, "notes", lang="fr") == ["Files in other formats, left unread: 1, such as scan.pdf."]


def test_globs_and_names(tmp_path):
    folder = tmp_path / "tickets [2025]"
    write_rows(folder / "a[1].csv", planted()[:30])
    write_rows(folder / "old" / "b.jsonl", planted()[30:])
    saved(folder / "README.md", "About these files")
    for pattern, count in (("", 84), ("*.csv", 30), ("**/*.jsonl", 54), ("a[1].csv", 30)):
        assert len(read_back(folder / pattern, "doc_id")) == count
    saved(folder / "x.csv.gz", "")
    assert [corpus_name([folder / name]) for name in ("", "*/*.csv", "x.csv.gz")] == [folder.name, folder.name, "x"]
    assert corpus_name([folder / "old" / "b.jsonl", folder / "a[1].csv"]) == folder.name
    with pytest.raises(InputError, match="no file"):
        read_back(folder / "*.tsv", "doc_id")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.txt"])
def test_a_text_over_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr("polytopic.corpus.documents.LARGEST_TEXT_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        rows_of(write_rows(tmp_path / name, [{"text": "é" * 51}]))


@given(st.lists(st.text(), max_size=8), st.sampled_from(["csv", "jsonl", "parquet"]))
def test_any_rows_come_back_exactly(tmp_path_factory, texts, ending):
    rows = [{"id": f"0{n}", "text": text} for n, text in enumerate([*texts, *(row["text"] for row in planted()[:9])])]
    path = write_rows(tmp_path_factory.mktemp("rows") / f"a.{ending}", rows)
    assert read_back(path, "doc_id", "text") == [tuple(row.values()) for row in rows]


@given(st.binary() | st.text().map(str.encode), st.sampled_from(["csv", "json", "jsonl", "txt"]))
def test_any_bytes_are_read_or_refused(tmp_path_factory, content, ending):
    path = saved(tmp_path_factory.mktemp("bytes") / f"a.{ending}", content)
    try:
        assert "ok" in read_back(path, "status", lang="en")
    except InputError as refusal:
        assert str(refusal).endswith(".")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv([("id", "text"), *ROWS], doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL)),
        ("a.csv", "".join("\ufeff" + as_csv([("id", "text"), row], quoting=csv.QUOTE_ALL) for row in ROWS)),
        ("a.txt", as_csv([("id", "text"), *ROWS], delimiter=";")),
        ("a.json", json.dumps(pd.DataFrame(RECORDS).to_dict("list"))),
        ("a.json", pd.DataFrame(RECORDS).to_json(orient="split")),
        ("a.json", pd.DataFrame(RECORDS).to_json(orient="index")),
        ("a.json", pd.DataFrame(RECORDS).to_json(orient="table")),
        ("a.json", json.dumps({doc_id: {"text": text} for doc_id, text in ROWS})),
    ],
)
def test_what_other_programs_export(tmp_path, name, content):
    assert rows_of(saved(tmp_path / name, content)) == ROWS


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_nested_field_is_a_column(tmp_path, name):
    rows = [{"id": doc_id, "fields": {"summary": "un mot", "body": {"plain": text}}} for doc_id, text in ROWS]
    path = write_rows(tmp_path / name, rows)
    assert rows_of(path, text_column="fields.body.plain") == ROWS
    with pytest.raises(InputError, match=r"'fields\.summary', 'fields\.body\.plain'"):
        rows_of(path)


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.create_sheet("old").sheet_state = "hidden"
    for sheet, text in zip(book, ["neuf", "vieux"], strict=True):
        sheet["A1"], sheet["A2"] = "text", text
    book.save(path)
    assert [read_back(path, "text", lang="fr", table=table) for table in (None, "old")] == [["neuf"], ["vieux"]]


def test_quotes_at_the_ends_of_two_texts_do_not_join_the_rows_of_an_unquoted_tsv(tmp_path):
    rows = [("1", '"Late again, said the driver'), ("2", "The bread was warm"), ("3", 'The screen measures 15"')]
    content = "Export\n" + "".join("\t".join(row) + "\n" for row in [("id", "text"), *rows])
    assert rows_of(saved(tmp_path / "a.tsv", content)) == rows


def test_a_quoted_text_in_a_tsv_keeps_its_tabs_and_line_breaks(tmp_path):
    rows = [("1", "The bread\twas warm\nand the crust was hard"), ("2", 'The train was "late"')]
    assert rows_of(saved(tmp_path / "a.tsv", as_csv([("id", "text"), *rows], delimiter="\t"))) == rows
