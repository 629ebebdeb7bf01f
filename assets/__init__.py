"""Thin Dagster assets: each calls one stage of the library and reports what it stored."""

from .consistency import language_consistency
from .crosslingual import joint_topics, topic_alignment
from .documents import documents
from .languages import document_topics, embeddings, graph, terms, tokens, topic_metrics, topics
from .partitions import CORPORA, language_key
from .project import ProjectResource
from .report import report, report_tables
from .warehouse import warehouse

LANGUAGE_ASSETS = [tokens, terms, graph, embeddings, *topics, document_topics, topic_metrics]
CROSSLINGUAL_ASSETS = [topic_alignment, joint_topics, language_consistency]

__all__ = [
    "CORPORA",
    "CROSSLINGUAL_ASSETS",
    "LANGUAGE_ASSETS",
    "ProjectResource",
    "documents",
    "language_key",
    "report",
    "report_tables",
    "warehouse",
]
