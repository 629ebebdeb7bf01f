"""What a run prints at its end, read back from the warehouse."""

from collections.abc import Iterator

import duckdb

from polytopic.store.chain import Chain
from polytopic.store.project import Project
from polytopic.store.stages import languages_without_topics

_STATUSES = "SELECT status, count(*) FROM documents WHERE corpus = ? GROUP BY status ORDER BY status != 'ok', status"
_TOPICS = """
SELECT lang, topic_id, n_documents, string_agg(term, ', ' ORDER BY rank)
FROM topics JOIN topic_terms USING (corpus, lang, model, topic_id)
WHERE corpus = ? AND level = 1 AND rank <= 8
GROUP BY ALL ORDER BY lang, n_documents DESC, topic_id
"""


def describe(project: Project, corpus: str) -> Iterator[str]:
    with duckdb.connect(project.warehouse, read_only=True) as database:
        statuses = database.execute(_STATUSES, [corpus]).fetchall()
        topics = database.execute(_TOPICS, [corpus]).fetchall()
    counts = ", ".join(f"{n:,} {'with a topic' if status == 'ok' else status}" for status, n in statuses)
    chain = Chain(project, corpus)
    yield f"\n{corpus}: {sum(n for _, n in statuses):,} documents ({counts})"
    yield from chain.documents.summary["notes"]
    yield "\n  lang  topic  documents  top words"
    for lang, topic_id, n_documents, words in topics:
        yield f"  {lang:<4}  {topic_id:>5}  {n_documents:>9,}  {words}"
    for lang, reason in languages_without_topics(chain).items():
        yield f"  {lang:<4}  has no topics. {reason}"
