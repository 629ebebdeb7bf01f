"""How a corpus's documents differ from its earlier ones. A document is known by its id and language."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import integers
from polytopic.store.outputs import Output

NO_CHANGES = {"added": 0, "changed": 0, "removed": 0}
_COMPARED = ["doc_id", "lang", "text_hash", "status"]
IS_DOCUMENT = ~pc.field("status").isin(["empty", "too short", "unreadable", "duplicate"])


def matching_rows(documents: pa.Table, others: pa.Table) -> np.ndarray:
    """Return, for each document, the position of the other with its id and language, or -1."""
    found = np.full(len(documents), -1)
    for lang in pc.unique(documents["lang"]).drop_null():
        own, other = (pc.equal(table["lang"], lang).fill_null(False).to_numpy() for table in (documents, others))
        ids = others["doc_id"].filter(other).combine_chunks()
        found[own] = np.append(np.flatnonzero(other), -1)[integers(pc.index_in(documents["doc_id"].filter(own), ids))]
    return found


def count_changes(earlier: Output | None, documents: pa.Table) -> dict[str, int]:
    """Return how many documents were added, changed and removed, or nothing if the earlier ones are damaged."""
    now = documents.select(_COMPARED).filter(IS_DOCUMENT)
    if earlier is None:
        return NO_CHANGES | {"added": len(now)}
    if not earlier.is_complete:
        return {}
    before = earlier.table("documents", _COMPARED).filter(IS_DOCUMENT)
    successor = matching_rows(before, now)
    stays = successor >= 0
    is_changed = now["text_hash"].to_numpy()[successor[stays]] != before["text_hash"].to_numpy()[stays]
    return {"added": len(now) - int(stays.sum()), "changed": int(is_changed.sum()), "removed": int((~stays).sum())}
