import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

from support import planted, query, write_rows

pytestmark = pytest.mark.server


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.5)
    return result


@pytest.fixture
def graphql(tmp_path, command):
    assert command("run", write_rows(tmp_path / "p.csv", planted()), "--out", tmp_path)[0] == 0
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [sys.executable, "-m", "polytopic.pipelines", "ui", "--out", tmp_path, "--port", str(port)]
    server = subprocess.Popen(arguments, cwd=tmp_path, start_new_session=True)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(text):
        assert server.poll() is None, "the UI ended"
        body, headers = json.dumps({"query": text}).encode(), {"Content-Type": "application/json"}
        try:
            with direct.open(urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)) as reply:
                return json.load(reply)["data"]
        except OSError:
            return None

    yield ask
    server.send_signal(signal.SIGINT)
    try:
        server.wait(30)
    except subprocess.TimeoutExpired:
        os.killpg(server.pid, signal.SIGKILL)


def test_the_ui_shows_earlier_runs_and_launches_new_ones(graphql, tmp_path):
    def statuses():
        return [
            run["status"] for run in graphql("{runsOrError {... on Runs {results {status}}}}")["runsOrError"]["results"]
        ]

    assets = wait_for(lambda: (graphql("{assetNodes {assetKey {path}}}") or {}).get("assetNodes"))
    assert {"tokens", "terms", "graph", "topics", "warehouse"} <= {asset["assetKey"]["path"][0] for asset in assets}
    assert statuses() == ["SUCCESS"] * 4

    (tmp_path / "warehouse.duckdb").unlink()
    selector = 'repositoryLocationName: "polytopic.pipelines.definitions", repositoryName: "__repository__"'
    graphql(f'mutation {{launchRun(executionParams: {{selector: {{{selector}, jobName: "publish"}}}}) {{__typename}}}}')
    wait_for(lambda: statuses()[0] in ("SUCCESS", "FAILURE"))
    assert statuses() == ["SUCCESS"] * 5
    assert query(tmp_path, "SELECT count(*) FROM topics") == [(3,)]
