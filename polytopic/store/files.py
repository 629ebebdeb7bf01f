"""Files that appear whole or not at all, stamped with the format's version."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from polytopic.errors import InputError
from polytopic.locations import Location, download, is_remote, s3

if TYPE_CHECKING:
    from upath import UPath

FORMAT_VERSION = 2
DRAFTS = f".{'[0-9a-f]' * 32}.draft*"
_CHECKSUM = "polytopic-digest"
_SMALL_BYTES = 1 << 20
File = dict[str, Any]
"""A stored file's `table`, `lang`, `model`, `path` within the data folder, `rows` and `digest`."""


class DamagedError(InputError):
    """A stored file is not as it was written."""


_memories: dict[str, dict[tuple[str, str], Any]] = {}


@contextmanager
def remembering(data: Location) -> Iterator[None]:
    """Ask only once about each object under `data`. The caller makes sure that no other run changes them."""
    if is_first := is_remote(data) and f"{data}/" not in _memories:
        _memories[f"{data}/"] = {}
    try:
        yield
    finally:
        if is_first:
            del _memories[f"{data}/"]


def _memory(path: Location) -> dict[tuple[str, str], Any]:
    return next((memory for data, memory in list(_memories.items()) if str(path).startswith(data)), {})


@contextmanager
def _changing(path: "UPath") -> Iterator[Any]:
    for kind in ("digest", "json"):
        _memory(path).pop((kind, str(path)), None)
    with s3(path) as filesystem:
        yield filesystem


@lru_cache(maxsize=100_000)
def _digest(path: Path, *_state: int) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:32]


def digest(path: Location) -> str:
    """Return a checksum of the file. A process reads it again only once it has changed.

    An object carries the checksum that it was written with. Only one that another program wrote is downloaded.
    """
    if is_remote(path):
        with s3(path) as filesystem:
            if carried := filesystem.metadata(path.path).get(_CHECKSUM):
                return carried
            with filesystem.open(path.path) as file:
                return file_digest(file, "sha256").hexdigest()[:32]
    state = path.stat()
    return _digest(path, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)


def has_digest(path: Location, expected: str) -> bool:
    """A mismatch is always checked anew, since a cluster's worker may have written the file again."""
    memory, key = _memory(path), ("digest", str(path))
    if memory.get(key) != expected:
        with suppress(FileNotFoundError):
            memory[key] = digest(path)
    return memory.get(key) == expected


def is_intact(data: Location, file: File) -> bool:
    return has_digest(data / file["path"], file["digest"])


def read_stored(data: Location, file: File, columns: list[str] | None = None) -> pa.Table:
    if not is_intact(data, file):
        raise DamagedError(f"{data / file['path']} is damaged or missing. Repair it with: polytopic run --out DIR")
    return read_parquet(data / file["path"], columns)


def check_format(version: object, path: Location) -> None:
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format version {version}, but this polytopic reads up to {FORMAT_VERSION}. Upgrade polytopic."
        )


def draft_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.draft"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path beside `path` to write to, which takes its place on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_in(path.parent)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Location, content: bytes) -> None:
    """An object appears whole by itself, so it needs no draft."""
    if is_remote(path):
        with _changing(path) as filesystem:
            filesystem.pipe_file(path.path, content, Metadata={_CHECKSUM: sha256(content).hexdigest()[:32]})
    else:
        with replacing(path) as draft:
            draft.write_bytes(content)


def read_bytes(path: Location, limit: int | None = None) -> bytes:
    if is_remote(path):
        with s3(path) as filesystem:
            return filesystem.cat_file(path.path, end=limit, max_concurrency=1)
    with path.open("rb") as file:
        return file.read(limit or -1)


def copy(source: Location, target: Location) -> None:
    if is_remote(source):
        with TemporaryDirectory() as folder:
            download(source, fetched := Path(folder, source.name))
            copy(fetched, target)
    elif is_remote(target):
        metadata = {_CHECKSUM: digest(source)}
        with _changing(target) as filesystem:
            filesystem.put_file(str(source), target.path, Metadata=metadata)
    else:
        with replacing(target) as draft:
            shutil.copyfile(source, draft)


def remove(path: Location) -> None:
    if is_remote(path):
        with _changing(path) as filesystem:
            filesystem.rm_file(path.path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Location, content: dict[str, Any]) -> None:
    stamped = {"format_version": FORMAT_VERSION, **content}
    write_bytes(path, json.dumps(stamped, ensure_ascii=False, indent=1).encode())


def read_json(path: Location) -> dict[str, Any]:
    memory, key = _memory(path), ("json", str(path))
    if key not in memory:
        memory[key] = read_bytes(path)
    try:
        content = json.loads(memory[key])
    except ValueError:
        raise DamagedError(
            f"{path} is damaged. Restore it from a backup, or delete it to start the topics and their ids anew."
        ) from None
    check_format(content.pop("format_version", None), path)
    return content


def write_parquet(path: Location, table: pa.Table) -> None:
    buffer = pa.BufferOutputStream()
    # Each row group repeats the dictionaries, which a reader then has to unify.
    pq.write_table(table, buffer, row_group_size=4_000_000, compression="zstd", write_page_checksum=True)
    write_bytes(path, buffer.getvalue().to_pybytes())


@contextmanager
def open_parquet(path: Location, whole: bool = False) -> Iterator[pq.ParquetFile]:
    """Of a large object, only what is read is downloaded, unless it is wanted `whole`."""
    with ExitStack() as stack:
        source: Any = path
        if is_remote(path) and whole:
            source = pa.py_buffer(read_bytes(path))
        elif is_remote(path):
            source = stack.enter_context(stack.enter_context(s3(path)).open(path.path, cache_type="none"))
            source = pa.py_buffer(source.read()) if source.size < _SMALL_BYTES else source
        yield stack.enter_context(pq.ParquetFile(source, pre_buffer=False, page_checksum_verification=True))


def read_parquet(path: Location, columns: list[str] | None = None) -> pa.Table:
    with open_parquet(path, whole=columns is None) as file:
        return file.read(columns)
