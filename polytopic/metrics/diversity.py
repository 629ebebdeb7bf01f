"""How much topics differ from each other."""

from collections.abc import Hashable, Iterable


def unique_share(top_terms: Iterable[Iterable[Hashable]]) -> float:
    """Return the share of distinct terms among all topics' top terms. Copies of one good topic score low."""
    terms = [term for topic in top_terms for term in topic]
    return len(set(terms)) / len(terms)
