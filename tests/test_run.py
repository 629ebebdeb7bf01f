import shutil
import subprocess
import sys

import dagster as dg
import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import adjusted_mutual_info_score

from polytopic import TopicModel
from polytopic.pipelines.cli import main
from support import LANGUAGES, demo, planted, query, results, stored_files, texts_of, write_rows


@pytest.fixture(scope="module")
def demo_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "--out", str(folder)]) == 0
    return folder


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_run_gives_what_the_python_class_gives(demo_project, lang):
    rows = demo(lang)
    model = TopicModel(lang).fit(texts_of(rows))
    position = {row["id"]: n for n, row in enumerate(rows)}
    shares = np.zeros((len(rows), len(model.top_words())))
    sql = "SELECT doc_id, topic_id, weight FROM document_topics WHERE lang = ? AND model = 'community'"
    for doc_id, topic_id, weight in query(demo_project, sql, lang):
        shares[position[doc_id], topic_id] = weight
    assert np.array_equal(shares, model.transform(texts_of(rows)))
    sql = "SELECT topic_id, list(term ORDER BY rank) FROM topic_terms WHERE lang = ? AND model = 'community' GROUP BY 1"
    assert dict(query(demo_project, sql, lang)) == model.top_words(50)


def test_the_warehouse_tables_agree_with_each_other(demo_project):
    assert query(demo_project, "SELECT status, count(*), count(date) FROM documents GROUP BY 1") == [("ok", 1440, 1440)]
    joint = "SELECT lang, topic_id, name, n_documents FROM topics WHERE model = 'joint' ORDER BY ALL"
    assert query(demo_project, joint) == query(
        demo_project, "SELECT lang, topic_id, name, count(*) FROM current_topics GROUP BY ALL ORDER BY ALL"
    )
    labels, topics = zip(
        *query(demo_project, "SELECT label, topic_id FROM current_topics WHERE lang = 'hi'"), strict=True
    )
    ami = "SELECT value FROM topic_metrics WHERE lang = 'hi' AND model = 'joint' AND metric = 'ami'"
    assert query(demo_project, ami) == [(pytest.approx(adjusted_mutual_info_score(labels, topics)),)]
    agreement = query(demo_project, "SELECT value FROM language_consistency WHERE metric = 'ami'")
    assert len(agreement) == 2 * 15
    assert min(agreement) > (0.9,)


def test_the_parquet_can_be_read_without_polytopic(demo_project):
    for table in ("tokens", "terms", "graph", "topics"):
        found = duckdb.execute(
            "SELECT DISTINCT corpus, lang FROM read_parquet(?) ORDER BY ALL",
            [f"{demo_project}/data/{table}/**/*.parquet"],
        )
        assert found.fetchall() == [("demo", lang) for lang in LANGUAGES]


def test_the_run_is_in_dagsters_history_without_any_text(demo_project):
    with dg.DagsterInstance.from_config(str(demo_project / ".dagster")) as instance:
        assert not instance.telemetry_enabled
        assert instance.get_materialized_partitions(dg.AssetKey("graph")) == {f"demo|{lang}" for lang in LANGUAGES}
    history = b"".join(path.read_bytes() for path in (demo_project / ".dagster").rglob("*") if path.is_file())
    assert not any(text[:30].encode() in history for text in texts_of(demo("en")))


def test_a_moved_project_runs_again_and_redoes_nothing(demo_project, tmp_path, command):
    moved = shutil.copytree(demo_project, tmp_path / "moved")
    before = stored_files(moved / "data")
    status, printed = command("run", "--out", moved)
    assert status == 0
    assert " s)" not in printed
    assert stored_files(moved / "data") == before
    assert results(moved) == results(demo_project)


def test_formats_and_row_order_give_the_same_result(tmp_path, command):
    found = []
    for ending, rows in (("parquet", planted()), ("csv", planted()[::-1]), ("jsonl", planted())):
        status, printed = command("run", write_rows(tmp_path / f"p.{ending}", rows), "--out", tmp_path / ending)
        assert status == 0
        assert "tokens" in printed and "yeast" in printed and "warehouse.duckdb" in printed
        found.append(results(tmp_path / ending))
    assert found[0] == found[1] == found[2]
    assert [topic[-2] for topic in found[0]["topics"]] == [28, 28, 28]


def test_options_are_saved_and_the_users_comments_stay(tmp_path, command):
    source = write_rows(tmp_path / "p.csv", [{"body": text} for text in texts_of(planted())])
    out = tmp_path / "out"
    assert command("run", source, "--out", out, "--lang", "en", "--text-column", "body", "--topics", 2)[0] == 0
    assert query(out, "SELECT count(*) FROM topics WHERE level = 1") == [(2,)]
    settings = out / "polytopic.toml"
    settings.write_text("# mine\n" + settings.read_text())
    assert command("run", "--out", out, "--topics", 3)[0] == 0
    assert query(out, "SELECT count(*) FROM topics WHERE level = 1") == [(3,)]
    assert settings.read_text().startswith("# mine\n")


