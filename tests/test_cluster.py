import asyncio
import shutil
import socket
import time
from pathlib import Path

import pytest

import polytopic
from dask_cluster import WITHOUT_POLYTOPIC, dask_cluster
from polytopic.store import files
from polytopic.store.cluster import Cluster
from polytopic.store.manifests import current_manifest
from polytopic.store.project import Project
from s3_server import KEY, SECRET, closed_port
from support import demo, planted, query, stored_files, write_rows

pytestmark = pytest.mark.cluster
ROWS = [row | {"date": f"2025-0{1 + n % 9}-10"} for n, row in enumerate(demo("en"))]
BY_WORKERS = ("tokens", "term_uses", "document_topics", "document_subtopics")


def everything(out):
    return {table: query(out, f"FROM {table} ORDER BY ALL") for (table,) in query(out, "SHOW TABLES")}


def fingerprints(out):
    (entry,) = current_manifest(Project(out))["corpora"].values()
    return [output["fingerprint"] for output in entry["outputs"]]


@pytest.fixture
def cluster(tmp_path):
    pytest.importorskip("distributed")
    with dask_cluster(tmp_path / "cluster") as started:
        yield started


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    def run_in(folder, rows, *options, status=0, shard_bytes=10**7):
        monkeypatch.setattr("polytopic.texts.SHARD_BYTES", shard_bytes)
        found, printed = command("run", write_rows(tmp_path / "p.jsonl", rows), "--out", tmp_path / folder, *options)
        assert found == status, printed
        return printed

    return run_in


def spy_on(monkeypatch, owner, name, note):
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: note(*given) or original(*given, **named))


def test_workers_give_one_machines_results_even_if_one_is_killed(bucket, cluster, run, tmp_path, monkeypatch):
    import cloudpickle

    cluster.add_workers("one", "other")
    run("alone", ROWS)
    written, read, recipes, killed = [], [], [], {}

    def kill_halfway(*_):
        if killed or len(list(bucket.glob("p/data/tokens/**/*.parquet"))) < 4:
            return
        worker = max((busy := cluster.client.processing()), key=lambda one: len(busy[one]))
        killed["done"] = cluster.client.run(lambda dask_worker: dask_worker.state.executed_count, workers=[worker])
        cluster.workers[worker].kill()
        killed["parts"] = len(list(bucket.glob("p/data/tokens/**/*.parquet")))

    spy_on(monkeypatch, files, "write_bytes", lambda path, _: written.append(str(path)))
    spy_on(monkeypatch, files, "open_parquet", lambda path: read.append(str(path)))
    spy_on(monkeypatch, Cluster, "__call__", lambda _, make, count: recipes.append(cloudpickle.dumps(make)))
    spy_on(monkeypatch, Cluster, "_part", kill_halfway)
    printed = run("spread", ROWS, "--storage", bucket / "p", "--cluster", cluster.address, shard_bytes=3000)

    assert everything(tmp_path / "spread") == everything(tmp_path / "alone")
    assert fingerprints(tmp_path / "spread") == fingerprints(tmp_path / "alone")
    ((worker, n_done),) = killed["done"].items()
    assert n_done > 1 and 4 <= killed["parts"] < len(list(bucket.glob("p/data/tokens/**/*.parquet")))
    (removal,) = (event for _, event in cluster.client.get_events(worker) if "processing-tasks" in event)
    assert any(key.startswith("shard-") for key in (*removal["processing-tasks"], *removal["lost-computed-tasks"]))
    assert any("/texts/" in path for path in written) and any("/topics/" in path for path in read)
    assert not [path for path in written for table in BY_WORKERS if f"/{table}/" in path]
    assert not [path for path in read if "/tokens/" in path or "/term_uses/" in path]
    assert not cluster.files() and not list(bucket.glob("p/**/probe-*"))

    here = [path for path in (*(tmp_path / "spread").rglob("*"), *cluster.folder.glob("*.log")) if path.is_file()]
    seen = [
        printed.encode(),
        *recipes,
        *map(Path.read_bytes, here),
        *bucket.fs.cat(bucket.fs.find(bucket.path)).values(),
    ]
    assert len(recipes) > 10 and not any(KEY.encode() in one or SECRET.encode() in one for one in seen)


