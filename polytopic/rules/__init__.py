"""Formal concept analysis: contexts, their implications, and clusters of those."""
