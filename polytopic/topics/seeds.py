"""Seed words: they weigh more than other terms, and the texts that hold them are pinned to a named topic."""

from dataclasses import dataclass, replace

import numpy as np

from polytopic.arrays import renumbered
from polytopic.settings import FitSettings
from polytopic.text.rules import rules_for
from polytopic.text.vocabulary import has_short_texts
from polytopic.text.word_vectors import stems_of
from polytopic.topics.keys import term_keys
from polytopic.topics.sample import Sample
from polytopic.topics.vectors import nearest

SEED_WEIGHT = 4


@dataclass(frozen=True)
class Seeds:
    names: list[str]
    pinned: np.ndarray
    """Each text's position in `names`, or -1. With the seeds of several topics, it goes where they weigh most."""
    failures: list[str]
    """For each seeded topic that has no text, a sentence that says why."""
    terms: np.ndarray
    """Terms x `names`, 1 for a seed."""


def _seed_terms(sample: Sample, settings: FitSettings) -> np.ndarray:
    """Return terms x seeded topics. A seed also matches the phrases that hold it, unless a longer seed does."""

    def comparable(key: str) -> str:
        """In short texts, the key of a verb may be any of its forms."""
        return " ".join(stems_of(key.split(), rules_for(sample.lang))) if has_short_texts(sample.terms) else key

    keys = np.array([f" {comparable(key)} " for key in sample.terms["key"].to_pylist()], np.dtypes.StringDType())
    n_words = np.zeros((len(keys), len(settings.seed_words)))
    for topic, phrases in enumerate(settings.seed_words.values()):
        for seed in filter(None, term_keys(phrases, sample.lang, settings.text)):
            is_matched = np.strings.find(keys, f" {comparable(seed)} ") >= 0
            n_words[:, topic] = np.maximum(n_words[:, topic], is_matched * len(seed.split()))
    return ((n_words > 0) & (n_words == n_words.max(axis=1, keepdims=True))).astype(float)


def _pinned(sample: Sample, is_seed: np.ndarray) -> np.ndarray:
    """Of topics that share a text's seeds, the one with the fewest seeds takes it: the others have more to go by."""
    order = np.argsort(is_seed.sum(axis=0), kind="stable")
    return np.append(order, -1)[nearest(sample.vectors, is_seed[:, order])]


def _why_no_topic(sample: Sample, is_seed: np.ndarray, pinned: np.ndarray, names: list[str], topic: int) -> str:
    takers = pinned[sample.vectors @ is_seed[:, topic] > 0]
    if not len(takers):
        return f"No seed word of {names[topic]!r} is a term of the {sample.lang} texts, so it is no topic there."
    return (
        f"The {sample.lang} texts with seed words of {names[topic]!r} have those of "
        f"{names[np.bincount(takers).argmax()]!r} too, so it is no topic there. Give it a seed word of its own."
    )


def plant_seeds(sample: Sample, settings: FitSettings) -> tuple[Sample, Seeds]:
    if not settings.seed_words:
        return sample, Seeds([], np.full(len(sample), -1), [], np.zeros((len(sample.terms), 0)))
    is_seed, names = _seed_terms(sample, settings), list(settings.seed_words)
    sample = replace(sample, term_weights=sample.term_weights * np.where(is_seed.any(axis=1), SEED_WEIGHT, 1))
    pinned = _pinned(sample, is_seed)
    planted = [name for topic, name in enumerate(names) if topic in pinned]
    failures = [_why_no_topic(sample, is_seed, pinned, names, at) for at in range(len(names)) if at not in pinned]
    return sample, Seeds(planted, renumbered(pinned), failures, is_seed[:, np.setdiff1d(pinned, [-1])])