def test_later_nights_languages_and_methods_on_a_shared_folder(cluster, run, tmp_path, monkeypatch):
    cluster.add_workers("one", "other")
    monkeypatch.setattr("polytopic.store.tokens.SMALL_SHARD", 2000)
    rows = ROWS + demo("de")
    nights = [
        (rows[10:], ["--method", "community", "--method", "lda", "--topics", 6]),
        (rows[:-5], ["--window-days", 150]),
        (rows, ["--frozen"]),
    ]
    for of_night, options in nights:
        run("alone", of_night, *options)
        run("spread", of_night, *options, "--cluster", cluster.address, shard_bytes=20_000)
        assert everything(tmp_path / "spread") == everything(tmp_path / "alone")
    assert not cluster.files()
    assert "Everything is up to date" in run("spread", rows, "--cluster", "")
    assert "cluster" not in (tmp_path / "spread/polytopic.toml").read_text()


def test_a_cluster_that_cannot_work_leaves_the_last_results(cluster, run, tmp_path, monkeypatch):
    run("out", planted())
    before = stored_files(tmp_path / "out")

    def refusal(address, status):
        start, printed = time.monotonic(), run("out", ROWS, "--force", "--cluster", address, status=status)
        assert time.monotonic() - start < 60 and stored_files(tmp_path / "out") == before
        return printed

    def with_worker(name, **how):
        for process in cluster.workers.values():
            process.kill()
        while cluster.client.nthreads():
            time.sleep(0.1)
        cluster.add_workers(name, **how)
        return cluster.address

    assert "No Dask scheduler answers at" in refusal(f"tcp://127.0.0.1:{closed_port()}", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "No Dask scheduler answers at" in refusal(f"tcp://127.0.0.1:{silent.getsockname()[1]}", 1)
    assert "needs certificates" in refusal(cluster.address.replace("tcp", "tls"), 2)
    assert "has no workers" in refusal(cluster.address, 1)
    assert "lacks this version of polytopic" in refusal(with_worker("bare", prelude=WITHOUT_POLYTOPIC), 2)
    assert "No Dask scheduler answers at" in refusal(next(iter(cluster.workers)), 1)
    other = shutil.copytree(Path(polytopic.__file__).parent, tmp_path / "other/polytopic")
    (other / "text/words.py").write_text((other / "text/words.py").read_text() + "NOUN_SHARE = 0.4\n")
    address = with_worker("changed", variables={"PYTHONPATH": str(other.parent)})
    assert "has polytopic build" in refusal(address, 2)
    # As for a worker that joins in the middle of a run.
    monkeypatch.setattr(Cluster, "check", lambda _: None)
    assert "has polytopic build" in refusal(address, 2)


def test_a_cluster_works_beside_a_notebooks_event_loop(cluster, tmp_path):
    async def cell():
        return list(Cluster(cluster.address, tmp_path)(lambda index: index * index, 3))

    cluster.add_workers("one")
    assert asyncio.run(cell()) == [0, 1, 4]


def test_data_that_the_workers_cannot_see_is_refused(cluster, run, tmp_path, monkeypatch):
    cluster.add_workers("one")
    monkeypatch.chdir(tmp_path)
    # Like a folder on one machine's own disk, this path is another place for each process.
    printed = run("out", ROWS, "--storage", "/proc/self/cwd/results", "--cluster", cluster.address, status=2)
    assert "does not see the project's data" in printed and not cluster.files()


@pytest.mark.parametrize(("lost", "message"), [("workers", "has no workers"), ("scheduler", "Dask scheduler")])
def test_a_cluster_lost_halfway_stops_the_run(cluster, run, tmp_path, monkeypatch, lost, message):
    cluster.add_workers("one")
    run("out", planted())
    with (tmp_path / "out/polytopic.toml").open("a") as settings:
        settings.write("\n[nightly]\nretries = 0\n")
    before, calls = everything(tmp_path / "out"), []

    def kill_later(*_):
        calls.append(None)
        for process in (cluster.workers.values() if lost == "workers" else [cluster.scheduler]) if calls[4:] else ():
            process.kill()

    spy_on(monkeypatch, Cluster, "_part", kill_later)
    assert message in run("out", ROWS, "--force", "--cluster", cluster.address, status=1, shard_bytes=3000)
    assert everything(tmp_path / "out") == before
    run("out", ROWS, "--force")
    assert query(tmp_path / "out", "SELECT count(*) FROM documents") == [(len(ROWS),)]
