import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

from polytopic.store.chain import Chain
from polytopic.store.project import Project
from support import planted, query, write_rows

pytestmark = pytest.mark.server
REPOSITORY = 'repositoryLocationName: "polytopic.pipelines.definitions", repositoryName: "__repository__"'


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.5)
    return result


@pytest.fixture
def runs_at_once():
    return 4


@pytest.fixture
def graphql(tmp_path, command, request, runs_at_once):
    assert command("run", write_rows(tmp_path / "p.csv", planted()), "--out", tmp_path)[0] == 0
    with (tmp_path / "polytopic.toml").open("a") as file:
        file.write(getattr(request, "param", ""))
    config = tmp_path / ".dagster" / "dagster.yaml"
    config.write_text(config.read_text().replace("max_concurrent_runs: 4", f"max_concurrent_runs: {runs_at_once}"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [sys.executable, "-m", "polytopic.pipelines", "ui", "--out", tmp_path, "--port", str(port)]
    as_a_background_job = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
    server = subprocess.Popen([*as_a_background_job, *arguments], cwd=tmp_path, start_new_session=True)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(text):
        assert server.poll() is None, "the UI ended"
        body, headers = json.dumps({"query": text}).encode(), {"Content-Type": "application/json"}
        try:
            with direct.open(urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)) as reply:
                return json.load(reply)["data"]
        except OSError:
            return None

    ask.url = f"http://127.0.0.1:{port}"
    yield ask
    server.terminate()
    try:
        server.wait(150)
    except subprocess.TimeoutExpired:
        os.killpg(server.pid, signal.SIGKILL)
        pytest.fail("SIGTERM did not end the UI")


def test_the_ui_shows_earlier_runs_and_launches_new_ones(graphql, tmp_path):
    def statuses():
        return [
            run["status"] for run in graphql("{runsOrError {... on Runs {results {status}}}}")["runsOrError"]["results"]
        ]

    assets = wait_for(lambda: (graphql("{assetNodes {assetKey {path}}}") or {}).get("assetNodes"))
    assert {"tokens", "terms", "graph", "topics", "warehouse"} <= {asset["assetKey"]["path"][0] for asset in assets}
    assert statuses() == ["SUCCESS"] * 4
    assert graphql("{shouldShowNux}") == {"shouldShowNux": False}

    (tmp_path / "warehouse.duckdb").unlink()
    graphql(
        f'mutation {{launchRun(executionParams: {{selector: {{{REPOSITORY}, jobName: "publish"}}}}) {{__typename}}}}'
    )
    wait_for(lambda: statuses()[0] in ("SUCCESS", "FAILURE"))
    assert statuses() == ["SUCCESS"] * 5
    assert query(tmp_path, "SELECT count(*) FROM topics") == [(3,)]


@pytest.mark.parametrize(
    "graphql", ["".join(f'\n[corpora.{name}]\nsources = ["p.csv"]\n' for name in "qrs")], indirect=True, ids=[""]
)
@pytest.mark.parametrize("runs_at_once", [2])
def test_a_backfill_keeps_to_the_limit_on_runs(graphql, tmp_path):
    def ended():
        runs = graphql("{runsOrError(limit: 3) {... on Runs {results {status startTime endTime}}}}")["runsOrError"]
        return all(run["endTime"] for run in runs["results"]) and runs["results"]

    wait_for(lambda: (graphql("{assetNodes {assetKey {path}}}") or {}).get("assetNodes"))
    selector = f'{{partitionSetName: "read_corpus_partition_set", repositorySelector: {{{REPOSITORY}}}}}'
    # Straight into the daemon's queue: it looks for backfills only every 30 seconds.
    backfill = f'{{selector: {selector}, partitionNames: ["q", "r", "s"], forceSynchronousSubmission: true}}'
    launched = graphql(f"mutation {{launchPartitionBackfill(backfillParams: {backfill}) {{__typename}}}}")
    assert launched["launchPartitionBackfill"]["__typename"] == "LaunchBackfillSuccess"
    runs = wait_for(ended)
    assert [run["status"] for run in runs] == ["SUCCESS"] * 3
    assert max(run["startTime"] for run in runs) >= min(run["endTime"] for run in runs)
    assert [Chain(Project(tmp_path), name).documents.summary["documents"] for name in "qrs"] == [84] * 3


@pytest.mark.browser
@pytest.mark.parametrize(
    "graphql", ['\n[nightly]\nschedule = "* * * * *"\nwatch_seconds = 5\n'], indirect=True, ids=[""]
)
def test_a_click_a_schedule_and_a_sensor_each_start_a_run(graphql, browser, tmp_path):
    def succeeded(tag):
        runs = graphql("{runsOrError(filter: {statuses: [SUCCESS]}) {... on Runs {results {tags {key}}}}}")
        return runs and any({"key": tag} in run["tags"] for run in runs["runsOrError"]["results"])

    wait_for(lambda: (graphql("{assetNodes {assetKey {path}}}") or {}).get("assetNodes"))
    page = browser.new_page()
    page.set_default_timeout(90_000)
    page.route(lambda url: not url.startswith(graphql.url), lambda route: route.abort())
    page.goto(f"{graphql.url}/assets/documents?view=partitions&partition=p")
    page.get_by_role("button", name="Materialize").first.click()
    page.get_by_role("button", name="Launch 1 run").click()
    # Routed requests only go on while Playwright is the one that waits.
    wait_for(lambda: page.wait_for_timeout(500) or succeeded("dagster/from_ui"))
    page.goto(f"{graphql.url}/runs?q[0]=tag:dagster/from_ui=true")
    page.get_by_text("Success", exact=True).first.wait_for()

    write_rows(tmp_path / "p.csv", planted()[:56])
    wait_for(lambda: query(tmp_path, "SELECT count(*) FROM documents") == [(56,)])
    wait_for(lambda: succeeded("dagster/sensor_name") and succeeded("dagster/schedule_name"))
