CREATE TABLE topic_alignment (
    corpus TEXT, model TEXT, lang TEXT, topic_id INTEGER, other_lang TEXT, other_topic_id INTEGER,
    score DOUBLE, evidence TEXT
);

CREATE TABLE term_translations (
    corpus TEXT, lang TEXT, term TEXT, other_lang TEXT, other_term TEXT, score DOUBLE, evidence TEXT
);

CREATE TABLE language_consistency (
    corpus TEXT, model TEXT, lang TEXT, other_lang TEXT, metric TEXT,
    value DOUBLE, low DOUBLE, high DOUBLE, chance DOUBLE
);

CREATE TABLE language_warnings (corpus TEXT, lang TEXT, problem TEXT, detail TEXT);

CREATE VIEW language_agreement AS
SELECT corpus, model, lang || '-' || other_lang AS languages, metric,
    printf('%.2f (%.2f to %.2f)', value, low, high) AS estimate, round(chance, 2) AS chance,
    CASE WHEN low > chance THEN 'above chance' WHEN high < chance THEN 'below chance'
        WHEN chance IS NOT NULL THEN 'within chance' END AS reading
FROM language_consistency WHERE low IS NOT NULL;

CREATE VIEW aligned_topics AS
SELECT a.corpus, a.model, a.lang, a.topic_id, t.name, a.other_lang, a.other_topic_id, other.name AS other_name,
    round(a.score, 2) AS score, a.evidence
FROM topic_alignment AS a
JOIN topics AS t USING (corpus, model, lang, topic_id)
LEFT JOIN topics AS other
    ON other.corpus = a.corpus AND other.model = a.model AND other.lang = a.other_lang
    AND other.topic_id = a.other_topic_id;

CREATE VIEW single_language_topics AS
SELECT corpus, model, lang, topic_id, name, n_documents
FROM topic_alignment JOIN topics USING (corpus, model, lang, topic_id)
GROUP BY ALL HAVING count(other_topic_id) = 0;

CREATE VIEW topic_prevalence AS
WITH main AS (FROM topics WHERE model = 'joint' AND level = 1),
languages AS (SELECT corpus, lang, sum(n_documents) AS total FROM main GROUP BY ALL),
themes AS (SELECT corpus, topic_id, first(name ORDER BY n_documents DESC, lang) AS usual_name FROM main GROUP BY ALL),
counts AS (
    SELECT corpus, topic_id, lang, coalesce(name, usual_name) AS name, coalesce(n_documents, 0) AS n, total,
        sum(n) OVER topic AS all_n, sum(total) OVER topic AS all_total
    FROM languages JOIN themes USING (corpus) LEFT JOIN main USING (corpus, lang, topic_id)
    WINDOW topic AS (PARTITION BY corpus, topic_id)
)
SELECT corpus, topic_id, lang, name, n AS n_documents, n / nullif(total, 0) AS share,
    (all_n - n) / nullif(all_total - total, 0) AS share_elsewhere,
    (share - share_elsewhere)
        / nullif(sqrt(all_n / all_total * (1 - all_n / all_total) * (1 / total + 1 / (all_total - total))), 0) AS z
FROM counts;

CREATE VIEW split_translations AS
WITH main AS (
    SELECT corpus, model, lang, doc_id, topic_id, name
    FROM document_topics JOIN topics USING (corpus, model, lang, topic_id) WHERE rank = 1
)
SELECT one.corpus, one.model, one.doc_id, one.lang, one.topic_id, one.name,
    other.lang AS other_lang, other.topic_id AS other_topic_id, other.name AS other_name
FROM language_consistency AS pair
JOIN main AS one USING (corpus, model, lang)
JOIN main AS other
    ON other.corpus = pair.corpus AND other.model = pair.model AND other.lang = pair.other_lang
    AND other.doc_id = one.doc_id
WHERE pair.metric = 'translated_documents' AND pair.value > 0 AND NOT EXISTS (
    FROM topic_alignment AS a
    WHERE a.corpus = one.corpus AND a.model = one.model AND a.lang = one.lang AND a.topic_id = one.topic_id
        AND a.other_lang = other.lang AND a.other_topic_id = other.topic_id
);
