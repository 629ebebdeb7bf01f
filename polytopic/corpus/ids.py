"""An id for every row, and one text for every id."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError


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
    names = [*keys, "date", "label", *carried]
    order = rows[pc.sort_indices(documents.select(names).take(rows), [(n, "ascending") for n in names]).to_numpy()]
    return order, documents.select([*keys, "source", "source_row"]).take(order)


def complete_ids(documents: pa.Table) -> pa.Array:
    """Give a row with no id its text's hash, and a number after it where the text is repeated."""
    ids = documents["doc_id"].combine_chunks()
    order, rows = _sorted(documents, np.flatnonzero(ids.is_null()), ["text_hash"])
    numbered = zip(rows["text_hash"].to_pylist(), _repeats(rows, ["text_hash"]).tolist(), strict=True)
    made = pa.array([f"{digest:016x}-{n + 1}" if n else f"{digest:016x}" for digest, n in numbered], ids.type)
    return pc.replace_with_mask(ids, ids.is_null(), made.take(np.argsort(order)))


def duplicate_rows(documents: pa.Table, among: np.ndarray) -> np.ndarray:
    """Return the rows that repeat another's id, language and text. Refuse two texts under one id and language."""
    keys = ["lang", "doc_id", "text_hash"]
    order, rows = _sorted(documents, among, keys)
    repeated = _repeats(rows, keys) > 0
    if len(clashes := np.flatnonzero((_repeats(rows, keys[:2]) > 0) & ~repeated)):
        pair = rows.slice(clashes[0] - 1, 2).to_pylist()
        places = " and ".join(f"row {row['source_row']} of {row['source']}" for row in pair)
        raise InputError(
            f"The id {pair[0]['doc_id'][:100]!r} has two different texts in {pair[0]['lang']}: {places}. "
            "Make the ids unique, name another column with --id-column, or pass --id-column '' to have ids made."
        )
    return order[repeated]
