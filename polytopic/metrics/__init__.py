"""Coherence, diversity and agreement."""
