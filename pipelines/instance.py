"""The project's own Dagster instance, which the command line and the UI share."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import dagster as dg

from polytopic.errors import InputError
from polytopic.store.files import replacing
from polytopic.store.project import Project

from .deployment import build_definitions
from .earlier_history import clear_earlier_history
from .jobs import register_corpora
from .run_history import written_together

_CONFIG = """\
telemetry:
  enabled: false
nux:  # the dialog that asks for an e-mail address
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 4
"""


def _home(project: Project) -> Path:
    home = project.folder / ".dagster"
    if not (home / "dagster.yaml").exists():
        with replacing(home / "dagster.yaml") as draft:
            draft.write_text(_CONFIG, encoding="utf-8")
    clear_earlier_history(home)
    return home


def open_instance(project: Project) -> dg.DagsterInstance:
    with written_together(home := _home(project)):
        return dg.DagsterInstance.from_config(str(home))


def serve_ui(project: Project, port: int) -> NoReturn:
    """Become the Dagster UI and daemon."""
    if not project.corpora:
        raise InputError(f"{project.folder} is no project yet. Make one with: polytopic run INPUT --out DIR")
    # A mistake in the schedule is told here, not in the UI's list of code locations.
    build_definitions(project.folder)
    with project.lock, open_instance(project) as instance:
        register_corpora(project, instance)
    environment = os.environ | {"DAGSTER_HOME": str(_home(project)), "POLYTOPIC_PROJECT": str(project.folder)}
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", f"{__package__}.definitions"]
    # A script's background job ignores SIGINT, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [*command, "--host", "127.0.0.1", "--port", str(port)], environment)