def test_a_removed_document_leaves_the_folder(tmp_path, command):
    secret = {"id": "gone", "lang": "en", "text": "flour yeast zanzibar"}
    out = tmp_path / "out"

    def holds_secret():
        return any("zanzibar" in str(pq.ParquetFile(path).read().to_pydict()) for path in out.rglob("*.parquet"))

    command("run", write_rows(tmp_path / "p.csv", [*planted(), secret]), "--out", out)
    assert holds_secret()
    command("run", write_rows(tmp_path / "p.csv", planted()), "--out", out)
    assert not holds_secret()
    assert query(out, "SELECT count(*) FROM documents") == [(84,)]


def test_corpora_share_a_warehouse_and_a_new_path_needs_a_choice(tmp_path, command):
    out, name = tmp_path / "o[1] lang=xx", "../बेकरी | it's"
    first = write_rows(tmp_path / "a" / "p.csv", planted()[:56])
    second = write_rows(tmp_path / "b" / "p.csv", planted()[28:])
    assert command("run", first, "--out", out)[0] == 0
    status, printed = command("run", second, "--out", out)
    assert status == 2 and "--add" in printed and "--replace" in printed
    assert command("run", second, "--out", out, "--replace")[0] == 0
    second.unlink()
    assert command("run", first, "--out", out, "--corpus", name)[0] == 0
    sql = "SELECT corpus, min(doc_id), count(*) FROM current_topics GROUP BY 1 ORDER BY 1"
    assert query(out, sql) == [(name, "bak01", 56), ("p", "ast01", 56)]
    assert {path.name for path in tmp_path.iterdir()} == {"a", "b", out.name}


def test_a_language_with_too_few_documents_does_not_fail_the_run(tmp_path, command):
    strays = [
        {"id": "x1", "lang": "fr", "text": "Le four du boulanger est chaud."},
        {"id": "x2", "lang": "pt", "text": "O forno do padeiro está quente."},
        {"id": "x3", "lang": "en", "text": "the of and"},
        {"id": "x4", "lang": "en", "text": "  "},
    ]
    assert command("run", write_rows(tmp_path / "p.csv", planted() + strays), "--out", tmp_path)[0] == 0
    assert query(tmp_path, "SELECT doc_id, status FROM current_topics WHERE topic_id IS NULL ORDER BY 1") == [
        ("x1", "too few to model"),
        ("x2", "unsupported language"),
        ("x3", "no usable word"),
        ("x4", "empty"),
    ]


@pytest.fixture(scope="module")
def planted_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    assert main(["run", str(write_rows(folder / "p.csv", planted())), "--out", str(folder)]) == 0
    return folder


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,lang,title,body\n1,en,a b,c d\n", [], "--text-column"),
        (None, ["--label-column", "section"], "'section'"),
        (None, ["--lang", "pt"], "de, en, es, fr, hi, it"),
        (None, ["--method", "magic"], "community"),
        ("lang,text\npt,olá\n", [], "not supported"),
        ("text\nO forno do padeiro está quente e o pão não está pronto.\n", [], "'pt' is not supported"),
        (None, ["--lang", "fr"], "--lang-column"),
        (None, ["--date-order", "dayfirst"], "Did you mean 'day-first'?"),
        (None, ["--carry", "region"], "'region'"),
        ("id,lang,text\n7,en,flour yeast\n7,en,mast anchor\n", [], "'7'"),
        ("date,text\n04/09/2025,flour yeast\n", [], "--date-order"),
        ("id,lang,text\n", [], "no documents"),
        ("", [], "no documents"),
        ("lang,text\nen,The kettle leaks.\n", [], "1 document"),
    ],
)
def test_a_refusal_is_one_message_and_changes_nothing(planted_project, tmp_path, command, content, options, message):
    out = shutil.copytree(planted_project, tmp_path / "out")
    if content is not None:
        (out / "p.csv").write_text(content, encoding="utf-8")
    before = stored_files(out)
    status, printed = command("run", out / "p.csv", "--out", out, *options)
    assert status == 2
    assert message in printed.splitlines()[-1]
    assert printed.count("polytopic:") == 1 and "Traceback" not in printed
    assert stored_files(out) == before


def test_a_mistyped_setting_is_refused_with_the_nearest(planted_project, tmp_path, command):
    out = shutil.copytree(planted_project, tmp_path / "out")
    with (out / "polytopic.toml").open("a") as file:
        file.write("[corpora.p.community]\nresolutoin = 2\n")
    status, printed = command("run", "--out", out)
    assert status == 2 and "Did you mean 'resolution'?" in printed


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "polytopic.pipelines", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"dagster", "duckdb", "numpy", "pyarrow", "pydantic", "scipy"}


@pytest.mark.parametrize(
    "address", ["scheduler:8786", "tcp://scheduler", "tcp://me:hunter2@scheduler:8786", "tcp://a:0"]
)
def test_a_mistyped_cluster_is_refused_without_being_quoted(tmp_path, command, address):
    status, printed = command(
        "run", write_rows(tmp_path / "p.csv", planted()), "--out", tmp_path / "o", "--cluster", address
    )
    assert status == 2 and "tcp://HOST:PORT" in printed and address not in printed and not (tmp_path / "o").exists()
