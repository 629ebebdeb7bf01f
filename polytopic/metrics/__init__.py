"""Coherence, diversity and agreement, for the topics of any tool."""

from polytopic.metrics.agreement import label_agreement
from polytopic.metrics.coherence import topic_coherence
from polytopic.metrics.diversity import topic_diversity

__all__ = ["label_agreement", "topic_coherence", "topic_diversity"]
