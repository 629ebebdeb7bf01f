"""Time whole processes of the command line, and a run that the Dagster UI launches."""

import json
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

import dagster as dg

from common import Material, print_table
from scale import measure

_IMPORTS = "import gc; gc.set_threshold(100_000); from polytopic.pipelines import commands, instance, runner"
_LAUNCH = """mutation {launchRun(executionParams: {selector: {jobName: "update_project",
repositoryLocationName: "polytopic.pipelines.definitions", repositoryName: "__repository__"}}) {__typename}}"""


def _start_up() -> float:
    """Return the seconds that Python takes to start, import polytopic and Dagster, and end."""
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", _IMPORTS], check=True)
    return time.perf_counter() - start


def _in_assets(project: Path) -> Counter[str]:
    """Return the seconds from the start of each asset's step to its first output, over all partitions."""
    seconds = Counter[str]()
    with dg.DagsterInstance.from_config(str(project / ".dagster")) as instance:
        for run in instance.get_runs():
            starts: dict[str, float] = {}
            for entry in instance.all_logs(run.run_id) if run.job_name != "update_project" else ():
                if entry.dagster_event_type == dg.DagsterEventType.STEP_START:
                    starts[str(entry.step_key)] = entry.timestamp
                elif entry.dagster_event_type == dg.DagsterEventType.STEP_OUTPUT and entry.step_key in starts:
                    seconds[entry.step_key] += entry.timestamp - starts.pop(entry.step_key)  # type: ignore[assignment]
    return seconds


def _command(*arguments: str | Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        whole = measure(*arguments, "--out", folder)["whole"]
        assets, start_up = _in_assets(Path(folder)), _start_up()
    parts = {"start-up": start_up, "orchestration": whole.seconds - start_up - assets.total()}
    return {"whole": whole.seconds, "peak MiB": whole.peak_mib, **parts, **dict(reversed(assets.items()))}


def _from_the_ui(corpus: Path) -> dict[str, float]:
    """Time a first run, from the request that launches it to the UI's news of its end."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(query: str) -> str:
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        with suppress(OSError):
            return (
                direct.open(urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)).read().decode()
            )
        return ""

    def wait_for(query: str, answer: str) -> None:
        deadline = time.monotonic() + 300
        while answer not in (reply := ask(query)):
            if "FAILURE" in reply or time.monotonic() > deadline:
                raise RuntimeError(f"The UI answered {reply!r}")
            time.sleep(0.25)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "polytopic.toml").write_text(f"[corpora.timed]\nsources = [{json.dumps(str(corpus.resolve()))}]\n")
        command = [sys.executable, "-m", "polytopic.pipelines", "ui", "--out", folder, "--port", str(port)]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                wait_for("{assetNodes {assetKey {path}}}", "warehouse")
                start = time.perf_counter()
                ask(_LAUNCH)
                wait_for(
                    '{runsOrError(filter: {pipelineName: "update_project"}) {... on Runs {results {status}}}}',
                    "SUCCESS",
                )
                whole = time.perf_counter() - start
            finally:
                server.send_signal(signal.SIGINT)
        assets = _in_assets(Path(folder))
    return {"whole": whole, "orchestration": whole - assets.total(), **assets}


def print_commands(material: Material, runs: int) -> None:
    big, small = material.corpus("20ng"), material.corpus("bbc")
    commands: dict[str, tuple[str | Path, ...]] = {
        "`run` 20ng": ("run", big),
        "`demo`": ("demo",),
        "`run` bbc": ("run", small),
        "`run` europarl": ("run", material.corpus("europarl")),
    }
    turns = [{name: _command(*arguments) for name, arguments in commands.items()} for _ in range(runs)]
    columns = {name: {part: median(t[name][part] for t in turns) for part in turns[0][name]} for name in commands}
    columns["UI, 20ng"] = _from_the_ui(big)
    rows: dict[str, dict[str, str]] = {}
    for name, parts in columns.items():
        for part, figure in parts.items():
            rows.setdefault(part, {"Seconds": part})[name] = f"{figure:,.{0 if part == 'peak MiB' else 1}f}"
    print_table(list(rows.values()))
    print_table(
        [
            {"Command": name, "Peer": f"{peer} on {corpus.stem}", "Its seconds": f"{seconds:.1f}"}
            | {"Ours ÷ its": f"{columns[name]['whole'] / seconds:.2f}"}
            for name, peer, corpus in (("`run` 20ng", "tomotopy", big), ("`demo`", "gensim-lda", small))
            for seconds in [material.peer(peer, corpus, "en")["seconds"]]
        ]
    )
