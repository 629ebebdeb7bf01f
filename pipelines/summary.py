"""What a run prints at its end, read back from the warehouse."""

from collections.abc import Iterator

import duckdb

from polytopic.store.chain import Chain
from polytopic.store.changes import NO_CHANGES
from polytopic.store.outputs import Output
from polytopic.store.project import Project
from polytopic.store.stages import without_topics

_STATUSES = "SELECT status, count(*) FROM documents WHERE corpus = ? GROUP BY status ORDER BY status != 'ok', status"
_TOPICS = """
SELECT topic_id, lang, n_documents, coalesce('(' || any_value(flag) || ') ', '') || string_agg(term, ', ' ORDER BY rank)
FROM topics JOIN topic_terms USING (corpus, lang, model, topic_id) JOIN corpora USING (corpus)
WHERE corpus = ? AND model = main_model AND level = 1 AND rank <= 8
GROUP BY topic_id, lang, n_documents ORDER BY sum(n_documents) OVER (PARTITION BY topic_id) DESC, topic_id, lang
"""
_COLLIDING = """
SELECT lang || '-' || other_lang FROM language_consistency WHERE corpus = ? AND model = 'joint' GROUP BY ALL
HAVING bool_or(metric = 'shared_ids' AND value > 0) AND bool_or(metric = 'translated_documents' AND value = 0)
ORDER BY ALL
"""
_AGREEMENT = """
SELECT avg(value) FILTER (model = 'joint'), avg(value) FILTER (model = methods[1])
FROM language_consistency JOIN corpora USING (corpus)
WHERE corpus = ? AND metric = 'same_topic_share' HAVING count(*) > 0
"""
_METHODS = """
SELECT model, lang, max(value) FILTER (metric = 'n_topics'), max(value) FILTER (metric = 'npmi')
FROM topic_metrics JOIN corpora USING (corpus) WHERE corpus = ? AND topic_id IS NULL AND model != 'joint'
GROUP BY model, lang, methods ORDER BY list_position(methods, model), lang
"""
_WARNINGS = "SELECT lang, detail FROM language_warnings WHERE corpus = ? ORDER BY ALL"


def describe_changes(project: Project, corpus: str, before: Output | None) -> str:
    """`before` has the corpus's documents as they were before the run."""
    documents = Chain(project, corpus).last("documents", None)
    changes = (
        documents.summary if documents and not (before and before.fingerprint == documents.fingerprint) else NO_CHANGES
    )
    if not changes.keys() >= NO_CHANGES.keys():
        return f"{corpus}: its earlier documents are damaged, so the changes cannot be counted."
    return f"{corpus}: {', '.join(f'{changes[kind]:,} {kind}' for kind in NO_CHANGES)}."


def describe(project: Project, corpus: str) -> Iterator[str]:
    with duckdb.connect(project.warehouse, read_only=True) as database:
        statuses, topics, colliding, agreement, warnings, methods = (
            database.execute(query, [corpus]).fetchall()
            for query in (_STATUSES, _TOPICS, _COLLIDING, _AGREEMENT, _WARNINGS, _METHODS)
        )
    counts = ", ".join(f"{n:,} {'with a topic' if status == 'ok' else status}" for status, n in statuses)
    chain = Chain(project, corpus)
    yield f"\n{corpus}: {sum(n for _, n in statuses):,} documents ({counts})"
    yield from chain.documents.summary["notes"]
    if colliding:
        pairs = ", ".join(pair for (pair,) in colliding)
        yield f"Shared ids were ignored, since their texts do not look like translations: {pairs}."
    yield "\n  topic  lang  documents  top words"
    for row, (topic_id, lang, n_documents, words) in enumerate(topics):
        shown = "" if row and topics[row - 1][0] == topic_id else topic_id
        yield f"  {shown:>5}  {lang:<4}  {n_documents:>9,}  {words}"
    for output, reason in without_topics(chain.last_outputs):
        if output.model == chain.method:
            yield f"         {output.lang:<4}  has no topics. {reason}"
    if len(chain.listed.methods) > 1:
        yield "\n  method        lang  topics  NPMI"
        yield from (f"  {model:<12}  {lang:<4}  {n:>6.0f}  {npmi:.2f}" for model, lang, n, npmi in methods)
    for joint, own in agreement:
        yield f"\nTranslations in the same topic: {joint:.0%} for joint topics, {own:.0%} for per-language ones."
    for lang, detail in warnings:
        yield f"Warning: {lang} is out of line. {detail}"
