"""What hidden texts leave in the topics that are shown: a super-topic has their words, and so may an heir."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import integers
from polytopic.settings.nightly import Edit
from polytopic.topics.edits import hidden_ids
from polytopic.topics.lineage import members_of
from polytopic.topics.result import Topics
from polytopic.topics.sample import Sample
from polytopic.topics.wording import without_terms


def _with_emptied_supertopics(topics: Topics, edits: Mapping[int, Edit]) -> dict[int, Edit]:
    hidden, parents = hidden_ids(topics, edits), integers(topics.topics["parent_id"])
    supertopics = topics.ids[topics.topics["level"].to_numpy() == 0].tolist()
    emptied = [one for one in supertopics if hidden.issuperset(topics.ids[parents == one].tolist())]
    return {**edits, **dict.fromkeys(emptied, Edit(hide=True))}


def _without_texts(topics: Topics, hashes: np.ndarray) -> Topics:
    def shown(table: pa.Table) -> pa.Table:
        return table.filter(~pc.field("text_hash").isin(hashes)) if "text_hash" in table.column_names else table

    extras = {name: shown(table) for name, table in topics.extras.items()}
    return replace(topics, typical_texts=shown(topics.typical_texts), extras=extras)


def without_traces(
    topics: Topics, edits: Mapping[int, Edit], sample: Sample, hidden_texts: np.ndarray
) -> tuple[Topics, dict[int, Edit]]:
    """Return the topics less their hidden texts and the terms that mostly those gave them, and the edits to make."""
    hidden_main = np.isin(topics.ids, list(hidden_ids(topics, edits) & set(topics.main_ids.tolist())))
    if not (hidden_main.any() or len(hidden_texts)):
        return topics, dict(edits)
    members = members_of(topics, sample, topics.ids)
    is_hidden = np.isin(sample.hashes, hidden_texts) | (members @ hidden_main.astype(float) > 0)
    holders = sample.holders.tocsr()
    in_all, in_hidden = ((members[rows].T @ holders[rows]).tocsr() for rows in (slice(None), is_hidden))
    terms = topics.topic_terms
    cells = np.searchsorted(topics.ids, terms["topic_id"].to_numpy()), terms["term_id"].to_numpy()
    traces = terms.filter(2 * in_hidden[cells] > in_all[cells]) if len(terms) else terms
    dropped = set(zip(traces["topic_id"].to_pylist(), traces["term"].to_pylist(), strict=True))
    hashes = np.union1d(hidden_texts, sample.hashes[is_hidden])
    topics = without_terms(_without_texts(topics, hashes), lambda topic_id, term: (topic_id, term) in dropped)
    return topics, _with_emptied_supertopics(topics, edits)
