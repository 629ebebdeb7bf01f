UPDATE topics AS t SET n_documents = (
    SELECT count(*) FROM document_topics AS d
    WHERE d.corpus = t.corpus AND d.lang = t.lang AND d.model = t.model AND d.topic_id = t.topic_id AND d.rank = 1
);

UPDATE documents AS d SET status = 'too few to model'
WHERE status = 'ok' AND NOT EXISTS (SELECT 1 FROM topics AS t WHERE t.corpus = d.corpus AND t.lang = d.lang);

UPDATE documents AS d SET status = 'no usable word'
WHERE status = 'ok' AND NOT EXISTS (
    SELECT 1 FROM document_topics AS t WHERE t.corpus = d.corpus AND t.lang = d.lang AND t.doc_id = d.doc_id
);

CREATE VIEW current_topics AS
SELECT d.*, main.model, main.topic_id, t.name, main.weight
FROM documents AS d
LEFT JOIN document_topics AS main
    ON main.corpus = d.corpus AND main.lang = d.lang AND main.doc_id = d.doc_id AND main.rank = 1
    AND d.status = 'ok'
LEFT JOIN topics AS t
    ON t.corpus = main.corpus AND t.lang = main.lang AND t.model = main.model AND t.topic_id = main.topic_id
WHERE d.status != 'duplicate';
