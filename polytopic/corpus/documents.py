"""A corpus's files as one table of documents, in which every row has a status."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from polytopic.arrays import codes_and_values, run_starts
from polytopic.corpus.dates import parse_dates
from polytopic.corpus.detection import detect_languages
from polytopic.corpus.ids import complete_ids, duplicate_rows
from polytopic.corpus.records import Record, read_records
from polytopic.corpus.sources import SourceFile
from polytopic.corpus.spool import Spool
from polytopic.errors import InputError
from polytopic.languages import language_code, supported_languages
from polytopic.settings import ReadSettings
from polytopic.texts import LARGEST_TEXT_BYTES, hash_text, mended, too_large

# Beside a larger language, one with fewer distinct texts is strays. A large corpus gathers more of them.
FEWEST_TEXTS = 20
FEWEST_TEXTS_IF_RARE = 80
RARE_SHARE = 0.01
UNUSABLE = ("empty", "too short", "unreadable", "unsupported language")

_BATCH_ROWS = 20_000
TWO_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]")
_NO_LANGUAGE = {"", "und", "unknown", "n/a", "null", "none", "nan", "-", "?"}
_TEXT = pa.large_string()
_COLUMNS = {
    "doc_id": _TEXT, "lang": _TEXT, "date": _TEXT, "label": _TEXT, "status": _TEXT, "source": _TEXT,
    "source_row": pa.int64(), "text_hash": pa.uint64(), "length": pa.int32(),
    "damaged": pa.bool_(), "ragged": pa.bool_(),
}  # fmt: skip


class Documents(NamedTuple):
    table: pa.Table
    """doc_id, lang, date, label, status, source, source_row, text_hash, length and extra, in the spool's order."""
    notes: list[str]
    """What the user should know, beyond the statuses."""


def _given(value: str | None) -> str | None:
    return mended(value) if value and not value.isspace() else None


def _described(record: Record, spool: Spool) -> tuple[Any, ...]:
    text = mended(record.text or "")
    if len(encoded := text.encode()) > LARGEST_TEXT_BYTES:
        raise too_large(f"The text in row {record.source_row} of {record.source}")
    spool.add(encoded)
    status = "ok" if TWO_LETTERS.search(text) else "too short" if text.strip() else "empty"
    return (
        *map(_given, (record.doc_id, record.lang, record.date, record.label)),
        "unreadable" if record.unreadable else status,
        record.source,
        record.source_row,
        hash_text(encoded),
        len(text),
        "\ufffd" in text,
        record.ragged,
        *map(_given, record.carried),
    )


def _batches(records: Iterable[Record], spool: Spool, settings: ReadSettings) -> Iterator[pa.Table]:
    schema = pa.schema(_COLUMNS | {f"carried {name}": _TEXT for name in settings.carry})
    rows = (_described(record, spool) for record in records)
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield pa.table(list(map(list, zip(*batch, strict=True))), schema=schema)


def stated_language(tag: str | None, default: str | None) -> str | None:
    if tag is None or tag.strip().lower() in _NO_LANGUAGE:
        return default
    return language_code(tag) or default or tag.strip()


def texts_by_language(langs: np.ndarray, hashes: np.ndarray) -> Counter[str]:
    code, names = codes_and_values(pa.array(langs, _TEXT))
    order = np.lexsort((hashes, code))
    distinct = code[order][run_starts(code[order], hashes[order])]
    return Counter(dict(zip(names.to_pylist(), np.bincount(distinct[distinct >= 0]).tolist(), strict=True)))


def _as_objects(column: pa.ChunkedArray) -> np.ndarray:
    """For a column with few distinct values: rows with the same one share a string."""
    code, values = codes_and_values(column)
    return np.array([*values.to_pylist(), None], object)[code]


def _languages(table: pa.Table, usable: np.ndarray, spool: Spool, settings: ReadSettings) -> np.ndarray:
    tags, hashes = pc.unique(table["lang"]), table["text_hash"].to_numpy()
    codes = np.array([stated_language(tag, settings.lang) for tag in tags.to_pylist()], object)
    langs = codes[pc.index_in(table["lang"], tags).to_numpy()]
    if len(unstated := np.flatnonzero(usable & ~langs.astype(bool))):
        _, first, text = np.unique(hashes[unstated], return_index=True, return_inverse=True)
        stated = texts_by_language(langs[usable], hashes[usable])
        langs[unstated] = np.array(detect_languages(unstated[first].tolist(), spool.read, stated), object)[text]
    return langs


def strays(counts: Counter[str]) -> list[str]:
    largest = max(counts.values(), default=0)
    fewest = min(max(FEWEST_TEXTS, RARE_SHARE * largest), FEWEST_TEXTS_IF_RARE, largest)
    return [lang for lang, count in counts.items() if count < fewest]


