"""CSV and TSV, whatever the separator."""

import csv
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from operator import not_
from pathlib import Path
from typing import Any

from polytopic.corpus.columns import SAMPLE_ROWS, Row, Sheet, count_roles, under_header
from polytopic.corpus.decoding import read_lines
from polytopic.errors import InputError
from polytopic.settings import ReadSettings
from polytopic.texts import LARGEST_TEXT_BYTES, too_large

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\uffff"


def _rows(lines: Iterable[str], path: Path, **dialect: Any) -> Iterator[Row]:
    reader = csv.reader(lines, **dialect)
    while True:
        number = reader.line_num + 1
        try:
            yield Row(number, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise too_large(f"The value at line {number} of {path}") from None
            if reader.line_num > number:
                raise InputError(
                    f"A quote in line {number} of {path} is not closed, so the rows after it cannot be told apart. "
                    'Put the value in quotes, and write each " inside it as "".'
                ) from None
            yield Row(number, [], broken=True)


def _reads_cleanly(path: Path, dialect: dict[str, Any]) -> bool:
    try:
        return not any(row.broken for row in _rows(read_lines(path), path, strict=True, **dialect))
    except InputError:
        return False


def _has_a_row_a_line(path: Path, n_columns: int, quoted: dict[str, Any]) -> bool:
    """Tell whether each line of a TSV is a whole row, although quotes would join some."""
    lines = (line.count("\t") + 1 == n_columns for line in read_lines(path) if line.strip())
    cells = (cell for row in _rows(read_lines(path), path, **quoted) for cell in row.cells if cell and "\t" in cell)
    # A quote that is left in a value was doubled, which only a program that quotes does.
    joined = (("\n" in cell or "\r" in cell) and '"' not in cell for cell in cells)
    return all(dropwhile(not_, lines)) and any(joined)


def _dialect(path: Path, settings: ReadSettings) -> dict[str, Any]:
    """Return the dialect whose header names the most roles, and then fits the most rows."""
    top = list(islice(read_lines(path), SAMPLE_ROWS))
    sheets = {mark: under_header(_rows(top, path, delimiter=mark), settings) for mark in _SEPARATORS}

    def fit(mark: str) -> tuple[int, int, int]:
        names, rows, _ = sheets[mark]
        fitting = sum(len(row.cells) == len(names) > 1 for row in rows)
        return count_roles((name.strip(' "') for name in names), settings), fitting, len(names)

    separator = max(sheets, key=fit)
    names = sheets[separator].names
    if len(names) <= 1:
        return {"delimiter": _NO_SEPARATOR}
    usual = {"delimiter": separator, "skipinitialspace": all(name.startswith(" ") for name in names[1:])}
    # Many programs write TSV with no quoting, so that a quote is just a character. Spark and MySQL write \" in CSV.
    other = usual | ({"quoting": csv.QUOTE_NONE} if separator == "\t" else {"escapechar": "\\"})
    if separator == "\t" and _has_a_row_a_line(path, len(names), usual):
        return other
    return next((dialect for dialect in (usual, other) if _reads_cleanly(path, dialect)), usual)


def read_delimited(path: Path, settings: ReadSettings) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_TEXT_BYTES))
    sheet = under_header(_rows(read_lines(path), path, strict=True, **_dialect(path, settings)), settings)
    # A value beyond the header means that a separator went unquoted, and the cells have shifted.
    rows = (row._replace(broken=True) if any(row.cells[len(sheet.names) :]) else row for row in sheet.rows)
    return sheet._replace(rows=rows)
