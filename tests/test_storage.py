"""Results in a storage. A folder serves as one in `make test`, and a real S3 server under the `cluster` marker."""

import os
import pickle
import random
import shutil
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import polytopic
from polytopic.locations import find, location
from polytopic.pipelines.deployment import _state_of_files
from polytopic.store import files
from polytopic.store.outputs import Output
from polytopic.store.project import Project
from s3_server import KEY, SECRET, closed_port
from support import THEMES, planted, query, read_back, results, write_rows

MUSIC = {"mus": "violin cello flute trumpet oboe harp piano drum banjo"}
on_s3 = pytest.mark.cluster
also_on_s3 = pytest.mark.parametrize("storage", ["folder", pytest.param("s3", marks=on_s3)], indirect=True)


@pytest.fixture
def storage(request, tmp_path):
    return (
        tmp_path / "storage"
        if getattr(request, "param", "folder") == "folder"
        else request.getfixturevalue("bucket") / "my projects"
    )


@pytest.fixture
def run(command, tmp_path):
    """Run on some rows, or on the last ones, and return what was printed."""

    def run(*options, rows=None, out="project", status=0):
        inputs = [write_rows(tmp_path / "notes.jsonl", rows)] if rows else []
        found, printed = command("run", *inputs, "--out", tmp_path / out, *options)
        assert found == status, printed
        return printed

    return run


def contents(place):
    return {path: files.read_bytes(path) for path in find(place, "**/*")}


