CREATE TABLE revision (revision INTEGER, format_version INTEGER);

CREATE TABLE corpora (corpus TEXT, main_model TEXT, revision INTEGER, trend_period TEXT, methods TEXT[]);

CREATE TABLE documents (
    corpus TEXT, lang TEXT, doc_id TEXT, date TIMESTAMP, label TEXT, status TEXT,
    source TEXT, source_row BIGINT, extra MAP(TEXT, TEXT)
);

CREATE TABLE topics (
    corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER,
    parent_id INTEGER, level INTEGER, name TEXT, n_documents BIGINT, flag TEXT
);

CREATE TABLE hidden_topics (corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER);

CREATE TABLE topic_terms (
    corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, rank INTEGER, term TEXT, weight DOUBLE
);

CREATE TABLE document_topics (
    corpus TEXT, lang TEXT, model TEXT, doc_id TEXT, topic_id INTEGER, rank INTEGER, weight DOUBLE
);

CREATE TABLE document_subtopics (corpus TEXT, lang TEXT, model TEXT, doc_id TEXT, level INTEGER, topic_id INTEGER);

CREATE TABLE passage_topics (
    corpus TEXT, lang TEXT, model TEXT, doc_id TEXT, start INTEGER, stop INTEGER, topic_id INTEGER
);

CREATE TABLE typical_documents (
    corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, rank INTEGER, doc_id TEXT, similarity DOUBLE
);

CREATE TABLE topic_relations (
    corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, other_topic_id INTEGER, weight DOUBLE
);

CREATE TEMPORARY TABLE unassigned (corpus TEXT, lang TEXT, model TEXT, doc_id TEXT, status TEXT);

CREATE TEMPORARY TABLE unmodelled_non_answers (corpus TEXT, lang TEXT, doc_id TEXT, status TEXT);

CREATE TABLE topic_metrics (corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, metric TEXT, value DOUBLE);

CREATE TABLE topic_sweep (corpus TEXT, lang TEXT, model TEXT, n_topics INTEGER, coherence DOUBLE, chosen BOOLEAN);

CREATE TABLE comparison (
    corpus TEXT, lang TEXT, model TEXT, topics_asked INTEGER, n_topics INTEGER,
    npmi DOUBLE, c_v DOUBLE, c_npmi DOUBLE, u_mass DOUBLE, unique_share DOUBLE, ami DOUBLE, ari DOUBLE,
    assigned_share DOUBLE, perplexity DOUBLE, seconds DOUBLE, note TEXT
);

CREATE TABLE comparison_agreement (
    corpus TEXT, lang TEXT, model TEXT, topics_asked INTEGER, other_model TEXT, other_topics_asked INTEGER,
    ami DOUBLE, ari DOUBLE
);

CREATE TABLE implication_rules (
    corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, rank INTEGER,
    premise TEXT[], premise_counts INTEGER[], conclusion TEXT[], conclusion_counts INTEGER[],
    support INTEGER, confidence DOUBLE, distance DOUBLE
);

CREATE TABLE topic_trends (
    corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, period DATE, n_documents BIGINT, share DOUBLE
);

CREATE TABLE topic_lineage (
    corpus TEXT, lang TEXT, model TEXT, revision INTEGER,
    topic_id INTEGER, previous_topic_id INTEGER, event TEXT, overlap DOUBLE
);

CREATE TABLE topic_history AS SELECT * EXCLUDE (flag), 0 AS revision FROM topics;

CREATE TABLE topic_term_history AS SELECT *, 0 AS revision FROM topic_terms;

CREATE TABLE document_history AS SELECT * EXCLUDE (rank), 0 AS revision FROM document_topics;

CREATE TABLE refinement_steps (
    corpus TEXT, lang TEXT, model TEXT, step INTEGER, n_topics INTEGER, n_texts INTEGER, n_set_aside INTEGER,
    ari DOUBLE, van_dongen DOUBLE, nvi DOUBLE, change DOUBLE, stopped TEXT
);

CREATE TABLE refinement_topics (
    corpus TEXT, lang TEXT, model TEXT, step INTEGER, step_topic INTEGER, name TEXT, n_texts INTEGER
);

CREATE TABLE refinement_documents (corpus TEXT, lang TEXT, model TEXT, step INTEGER, doc_id TEXT, step_topic INTEGER);
