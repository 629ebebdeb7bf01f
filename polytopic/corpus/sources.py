"""Files, folders and globs to the files that they hold now."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from polytopic.errors import InputError
from polytopic.texts import mended

DELIMITED = (".csv", ".tsv")
JSON = (".json", ".jsonl", ".ndjson")
PLAIN = (".txt", ".md")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
DATABASES = (".duckdb", ".ddb", ".db")
ENDINGS = (*DELIMITED, *JSON, *PLAIN, *WORKBOOKS, *DATABASES, ".parquet")

_WILDCARD = re.compile(r"[*?[]")
# Hidden files, what offices and systems leave beside documents, and what a project stores.
_NOT_DATA = re.compile(
    r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|_SUCCESS|_temporary|_delta_log|.*\.wal"
    r"|polytopic\.toml|warehouse\.duckdb|fingerprint=.*|_outputs|_staged|_manifests"
)


@dataclass(frozen=True)
class SourceFile:
    path: Path
    name: str
    """The path within its source."""
    named: bool = False
    """Whether the user named this very file."""

    @property
    def ending(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def is_readable(self) -> bool:
        return self.ending in ENDINGS

    @property
    def parts(self) -> list[Path]:
        """The files that hold its content: an open database keeps its latest rows in a log."""
        log = Path(f"{self.path}.wal")
        return [self.path, log] if log.exists() else [self.path]


def _root(source: Path) -> Path:
    """Return a glob's folder, or else the source itself. A path that exists is never a glob."""
    while not source.exists() and _WILDCARD.search(str(source)):
        source = source.parent
    return source


def corpus_name(sources: Sequence[Path]) -> str:
    """Several sources, as a shell makes of a glob, are named after the folder that they share, as the glob is."""
    root = _root(sources[0])
    if len(sources) > 1:
        root = Path(os.path.commonpath([_root(source).absolute() for source in sources]))
    return mended(root.resolve().name if root.is_dir() else Path(re.sub(r"(?i)\.gz$", "", root.name)).stem)


def _files_of(source: Path, project: Path, prefixed: bool) -> list[SourceFile]:
    if source.is_file():
        file = SourceFile(source, mended(source.name), named=True)
        if not file.is_readable:
            raise InputError(f"Cannot read {source}: its name must end in one of {', '.join(ENDINGS)}.")
        return [file]
    root = _root(source).resolve()
    pattern = str(source.relative_to(_root(source)) if not source.exists() else "**")
    try:
        matches = [root] if pattern == "**" else list(root.glob(pattern))
    except ValueError as error:
        raise InputError(f"{source} is not a valid glob: {error}.") from None
    paths = {path for match in matches for path in (match.rglob("*") if match.is_dir() else [match]) if path.is_file()}
    projects = {project, *(path.parent for path in paths if path.name == "polytopic.toml")} - {root, *root.parents}
    files = [
        SourceFile(path, mended(path.relative_to(root.parent if prefixed else root).as_posix()))
        for path in sorted(paths)
        if projects.isdisjoint(path.parents) and not any(map(_NOT_DATA.fullmatch, path.relative_to(root).parts))
    ]
    if any(file.is_readable and file.ending not in PLAIN for file in files):
        files = [file for file in files if file.path.stem.upper() != "README"]
    if not any(file.is_readable for file in files):
        if source.exists():
            raise InputError(f"{source} has no documents: no file in it ends in {', '.join(ENDINGS)}.")
        raise InputError(f"There is no file {source}. Check the path.")
    return files


def source_files(sources: Sequence[Path], project: Path) -> list[SourceFile]:
    """Return each file once, less the project's own. A missing source is an error, never a deletion."""
    files: dict[Path, SourceFile] = {}
    for position, source in enumerate(sources):
        # Later folders put their own name first, so that adding one neither changes nor repeats a file's name.
        for file in _files_of(source, project.resolve(), prefixed=position > 0):
            files.setdefault(file.path.resolve(), file)
    return list(files.values())
