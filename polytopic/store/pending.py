"""Kept documents that were read but not published. The next export may overwrite their source, so they stay."""

from polytopic.locations import Location
from polytopic.store.files import read_json, write_json
from polytopic.store.manifests import STAGED, Entry
from polytopic.store.outputs import Output, fingerprint
from polytopic.store.project import Project


def pending_path(project: Project, corpus: str) -> Location:
    return project.data / STAGED / f"pending-{fingerprint(corpus)}.json"


def _documents_of(published: Entry | None) -> str | None:
    records = published["outputs"] if published else ()
    return next((record["fingerprint"] for record in records if record["stage"] == "documents"), None)


def mark_pending(project: Project, documents: Output, published: Entry | None) -> None:
    if documents.fingerprint != (follows := _documents_of(published)):
        write_json(pending_path(project, documents.corpus), {"follows": follows, "record": documents.record})


def pending_documents(project: Project, corpus: str, published: Entry | None) -> Output | None:
    """They are pending until other documents than those that they followed are published."""
    try:
        mark = read_json(pending_path(project, corpus))
    except FileNotFoundError:
        return None
    return Output.of(project.data, mark["record"]) if mark["follows"] == _documents_of(published) else None
