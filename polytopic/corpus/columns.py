"""Which row is the header, and which column plays which role."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import mode
from typing import NamedTuple

import regex

from polytopic.errors import InputError
from polytopic.settings import ReadSettings

ROLES = ("text", "id", "lang", "date", "label")
SAMPLE_ROWS = 100
_TWO_WORDS = regex.compile(r"[\p{L}\p{M}]\W{0,3}\s\W{0,3}\p{L}")


class Row(NamedTuple):
    number: int
    """The line or row in its file, from 1."""
    cells: Sequence[str | None]
    broken: bool = False


class Sheet(NamedTuple):
    """What every format comes down to."""

    names: Sequence[str]
    rows: Iterator[Row]
    has_title: bool = False


def _key(name: str | None) -> str:
    return " ".join(unicodedata.normalize("NFKC", (name or "")[:1000]).casefold().replace("_", " ").split())


def _keys_of(role: str, settings: ReadSettings) -> set[str]:
    chosen = getattr(settings, f"{role}_column")
    if chosen is None:
        return {role, "language"} if role == "lang" else {role}
    return {_key(chosen)} - {""}


def has_text_column(names: Iterable[str | None], settings: ReadSettings) -> bool:
    return not _keys_of("text", settings).isdisjoint(map(_key, names))


def count_roles(names: Iterable[str | None], settings: ReadSettings) -> int:
    keys = set(map(_key, names))
    return sum(not keys.isdisjoint(_keys_of(role, settings)) for role in ROLES)


def _filled(row: Row) -> list[int]:
    return [position for position, cell in enumerate(row.cells) if cell and not cell.isspace()]


def _header_position(top: Sequence[Row], settings: ReadSettings) -> int:
    filled = [_filled(row) or [0] for row in top]
    width, count = mode(cells[-1] for cells in filled), mode(map(len, filled))
    # One name may be missing, as above a data frame's index.
    first = next((n for n, cells in enumerate(filled) if cells[-1] >= width and len(cells) >= count - 1), 0)
    after_gap = next((n for n in range(1, len(top)) if top[n].number > top[n - 1].number + 1), 0)
    roles = [count_roles(row.cells, settings) for row in top]
    # Further down, a single "text" or "id" is more likely a value than a name.
    named = [n for n, found in enumerate(roles) if found > 1 or (found and (n <= first or n == after_gap))]
    return max(named, key=roles.__getitem__, default=first)


def _repeats_header(row: Row, names: list[str]) -> bool:
    """As files that were joined end to end do, each with its byte-order mark."""
    return len(names) > 1 and row.cells[1:] == names[1:] and (row.cells[0] or "").strip('\ufeff"') == names[0]


def under_header(rows: Iterable[Row], settings: ReadSettings) -> Sheet:
    """Return a grid's table, less empty rows, any title above the header, and repeats of the header."""
    rest = (row for row in rows if row.broken or any(cell and not cell.isspace() for cell in row.cells))
    if not (top := list(islice(rest, SAMPLE_ROWS))):
        return Sheet([], rest)
    header = _header_position(top, settings)
    names, body = [name or "" for name in top[header].cells], chain(top[header + 1 :], rest)
    return Sheet(names, (row for row in body if not _repeats_header(row, names)), has_title=header > 0)


def _listed(names: Iterable[str]) -> str:
    # In a file with no header, the names are a document.
    return ", ".join(repr(name) if len(name.split()) <= 4 and len(name) <= 60 else "a long name" for name in names)


def _find(names: Sequence[str], keys: set[str], chosen: str | None, option: str, place: str) -> int | None:
    found = [n for n, name in enumerate(names) if _key(name) in keys]
    exact = [n for n in found if names[n] == chosen]
    if len(found := exact or found) > 1:
        raise InputError(
            f"{place} has the columns {_listed(names[n] for n in found)}. Choose one with {option}, or rename one.",
            [_listed(names[n] for n in found)],
        )
    if chosen and not found:
        raise InputError(
            f"{place} has no column {chosen!r}. Its columns are: {_listed(names)}. Name the right one with {option}.",
            [_listed(names)],
        )
    return found[0] if found else None


def _only_text_column(sheet: Sheet, taken: Sequence[int | None], sample: Sequence[Row], place: str) -> int:
    names = sheet.names
    free = sorted({n for n, name in enumerate(names) if name.strip()} - set(taken))
    if len(free) > 1:
        free = [n for n in free if any(_TWO_WORDS.search(cell or "") for r in sample for cell in r.cells[n : n + 1])]
    # With no known name in it, what passes for the header may be a document.
    known = any(position is not None for position in taken)
    if len(free) != 1 or not (known or (len(names[free[0]].split()) == 1 and not sheet.has_title)):
        listed = f" Its columns are: {_listed(names)}." if known or not sheet.has_title else ""
        raise InputError(
            f"{place} has no column 'text'.{listed} Name the right one with --text-column.", [_listed(names)]
        )
    return free[0]


def find_columns(
    sheet: Sheet, sample: Sequence[Row], settings: ReadSettings, place: str
) -> tuple[dict[str, int | None], dict[str, int | None]]:
    """Return the position of each role's column, and of each carried column."""
    names = sheet.names
    roles = {
        role: _find(names, _keys_of(role, settings), getattr(settings, f"{role}_column"), f"--{role}-column", place)
        for role in ROLES
    }
    carried = {name: _find(names, {_key(name)}, name, "--carry", place) for name in settings.carry}
    if roles["text"] is None:
        roles["text"] = _only_text_column(sheet, [*roles.values(), *carried.values()], sample, place)
    return roles, carried
