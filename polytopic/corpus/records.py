"""A source file's rows, with each value in its role."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa
from python_calamine import CalamineError

from polytopic.corpus.columns import ROLES, SAMPLE_ROWS, find_columns
from polytopic.corpus.formats import is_one_document, read_plain, read_sheet
from polytopic.corpus.sources import SourceFile
from polytopic.errors import InputError
from polytopic.locations import download, is_remote
from polytopic.settings import ReadSettings

_DAMAGE = (OSError, EOFError, UnicodeError, RecursionError, zlib.error, pa.ArrowException, duckdb.Error, CalamineError)


class Record(NamedTuple):
    source: str
    source_row: int
    unreadable: bool
    text: str | None
    doc_id: str | None = None
    lang: str | None = None
    date: str | None = None
    label: str | None = None
    carried: tuple[str | None, ...] = ()
    ragged: bool = False
    """Whether it ends early: the last values were left off, or an unquoted line break cut it."""


def _records(file: SourceFile[Path], settings: ReadSettings, stack: ExitStack) -> Iterator[Record]:
    if is_one_document(file, settings):
        yield Record(file.name, 1, False, read_plain(file.path), file.name, carried=(None,) * len(settings.carry))
        return
    sheet = read_sheet(file, settings, stack)
    if not (sample := list(islice(sheet.rows, SAMPLE_ROWS))):
        return
    if not sheet.names:
        raise InputError(f"No row of {file.path} can be read as {file.ending}. Export it again.")
    roles, carried = find_columns(sheet, sample, settings, str(file.path))
    positions, last_needed = [*roles.values(), *carried.values()], roles["text"] or 0
    last_named = max(n for n, name in enumerate(sheet.names) if name.strip())
    for number, cells, broken in chain(sample, sheet.rows):
        values = [cells[n] if n is not None and n < len(cells) else None for n in positions]
        text, doc_id, lang, date, label = values[: len(ROLES)]
        if unreadable := broken or len(cells) <= last_needed:
            # Only a cell before the text is sure to be in its place.
            doc_id = doc_id if len(cells) > last_needed > (roles["id"] or 0) else None
            text = lang = date = label = None
            values = [None] * len(values)
        extra, ragged = tuple(values[len(ROLES) :]), len(cells) <= last_named and not unreadable
        yield Record(file.name, number, unreadable, text, doc_id, lang, date, label, extra, ragged)


def _read_local(file: SourceFile[Path], settings: ReadSettings) -> Iterator[Record]:
    try:
        # As a failed export leaves it: reading on would delete its documents from the results.
        if not file.path.stat().st_size and not is_one_document(file, settings):
            raise InputError(f"{file.path} is empty, and so has no documents. Export it again, or remove it.")
        with ExitStack() as stack:
            yield from _records(file, settings, stack)
    except PermissionError:
        raise InputError(f"There is no permission to read {file.path}.") from None
    except _DAMAGE as error:
        # The library's own message may quote a document.
        raise InputError(
            f"{file.path} is damaged, protected or not a {file.ending} file ({type(error).__name__}). Export it again."
        ) from None


def read_records(file: SourceFile, settings: ReadSettings) -> Iterator[Record]:
    """An object is downloaded first, since most formats are read more than once, or only from a file."""
    if not is_remote(file.path):
        yield from _read_local(file, settings)
        return
    with file.folder_for_copy() as folder:
        for part in filter(is_remote, file.parts):
            download(part, Path(folder, part.name))
        fetched = Path(folder, file.path.name)
        try:
            yield from _read_local(replace(file, path=fetched), settings)
        except InputError as error:
            raise InputError(str(error).replace(str(fetched), str(file.path)), error.quotes) from None
