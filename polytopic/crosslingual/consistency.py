"""How far the topics of each pair of languages agree."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import integers
from polytopic.metrics.agreement import agreement

_SCHEMA = pa.schema({"lang": pa.string(), "other_lang": pa.string(), "metric": pa.string(), "value": pa.float64()})
_COMPARED = ("n_topics", "npmi", "unique_share", "assigned_share")
# Unrelated texts pass this many standard errors about once in a thousand times.
_STANDARD_ERRORS = 3


def are_translations(lengths: np.ndarray, other_lengths: np.ndarray) -> bool:
    """Tell whether texts that share ids agree in length above chance: two help desks can both have a ticket 1042."""
    if len(set(lengths)) < 2 or len(set(other_lengths)) < 2:
        return False
    correlation = np.corrcoef(np.log(lengths), np.log(other_lengths))[0, 1]
    return bool(correlation * np.sqrt(len(lengths) - 1) > _STANDARD_ERRORS)


def _on_shared_documents(documents: pa.Table, others: pa.Table) -> dict[str, float]:
    both = documents.join(others, "doc_id", join_type="inner", right_suffix="_other").sort_by("doc_id")
    translated = are_translations(both["length"].to_numpy(), both["length_other"].to_numpy())
    figures: dict[str, float] = {"shared_ids": len(both), "translated_documents": len(both) * translated}
    if translated:
        figures |= agreement(integers(both["topic_id"]), integers(both["topic_id_other"]))
    return figures


def language_consistency(documents: Mapping[str, pa.Table], metrics: Mapping[str, pa.Table]) -> pa.Table:
    """Return lang, other_lang, metric and value, once for each pair of languages.

    By language, `documents` has doc_id, length and topic_id, and `metrics` is as `score_topics` gives it.
    """
    whole = {
        lang: {row["metric"]: row["value"] for row in table.filter(pc.field("topic_id").is_null()).to_pylist()}
        for lang, table in metrics.items()
    }
    rows = []
    for lang, other in combinations(sorted(documents), 2):
        figures = _on_shared_documents(documents[lang], documents[other])
        figures |= {f"{name}_gap": whole[lang][name] - whole[other][name] for name in _COMPARED}
        rows += [dict(zip(_SCHEMA.names, (lang, other, *figure), strict=True)) for figure in figures.items()]
    return pa.Table.from_pylist(rows, _SCHEMA)
