"""Rules in words, as the warehouse holds them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from polytopic.arrays import places_in_runs, run_starts, table_of_rows
from polytopic.rules.basis import Rule
from polytopic.rules.context import Context, members

_TERMS, _COUNTS = pa.list_(pa.string()), pa.list_(pa.int32())
_SCHEMA = pa.schema(
    {
        "topic_id": pa.int32(),
        "rank": pa.int32(),
        "premise": _TERMS,
        "premise_counts": _COUNTS,
        "conclusion": _TERMS,
        "conclusion_counts": _COUNTS,
        "support": pa.int32(),
        "confidence": pa.float64(),
        "distance": pa.float64(),
    }
)


def rule_table(
    context: Context, rules: Sequence[Rule], medoids: np.ndarray, distances: np.ndarray, terms: Sequence[str]
) -> pa.Table:
    """Rank each topic's rules by their distance from its prototype, which is the first."""
    grades = len(context.supports) // len(terms)

    def written(attributes: Iterable[int]) -> tuple[list[str], list[int]]:
        """Rarest term first, each at its highest grade."""
        rarest_first = sorted(attributes, key=lambda attribute: (-(attribute // grades), attribute))
        counts = {terms[attribute // grades]: 2 ** (attribute % grades) for attribute in rarest_first}
        return list(counts), list(counts.values())

    topic, distance = distances[medoids].argmin(axis=0), distances[medoids].min(axis=0)
    order = np.lexsort((~np.isin(np.arange(len(rules)), medoids), distance, topic))
    rows = []
    for row, rank in zip(order, places_in_runs(run_starts(topic[order])) + 1, strict=True):
        premise, closure, support = rules[row]
        given = {lower for attribute in premise for lower in range(attribute - attribute % grades, attribute + 1)}
        sides = *written(premise), *written(set(members(closure)) - given)
        confidence = support / context.extent_bits(premise).bit_count()
        rows.append((topic[row], rank, *sides, support, confidence, float(distance[row])))
    return table_of_rows(rows, _SCHEMA)