@contextmanager
def requests_made(monkeypatch):
    """Note the method and options of each request on its way to the server."""
    from s3fs import S3FileSystem

    requests, send = [], S3FileSystem._call_s3

    def noting(self, method, *arguments, **options):
        requests.append((method, options))
        return send(self, method, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(S3FileSystem, "_call_s3", noting)
        yield requests


def topics_of(project):
    return dict(query(project, "SELECT doc_id, topic_id FROM current_topics"))


def all_tables(warehouse):
    with duckdb.connect(warehouse, read_only=True) as database:
        names = [name for (name,) in database.execute("SHOW TABLES").fetchall()]
        return {name: database.execute(f"FROM {name} ORDER BY ALL").fetchall() for name in names}


@also_on_s3
def test_results_move_there_and_back_with_their_ids_and_kept_documents(run, storage, tmp_path):
    project = tmp_path / "project"
    run("--keep-earlier", rows=planted())
    before = topics_of(project)
    files.write_bytes(own := storage / "data/mine/notes.txt", b"mine")
    assert "Moving the results" in run("--storage", storage, rows=planted(MUSIC))
    assert not find(project, "data/**/*")
    assert before.items() < topics_of(project).items()
    for name in ("warehouse.duckdb", "report/notes.html", "polytopic.toml"):
        assert files.read_bytes(storage / name) == (project / name).read_bytes()
    assert len(polytopic.load(project).top_words()) == 4

    settings = project / "polytopic.toml"
    settings.write_text(settings.read_text().replace("storage =", "# storage ="))
    assert len(polytopic.load(project).top_words()) == 4
    assert "up to date" in run()
    assert list(contents(storage)) == [own]
    assert len(polytopic.load(project).labels_) == 84 + 36


@on_s3
def test_a_storage_has_one_owner(run, bucket, tmp_path):
    storage = bucket / "results"
    run("--storage", storage, rows=planted())
    stored, before = contents(storage), topics_of(tmp_path / "project")
    assert "another project's" in run("--storage", storage, rows=planted(THEMES | MUSIC), out="other", status=2)
    shutil.copytree(tmp_path / "project", tmp_path / "copy")
    assert "--take-over" in run(out="copy", status=2)
    run("--storage", "", out="copy")
    assert "results of its own" in run("--storage", storage, "--take-over", out="copy", status=2)
    assert contents(storage) == stored

    run("--storage", storage, "--take-over", rows=planted(THEMES | MUSIC), out="heir")
    assert before.items() < topics_of(tmp_path / "heir").items()
    assert "--take-over" in run(status=2)


def test_an_interrupted_move_loses_nothing_and_is_finished_later(run, storage, tmp_path, monkeypatch):
    project = tmp_path / "project"
    run(rows=planted())
    for failing in ("copy", "remove_stored"):
        with monkeypatch.context() as patch:
            patch.setattr(f"polytopic.store.storage.{failing}", lambda *_: open(tmp_path))  # noqa: PTH123, SIM115
            run("--storage", storage, status=1)
        assert len(polytopic.load(project).top_words()) == 3
    run()
    assert not find(project, "data/**/*")
    assert query(project, "SELECT revision FROM revision") == [(1,)]


@pytest.mark.parametrize("lost", ["**/*", "data/**/*"])
def test_an_emptied_storage_does_not_pass_for_a_new_project(run, storage, lost):
    run("--storage", storage, rows=planted())
    for path in find(storage, lost):
        files.remove(path)
    left = find(storage, "**/*")
    assert "no longer at" in run(status=2)
    assert "no longer at" in run("--storage", "", status=2)
    assert find(storage, "**/*") == left
    assert "start anew" in run("--take-over")
    assert files.read_bytes(storage / "report/notes.html")


@pytest.mark.parametrize(
    "url",
    [
        f"s3://{KEY}:{SECRET}@bucket/notes.csv",
        f"s3://{KEY}:a/b+{SECRET}@bucket/notes.csv",
        f"S3://bucket/notes.csv?X-Amz-Credential={SECRET}",
        f"s3://bucket/notes.csv?region=eu&secret_key={SECRET}",
        f"https://{KEY}:{SECRET}@127.0.0.1/notes.csv",
        f"s3:/{KEY}:{SECRET}@bucket/notes.csv",
    ],
)
def test_a_url_with_credentials_is_refused_and_not_repeated(command, tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    notes = write_rows(tmp_path / "notes.csv", planted())
    attempts = [
        ["run", url, "--out", "project"],
        ["run", notes, "--out", url],
        ["run", notes, "--out", "project", "--storage", url],
        ["assign", url, "--out", "project", "--to", "rows.parquet"],
        ["assign", notes, "--out", "project", "--to", url],
    ]
    for name, text in enumerate(['storage = "{}"', 'corpora.a.sources = ["{}"]', 'corpora.a.sources = "{}"']):
        files.write_bytes(tmp_path / str(name) / "polytopic.toml", text.format(url).encode())
        attempts.append(["run", "--out", name])
    for arguments in attempts:
        status, printed = command(*arguments)
        assert status == 2 and "s3://BUCKET/" in printed and SECRET not in printed
    with pytest.raises(polytopic.InputError, match="a folder on this machine"):
        polytopic.load(url)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "1", "2", "notes.csv"]


def test_a_local_project_loads_no_library_for_s3(run, tmp_path):
    run(rows=planted())
    code = "import sys, polytopic.pipelines.cli as cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, "run", "--out", tmp_path / "project"], text=True)
    assert "pyarrow" in loaded.split() and not {"upath", "fsspec", "s3fs"} & set(loaded.split())


@on_s3
def test_all_on_s3_equals_the_local_run(run, command, bucket, tmp_path):
    german = {
        "bak": "Mehl Hefe Teig Ofen Kruste Butter Zucker Brot",
        "sai": "Mast Anker Hafen Ruder Kiel Flut Segel Boot",
    }
    for name, rows in {"en.csv": planted(), "more/de.parquet": planted(german, "de")}.items():
        files.copy(write_rows(tmp_path / "notes" / name, rows), bucket / "notes" / name)
    run(tmp_path / "notes", out="local")
    run(bucket / "notes", "--storage", bucket / "results")
    files.copy(bucket / "results/warehouse.duckdb", tmp_path / "published.duckdb")
    assert all_tables(tmp_path / "published.duckdb") == all_tables(tmp_path / "local/warehouse.duckdb")
    assert len(results(tmp_path / "project")["documents"]) == 84 + 56

    answers = []
    for place, out in ((tmp_path, tmp_path / "local"), (bucket, tmp_path / "project")):
        assert command("assign", place / "notes/*.csv", "--out", out, "--to", place / "rows.parquet")[0] == 0
        assert command("assign", place / "notes", "--out", out, "--to", place / "notes/rows.parquet")[0] == 2
        answers.append((files.read_parquet(place / "rows.parquet"), command("explore", "--out", out, "show", 1)))
    assert answers[0] == answers[1] and len(answers[0][0]) == 84 and answers[0][1][0] == 0

    for content in (contents(bucket) | contents(tmp_path / "project")).values():
        assert KEY.encode() not in content and SECRET.encode() not in content


@on_s3
def test_files_prefixes_and_globs_are_found_as_on_disk(bucket, tmp_path):
    names = ["a.csv", "a [1].csv", "b #2+é%20.jsonl", "x/y=1/c.parquet", "x/.hidden/d.csv", "x-1/e.csv", "x/f.txt"]
    for number, name in enumerate(names):
        path = write_rows(tmp_path / "in" / name, [{"id": f"{number}", "text": f"The kettle number {number} leaks."}])
        files.copy(path, bucket / "in" / name)
    bucket.fs.pipe_file(f"{bucket.drive}/in/empty/", b"")
    for source in ("", "x", "x/", "*.csv", "**/*.csv", "x*", "x/**", "x/*/?.parquet", "[ab]*", *names[:4]):
        there = location(f"{bucket}in/{source}")
        assert read_back(there, "source", "text") == read_back(tmp_path / "in" / source, "source", "text")
    assert len(read_back(bucket, "text")) == 6
    with pytest.raises(polytopic.InputError, match="There is no file s3://"):
        read_back(bucket / "in/a", "text")
    files.write_bytes(bucket / "broken.parquet", b"no Parquet")
    with pytest.raises(polytopic.InputError, match=f"^{bucket}broken.parquet is damaged"):
        read_back(bucket / "broken.parquet", "text")


@on_s3
def test_only_changes_are_downloaded_and_what_is_removed_is_gone(run, bucket, tmp_path, monkeypatch):
    def upload(rows):
        (bucket / "notes.csv").write_bytes(write_rows(tmp_path / "notes.csv", rows).read_bytes())

    def holders(place):
        return [
            path
            for path, content in contents(place).items()
            if "zanzibar"
            in str(pq.read_table(pa.py_buffer(content)).to_pylist() if path.suffix == ".parquet" else content)
        ]

    upload([*planted(), {"id": "gone", "lang": "en", "text": "flour yeast dough zanzibar"}])
    run(bucket / "notes.csv", "--storage", storage := bucket / "results")
    run(bucket / "notes.csv", "--corpus", "second")
    assert holders(storage)
    watched = _state_of_files(project := Project(tmp_path / "project"))

    with requests_made(monkeypatch) as requests:
        assert "up to date" in run()
    downloaded = [options["Key"] for method, options in requests if method == "get_object"]
    assert all(key.endswith((".json", ".html")) for key in downloaded)
    assert len(requests) < 2 * len(find(storage, "**/*"))
    assert {method for method, _ in requests} == {"get_object", "head_object", "list_objects_v2"}
    assert _state_of_files(project) == watched

    upload(planted())
    assert _state_of_files(project) != watched
    project.settings_path.write_text(project.settings_path.read_text().partition("[corpora.second]")[0])
    damaged = next(iter(find(storage, "data/tokens/corpus=notes/**/*")))
    damaged.write_bytes(b"overwritten")
    run()
    assert not holders(storage) and not holders(project.folder)
    assert [path.name for path in find(storage, "report/*")] == ["notes.html"]


@on_s3
def test_a_failure_is_explained_and_leaves_the_results(run, bucket, tmp_path, monkeypatch):
    unreachable = {"AWS_ENDPOINT_URL": f"http://{KEY}:{SECRET}@127.0.0.1:{closed_port()}", "AWS_MAX_ATTEMPTS": "1"}
    files.write_bytes(tmp_path / "project/polytopic.toml", f'storage = "{bucket}"\nnightly.retries = 0'.encode())
    run(rows=planted())
    before = contents(bucket), results(tmp_path / "project")
    for variables, status, message in [
        (unreachable, 1, "Could not reach s3://"),
        ({"AWS_ENDPOINT_URL": f"127.0.0.1:{closed_port()}"}, 2, "not valid"),
        ({"AWS_SECRET_ACCESS_KEY": f"{SECRET}-wrong"}, 2, "was refused"),
        ({"AWS_ACCESS_KEY_ID": f"{KEY}-wrong"}, 2, "was refused"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, 2, "no credentials"),
    ]:
        with mock.patch.dict(os.environ, variables):
            printed = run(rows=planted(THEMES | MUSIC), status=status)
        assert message in printed and KEY not in printed and SECRET not in printed
    assert (contents(bucket), results(tmp_path / "project")) == before

    # Halfway through a run, so that Dagster stores the error.
    with mock.patch.dict(os.environ), monkeypatch.context() as patch:
        patch.setattr(Output, "build", lambda *both, build=Output.build: os.environ.update(unreachable) or build(*both))
        assert "Could not reach s3://" in run(status=1)
    kept = b"".join(contents(tmp_path / "project").values())
    assert b"Could not reach" in kept and KEY.encode() not in kept and SECRET.encode() not in kept
    assert (contents(bucket), results(tmp_path / "project")) == before


@on_s3
def test_a_column_is_read_without_the_others(bucket, monkeypatch):
    table = pa.table({"n": range(1000), "text": [random.Random(n).randbytes(5000) for n in range(1000)]})
    files.write_parquet(path := bucket / "texts.parquet", table)
    with requests_made(monkeypatch) as requests:
        assert files.read_parquet(path, ["n"]) == table.select(["n"])
    ranges = [options["Range"].removeprefix("bytes=").split("-") for name, options in requests if name == "get_object"]
    assert 0 < sum(int(last) - int(first) for first, last in ranges) < 100_000


@on_s3
def test_a_missing_bucket_is_named_and_not_created(run, bucket):
    assert "There is no bucket missing" in run("--storage", "s3://missing/results", rows=planted(), status=2)
    assert "There is no bucket missing" in run("s3://missing/notes.csv", status=2)
    assert not bucket.fs.exists("missing")


@on_s3
def test_an_output_travels_to_another_process_without_credentials(bucket, tmp_path):
    output = Output(location(str(bucket)) / "data", "tokens", "notes", "en", "0")
    output.build(lambda: output.write("tokens", pa.table({"n": [1, 2]})) or {})
    sent = pickle.dumps(output)
    assert SECRET.encode() not in sent and KEY.encode() not in sent
    code = "import pickle, sys; out = pickle.load(sys.stdin.buffer); out.write('copy', out.table('tokens'))"
    subprocess.run([sys.executable, "-c", code], input=sent, check=True, cwd=tmp_path)
    (written,) = find(bucket, "data/copy/**/*")
    assert files.read_parquet(written)["n"].to_pylist() == [1, 2]


def test_a_missing_extra_is_named(tmp_path):
    code = "import sys, polytopic.pipelines.cli as cli; sys.modules['s3fs'] = None; sys.exit(cli.main(sys.argv[1:]))"
    arguments = ["run", "s3://bucket/notes.csv", "--out", tmp_path]
    ended = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert ended.returncode == 2 and "polytopic[s3]" in ended.stderr
