"""What a step tells Dagster. Its records outlive the documents, so they never hold a document's text."""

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
# Tokens in their order are a text, and a document's id or label may be anything.
_UNSHOWN = {"form", "text_hash", "doc_id", "label", "extra", "source", "key"}


def markdown(names: Sequence[str], rows: Iterable[Iterable[Any]]) -> dg.MarkdownMetadataValue:
    def cell(value: Any) -> str:
        text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
        return regex.sub(r"[\\`*_\[\]<>|&!:~$]", r"\\\g<0>", " ".join(text.split()))

    lines = [map(cell, names), ["---"] * len(names), *(map(cell, row) for row in rows)]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def column_schema(columns: Iterable[tuple[str, object]]) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(name, str(kind)) for name, kind in columns])


def _preview(name: str, file: pq.ParquetFile) -> dg.MarkdownMetadataValue:
    hidden = _UNSHOWN | ({"term"} if name == "tokens" else set())
    columns = [column for column in file.schema_arrow.names if column not in hidden]
    batch = next(file.iter_batches(_MOST_TOPICS if name == "topics" else PREVIEW_ROWS, columns=columns), None)
    return markdown(columns, (row.values() for row in batch.to_pylist()) if batch else ())


def materialised(output: Output | None) -> dg.MaterializeResult:
    """Describe the table that has the stage's name, or else its first."""
    if output is None:
        return dg.MaterializeResult(
            metadata={"note": "The corpus has no documents in this language, or does not list this method."}
        )
    record, rows = output.record, Counter[str]()
    metadata = {name: value for name, value in record["summary"].items() if name not in ("languages", "ids")}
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
