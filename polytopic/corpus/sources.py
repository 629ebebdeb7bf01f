"""Files, folders and globs to the files that they hold now."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar, cast

from polytopic.errors import InputError
from polytopic.locations import WILDCARD, Location, exists, find, is_file, name_within, size_in, state
from polytopic.texts import mended

DELIMITED = (".csv", ".tsv")
JSON = (".json", ".jsonl", ".ndjson")
PLAIN = (".txt", ".md")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
DATABASES = (".duckdb", ".ddb", ".db")
ENDINGS = (*DELIMITED, *JSON, *PLAIN, *WORKBOOKS, *DATABASES, ".parquet")

# Hidden files, what offices and systems leave beside documents, and what a project stores.
_NOT_DATA = re.compile(
    r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|_SUCCESS|_temporary|_delta_log|.*\.wal"
    r"|polytopic\.toml|polytopic-owner\.json|warehouse\.duckdb|fingerprint=.*|_outputs|_staged|_manifests"
)

AnyPath = TypeVar("AnyPath", bound=Location)


@dataclass(frozen=True)
class SourceFile(Generic[AnyPath]):
    path: AnyPath
    name: str
    """The path within its source."""
    state: str
    named: bool = False
    """Whether the user named this very file."""
    copies: Path | None = None
    """What the path of a folder for a temporary copy starts with. By default it is among the system's."""

    def folder_for_copy(self) -> TemporaryDirectory[str]:
        return (
            TemporaryDirectory(prefix=self.copies.name, dir=self.copies.parent) if self.copies else TemporaryDirectory()
        )

    @property
    def ending(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def is_readable(self) -> bool:
        return self.ending in ENDINGS

    @property
    def parts(self) -> list[AnyPath]:
        """The files that hold its content: an open database keeps its latest rows in a log."""
        log = cast(AnyPath, self.path.with_name(f"{self.path.name}.wal"))
        return [self.path, log] if self.ending in DATABASES and exists(log) else [self.path]

    @property
    def states(self) -> list[str]:
        return [self.state, *map(state, self.parts[1:])]


class SourceChangedError(InputError):
    """A file was written to while it was read."""

    def __init__(self, file: SourceFile, has_shrunk: bool) -> None:
        what = "was cut short" if has_shrunk else "kept changing"
        super().__init__(f"{file.path} {what} while it was read. Run again once it is complete.")
        self.has_shrunk = has_shrunk


def check_unchanged(files: Sequence[SourceFile], states: Sequence[list[str]]) -> None:
    """`states` are those that the files had before they were read."""
    for file, before in zip(files, states, strict=True):
        try:
            now = list(map(state, file.parts))
        except FileNotFoundError:
            raise SourceChangedError(file, has_shrunk=True) from None
        if now != before:
            raise SourceChangedError(file, has_shrunk=size_in(now[0]) < size_in(before[0]))


def _root(source: Location) -> Location:
    """Return a glob's folder, or else the source itself. A path that exists is never a glob."""
    while WILDCARD.search(str(source)) and not exists(source):
        source = source.parent
    return source


def corpus_name(sources: Sequence[Location]) -> str:
    """Several sources, as a shell makes of a glob, are named after the folder that they share, as the glob is."""
    first, *others = (_root(source).absolute() for source in sources)
    shared = (path for path in (first, *first.parents) if all(path in (one, *one.parents) for one in others))
    root = next(shared, first)
    if is_file(root):
        return mended(Path(re.sub(r"(?i)\.gz$", "", root.name)).stem)
    return mended(root.resolve().name or root.drive)


def _files_of(source: Location, project: Path, prefixed: bool) -> list[SourceFile]:
    if is_file(source):
        file = SourceFile(source, mended(source.name), state(source), named=True)
        if not file.is_readable:
            raise InputError(f"Cannot read {source}: its name must end in one of {', '.join(ENDINGS)}.")
        return [file]
    root = _root(source).resolve()
    pattern = name_within(_root(source), source)
    try:
        paths = find(root, pattern, f"{pattern}/**/*") if pattern else find(root, "**/*")
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{source} is not a valid glob: {error}.") from None
    projects = {project, *(path.parent for path in paths if path.name == "polytopic.toml")} - {root, *root.parents}
    prefix = f"{root.name or root.drive}/" if prefixed else ""
    files = [
        SourceFile(path, mended(prefix + name), paths[path])
        for path in paths
        for name in [name_within(root, path)]
        if projects.isdisjoint(path.parents) and not any(map(_NOT_DATA.fullmatch, name.split("/")))
    ]
    if any(file.is_readable and file.ending not in PLAIN for file in files):
        files = [file for file in files if file.path.stem.upper() != "README"]
    if not any(file.is_readable for file in files):
        if exists(source):
            raise InputError(f"{source} has no documents: no file in it ends in {', '.join(ENDINGS)}.")
        raise InputError(f"There is no file {source}. Check the path.")
    return files


def source_files(sources: Sequence[Location], project: Path) -> list[SourceFile]:
    """Return each file once, less the project's own. A missing source is an error, never a deletion."""
    files: dict[Location, SourceFile] = {}
    for position, source in enumerate(sources):
        # Later folders put their own name first, so that adding one neither changes nor repeats a file's name.
        for file in _files_of(source, project.resolve(), prefixed=position > 0):
            files.setdefault(file.path.resolve(), file)
    return list(files.values())
