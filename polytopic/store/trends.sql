-- The span leaves out the outermost dates, which are often mistyped.
UPDATE corpora AS c SET trend_period = (
    SELECT CASE
        WHEN days <= 60 THEN 'day' WHEN days <= 270 THEN 'week' WHEN days <= 6 * 365 THEN 'month'
        WHEN days <= 18 * 365 THEN 'quarter' WHEN days IS NOT NULL THEN 'year'
    END
    FROM (
        SELECT date_diff('day', quantile_disc(date, 0.01), quantile_disc(date, 0.99)) AS days
        FROM documents AS d WHERE d.corpus = c.corpus AND status = 'ok'
    )
)
WHERE trend_period IS NULL;

INSERT INTO topic_trends
SELECT *, n_documents / sum(n_documents) OVER (PARTITION BY corpus, lang, model, period)
FROM (
    SELECT corpus, lang, model, topic_id, date_trunc(trend_period, date)::DATE AS period, count(*) AS n_documents
    FROM document_topics JOIN documents USING (corpus, lang, doc_id) JOIN corpora USING (corpus)
    WHERE rank = 1 AND date IS NOT NULL AND status NOT IN ('duplicate', 'empty', 'too short', 'unreadable')
    GROUP BY ALL
)
ORDER BY ALL;
