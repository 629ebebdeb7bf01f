import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import dagster as dg
import pytest

from polytopic.pipelines.cli import main
from polytopic.store.chain import Chain
from polytopic.store.documents import store_documents
from polytopic.store.project import Project
from support import demo, query, results, stored_files, write_rows

pytestmark = pytest.mark.faults


def start(out):
    return subprocess.Popen([sys.executable, "-m", "polytopic.pipelines", "run", "--out", out])


def all_results(out):
    return results(out) | {name: query(out, f"FROM {name} ORDER BY ALL") for name in ("topic_lineage", "topic_history")}


def names(out):
    return {path.relative_to(out) for path in stored_files(out)}


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """A project whose source has changed, and the same after an undisturbed run."""
    waiting, rows = tmp_path_factory.mktemp("waiting"), demo("en")
    assert main(["run", str(write_rows(waiting / "p.csv", rows[:200])), "--out", str(waiting)]) == 0
    write_rows(waiting / "p.csv", rows[10:])
    done = shutil.copytree(waiting, tmp_path_factory.mktemp("done") / "out")
    assert start(done).wait() == 0
    return waiting, done


@pytest.mark.parametrize("seed", range(20))
def test_a_killed_run_shows_a_whole_revision_and_the_next_finishes(nights, tmp_path, command, seed):
    waiting, done = nights
    out, chance = shutil.copytree(waiting, tmp_path / "out"), random.Random(seed)
    # The moment is counted in files written, so that it falls within the work on any machine.
    before = set((out / "data").rglob("*.*"))
    n_files = chance.randrange(1, len(names(done) - names(waiting)))
    with start(out) as run:
        seen = set()
        while len(seen) < n_files and run.poll() is None:
            time.sleep(0.005)
            with suppress(FileNotFoundError):
                seen |= {path for path in (out / "data").rglob("*.*") if path.suffix != ".draft"} - before
        time.sleep(chance.random() * 0.02)
        run.kill()
    assert run.returncode < 0
    assert all_results(out) in (all_results(waiting), all_results(done))
    assert command("run", "--out", out)[0] == 0
    assert all_results(out) == all_results(done)
    assert names(out) == names(done)


def test_two_runs_at_once_take_turns(nights, tmp_path):
    out = shutil.copytree(nights[0], tmp_path / "out")
    assert [run.wait() for run in [start(out), start(out)]] == [0, 0]
    assert all_results(out) == all_results(nights[1])


def test_languages_can_be_materialised_at_once(tmp_path, command):
    (tmp_path / "polytopic.toml").write_text('[corpora.p]\nsources = ["p.csv"]\n')
    (home := tmp_path / ".dagster").mkdir()
    (home / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    with dg.DagsterInstance.from_config(str(home)) as instance:
        instance.add_dynamic_partitions("corpus", ["p"])
    environment = os.environ | {"DAGSTER_HOME": str(home), "POLYTOPIC_PROJECT": str(tmp_path)}

    def materialise(selection, partition):
        arguments = ["-m", "polytopic.pipelines.definitions", "--select", selection, "--partition", partition]
        return subprocess.Popen([sys.executable, "-m", "dagster", "asset", "materialize", *arguments], env=environment)

    stages = "tokens,terms,graph,topics,document_topics,topic_metrics"
    for n_rows in (200, 220, 240):
        write_rows(tmp_path / "p.csv", demo("en")[:n_rows] + demo("de")[:n_rows])
        store_documents(Chain(Project(tmp_path), "p"))
        assert [run.wait() for run in [materialise(stages, f"p|{lang}") for lang in ("en", "de")]] == [0, 0]
        status, printed = command("run", "--out", tmp_path)
        assert status == 0 and "tokens" not in printed
        sql = "SELECT lang, count(*) FROM current_topics WHERE lang IN (SELECT lang FROM topics) GROUP BY 1 ORDER BY 1"
        assert query(tmp_path, sql) == [("de", n_rows), ("en", n_rows)]
