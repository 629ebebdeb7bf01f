"""JSON and JSON Lines. Numbers stay as they were written."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from polytopic.corpus.columns import Row, Sheet
from polytopic.corpus.decoding import read_lines
from polytopic.errors import InputError

Record = dict[str, Any]
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def as_cell(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _record(line: str) -> Record | None:
    try:
        value = _DECODER.decode(line.strip().removeprefix("\ufeff").removesuffix(","))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _by_line(path: Path) -> Iterator[tuple[int, Record | None]]:
    return ((number, _record(line)) for number, line in enumerate(read_lines(path), 1) if line.strip())


def _is_by_line(path: Path) -> bool:
    top = list(islice(filter(str.strip, read_lines(path)), 2))
    if ".json" in map(str.lower, path.suffixes[-2:]):
        return not top or (len(top) > 1 and _record(top[0]) is not None)
    return not top or not top[0].lstrip().startswith("[")


def _whole(path: Path) -> list[tuple[int, Record | None]]:
    try:
        value = _DECODER.decode("".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} of {path} is not valid JSON: {error.msg}. Export it again.") from None
    if isinstance(value, dict):
        lists = [part for part in value.values() if isinstance(part, list) and part and isinstance(part[0], dict)]
        if value and all(isinstance(part, dict) for part in value.values()):
            # A data frame, column by column.
            index = dict.fromkeys(key for column in value.values() for key in column)
            value = [{name: column.get(key) for name, column in value.items()} for key in index]
        elif len(lists) == 1 and "text" not in value:
            value = lists[0]
    items = value if isinstance(value, list) else [value]
    records = ({"text": item} if isinstance(item, str) else item for item in items)
    return [(number, record if isinstance(record, dict) else None) for number, record in enumerate(records, 1)]


def read_json_records(path: Path) -> Sheet:
    whole = None if _is_by_line(path) else _whole(path)

    def records() -> Iterator[tuple[int, Record | None]]:
        return _by_line(path) if whole is None else iter(whole)

    # A key may first appear in the last record.
    names = list(dict.fromkeys(name for _, record in records() for name in record or ()))
    rows = (
        Row(number, [], broken=True) if record is None else Row(number, [as_cell(record.get(name)) for name in names])
        for number, record in records()
    )
    return Sheet(names, rows)
