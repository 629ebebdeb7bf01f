UPDATE topics AS t SET n_documents = (
    SELECT count(*) FROM (
        SELECT corpus, lang, model, topic_id FROM document_topics WHERE rank = 1
        UNION ALL
        SELECT corpus, lang, model, topic_id FROM document_subtopics
    ) AS d
    WHERE d.corpus = t.corpus AND d.lang = t.lang AND d.model = t.model AND d.topic_id = t.topic_id
);

UPDATE topics AS t SET n_documents = (
    SELECT sum(n_documents) FROM topics AS part
    WHERE part.corpus = t.corpus AND part.lang = t.lang AND part.model = t.model AND part.parent_id = t.topic_id
)
WHERE level = 0;

UPDATE documents AS d SET status = 'non-answer' FROM unmodelled_non_answers AS n
WHERE n.corpus = d.corpus AND n.doc_id = d.doc_id AND n.status = d.status AND n.lang IS NOT DISTINCT FROM d.lang;

UPDATE documents AS d SET status = 'too few to model'
WHERE status = 'ok' AND NOT EXISTS (
    SELECT 1 FROM topics AS t JOIN corpora USING (corpus)
    WHERE t.corpus = d.corpus AND t.lang = d.lang AND model = main_model
);

UPDATE documents AS d SET status = u.status FROM unassigned AS u JOIN corpora AS c USING (corpus)
WHERE u.model = c.main_model AND d.status = 'ok' AND u.corpus = d.corpus AND u.lang = d.lang AND u.doc_id = d.doc_id;

CREATE VIEW current_topics AS
SELECT d.*, main.model, main.topic_id, t.name, main.weight
FROM documents AS d
JOIN corpora AS c ON c.corpus = d.corpus
LEFT JOIN document_topics AS main
    ON main.corpus = d.corpus AND main.lang = d.lang AND main.doc_id = d.doc_id AND main.rank = 1
    AND main.model = c.main_model AND d.status = 'ok'
LEFT JOIN topics AS t
    ON t.corpus = main.corpus AND t.lang = main.lang AND t.model = main.model AND t.topic_id = main.topic_id
WHERE d.status != 'duplicate';
