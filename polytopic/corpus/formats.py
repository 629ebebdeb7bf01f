"""Files to tables, by their ending."""

import csv
import json
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from polytopic.errors import InputError


def _read_parquet(path: Path) -> pa.Table:
    return pq.ParquetFile(path).read()


def _read_csv(path: Path) -> pa.Table:
    with path.open(encoding="utf-8-sig", newline="") as file:
        names = next(csv.reader(file), [])
    if not names:
        return pa.table({})
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(block_size=1 << 26),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def _read_json_lines(path: Path) -> pa.Table:
    with path.open(encoding="utf-8-sig") as file:
        rows = [json.loads(line, parse_int=str, parse_float=str) for line in file if line.strip()]
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: [row.get(name) for row in rows] for name in names})


_READERS: dict[str, Callable[[Path], pa.Table]] = {
    ".parquet": _read_parquet,
    ".csv": _read_csv,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
}


def read_table(path: Path) -> pa.Table:
    ending = path.suffix.lower()
    if ending not in _READERS:
        raise InputError(f"Cannot read {path}: its name must end in one of {', '.join(_READERS)}.")
    try:
        return _READERS[ending](path)
    except (ValueError, TypeError, AttributeError, pa.ArrowException) as error:
        raise InputError(f"{path} is not a valid UTF-8 {ending} file. Export it again.") from error
