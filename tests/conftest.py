import os
import shutil
import uuid

import pytest
from hypothesis import settings

from s3_server import aws_variables, closed_port, serving

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """No test can reach Amazon, whatever the user's environment says."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        del os.environ[name]
    os.environ.update(aws_variables(closed_port()))


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as failed")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--fail-on-skip"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def command(capsys):
    """Run the command line in this process. Returns its exit status and all that it printed."""
    from polytopic.pipelines.cli import main

    def run(*arguments):
        status = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.fixture(scope="session")
def first_night(tmp_path_factory):
    """A project of the planted themes. Its corpus `p` reads p.csv, which lies in the folder."""
    from polytopic.pipelines.cli import main
    from support import planted, write_rows

    folder = tmp_path_factory.mktemp("first")
    assert main(["run", str(write_rows(folder / "p.csv", planted())), "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def out(first_night, tmp_path):
    return shutil.copytree(first_night, tmp_path / "out")


@pytest.fixture
def night(out, command):
    """Overwrite the source with rows, or with a file's content, and run. Returns what was printed."""
    from support import write_rows

    def run(rows, *options, status=0):
        (out / "p.csv").write_text(rows) if isinstance(rows, str) else write_rows(out / "p.csv", rows)
        found, printed = command("run", "--out", out, *options)
        assert found == status, printed
        return printed

    return run


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, driven by Playwright. Tests that use it carry the `browser` marker."""
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium")):
        pytest.skip("needs Chromium: apt-get install chromium fonts-noto-core")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as chromium:
        yield chromium


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """The AWS variables that lead to a real server. Tests that use it carry the `cluster` marker."""
    pytest.importorskip("s3fs")
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's weed on the PATH")
    with serving(tmp_path_factory.mktemp("s3")) as variables:
        yield variables


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """A new, empty bucket, which this process and its children can reach."""
    from upath import UPath

    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    path = UPath(f"s3://bucket-{uuid.uuid4().hex[:8]}", use_listings_cache=False, skip_instance_cache=True)
    path.fs.mkdir(path.drive)
    return path
