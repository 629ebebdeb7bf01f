CREATE TABLE topic_term_counts (
    corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, term TEXT, n_documents BIGINT, n_all_documents BIGINT
);

CREATE TABLE term_relations (
    corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, term TEXT, other_term TEXT, weight DOUBLE
);

CREATE TABLE topic_points (corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, x DOUBLE, y DOUBLE, radius DOUBLE);

CREATE TABLE document_points (corpus TEXT, lang TEXT, model TEXT, doc_id TEXT, topic_id INTEGER, x DOUBLE, y DOUBLE);

CREATE TABLE term_points (
    corpus TEXT, lang TEXT, model TEXT, term TEXT, rank INTEGER, topic_id INTEGER, x DOUBLE, y DOUBLE
);

CREATE TABLE excerpts (
    corpus TEXT, lang TEXT, model TEXT, topic_id INTEGER, rank INTEGER, doc_id TEXT,
    text TEXT, spans STRUCT(start INTEGER, stop INTEGER, topic_id INTEGER)[]
);

CREATE TABLE hidden_terms (corpus TEXT, lang TEXT, term TEXT);
