"""What stays of a corpus's past revisions: topics, their terms, each document's topic, and the lineage. No text."""

from itertools import groupby
from operator import itemgetter

import duckdb
import pyarrow as pa

from polytopic.progress import progress
from polytopic.store.files import File, is_intact
from polytopic.store.fits import ids_of
from polytopic.store.manifests import Entry
from polytopic.store.outputs import PART_ROWS, Output
from polytopic.store.project import Project
from polytopic.topics.lineage import LINEAGE

_SNAPSHOTS = {
    "topic_history": "SELECT * FROM topics WHERE corpus = $corpus",
    "topic_term_history": "SELECT * FROM topic_terms WHERE corpus = $corpus",
    "document_history": "SELECT * EXCLUDE (rank) FROM document_topics WHERE corpus = $corpus AND rank = 1",
}


def _fits(project: Project, entry: Entry | None) -> dict[tuple[str, str], Output]:
    """Return the fit behind each language's own topics and its joint ones."""
    fits = [Output.of(project.data, record) for record in (entry or {}).get("outputs", ()) if record["stage"] == "fit"]
    return {(fit.scope, lang): fit for fit in fits for lang in ids_of(fit.summary)}


def _events(fit: Output | None, before: Output | None, lang: str) -> list[dict]:
    ids, old_ids = (set(ids_of(one.summary)[lang] if one else ()) for one in (fit, before))
    if fit and before and fit.origin == before.origin:
        return [dict(zip(LINEAGE.names, (one, one, "continued", 1.0), strict=True)) for one in sorted(ids)]
    rows = fit.table("fit_lineage").to_pylist() if fit else []
    rows = [row for row in rows if row["topic_id"] in ids or row["previous_topic_id"] in old_ids]
    unaccounted = old_ids - {row["previous_topic_id"] for row in rows if row["event"] != "split"}
    return rows + [dict(zip(LINEAGE.names, (None, one, "ended", 0.0), strict=True)) for one in sorted(unaccounted)]


def lineage_of(project: Project, entry: Entry, last: Entry | None) -> pa.Table:
    """Return what became of the topics between two revisions of a corpus."""
    fits, before = _fits(project, entry), _fits(project, last)
    rows = []
    for (scope, lang), fit in sorted((before | fits).items()):
        keys = {"lang": lang, "model": fit.model, "revision": entry["revision"]}
        rows += [keys | row for row in _events(fits.get((scope, lang)), before.get((scope, lang)), lang)]
    keys_schema = pa.schema({"lang": pa.string(), "model": pa.string(), "revision": pa.int32()})
    return pa.Table.from_pylist(rows, pa.unify_schemas([keys_schema, LINEAGE]))


def _write(
    database: duckdb.DuckDBPyConnection, project: Project, corpus: str, revision: int, name: str, query: str
) -> list[File]:
    output = Output(project.data, "history", corpus, None, f"revision-{revision}")
    for batch in database.sql(f"{query} ORDER BY ALL", params={"corpus": corpus}).to_arrow_reader(PART_ROWS):
        output.write(name, pa.table(batch).drop_columns("corpus"))
    return [file | {"revision": revision} for file in output.written]


def snapshot(project: Project, database: duckdb.DuckDBPyConnection, corpus: str, revision: int) -> list[File]:
    """Store a corpus's new revision from the warehouse that is being built. The lineage file holds all revisions."""
    queries = {name: f"SELECT *, {revision} AS revision FROM ({query})" for name, query in _SNAPSHOTS.items()}
    files = []
    for name, query in (queries | {"topic_lineage": "SELECT * FROM topic_lineage WHERE corpus = $corpus"}).items():
        files += _write(database, project, corpus, revision, name, query)
    return files


def retained(files: list[File], n_revisions: int) -> list[File]:
    revisions = sorted({file["revision"] for file in files})[-n_revisions:]
    return [file for file in files if file["revision"] in revisions[-1 if file["table"] == "topic_lineage" else 0 :]]


def repaired(project: Project, corpus: str, files: list[File]) -> list[File]:
    """Return the files, with any damaged table written again from the warehouse."""
    whole: list[File] = []
    for (revision, name), group in groupby(files, itemgetter("revision", "table")):
        parts = list(group)
        if not (damaged := [file for file in parts if not is_intact(project.data, file)]):
            whole += parts
            continue
        query = f"FROM {name} WHERE corpus = $corpus" + f" AND revision = {revision:d}" * (name != "topic_lineage")
        try:
            with duckdb.connect(project.warehouse, read_only=True) as database:
                whole += _write(database, project, corpus, revision, name, query)
        except duckdb.Error:
            progress.warning(
                "%s is damaged and the warehouse has no copy, so that history is lost.", damaged[0]["path"]
            )
    return whole
