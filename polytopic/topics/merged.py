"""The joint topics of several languages as one `Topics`, over all their terms side by side."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.topics.result import Topics


def side_by_side(languages: Sequence[Topics]) -> Topics:
    """A topic takes its name, terms and typical texts from the first language that has it."""
    if len(languages) == 1:
        return languages[0]
    parts: dict[str, list[pa.Table]] = {name: [] for name in Topics.TABLES}
    seen, n_terms = np.zeros(0, np.int32), 0
    for topics in languages:
        for name in Topics.TABLES:
            table = getattr(topics, name)
            if "term_id" in table.column_names:
                moved = pc.add(table["term_id"], np.int32(n_terms))
                table = table.set_column(table.column_names.index("term_id"), "term_id", moved)
            is_shown = name not in ("loadings", "term_weights")
            parts[name].append(table.filter(~pc.field("topic_id").isin(seen)) if is_shown else table)
        seen, n_terms = np.union1d(seen, topics.ids), n_terms + len(topics.term_weights)
    tables = {name: pa.concat_tables(tables) for name, tables in parts.items()}
    return Topics(**tables | {name: tables[name].sort_by("topic_id") for name in Topics.TABLES[:3]})
