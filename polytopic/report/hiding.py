"""Keeping hidden documents out of the page. Every model but the one that hides them still has topics for them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from polytopic.topics.wording import name_without, unnamed

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_HAS_HIDDEN = """
SELECT EXISTS (FROM hidden_topics WHERE corpus = $corpus)
    OR EXISTS (FROM documents WHERE corpus = $corpus AND status = 'hidden topic')
"""
_TERMS = "SELECT lang, term FROM hidden_terms WHERE corpus = $corpus"
# The topics that are mostly of hidden documents, their parts, and the super-topics that have one.
_TOPICS = """
WITH RECURSIVE members AS (
    SELECT lang, model, doc_id, topic_id FROM document_topics WHERE corpus = $corpus AND rank = 1
    UNION ALL
    SELECT lang, model, doc_id, topic_id FROM document_subtopics WHERE corpus = $corpus
), tree AS (FROM topics WHERE corpus = $corpus), hidden AS (
    SELECT lang, model, topic_id FROM members JOIN documents USING (lang, doc_id) WHERE corpus = $corpus
    GROUP BY ALL HAVING avg((status = 'hidden topic')::INTEGER) > 0.5
    UNION
    SELECT lang, model, tree.topic_id FROM tree JOIN hidden USING (lang, model) WHERE parent_id = hidden.topic_id
)
FROM hidden UNION SELECT lang, model, parent_id FROM hidden JOIN tree USING (lang, model, topic_id) WHERE level = 1
"""
Row = dict[str, Any]


def _is_shown(row: Row, topics: set[tuple], terms: set[tuple]) -> bool:
    lang, model = row.get("lang"), row.get("model")
    ends = (lang, model, row.get("topic_id")), (row.get("other_lang", lang), model, row.get("other_topic_id"))
    words = [row.get("term"), row.get("other_term"), *row.get("premise", ()), *row.get("conclusion", ())]
    return topics.isdisjoint(ends) and terms.isdisjoint((lang, word) for word in words)


def _name(row: Row, terms: set[tuple]) -> str:
    return name_without(row["name"], lambda part: (row["lang"], part) in terms) or unnamed(row["topic_id"])


def without_hidden(database: "DuckDBPyConnection", corpus: str, tables: Mapping[str, dict[str, list]]) -> None:
    """Change the page's tables. Past revisions get today's names, since theirs may be a hidden topic's."""
    if database.execute(_HAS_HIDDEN, {"corpus": corpus}).fetchall() == [(False,)]:
        return
    terms, topics = (set(database.execute(query, {"corpus": corpus}).fetchall()) for query in (_TERMS, _TOPICS))
    topics = {topic for topic in topics if topic[-1] is not None}
    shown = {}
    for name, table in tables.items():
        rows = (dict(zip(table["columns"], values, strict=True)) for values in table["rows"])
        shown[name] = [row for row in rows if _is_shown(row, topics, terms)]
    names = {}
    for row in shown["topics"]:
        names[row["lang"], row["model"], row["topic_id"]] = row["name"] = _name(row, terms)
        if (row["lang"], row["model"], row["parent_id"]) in topics:
            row["parent_id"] = None
    for row in shown["history"]:
        row["name"] = names.get((row["lang"], row["model"], row["topic_id"]), unnamed(row["topic_id"]))
    for name, table in tables.items():
        table["rows"] = [tuple(row.values()) for row in shown[name]]
