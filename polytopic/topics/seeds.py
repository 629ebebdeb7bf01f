"""Seed words: they weigh more than other terms, and the texts that hold them are pinned to a named topic."""

from dataclasses import dataclass, replace

import numpy as np

from polytopic.arrays import renumbered
from polytopic.settings import FitSettings
from polytopic.topics.keys import term_keys
from polytopic.topics.sample import Sample
from polytopic.topics.vectors import nearest

SEED_WEIGHT = 4


@dataclass(frozen=True)
class Seeds:
    names: list[str]
    pinned: np.ndarray
    """Each text's position in `names`, or -1. With the seeds of several topics, it goes where they weigh most."""


def _seed_terms(sample: Sample, settings: FitSettings) -> np.ndarray:
    """Return terms x seeded topics. A seed also matches the phrases that hold it."""
    keys = np.array([f" {key} " for key in sample.terms["key"].to_pylist()], dtype=np.dtypes.StringDType())
    is_seed = np.zeros((len(keys), len(settings.seed_words)))
    for topic, phrases in enumerate(settings.seed_words.values()):
        for seed in filter(None, term_keys(phrases, sample.lang, settings.text)):
            is_seed[np.strings.find(keys, f" {seed} ") >= 0, topic] = 1
    return is_seed


def plant_seeds(sample: Sample, settings: FitSettings) -> tuple[Sample, Seeds]:
    if not settings.seed_words:
        return sample, Seeds([], np.full(len(sample), -1))
    is_seed = _seed_terms(sample, settings)
    sample = replace(sample, term_weights=sample.term_weights * np.where(is_seed.any(axis=1), SEED_WEIGHT, 1))
    pinned = nearest(sample.vectors, is_seed)
    names = [name for topic, name in enumerate(settings.seed_words) if topic in pinned]
    return sample, Seeds(names, renumbered(pinned))
