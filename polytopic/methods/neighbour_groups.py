"""Groups of short texts: the communities of a graph that joins each text to those that say nearly the same."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from polytopic.arrays import renumbered
from polytopic.graph.neighbours import NeighbourGraph
from polytopic.methods.classifier import STEPS, ShortTextScorer, train
from polytopic.methods.meaning import EncoderMeaning, Meaning, WordMeaning, telling_weights
from polytopic.methods.merging import merged_by_terms, merged_by_ward, merged_templates
from polytopic.methods.polarity import parted_by_negation
from polytopic.settings import FitSettings
from polytopic.text.encoder import identify_encoder
from polytopic.text.points import Bags, as_points, unit
from polytopic.text.short_texts import SHORT_SHARE, SHORT_TEXT
from polytopic.topics.result import best_of
from polytopic.topics.sample import Sample

# The rest of two texts' similarity comes from their wording.
MEANING_SHARE = 0.7
# The resolution is this times the odds of the neighbours' mean cosine. Where neighbours are paraphrases, a corpus
# bears many fine topics, and where they only share a subject, few.
RESOLUTION = 0.9
RESOLUTION_RANGE = 1.25, 4
# How many searches for communities make the consensus.
RUNS = 5
FEWEST_TEXTS = 5
_STEP, _MOST_STEPS = 1.5, 16


def _centred(vectors: np.ndarray) -> np.ndarray:
    directions = unit(vectors)
    return unit(directions - directions.mean(axis=0))


def _points(meaning: np.ndarray, wording: np.ndarray) -> np.ndarray:
    return as_points(
        np.hstack([_centred(meaning) * MEANING_SHARE**0.5, _centred(wording) * (1 - MEANING_SHARE) ** 0.5])
    )


def _without_small_groups(group: np.ndarray, fewest: int) -> np.ndarray:
    sizes = np.bincount(group)
    return renumbered(np.where(sizes[group] >= min(fewest, sizes.max()), group, -1))


class NeighbourGroups:
    """The texts of one sample, as points."""

    def __init__(self, sample: Sample, settings: FitSettings) -> None:
        assert sample.words is not None
        self._sample, self._settings = sample, settings
        self._bags = bags = Bags.of(sample.words, sample.lang)
        stems = np.unique(bags.stems)
        self._stems = stems[bags.over(stems).sum(axis=0) > 1]
        self._held = bags.over(self._stems)
        # Whoever supplies the vectors wants all texts grouped by them.
        n_words = np.asarray(pc.count_substring(sample.words, " ").fill_null(0)) + 1
        self.is_short = sample.has_own_vectors | (n_words <= SHORT_TEXT)

        # One round of self-training: first groups tell which words matter in this corpus.
        meaning, wording = self._plain_meaning(), bags.wording(self._stems, np.ones(len(self._stems), np.float32))
        first = self._communities(NeighbourGraph(_points(meaning.of(sample, bags), wording)), runs=1)
        weights = telling_weights(self._held, first)
        if isinstance(meaning, WordMeaning):
            meaning = replace(meaning, weights=weights)
        else:
            wording = bags.wording(self._stems, weights[:-1])
        self._meaning, self._vectors = meaning, meaning.of(sample, bags)
        self._points = _points(self._vectors, wording)

    def _plain_meaning(self) -> Meaning:
        sample, settings = self._sample, self._settings
        reading = settings.encoder_prompt, sample.lang, settings.text.keep_boilerplate
        if sample.raw and sample.raw.vectors_identity:
            return EncoderMeaning(None, sample.raw.vectors_identity, *reading)
        if settings.encoder:
            return EncoderMeaning(settings.encoder, identify_encoder(settings.encoder), *reading)
        return WordMeaning.plain(self._bags, self._stems)

    @cached_property
    def _gists(self) -> np.ndarray:
        return _centred(self._meaning.gist(self._sample, self._bags))

    def _communities(self, graph: NeighbourGraph, runs: int, at_least: int = 0) -> np.ndarray:
        """Return each text's community or -1, raising the resolution until there are enough."""
        options, closeness = self._settings.community, graph.closeness(self.is_short)
        resolution = float(np.clip(RESOLUTION * closeness / max(1 - closeness, 1e-3), *RESOLUTION_RANGE))
        # Modularity's communities grow with the graph, and the long texts should not make those of the short ones grow.
        resolution *= options.resolution / max(float(self.is_short.mean()), SHORT_SHARE)
        fewest = int(np.clip(len(self._sample) // max(10, 4 * at_least), 1, FEWEST_TEXTS))
        for step in range(_MOST_STEPS):
            found = graph.communities(options, resolution * _STEP**step, self._settings.seed, runs)
            if (group := _without_small_groups(found, fewest)).max() + 1 >= at_least:
                break
        return group

    def groups(self, at_least: int = 0) -> np.ndarray:
        """Return each text's group, or -1. Unless a number is wanted, groups that say the same are one."""
        group = self._communities(NeighbourGraph(self._points), RUNS, at_least)
        if at_least:
            return group
        encoded = self._vectors if isinstance(self._meaning, EncoderMeaning) else None
        resolution = self._settings.community.resolution
        group = merged_templates(group, self._held, self._gists, resolution)
        group = merged_by_terms(group, self._sample.vectors, self._held, encoded, resolution)
        return group if self._sample.has_own_vectors else renumbered(parted_by_negation(group, self._bags))

    def is_of_long_texts(self, group: np.ndarray) -> np.ndarray:
        """Mark the texts of the groups that have few short ones."""
        sizes, n_short = np.bincount(group + 1), np.bincount(group + 1, self.is_short)
        return (n_short < SHORT_SHARE * sizes)[group + 1] & (group >= 0)

    def merged_down_to(self, group: np.ndarray, n_groups: int, n_pinned: int) -> np.ndarray:
        return merged_by_ward(group, self._gists, n_groups, n_pinned)

    def classifier(
        self, group: np.ndarray, seeds: np.ndarray, keep_all: bool
    ) -> tuple[ShortTextScorer, np.ndarray, np.ndarray]:
        """Return a scorer of the groups that keep a text, the largest first, each text's topic, and their groups.

        To `keep_all` groups, even those that are hard to tell apart, it trains for longer.
        """
        for steps in (STEPS, 4 * STEPS, 16 * STEPS):
            scorer = train(self._sample, self._bags, self._meaning, self._stems, group, seeds, steps)
            topic = best_of(scorer.scores_of_bags(self._sample, self._bags))
            if (sizes := np.bincount(topic + 1, minlength=group.max() + 2)[1:]).all() or not keep_all:
                break
        order = np.argsort(-sizes, kind="stable")
        kept = order[: np.count_nonzero(sizes)]
        return scorer.of_topics(kept), np.append(np.argsort(order), -1)[topic], kept
