"""An id for every row, and one text for every id."""

import re
from binascii import hexlify
from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError

_MADE_ID = re.compile(r"([0-9a-f]{16})(?:-([0-9]{1,9}))?")


def _repeats(rows: pa.Table, keys: list[str]) -> np.ndarray:
    """For rows sorted by the keys, return how many before each have the same."""
    position = np.arange(len(rows))
    same = np.ones(len(rows), bool)
    same[:1] = False
    for key in keys:
        same[1:] &= pc.equal(rows[key][1:], rows[key][:-1]).to_numpy()
    return position - np.maximum.accumulate(np.where(same, 0, position))


def _sorted(documents: pa.Table, rows: np.ndarray, keys: list[str]) -> tuple[np.ndarray, pa.Table]:
    # Repeats are ordered by what they hold, so that row order changes nothing and later arrivals come last.
    carried = [name for name in documents.column_names if name.startswith("carried ")]
    chosen = documents.select([*keys, "date", "label", *carried, "source", "source_row"]).filter(rows)
    order = pc.sort_indices(chosen, [(name, "ascending") for name in chosen.column_names[:-2]]).to_numpy()
    return np.flatnonzero(rows)[order], chosen.select([*keys, "source", "source_row"]).take(order)


def _sharing(column: pa.ChunkedArray, among: np.ndarray) -> np.ndarray:
    """Mark those of the rows whose value another row has too. Only they need a full sort, and are mostly few."""
    rank = pc.rank(column, tiebreaker="dense").to_numpy().astype(np.intp)
    return among & (np.bincount(rank)[rank] > 1)


def _hexadecimal(hashes: np.ndarray) -> pa.Array:
    digits = pa.py_buffer(hexlify(hashes.astype(">u8").tobytes()))
    return pa.LargeStringArray.from_buffers(len(hashes), pa.py_buffer(16 * np.arange(len(hashes) + 1)), digits)


def _numbers_beside(kept: pa.Table, hashes: list[int], dates: list[int | None]) -> Iterator[int]:
    """Give each row the number of a kept document with its text and date, or else one that none has."""
    waiting: defaultdict[tuple[int, int | None], list[int]] = defaultdict(list)
    highest: Counter[int] = Counter()
    columns = kept["doc_id"], kept["text_hash"], kept["date"].cast(pa.int64())
    for doc_id, digest, date in zip(*(column.to_pylist() for column in columns), strict=True):
        if (made := _MADE_ID.fullmatch(doc_id)) and int(made[1], 16) == digest:
            heappush(waiting[digest, date], number := int(made[2] or 1))
            highest[digest] = max(highest[digest], number)
    for digest, date in zip(hashes, dates, strict=True):
        if same := waiting.get((digest, date)):
            yield heappop(same)
        else:
            highest[digest] += 1
            yield highest[digest]


def complete_ids(documents: pa.Table, kept: pa.Table | None = None) -> pa.ChunkedArray:
    """Give a row with no id its text's hash, and a number after it where the text is repeated, here or in `kept`."""
    ids, hashes = documents["doc_id"], documents["text_hash"]
    if not ids.null_count:
        return ids
    repeats = _sharing(hashes, lacking := ids.is_null().to_numpy())
    if kept:
        kept = kept.filter(pc.is_in(kept["text_hash"], hashes.filter(lacking).combine_chunks()))
        repeats |= lacking & pc.is_in(hashes, kept["text_hash"].combine_chunks()).to_numpy()
    order, rows = _sorted(documents, repeats, ["text_hash"])
    numbers = np.ones(len(documents), np.int32)
    numbers[order] = _repeats(rows, ["text_hash"]) + 1
    if kept:
        dates = documents["date"].take(order).cast(pa.int64()).to_pylist()
        numbers[order] = list(_numbers_beside(kept, rows["text_hash"].to_pylist(), dates))
    endings = pa.array(numbers, mask=numbers == 1).cast(ids.type)
    made = _hexadecimal(hashes.to_numpy()), endings, pa.scalar("-", ids.type)
    return pc.coalesce(ids, pc.binary_join_element_wise(*made, null_handling="skip"))


def duplicate_rows(documents: pa.Table, among: np.ndarray) -> np.ndarray:
    """Return the rows that repeat another's id, language and text. Refuse two texts under one id and language."""
    keys = ["lang", "doc_id", "text_hash"]
    order, rows = _sorted(documents, _sharing(documents["doc_id"], among), keys)
    repeated = _repeats(rows, keys) > 0
    if len(clashes := np.flatnonzero((_repeats(rows, keys[:2]) > 0) & ~repeated)):
        pair = rows.slice(clashes[0] - 1, 2).to_pylist()
        places = " and ".join(f"row {row['source_row']} of {row['source']}" for row in pair)
        quoted = repr(pair[0]["doc_id"][:100])
        raise InputError(
            f"The id {quoted} has two different texts in {pair[0]['lang']}: {places}. "
            "Make the ids unique, name another column with --id-column, or pass --id-column '' to have ids made.",
            # A file that is one document has its name for an id.
            [quoted, *(row["source"] for row in pair if row["source"] == row["doc_id"])],
        )
    return order[repeated]
