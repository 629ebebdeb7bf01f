"""Each document's topics, written a shard at a time. The rows keep `text_hash`, by which later stages find them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import matches, positions_in, run_starts
from polytopic.settings import TextSettings
from polytopic.shards import Shards
from polytopic.store.outputs import Output, Summary
from polytopic.text.sentence_keys import is_by_sentence
from polytopic.topics.navigation import with_documents
from polytopic.topics.passages import passage_topics
from polytopic.topics.result import Topics
from polytopic.topics.sample import RawTexts
from polytopic.topics.statuses import HIDDEN_TOPIC, NO_SIMILAR_TOPIC, wordless_statuses


class Edited(NamedTuple):
    """What is needed besides the shown topics, where edits give texts other topics than the fit does."""

    fitted: Topics
    hidden_texts: np.ndarray
    """Those that stay hidden whatever their topic is now, ascending."""


def _distinct_texts(rows: pa.Table) -> np.ndarray:
    hashes = rows["text_hash"].to_numpy()
    return hashes[run_starts(hashes)]


def write_assignments(
    output: Output,
    topics: Topics,
    uses: Shards[pa.Table],
    documents: pa.Table,
    raw: RawTexts,
    edited: Edited | None,
    settings: TextSettings,
) -> Summary:
    """`documents` has doc_id and text_hash."""
    lang = str(output.lang)
    hidden = edited.hidden_texts if edited else np.zeros(0, np.uint64)
    documents = documents.sort_by([("text_hash", "ascending"), ("doc_id", "ascending")]).combine_chunks()

    def by_document(rows: pa.Table, *within: str) -> pa.Table:
        row, document = matches(rows["text_hash"].to_numpy(), documents["text_hash"].to_numpy())
        rows = rows.take(row).add_column(0, "doc_id", documents["doc_id"].take(document))
        return rows.sort_by([(name, "ascending") for name in ("doc_id", *within)])

    def shown(rows: pa.Table) -> pa.Table:
        return rows.filter(positions_in(rows["text_hash"].to_numpy(), hidden) < 0) if len(hidden) else rows

    def as_fitted(fitted: Topics, shard: pa.Table) -> dict[str, pa.Table]:
        scored = fitted.having_scored(shard, raw)
        return {
            "fitted_document_topics": by_document(scored.assign(shard, raw).filter(pc.field("rank") == 1)),
            "fitted_document_subtopics": by_document(scored.assign_subtopics(shard, raw), "level"),
        }

    def tables(shard: pa.Table) -> dict[str, pa.Table]:
        scored = topics.having_scored(shard, raw)
        assigned = shown(scored.assign(shard, raw))
        left = np.setdiff1d(_distinct_texts(shard), _distinct_texts(assigned), assume_unique=True)
        is_hidden = np.isin(left, scored.hidden_texts(shard, raw)) | (positions_in(left, hidden) >= 0)
        status = np.where(is_hidden, HIDDEN_TOPIC, NO_SIMILAR_TOPIC)
        parts = {
            "document_topics": by_document(assigned, "rank"),
            "document_subtopics": by_document(shown(scored.assign_subtopics(shard, raw)), "level"),
            "unassigned": by_document(pa.table({"text_hash": left, "status": status})),
        }
        if is_by_sentence(shard):
            parts["passage_topics"] = by_document(shown(passage_topics(scored, shard, raw, lang, settings)), "start")
        return parts | (as_fitted(edited.fitted, shard) if edited else {})

    output.write_shards(uses.map(tables))
    with_terms = np.sort(np.concatenate(list(uses.map(_distinct_texts))))
    wordless = documents.filter(positions_in(documents["text_hash"].to_numpy(), with_terms) < 0)
    status = wordless_statuses(wordless["text_hash"].to_numpy(), raw, lang)
    output.write("unassigned", wordless.append_column("status", pa.array(status, pa.string())))
    typical = documents.filter(pc.field("text_hash").isin(topics.typical_texts["text_hash"].combine_chunks()))
    output.write("typical_documents", with_documents(topics.typical_texts, typical, "doc_id"))
    own = (file for file in output.written if (file["table"], file["lang"]) == ("unassigned", output.lang))
    return {"assigned": len(documents) - sum(file["rows"] for file in own)}


def with_main_topic(documents: pa.Table, assignments: Output) -> pa.Table:
    """Put its topic_id before the user's edits, or null, in place of each document's text_hash."""
    parts = assignments.shards(assignments.as_fitted("document_topics"), columns=["text_hash", "topic_id", "rank"])
    main = pa.concat_tables(parts.map(lambda part: part.filter(pc.field("rank") == 1))).sort_by("text_hash")
    found = positions_in(documents["text_hash"].to_numpy(), main["text_hash"].to_numpy())
    return documents.drop_columns("text_hash").append_column(
        "topic_id", main["topic_id"].take(pa.array(found, mask=found < 0))
    )
