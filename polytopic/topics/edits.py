"""A user's names, merges and hidden topics, laid over the topics as they were fitted."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import integers, places_in_runs, run_starts, with_columns
from polytopic.settings.nightly import Edit
from polytopic.topics.describe import TYPICAL_TEXTS
from polytopic.topics.ranking import STORED_TERMS
from polytopic.topics.result import Topics, with_ids


def _ranked(table: pa.Table, *order: tuple[str, str], most: int) -> pa.Table:
    table = table.sort_by([("topic_id", "ascending"), *order])
    rank = places_in_runs(run_starts(table["topic_id"].to_numpy())) + 1
    return with_columns(table, rank=rank).filter(rank <= most)


def _fates(topics: Topics, edits: Mapping[int, Edit]) -> tuple[dict[int, int], set[int]]:
    """Return the id under which each topic is shown, or -1, and the topics whose merge cannot be made."""
    rows = {row["topic_id"]: row for row in topics.topics.sort_by("level").to_pylist()}
    shown: dict[int, int] = {}
    refused = set()

    def place(topic_id: int) -> tuple[int, int | None]:
        row = rows[topic_id]
        return row["level"], shown[row["parent_id"]] if row["level"] > 1 else None

    for topic_id in rows:
        target = edits.get(topic_id, Edit()).merge_into
        if target is not None and not (
            target in rows and rows[target]["level"] == rows[topic_id]["level"] and place(target) == place(topic_id)
        ):
            refused.add(topic_id)
            target = None
        target = topic_id if target is None else target
        is_hidden = any(edits.get(one, Edit()).hide for one in (topic_id, target)) or place(topic_id)[1] == -1
        shown[topic_id] = -1 if is_hidden else target
    return shown, refused


def hidden_ids(topics: Topics, edits: Mapping[int, Edit]) -> set[int]:
    """Return the topics that are hidden, merged into a hidden one, or below one."""
    return {topic_id for topic_id, shown in _fates(topics, edits)[0].items() if shown < 0}


def idle_edits(model: Mapping[str, Topics], edits: Mapping[int, Edit]) -> list[int]:
    """Return the ids whose edit no language can follow: the topic is gone, or is not beside the one to merge into."""
    followed: set[int] = set()
    for topics in model.values():
        shown, refused = _fates(topics, edits)
        followed |= shown.keys() - refused
    return sorted(edits.keys() - followed)


def edited(topics: Topics, edits: Mapping[int, Edit]) -> Topics:
    """A merged topic has exactly the texts of its parts. The texts of a hidden topic have none in its place."""
    if not edits:
        return topics
    shown = _fates(topics, edits)[0] | {-1: -1}
    fate = np.array([shown[topic_id] for topic_id in topics.ids.tolist()])
    parent = np.array([shown.get(topic_id, -1) for topic_id in integers(topics.topics["parent_id"]).tolist()])
    sizes = np.maximum(topics.topics["n_texts"].to_numpy(), 1)

    def of_rows(table: pa.Table, values: np.ndarray) -> np.ndarray:
        return values[np.searchsorted(topics.ids, table["topic_id"].to_numpy())]

    def moved(table: pa.Table) -> pa.Table:
        return with_columns(table, topic_id=of_rows(table, fate)).filter(pc.field("topic_id") >= 0)

    names = [edits.get(row["topic_id"], Edit()).name or row["name"] for row in topics.topics.to_pylist()]
    whole = np.array([sizes[fate == one].sum() for one in fate])
    tree = with_columns(
        topics.topics, name=names, n_texts=whole, parent_id=[None if one < 0 else one for one in parent]
    )

    # Each part's terms weigh as much as its texts do.
    terms = topics.topic_terms
    terms = moved(with_columns(terms, weight=terms["weight"].to_numpy() * of_rows(terms, sizes / whole)))
    terms = terms.group_by(["topic_id", "term_id", "term"], use_threads=False).aggregate(
        [("weight", "sum"), ("rank", "min")]
    )
    terms = terms.rename_columns({"weight_sum": "weight", "rank_min": "rank"}).select(topics.topic_terms.column_names)

    loadings = topics.loadings
    under = np.where(topics.topics["level"].to_numpy() > 1, parent, -1)
    parts = (
        with_columns(loadings, topic_id=of_rows(loadings, fate))
        .append_column("part", loadings["topic_id"])
        .append_column("under", pa.array(of_rows(loadings, under)))
        .append_column("part_share", pa.array(of_rows(loadings, sizes / whole)))
    )
    level = topics.topics["level"].to_numpy()
    return Topics(
        tree.filter(fate == topics.ids),
        _ranked(terms, ("weight", "descending"), ("rank", "ascending"), most=STORED_TERMS),
        _ranked(moved(topics.typical_texts), ("rank", "ascending"), most=TYPICAL_TEXTS),
        # Of the hidden topics, those stay that could take a text from a topic that is shown.
        parts.filter(of_rows(loadings, (fate >= 0) | (level == 1) | (under >= 0))),
        topics.term_weights,
        topics.scoring and topics.scoring.relabelled(topics.ids, fate),
        {name: with_ids(table, topics.ids, fate) for name, table in topics.extras.items()},
    )
