"""The manifest, which says which outputs are the project's results."""

from pathlib import Path
from typing import Any

from polytopic.store.files import read_json
from polytopic.store.project import Project

Manifest = dict[str, Any]
Entry = dict[str, Any]
"""A corpus in the manifest: its `revision`, main `model`, `settings`, `engines`, `trend_period` and `findings`, the
records of its `outputs` and any `comparisons`, the files of its `history`, and its `next_ids` by `id_scope`."""

MANIFESTS, STAGED = "_manifests", "_staged"


def records_of(entry: Entry) -> list[dict[str, Any]]:
    return [*entry["outputs"], *entry.get("comparisons", ())]


def manifest_path(project: Project, revision: int) -> Path:
    return project.data / MANIFESTS / f"{revision:08}.json"


def stamp_path(project: Project) -> Path:
    """Return the file that says which manifest the warehouse was built from."""
    return project.data / STAGED / "warehouse.json"


def current_manifest(project: Project) -> Manifest:
    """Return the `revision`, and an entry for each of the `corpora`."""
    paths = sorted((project.data / MANIFESTS).glob("[0-9]*.json"))
    return read_json(paths[-1]) if paths else {"revision": 0, "corpora": {}}