def _statuses(table: pa.Table, langs: np.ndarray, settings: ReadSettings) -> np.ndarray:
    statuses = _as_objects(table["status"])

    def mark(status: str, codes: Iterable[str], inside: bool) -> None:
        chosen = pc.is_in(table["lang"], pa.array(codes, _TEXT)).to_numpy() == inside
        statuses[chosen & (statuses == "ok")] = status

    mark("unsupported language", supported_languages(), inside=False)
    if settings.lang:
        mark("other language", [settings.lang], inside=False)
    statuses[duplicate_rows(table, statuses == "ok")] = "duplicate"
    ok = statuses == "ok"
    mark("too few to model", strays(texts_by_language(langs[ok], table["text_hash"].to_numpy()[ok])), inside=True)
    return statuses


def _nothing_to_model(statuses: np.ndarray, langs: np.ndarray, settings: ReadSettings) -> InputError:
    counts = Counter(statuses.tolist())
    message = f"There are no documents to model: {', '.join(f'{n:,} {status}' for status, n in counts.items())}."
    if "other language" in counts:
        message += f" The language column never says {settings.lang}. To ignore it, pass --lang-column ''."
    elif "unsupported language" in counts:
        lang = Counter(langs[statuses == "unsupported language"].tolist()).most_common(1)[0][0]
        message += (
            f" The language {lang[:20]!r} is not supported. If the texts are in one of "
            f"{', '.join(supported_languages())}, pass --lang with --lang-column ''."
        )
        return InputError(message, [repr(lang[:20])])
    return InputError(message)


def _note(table: pa.Table, affected: pa.ChunkedArray, what: str) -> list[str]:
    rows = table.select(["source", "source_row"]).filter(affected)
    return [f"{what}: {len(rows):,}, first in row {r['source_row']} of {r['source']}." for r in rows[:1].to_pylist()]


def _with(table: pa.Table, name: str, column: Any) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, column)


def _with_carried_map(table: pa.Table, names: Sequence[str]) -> pa.Table:
    columns = [f"carried {name}" for name in names]
    by_column = pa.chunked_array([chunk for column in columns for chunk in table[column].chunks], _TEXT)
    row, column = np.divmod(np.arange(len(by_column)), max(len(names), 1))
    extra = pa.MapArray.from_arrays(
        np.arange(len(table) + 1, dtype=np.int32) * len(names),
        pa.array(names, _TEXT).take(column),
        by_column.take(column * len(table) + row).combine_chunks(),
    )
    return table.drop_columns(columns).append_column("extra", extra)


def as_read(stored: pa.Table, carry: Sequence[str]) -> pa.Table:
    """Return stored documents as they were before their statuses and their map of carried columns were made."""
    for name in carry:
        values = pc.map_lookup(stored["extra"], pa.scalar(name, stored["extra"].type.key_type), "first")
        stored = stored.append_column(f"carried {name}", values)
    return _with(stored, "status", pa.repeat("ok", len(stored)))


def read_rows(files: Sequence[SourceFile], settings: ReadSettings, spool: Spool) -> Documents:
    """Return a row for each row of the files, with its date and language, and leave its text in the spool."""
    records = chain.from_iterable(read_records(file, settings) for file in files if file.is_readable)
    if not (batches := list(_batches(records, spool, settings))):
        raise InputError(f"There are no documents in {files[0].path}{' or the other files' * (len(files) > 1)}.")
    table = pa.concat_tables(batches)
    del batches
    dates = parse_dates(table["date"], settings)
    notes = [
        *_note(table, pc.equal(table["status"], "unreadable"), "Rows that cannot be read"),
        *_note(table, table["ragged"], "Rows with fewer values than the header"),
        *_note(table, table["damaged"], "Texts with a broken character"),
        *_note(table, pc.and_(table["date"].is_valid(), dates.is_null()), "Dates not understood and left empty"),
    ]
    if skipped := [file.name for file in files if not file.is_readable]:
        notes.append(f"Files in other formats, left unread: {len(skipped):,}, such as {skipped[0]}.")
    langs = _languages(table, pc.equal(table["status"], "ok").to_numpy(), spool, settings)
    table = _with(_with(table.drop_columns(["damaged", "ragged"]), "date", dates), "lang", pa.array(langs, _TEXT))
    return Documents(table, notes)


def without_identity(rows: pa.Table, chosen: np.ndarray) -> pa.Table:
    """Empty the id, label and carried cells of the chosen rows."""
    for name in rows.column_names:
        if name in ("doc_id", "label") or name.startswith("carried "):
            rows = _with(rows, name, pc.if_else(pa.array(chosen), pa.scalar(None, _TEXT), rows[name]))
    return rows


def with_ids(rows: pa.Table, kept: pa.Table | None = None) -> pa.Table:
    """The ids that are made here do not clash with those of the `kept` documents."""
    return _with(rows, "doc_id", complete_ids(rows, kept))


def as_documents(rows: pa.Table, settings: ReadSettings) -> pa.Table:
    """Give rows that have ids their final statuses."""
    langs = _as_objects(rows["lang"])
    statuses = _statuses(rows, langs, settings)
    if "ok" not in statuses:
        raise _nothing_to_model(statuses, langs, settings)
    return _with_carried_map(_with(rows, "status", pa.array(statuses, _TEXT)), settings.carry)


def read_documents(files: Sequence[SourceFile], settings: ReadSettings, spool: Spool) -> Documents:
    rows, notes = read_rows(files, settings, spool)
    return Documents(as_documents(with_ids(rows), settings), notes)
