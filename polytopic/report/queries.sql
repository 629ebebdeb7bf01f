-- All that the page shows. Each query has a full order, so that the same warehouse gives the same file.

-- name: about
SELECT main_model, revision, trend_period, methods FROM corpora WHERE corpus = $corpus;

-- name: statuses
SELECT lang, status, count(*) AS n_documents, min(date)::DATE::TEXT AS first_date, max(date)::DATE::TEXT AS last_date
FROM documents WHERE corpus = $corpus GROUP BY ALL ORDER BY ALL;

-- name: topics
SELECT lang, model, topic_id, parent_id, level, name, n_documents, flag FROM topics WHERE corpus = $corpus ORDER BY ALL;

-- name: terms
SELECT lang, model, topic_id, term, round(weight, 4) AS weight
FROM topic_terms WHERE corpus = $corpus ORDER BY lang, model, topic_id, rank;

-- name: counts
SELECT lang, model, topic_id, term, n_documents, n_all_documents
FROM topic_term_counts WHERE corpus = $corpus ORDER BY ALL;

-- name: edges
SELECT lang, model, topic_id, term, other_term, round(weight, 2) AS weight
FROM term_relations WHERE corpus = $corpus ORDER BY ALL;

-- name: relations
SELECT lang, model, topic_id, other_topic_id, round(weight, 3) AS weight
FROM topic_relations AS r WHERE corpus = $corpus AND r.weight > 0
QUALIFY row_number() OVER (PARTITION BY lang, model, topic_id ORDER BY r.weight DESC, other_topic_id) <= 4
ORDER BY lang, model, topic_id, r.weight DESC, other_topic_id;

-- name: metrics
SELECT lang, model, topic_id, metric, round(value, 3) AS value
FROM topic_metrics WHERE corpus = $corpus AND metric IN ('npmi', 'ami') ORDER BY ALL;

-- name: rules
-- One term more than the page shows, so that it knows where there are more.
SELECT lang, model, topic_id, rank, premise[:7] AS premise, premise_counts[:7] AS premise_counts,
    conclusion[:7] AS conclusion, conclusion_counts[:7] AS conclusion_counts, support, round(confidence, 4) AS confidence
FROM implication_rules WHERE corpus = $corpus AND rank <= 10 ORDER BY ALL;

-- name: bounds
SELECT lang, model, metric, round(value) AS value FROM topic_metrics
WHERE corpus = $corpus AND model = 'implications' AND topic_id IS NULL ORDER BY ALL;

-- name: typical
SELECT lang, model, topic_id, doc_id, text, list_transform(spans, lambda s: [s.start, s.stop, s.topic_id]) AS spans
FROM typical_documents LEFT JOIN excerpts USING (corpus, lang, model, topic_id, rank, doc_id)
WHERE corpus = $corpus AND rank <= 5 ORDER BY lang, model, topic_id, rank;

-- name: places
SELECT lang, model, topic_id, x, y, radius FROM topic_points WHERE corpus = $corpus ORDER BY ALL;

-- name: documents
SELECT lang, model, topic_id, doc_id, x, y FROM document_points WHERE corpus = $corpus ORDER BY ALL;

-- name: points
SELECT lang, model, topic_id, rank, term, x, y FROM term_points WHERE corpus = $corpus ORDER BY ALL;

-- name: spread
-- The label, and up to five carried columns that sort documents into a few groups.
WITH cells AS (
    SELECT lang, doc_id, 'label' AS field, label AS value FROM documents WHERE corpus = $corpus AND status = 'ok'
    UNION ALL
    SELECT lang, doc_id, coalesce(nullif(unnest(map_keys(extra)), 'label'), 'carried label'), unnest(map_values(extra))
    FROM documents WHERE corpus = $corpus AND status = 'ok'
), fields AS (
    SELECT field FROM cells WHERE value != '' GROUP BY field
    HAVING count(DISTINCT value) > 1 AND (
        field = 'label' OR count(DISTINCT value) <= least(50, count(*) / 5) AND max(length(value)) <= 80
    )
    ORDER BY field != 'label', count(DISTINCT value), field LIMIT 6
), members AS (
    SELECT lang, model, doc_id, topic_id FROM document_topics WHERE corpus = $corpus AND rank = 1
    UNION ALL
    SELECT lang, model, doc_id, topic_id FROM document_subtopics WHERE corpus = $corpus
    UNION ALL
    SELECT lang, model, doc_id, parent_id FROM document_topics JOIN topics USING (corpus, lang, model, topic_id)
    WHERE corpus = $corpus AND rank = 1 AND parent_id IS NOT NULL
)
SELECT lang, model, topic_id, field, value, count(*) AS n_documents
FROM members JOIN cells USING (lang, doc_id) JOIN fields USING (field) WHERE value != ''
GROUP BY lang, model, topic_id, field, value
QUALIFY row_number() OVER (PARTITION BY lang, model, topic_id, field ORDER BY count(*) DESC, value) <= 6
ORDER BY lang, model, topic_id, field != 'label', field, n_documents DESC, value;

-- name: trends
SELECT lang, model, topic_id, period::TEXT AS period, n_documents, round(share, 4) AS share
FROM topic_trends WHERE corpus = $corpus ORDER BY ALL;

-- name: history
-- The main topics of the last five revisions, and all topics of the last two.
SELECT lang, model, revision, level, topic_id, name, n_documents FROM topic_history WHERE corpus = $corpus
QUALIFY dense_rank() OVER (ORDER BY revision DESC) <= if(level = 1, 5, 2) ORDER BY ALL;

-- name: lineage
SELECT lang, model, revision, event, topic_id, previous_topic_id, round(overlap, 3) AS overlap
FROM topic_lineage WHERE corpus = $corpus QUALIFY dense_rank() OVER (ORDER BY revision DESC) <= 4 ORDER BY ALL;

-- name: alignment
SELECT lang, model, topic_id, other_lang, other_topic_id, round(score, 2) AS score, evidence
FROM topic_alignment WHERE corpus = $corpus ORDER BY ALL;

-- name: consistency
SELECT model, lang, other_lang, metric, round(COLUMNS(['value', 'low', 'high', 'chance']), 3)
FROM language_consistency WHERE corpus = $corpus ORDER BY ALL;

-- name: prevalence
SELECT topic_id, lang, n_documents, round(COLUMNS(['share', 'share_elsewhere', 'z']), 4)
FROM topic_prevalence WHERE corpus = $corpus ORDER BY ALL;

-- name: warnings
SELECT lang, problem, detail FROM language_warnings WHERE corpus = $corpus ORDER BY ALL;

-- name: comparison
SELECT lang, model, topics_asked, n_topics,
    round(COLUMNS(['npmi', 'c_v', 'unique_share', 'ami', 'assigned_share', 'perplexity', 'seconds']), 6), note
FROM comparison WHERE corpus = $corpus ORDER BY ALL;

-- name: comparison_agreement
SELECT lang, model, topics_asked, other_model, other_topics_asked, round(ami, 3) AS ami
FROM comparison_agreement WHERE corpus = $corpus ORDER BY ALL;

-- name: sweep
SELECT lang, model, n_topics, round(coherence, 4) AS coherence, chosen
FROM topic_sweep WHERE corpus = $corpus ORDER BY ALL;
