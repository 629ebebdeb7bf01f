"""Any source file as named columns of text, by its ending."""

import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from polytopic.corpus.columns import Row, Sheet, has_text_column, under_header
from polytopic.corpus.decoding import read_lines
from polytopic.corpus.delimited import read_delimited
from polytopic.corpus.json_records import as_cell, read_json_records
from polytopic.corpus.sources import DATABASES, JSON, PLAIN, WORKBOOKS, SourceFile
from polytopic.errors import InputError, suggest
from polytopic.settings import ReadSettings
from polytopic.texts import LARGEST_TEXT_BYTES, too_large

_BATCH_ROWS = 2048


def _cells(column: pa.Array) -> list[str | None]:
    if pa.types.is_floating(column.type):
        column = pa.array(column.to_numpy(zero_copy_only=False), from_pandas=True)
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        values = column.to_pylist()
        return [as_cell(v) if isinstance(v, list | dict | None) else str(v) for v in values]
    if not any(kind in str(column.type) for kind in ("binary", "string")):
        return column.cast(pa.string()).to_pylist()
    return [
        value if value is None else value.decode(errors="replace") for value in column.cast("large_binary").tolist()
    ]


def _flat(table: pa.Table) -> pa.Table:
    """Make columns such as `fields.description` of nested ones."""
    return _flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table


def _arrow_sheet(schema: pa.Schema, batches: Iterable[pa.RecordBatch], constants: Mapping[str, str]) -> Sheet:
    tables = (_flat(pa.Table.from_batches([batch])) for batch in batches)
    cells = (row for t in tables for row in zip(*(_cells(c.combine_chunks()) for c in t.columns), strict=True))
    rows = (Row(number, (*row, *constants.values())) for number, row in enumerate(cells, 1))
    return Sheet([*_flat(pa.Table.from_batches([], schema)).column_names, *constants], rows)


def _chosen_table(tables: Mapping[str, Sequence[str]], path: Path, settings: ReadSettings) -> str:
    if not tables:
        raise InputError(f"{path} has no documents.")
    if settings.table is not None:
        if settings.table not in tables:
            raise InputError(f"{path} has no table or sheet {settings.table!r}. {suggest(settings.table, tables)}")
        return settings.table
    likely = [name for name, columns in tables.items() if has_text_column(columns, settings)] or list(tables)
    if len(likely) > 1:
        raise InputError(f"{path} holds {', '.join(map(repr, likely))}. Choose one with --table.")
    return likely[0]


def _read_parquet(file: SourceFile[Path], stack: ExitStack) -> Sheet:
    parquet = stack.enter_context(pq.ParquetFile(file.path, buffer_size=1 << 20, pre_buffer=False))
    names = parquet.schema_arrow.names
    folders = (folder.partition("=") for folder in Path(file.name).parent.parts)
    hive = {name: unquote(value) for name, _, value in folders if value and name not in names}
    return _arrow_sheet(parquet.schema_arrow, parquet.iter_batches(_BATCH_ROWS), hive)


def _workbook_cell(value: Any) -> str:
    # A workbook keeps every number as a float, the id 1042 too.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _read_workbook(path: Path, settings: ReadSettings, stack: ExitStack) -> Sheet:
    workbook = stack.enter_context(CalamineWorkbook.from_path(path))
    sheets = {}
    shown = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    for name in workbook.sheet_names if settings.table else shown:
        grid = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        sheet = under_header((Row(n, list(map(_workbook_cell, row))) for n, row in enumerate(grid, 1)), settings)
        if sheet.names:
            sheets[name] = sheet
    return sheets[_chosen_table({name: sheet.names for name, sheet in sheets.items()}, path, settings)]


def _read_database(file: SourceFile[Path], settings: ReadSettings, stack: ExitStack) -> Sheet:
    config: dict[str, Any] = {"autoinstall_known_extensions": False}
    try:
        database = duckdb.connect(file.path, read_only=True, config=config)
    except (duckdb.IOException, duckdb.ConnectionException):
        # Whoever has it open for writing locks readers out, so read a copy.
        folder = stack.enter_context(file.folder_for_copy())
        copies = [shutil.copy(part, folder) for part in file.parts]
        database = duckdb.connect(copies[0], read_only=True, config=config)
    stack.enter_context(database)
    listed = database.execute(
        "SELECT if(schema_name = 'main', '', schema_name || '.') || table_name, schema_name, table_name, "
        "list(column_name) FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid) GROUP BY ALL ORDER BY 1"
    ).fetchall()
    chosen = _chosen_table({name: columns for name, *_, columns in listed}, file.path, settings)
    quoted = next(".".join('"{}"'.format(part.replace('"', '""')) for part in t[1:3]) for t in listed if t[0] == chosen)
    batches = database.sql(f"FROM {quoted}").to_arrow_reader(_BATCH_ROWS)
    return _arrow_sheet(batches.schema, batches, {})


def read_plain(path: Path) -> str:
    lines, size = [], 0
    for line in read_lines(path):
        lines.append(line)
        if (size := size + len(line)) > LARGEST_TEXT_BYTES:
            raise too_large(str(path))
    return "".join(lines)


def is_one_document(file: SourceFile[Path], settings: ReadSettings) -> bool:
    """A text file is, unless it is a spreadsheet saved as text."""
    if file.ending not in PLAIN or not file.named:
        return file.ending in PLAIN
    names = (name.strip('"\r\n') for name in re.split("[,;\t|]", next(read_lines(file.path), "")[:10_000]))
    return not has_text_column(names, settings)


def read_sheet(file: SourceFile[Path], settings: ReadSettings, stack: ExitStack) -> Sheet:
    """The rows can be read while `stack` is open."""
    if file.ending == ".parquet":
        return _read_parquet(file, stack)
    if file.ending in WORKBOOKS:
        return _read_workbook(file.path, settings, stack)
    if file.ending in DATABASES:
        return _read_database(file, settings, stack)
    return read_json_records(file.path, settings) if file.ending in JSON else read_delimited(file.path, settings)
