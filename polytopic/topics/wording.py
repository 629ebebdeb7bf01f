"""Taking words out of the descriptions of topics. How texts are assigned stays the same."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from polytopic.arrays import places_in_runs, run_starts, with_columns
from polytopic.topics.describe import NAME_TERMS
from polytopic.topics.ranking import top_values
from polytopic.topics.result import Topics

# Between the terms of a name.
SEPARATOR = ", "
# Given a topic's id, or None where a table has none, and a term.
IsDropped = Callable[[int | None, str], bool]


def term_lists(table: pa.Table) -> list[str]:
    """Name the columns that hold lists of terms, as a rule's premise does."""
    lists = (field for field in table.schema if pa.types.is_list(field.type))
    return [field.name for field in lists if pa.types.is_string(field.type.value_type)]


def name_without(name: str, is_dropped: Callable[[str], bool]) -> str:
    return SEPARATOR.join(part for part in name.split(SEPARATOR) if not is_dropped(part))


def unnamed(topic_id: int) -> str:
    return f"topic {topic_id}"


def _extra_without(table: pa.Table, is_dropped: IsDropped) -> pa.Table:
    lists = term_lists(table)
    if not lists and "name" not in table.column_names:
        return table
    rows = []
    for row in table.to_pylist():
        of_topic = partial(is_dropped, row.get("topic_id"))
        if not any(of_topic(term) for column in lists for term in row[column]):
            rows.append(row | {"name": name_without(row.get("name", ""), of_topic)})
    return pa.Table.from_pylist(rows, table.schema)


def without_terms(topics: Topics, is_dropped: IsDropped) -> Topics:
    """A topic whose name had such a term is named after the best terms that it has left."""
    terms = topics.topic_terms
    stays = ~np.array(list(map(is_dropped, terms["topic_id"].to_pylist(), terms["term"].to_pylist())), bool)
    if not stays.all():
        terms = terms.filter(stays)
        terms = with_columns(terms, rank=places_in_runs(run_starts(terms["topic_id"].to_numpy())) + 1)
    best, names = top_values(terms, "term", NAME_TERMS), []
    for topic_id, name in zip(topics.ids.tolist(), topics.topics["name"].to_pylist(), strict=True):
        is_whole = name_without(name, partial(is_dropped, topic_id)) == name
        names.append(name if is_whole else SEPARATOR.join(best.get(topic_id, [unnamed(topic_id)])))
    extras = {name: _extra_without(table, is_dropped) for name, table in topics.extras.items()}
    return replace(topics, topics=with_columns(topics.topics, name=names), topic_terms=terms, extras=extras)
