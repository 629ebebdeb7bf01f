"""Build `warehouse.duckdb` from a manifest."""

from pathlib import Path
from typing import Any

import duckdb

from polytopic.store.files import FORMAT_VERSION, read_parquet, replacing
from polytopic.store.project import Project


def _sql(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def build_warehouse(project: Project, manifest: dict[str, Any]) -> None:
    """Build the file beside the old one and rename it into place: DuckDB has one writer, and readers stay open."""
    with replacing(project.warehouse) as draft:
        # The oldest storage format, so that whichever DuckDB the reader has opens the file.
        with duckdb.connect(draft, config={"storage_compatibility_version": "v1.0.0"}) as database:
            database.begin()
            database.execute(_sql("tables.sql"))
            database.execute("INSERT INTO revision VALUES (?, ?)", [manifest["revision"], FORMAT_VERSION])
            columns: dict[str, list[str]] = dict(
                database.execute("SELECT table_name, list(column_name) FROM duckdb_columns() GROUP BY ALL").fetchall()
            )
            for corpus, entry in manifest["corpora"].items():
                for file in (file for output in entry["outputs"] for file in output["files"]):
                    if names := columns.get(file["table"]):
                        part = read_parquet(project.data / file["path"])
                        keys = {"corpus": corpus, "lang": file["lang"], "model": entry["model"]}
                        keys = {key: keys[key] for key in names if key in keys and key not in part.column_names}
                        chosen = [
                            f"${name} AS {name}" if name in keys else name
                            for name in names
                            if name in keys or name in part.column_names
                        ]
                        database.register("part", part)
                        database.execute(
                            f"INSERT INTO {file['table']} BY NAME SELECT {', '.join(chosen)} FROM part", keys
                        )
            database.execute(_sql("derived.sql"))
            database.commit()
        # A log that a writer of the old file left behind must not be replayed on the new one.
        project.warehouse.with_suffix(".duckdb.wal").unlink(missing_ok=True)
