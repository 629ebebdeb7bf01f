"""The manifest, which says which outputs are the project's results."""

import re
from collections.abc import Iterable
from fnmatch import fnmatch
from typing import Any

from polytopic.locations import Location, find, is_remote
from polytopic.shards import Shards
from polytopic.store.files import DRAFTS, read_json, remove
from polytopic.store.outputs import RECORDS
from polytopic.store.project import Project

Manifest = dict[str, Any]
Entry = dict[str, Any]
"""A corpus in the manifest: its `revision`, main `model`, `settings`, `engines`, `trend_period` and `findings`, the
records of its `outputs` and of any `comparisons` and `anchors`, the files of its `history`, its `next_ids` by
`id_scope`, a digest of its `edits`, and the `leading_scopes`, whose edits the main model inherits."""

MANIFESTS, STAGED = "_manifests", "_staged"
_STORED_NAME = re.compile(r"part-[0-9]+\.parquet|probe-[0-9a-f]{32}|((\w+-)?[0-9a-f]{20}|[0-9]{8}|warehouse)\.json")


def records_of(entry: Entry) -> list[dict[str, Any]]:
    return [*entry["outputs"], *entry.get("comparisons", ()), *entry.get("anchors", ())]


def manifest_path(project: Project, revision: int) -> Location:
    return project.data / MANIFESTS / f"{revision:08}.json"


def stamp_path(project: Project) -> Location:
    """Return the file that says which manifest the warehouse was built from."""
    return project.data / STAGED / "warehouse.json"


def manifest_in(data: Location) -> Manifest:
    """Return the `revision`, and an entry for each of the `corpora`."""
    paths = list(find(data, f"{MANIFESTS}/[0-9]*.json"))
    return read_json(paths[-1]) if paths else {"revision": 0, "corpora": {}}


def current_manifest(project: Project) -> Manifest:
    manifest = manifest_in(project.data)
    if not manifest["revision"]:
        project.check_home(has_manifest=False)
    return manifest


def stored_files(data: Location) -> list[Location]:
    """Return all that runs have stored. The user may keep files of their own beside them, sources included."""
    found = find(data, "*/corpus=*/**/fingerprint=*/*", f"{RECORDS}/*", f"{STAGED}/*", f"{MANIFESTS}/*")
    return [path for path in found if _STORED_NAME.fullmatch(path.name) or fnmatch(path.name, DRAFTS)]


def remove_stored(data: Location, paths: Iterable[Location]) -> None:
    list(Shards.of(list(paths)).map(remove))
    for folder in () if is_remote(data) else sorted(data.glob("*/corpus=*/**"), reverse=True):
        if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()
