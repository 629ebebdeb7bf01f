"""What a step tells Dagster. Its records outlive the documents, so they hold none of their ids or words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg
import pyarrow as pa
import pyarrow.parquet as pq
import regex

from polytopic.store.files import open_parquet
from polytopic.store.outputs import Output

PREVIEW_ROWS = 10
_MOST_TOPICS = 100
# The columns of text whose values are never a document's.
_OWN_WORDS = {"corpus", "model", "status", "metric", "event", "evidence", "flag", "problem"}
_UNRECORDED = ("languages", "ids", "notes", "edits")


def markdown(names: Sequence[str], rows: Iterable[Iterable[Any]]) -> dg.MarkdownMetadataValue:
    def cell(value: Any) -> str:
        text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
        return regex.sub(r"[\\`*_\[\]<>|&!:~$]", r"\\\g<0>", " ".join(text.split()))

    lines = [map(cell, names), ["---"] * len(names), *(map(cell, row) for row in rows)]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def column_schema(columns: Iterable[tuple[str, object]]) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(name, str(kind)) for name, kind in columns])


def _is_shown(table: str, field: pa.Field) -> bool:
    if field.name in ("lang", "other_lang"):
        # Among the documents, an unsupported language is as the source's cell has it.
        return table != "documents"
    is_number = pa.types.is_integer(field.type) or pa.types.is_floating(field.type) or pa.types.is_boolean(field.type)
    # The id that is made for a row is its text's hash.
    return field.name in _OWN_WORDS or (is_number and field.name != "text_hash")


def _preview(name: str, file: pq.ParquetFile) -> dg.MarkdownMetadataValue:
    columns = [field.name for field in file.schema_arrow if _is_shown(name, field)]
    batch = next(file.iter_batches(_MOST_TOPICS if name == "topics" else PREVIEW_ROWS, columns=columns), None)
    return markdown(columns, (row.values() for row in batch.to_pylist()) if batch else ())


def materialised(output: Output | None) -> dg.MaterializeResult:
    """Describe the table that has the stage's name, or else its first."""
    if output is None:
        return dg.MaterializeResult(
            metadata={"note": "The corpus has no documents in this language, or does not list this method."}
        )
    record, rows = output.record, Counter[str]()
    metadata = {name: value for name, value in record["summary"].items() if name not in _UNRECORDED}
    for file in record["files"]:
        rows[file["table"]] += file["rows"]
    name = output.stage if output.stage in rows else next(iter(rows), "")
    metadata |= {"dagster/row_count": rows[name], "rows": dict(rows), "files": [f["path"] for f in record["files"]]}
    if first := next((file for file in record["files"] if file["table"] == name), None):
        with open_parquet(output.data / first["path"]) as parquet:
            schema: pa.Schema = parquet.schema_arrow
            metadata["dagster/column_schema"] = column_schema(zip(schema.names, schema.types, strict=True))
            metadata["preview"] = _preview(name, parquet)
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(output.fingerprint))
