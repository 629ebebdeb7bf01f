"""Build `warehouse.duckdb` from a manifest."""

from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from polytopic.store.files import FORMAT_VERSION, read_parquet, replacing
from polytopic.store.project import Project


def _sql(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _insert(database: duckdb.DuckDBPyConnection, table: str, part: pa.Table, keys: dict[str, str | None]) -> None:
    """Add the part's rows. The keys fill in the columns that its path stands for."""
    for name in keys.keys() - part.column_names:
        part = part.append_column(name, pa.repeat(pa.scalar(keys[name], pa.string()), len(part)))
    database.register(
        "part", part.select([name for name in database.table(table).columns if name in part.column_names])
    )
    database.execute(f"INSERT INTO {table} BY NAME FROM part")


def build_warehouse(project: Project, manifest: dict[str, Any]) -> None:
    """Build the file beside the old one and rename it into place: DuckDB has one writer, and readers stay open."""
    with replacing(project.warehouse) as draft:
        # The oldest storage format, so that whichever DuckDB the reader has opens the file.
        with duckdb.connect(draft, config={"storage_compatibility_version": "v1.0.0"}) as database:
            database.begin()
            database.execute(_sql("tables.sql") + _sql("crosslingual.sql"))
            database.execute("INSERT INTO revision VALUES (?, ?)", [manifest["revision"], FORMAT_VERSION])
            tables = {name for (name,) in database.execute("SHOW TABLES").fetchall()}
            for corpus, entry in manifest["corpora"].items():
                database.execute("INSERT INTO corpora VALUES (?, ?)", [corpus, entry["model"]])
                for file in (file for output in entry["outputs"] for file in output["files"]):
                    if file["table"] in tables:
                        keys = {"corpus": corpus, "lang": file["lang"], "model": file["model"]}
                        _insert(database, file["table"], read_parquet(project.data / file["path"]), keys)
            database.execute(_sql("derived.sql"))
            database.commit()
        # A log that a writer of the old file left behind must not be replayed on the new one.
        project.warehouse.with_suffix(".duckdb.wal").unlink(missing_ok=True)
