"""Take the place that the `storage` setting names, and bring the results there. A place has one owner."""

import uuid
from collections.abc import Iterable
from pathlib import Path

from polytopic.errors import InputError
from polytopic.locations import Location, exists, is_same, name_within
from polytopic.progress import progress
from polytopic.shards import Shards
from polytopic.store.files import copy, digest, has_digest, read_bytes, remove, write_json
from polytopic.store.manifests import MANIFESTS, manifest_in, remove_stored, stored_files
from polytopic.store.outputs import escape
from polytopic.store.project import OWNER, Project


def _copies(project: Project, corpora: Iterable[str]) -> list[str]:
    """Name the files of the project folder that are published beside the data."""
    return [project.settings_path.name, project.warehouse.name, *(f"report/{escape(name)}.html" for name in corpora)]


def is_copied(project: Project, path: Path) -> bool:
    return project.home == project.folder or has_digest(project.copy_of(path), digest(path))


def publish_copy(project: Project, path: Path) -> None:
    if not is_copied(project, path):
        project.check_owner()
        copy(path, project.copy_of(path))


def _check_free(project: Project, target: Location) -> None:
    """Refuse a place where moving in would overwrite or delete what is not this project's."""
    there = manifest_in(target / "data")
    if project.owns(target):
        if there["revision"] > manifest_in(project.data)["revision"]:
            raise InputError(f"{target} holds later results than {project.home}. Remove those that you do not want.")
    elif stored_files(target / "data") or any(exists(target / n) for n in (OWNER, *_copies(project, project.corpora))):
        raise InputError(
            f"{target} holds another project's results. Give this one a prefix of its own, or go on with those: "
            "polytopic run --out NEW_DIR --storage URL --take-over"
        )


def _claim(project: Project, target: Location) -> None:
    if not project.marker:
        project.mark(id=uuid.uuid4().hex, home=project.name_of(project.home))
    if target != project.folder:
        write_json(target / OWNER, {"owner": project.identity})


def _settle(project: Project, home: Location, **marks: str) -> None:
    """The setting is saved at once: if the run is then refused, the next must not move the results back."""
    if project.settings_path.exists():
        Project(project.folder).with_setting("storage", project.name_of(home)).save_draft()
    project.mark(home=project.name_of(home), has_results=bool(manifest_in(home / "data")["revision"]), **marks)


def _vacate(project: Project) -> None:
    """Delete what a move left behind, which would else keep documents that are removed later."""
    if (name := project.marker.get("left")) is None:
        return
    if not is_same(left := project.place(name), project.home) and project.owns(left):
        if left != project.folder:
            for copied in _copies(project, manifest_in(left / "data")["corpora"]):
                remove(left / copied)
        remove_stored(left / "data", stored_files(left / "data"))
        remove(left / OWNER)
    project.mark(left=None)


def is_settled(project: Project) -> bool:
    return project.home == project.storage and (bool(project.marker) or project.home == project.folder)


def _move(project: Project) -> None:
    """The results count as moved only once all are copied."""
    source, target = project.home, project.storage
    project.check_home(has_manifest=bool(manifest_in(project.data)["revision"]))
    _check_free(project, target)
    _claim(project, target)
    if source != target and (paths := stored_files(source / "data")):
        progress.info("Moving the results from %s to %s.", source, target)
        for is_manifest in (False, True):
            names = [name_within(source, path) for path in paths if (path.parent.name == MANIFESTS) == is_manifest]
            list(Shards.of(names).map(lambda name: copy(source / name, target / name)))
    _settle(project, target, left=project.name_of(source))
    _vacate(project)


def move_to_storage(project: Project) -> None:
    """Follow the setting, and make sure that the project may write there."""
    with project.alone():
        _vacate(project)
        if not is_settled(project):
            _move(project)
        project.check_owner()


def take_over_storage(project: Project) -> None:
    """Make this folder the owner of its storage, with the results there. Without settings, it takes theirs too."""
    if (target := project.storage) == project.folder:
        raise InputError("There is no storage to take over. Name it with --storage.")
    corpora = manifest_in(target / "data")["corpora"]
    if project.home != target and manifest_in(project.data)["corpora"]:
        raise InputError(f"{project.folder} has results of its own. To take over {target}, pass a new folder to --out.")
    if not project.settings_path.exists() and exists(settings := target / project.settings_path.name):
        published = Project(project.folder, read_bytes(settings).decode("utf-8-sig"))
        (project := published.with_setting("storage", project.name_of(target))).save_draft()
    if unlisted := sorted(corpora.keys() - project.corpora.keys()):
        raise InputError(
            f"{target} holds {', '.join(unlisted)}, which {project.settings_path} does not list. "
            "To take over its settings too, pass a new folder to --out."
        )
    if not corpora:
        progress.warning("%s holds no results to take over, so topics and their ids start anew.", target)
    if corpora or project.marker or exists(target / OWNER):
        _claim(project, target)
        _settle(project, target)
