"""Files that appear whole or not at all, stamped with the format's version."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from polytopic.errors import InputError

FORMAT_VERSION = 1
DRAFTS = f".{'[0-9a-f]' * 32}.draft*"
File = dict[str, Any]
"""A stored file's `table`, `lang`, `model`, `path` within the data folder, `rows` and `digest`."""


class DamagedError(InputError):
    """A stored file is not as it was written."""


@lru_cache(maxsize=100_000)
def _digest(path: Path, *_state: int) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:32]


def digest(path: Path) -> str:
    """Return a checksum of the file. A process reads it again only once it has changed."""
    state = path.stat()
    return _digest(path, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)


def is_intact(data: Path, file: File) -> bool:
    return (path := data / file["path"]).exists() and digest(path) == file["digest"]


def read_stored(data: Path, file: File, columns: list[str] | None = None) -> pa.Table:
    if not is_intact(data, file):
        raise DamagedError(f"{data / file['path']} is damaged or missing. Repair it with: polytopic run --out DIR")
    return read_parquet(data / file["path"], columns)


def check_format(version: object, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, but this polytopic reads version {FORMAT_VERSION}. "
            "Upgrade polytopic."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path beside `path` to write to, which takes its place on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as draft:
        stamped = {"format_version": FORMAT_VERSION, **content}
        draft.write_text(json.dumps(stamped, ensure_ascii=False, indent=1), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        raise DamagedError(
            f"{path} is damaged. Restore it from a backup, or delete it to start the topics and their ids anew."
        ) from None
    check_format(content.pop("format_version", None), path)
    return content


def write_parquet(path: Path, table: pa.Table) -> None:
    with replacing(path) as draft:
        pq.write_table(table, draft, compression="zstd", write_page_checksum=True)


def read_parquet(path: Path, columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        return file.read(columns)
