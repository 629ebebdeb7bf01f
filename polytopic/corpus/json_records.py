"""JSON and JSON Lines. Numbers stay as they were written."""

import json
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from polytopic.corpus.columns import Row, Sheet, has_text_column
from polytopic.corpus.decoding import read_lines
from polytopic.errors import InputError
from polytopic.settings import ReadSettings

Record = dict[str, Any]
_NESTING_ROWS = 200
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def as_cell(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _flat(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        yield from _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def _as_record(value: Any) -> Record | None:
    return dict(_flat(value)) if isinstance(value, dict) else {"text": value} if isinstance(value, str) else None


def _record(line: str) -> Record | None:
    try:
        return _as_record(_DECODER.decode(line.strip().removeprefix("\ufeff").removesuffix(",")))
    except (ValueError, RecursionError):
        return None


def _by_line(path: Path) -> Iterator[tuple[int, Record | None]]:
    return ((number, _record(line)) for number, line in enumerate(read_lines(path), 1) if line.strip())


def _is_by_line(path: Path) -> bool:
    top = list(islice(filter(str.strip, read_lines(path)), 2))
    if ".json" in map(str.lower, path.suffixes[-2:]):
        return not top or (len(top) > 1 and _record(top[0]) is not None)
    return not top or not top[0].lstrip().startswith("[")


def _unwrapped(value: Record, settings: ReadSettings) -> list[Any]:
    """Return the records of an object: the layouts of data frames, or an API's answer."""
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = list(map(str, value["columns"]))
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in value["data"]]
    if parts and all(isinstance(part, dict) for part in parts):
        if has_text_column(parts[0], settings):
            return [{"id": key} | record for key, record in value.items()]
        index = dict.fromkeys(key for column in parts for key in column)
        return [{name: column.get(key) for name, column in value.items()} for key in index]
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) == 1 and not has_text_column(value, settings):
        return lists[0]
    if all(isinstance(part, list) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip_longest(*parts)]
    return [value]


def _whole(path: Path, settings: ReadSettings) -> list[tuple[int, Record | None]]:
    try:
        value = _DECODER.decode("".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} of {path} is not valid JSON: {error.msg}. Export it again.") from None
    items = _unwrapped(value, settings) if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return [(number, _as_record(item)) for number, item in enumerate(items, 1)]


def read_json_records(path: Path, settings: ReadSettings) -> Sheet:
    whole = None if _is_by_line(path) else _whole(path, settings)

    def records() -> Iterator[tuple[int, Record | None]]:
        return _by_line(path) if whole is None else iter(whole)

    # A key may first appear in the last record. Nested keys may be data, such as users' ids, and never end.
    keys = (key for n, record in records() for key in record or () if n <= _NESTING_ROWS or "." not in key)
    names = list(dict.fromkeys(keys))
    rows = (
        Row(number, [], broken=True) if record is None else Row(number, [as_cell(record.get(name)) for name in names])
        for number, record in records()
    )
    return Sheet(names, rows)
