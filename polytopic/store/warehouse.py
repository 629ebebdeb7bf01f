"""Build `warehouse.duckdb` from a manifest."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import pyarrow as pa

from polytopic.settings.fit import method_names
from polytopic.store.files import FORMAT_VERSION, File, read_stored
from polytopic.store.manifests import Entry, Manifest, records_of
from polytopic.store.project import Project
from polytopic.threads import thread_count

# The scripts that run before and after the rows are added.
_TABLES = ("tables.sql", "crosslingual.sql", "report.sql")
_DERIVED = ("derived.sql", "trends.sql")
_LEAST_BYTES, _BYTES_PER_DOCUMENT = 700_000_000, 100
_LARGEST_TOPICS = """
SELECT corpus, lang, model, topic_id, n_documents FROM topics WHERE level = 1
ORDER BY n_documents DESC, corpus, lang, model, topic_id LIMIT 50
"""


def _sql(*names: str) -> str:
    return "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)


def limit_memory(database: duckdb.DuckDBPyConnection, entries: Iterable[Entry]) -> None:
    """DuckDB would take most of the machine's. Past this it works on disk, which not all of its steps can."""
    files = (file for entry in entries for output in entry["outputs"] for file in output["files"])
    n_documents = sum(file["rows"] for file in files if file["table"] == "documents")
    database.execute(f"SET threads = {thread_count()}")
    database.execute(f"SET memory_limit = '{_LEAST_BYTES + _BYTES_PER_DOCUMENT * n_documents} B'")


def insert(database: duckdb.DuckDBPyConnection, table: str, part: pa.Table, keys: dict[str, str | None]) -> None:
    """Add the part's rows. The keys fill in the columns that its path stands for."""
    for name in keys.keys() - part.column_names:
        part = part.append_column(name, pa.repeat(pa.scalar(keys[name], pa.string()), len(part)))
    # DuckDB finds the variable by its name. A registered table would stay in memory until the transaction ends.
    part = part.select([name for name in database.table(table).columns if name in part.column_names])
    database.execute(f"INSERT INTO {table} BY NAME FROM part")


def load(database: duckdb.DuckDBPyConnection, project: Project, corpus: str, files: Iterable[File]) -> None:
    """Add the rows of the files whose table the warehouse has."""
    tables = {name for (name,) in database.execute("SHOW TABLES").fetchall()}
    for file in files:
        if file["table"] in tables:
            keys = {"corpus": corpus, "lang": file["lang"], "model": file["model"]}
            insert(database, file["table"], read_stored(project.data, file), keys)


@contextmanager
def filled_warehouse(project: Project, manifest: Manifest, path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield a new database with the current results. DuckDB has one writer, so it is built beside the old one."""
    try:
        # The oldest storage format, so that whichever DuckDB the reader has opens the file.
        with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"}) as database:
            limit_memory(database, manifest["corpora"].values())
            database.begin()
            database.execute(_sql(*_TABLES))
            database.execute("INSERT INTO revision VALUES (?, ?)", [manifest["revision"], FORMAT_VERSION])
            for corpus, entry in manifest["corpora"].items():
                methods = method_names(entry["settings"]["method"])
                row = [corpus, entry["model"], entry["revision"], entry["trend_period"], methods]
                database.execute("INSERT INTO corpora VALUES (?, ?, ?, ?, ?)", row)
                load(database, project, corpus, (file for output in records_of(entry) for file in output["files"]))
            database.execute(_sql(*_DERIVED))
            yield database
            database.commit()
            # Closing would do this too, but would not tell of a full disk.
            database.execute("CHECKPOINT")
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise OSError(f"Could not write the warehouse: {error}") from None


@contextmanager
def warehouse_in_memory(
    corpus: str, model: str, parts: Iterable[tuple[str, str | None, pa.Table]]
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield the warehouse of one model, given parts of its tables: a table's name, a language and the rows."""
    with duckdb.connect() as database:
        database.execute(_sql(*_TABLES))
        database.execute("INSERT INTO corpora (corpus, main_model) VALUES (?, ?)", [corpus, model])
        tables = {name for (name,) in database.execute("SHOW TABLES").fetchall()}
        for table, lang, part in (part for part in parts if part[0] in tables):
            insert(database, table, part, {"corpus": corpus, "lang": lang, "model": model})
        database.execute(_sql(*_DERIVED))
        yield database


def overview(project: Project) -> tuple[dict[str, int], list[tuple[str, str]], pa.Table]:
    """Return each table's number of rows, the columns of `current_topics`, and the largest main topics."""
    # Someone who has the unchanged warehouse open for writing keeps all other readers out.
    with suppress(duckdb.IOException), duckdb.connect(project.warehouse, read_only=True) as database:
        tables = [name for (name,) in database.execute("SHOW TABLES").fetchall()]
        counts = " UNION ALL ".join(f"SELECT '{name}', count(*) FROM {name}" for name in tables)
        rows = dict(database.execute(f"{counts} ORDER BY 1").fetchall())
        columns = [(name, kind) for name, kind, *_ in database.execute("DESCRIBE current_topics").fetchall()]
        return rows, columns, database.sql(_LARGEST_TOPICS).to_arrow_table()
    return {}, [], pa.table({})
