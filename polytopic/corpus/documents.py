"""A corpus's files as one table of documents."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from polytopic.corpus.formats import read_table
from polytopic.errors import InputError
from polytopic.languages import check_language, supported_languages
from polytopic.settings import ReadSettings
from polytopic.texts import as_texts, hash_texts


def source_files(sources: Sequence[Path]) -> list[Path]:
    """Return the files that the sources hold now. A missing source is an error, never a deletion."""
    for source in sources:
        if not source.is_file():
            raise InputError(f"There is no file {source}. Check the path.")
    return list(sources)


def _documents_of(path: Path, settings: ReadSettings) -> pa.Table:
    table = read_table(path)
    if not len(table):
        raise InputError(f"{path} has no documents.")

    def column(role: str, required: bool = False) -> pa.Array:
        chosen = getattr(settings, f"{role}_column")
        if (name := chosen or role) in table.column_names:
            return table[name].combine_chunks()
        if chosen or required:
            raise InputError(
                f"{path} has no column {name!r}. Its columns are: {', '.join(table.column_names)}. "
                f"Name the right one with --{role}-column" + (", or pass --lang." if role == "lang" else ".")
            )
        return pa.nulls(len(table), pa.string())

    text = as_texts(column("text", required=True))
    hashes = hash_texts(text)
    lang = pa.repeat(settings.lang, len(text)) if settings.lang else column("lang", required=True).cast(pa.string())
    supported = pc.is_in(lang, pa.array(supported_languages()))
    status = pc.if_else(pc.equal(pc.utf8_trim_whitespace(text), ""), "empty", "ok")
    return pa.table(
        {
            "doc_id": pc.coalesce(column("id").cast(pa.string()), pa.array([f"{h:016x}" for h in hashes.tolist()])),
            "lang": lang,
            "date": column("date").cast(pa.timestamp("us")),
            "label": column("label").cast(pa.string()),
            "status": pc.if_else(supported, status, "unsupported language"),
            "text_hash": hashes,
            "text": text,
        }
    )


def read_documents(files: Sequence[Path], settings: ReadSettings) -> pa.Table:
    """Return doc_id, lang, date, label, status, text_hash and text."""
    documents = pa.concat_tables(_documents_of(path, settings) for path in files)
    statuses = pc.unique(documents["status"]).to_pylist()
    if statuses == ["unsupported language"]:
        check_language(documents["lang"][0].as_py())
    if "ok" not in statuses:
        raise InputError(f"There are no documents to model: all {len(documents):,} rows are {' or '.join(statuses)}.")
    return documents
