import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support import query

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]


def call(*arguments, cwd):
    subprocess.run(list(map(str, arguments)), cwd=cwd, check=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", folder, cwd=folder)
    return folder / "bin"


def wheel(folder):
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    (built,) = folder.glob("*.whl")
    with zipfile.ZipFile(built) as archive:
        assert {name.split("/")[0].split("-")[0] for name in archive.namelist()} == {"polytopic"}
    return built


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_runs_outside_the_checkout(environment, tmp_path, source):
    call(environment / "pip", "uninstall", "--yes", "polytopic", cwd=tmp_path)
    call(environment / "pip", "install", "-q", "-c", ROOT / "constraints.txt", source(tmp_path), cwd=tmp_path)
    call(environment / "polytopic", "demo", cwd=tmp_path)
    assert query(tmp_path / "polytopic-demo", "SELECT count(DISTINCT lang) FROM topics") == [(6,)]
