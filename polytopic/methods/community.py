"""The default method. Long texts follow Community Topic: communities of the term graph, which the texts sharpen.

Short texts are grouped by their nearest neighbours.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.arrays import one_blas_thread, renumbered
from polytopic.errors import NoTopicsError
from polytopic.graph.centrality import adjacency, centrality
from polytopic.graph.communities import TermGraph, edges_within
from polytopic.methods.neighbour_groups import NeighbourGroups
from polytopic.progress import progress
from polytopic.settings import FitSettings
from polytopic.shards import Shards
from polytopic.text.matrices import text_term_counts
from polytopic.text.points import membership
from polytopic.topics.chance import is_noise
from polytopic.topics.continuing import continued
from polytopic.topics.describe import Found, describe, largest_first
from polytopic.topics.floor import learnt_floor, length_allowance
from polytopic.topics.hierarchy import whole_tree
from polytopic.topics.lineage import Previous
from polytopic.topics.refine import refine
from polytopic.topics.remainder import LEAST_NAMED, named_share, with_remainders
from polytopic.topics.result import Topics
from polytopic.topics.sample import Sample
from polytopic.topics.seeds import plant_seeds
from polytopic.topics.small_themes import with_small_themes
from polytopic.topics.vectors import (
    SCALE,
    left_out_similarities,
    loadings_of,
    nearest,
    own_terms,
    sums_by_group,
    text_vectors,
)

# Refining merges but seldom splits, so it starts from communities far smaller than topics.
FINE_RESOLUTION = 2
COMMUNITIES_PER_ROOT_OF_TEXTS = 1 / 3
FEWEST_TEXTS_TO_SPLIT = 50
# The share of long texts that would get no topic if they came as new ones.
TURNED_AWAY = 0.005
_STEP, _MOST_STEPS = 1.5, 10


class Community:
    """The method on one corpus and language."""

    def __init__(
        self, sample: Sample, graph: Callable[[], pa.Table], settings: FitSettings, previous: Previous | None = None
    ) -> None:
        self._sample, self._seeds = plant_seeds(sample, settings)
        for failure in self._seeds.failures:
            progress.warning("%s", failure)
        self._graph, self._settings, self._options = graph, settings, settings.community
        self._previous = previous and previous.over(self._sample)
        self._paths_before = self._previous and self._previous.topics.paths(self._sample)

    @cached_property
    def _edges(self) -> pa.Table:
        return self._graph()

    @cached_property
    def _is_noise(self) -> bool:
        return self._options.refine and not self._sample.has_own_vectors and is_noise(self._sample)

    @property
    def _is_of_short_texts(self) -> bool:
        """Texts of one term each say nothing about which terms belong together, and are refused as long ones are."""
        sample = self._sample
        has_pairs = sample.has_own_vectors or sample.counts.nnz > len(sample)
        return self._options.refine and sample.words is not None and has_pairs

    def main_topics(self, uses: Shards[pa.Table]) -> Topics:
        sample, settings = self._sample, self._settings
        if self._is_noise:
            progress.warning(
                "The %s texts have no topics: their words occur together no more often than chance, so what is "
                "listed is miscellaneous. Check that the right column is read, or add documents.",
                sample.lang,
            )
        if self._is_noise and not (settings.topics or self._seeds.names):
            found = Found(_loadings_of_groups(sample, np.zeros(len(sample), int)))
        elif self._is_of_short_texts:
            with one_blas_thread():
                found = self._of_short_texts()
        else:
            found = self._of_long_texts(uses)
        topics = describe(sample, found, min_similarity=settings.min_similarity)
        if not self._options.refine:
            return topics
        is_seeded = np.isin(topics.ids, list(found.names))
        return with_remainders(topics, (self._is_noise | (named_share(topics, sample) < LEAST_NAMED)) & ~is_seeded)

    def _of_long_texts(self, uses: Shards[pa.Table]) -> Found:
        sample, wanted = self._sample, self._settings.topics
        finest = max(COMMUNITIES_PER_ROOT_OF_TEXTS * len(sample) ** 0.5, (wanted or 0) * _STEP)
        members = self._communities(self._edges, finest if self._options.refine else wanted or 0)
        if not members.nnz:
            advice = "Lower community.threshold, or add" if self._options.threshold else "Add"
            raise NoTopicsError(
                f"No co-occurring terms: in {len(sample):,} distinct texts with terms, no three terms occur together "
                f"more often than chance. {advice} more or longer documents."
            )
        if self._options.refine:
            group = self._refined(sample, members, self._seeds.pinned, wanted or 2, exactly=bool(wanted))
            if not wanted:
                group = with_small_themes(sample.vectors, group, self._seeds.pinned < 0)
            loadings = self._following(sample, _loadings_of_groups(sample, group), main=True)
            # The topics' final form comes from all the texts, not just the sample.
            loadings = loadings_of(np.asarray(sum(uses.map(partial(_gather, loadings, sample.term_weights)))))
        else:
            loadings = _equal_loadings(_merged(members.toarray(), self._edges, wanted))
        found = self._found(sample, loadings, self._edges, self._seeds.names)
        return replace(found, floor=_floor(sample, found.loadings)) if self._options.refine else found

    def _of_short_texts(self) -> Found:
        sample, wanted, names = self._sample, self._settings.topics, self._seeds.names
        neighbours = NeighbourGroups(sample, self._settings)
        group = neighbours.groups(at_least=wanted or 0)
        if not wanted:
            group = self._with_long_texts_regrouped(group, neighbours.is_of_long_texts(group))
            group = with_small_themes(sample.vectors, group, ~neighbours.is_short)
        group = _with_pinned(group, self._seeds.pinned)
        if wanted:
            group = neighbours.merged_down_to(group, wanted, len(names))
        if self._previous and not names:
            before = self._previous.topics.nearest(sample)
            group = continued(sample.vectors, before, self._previous.is_new(sample), group, bool(wanted))
        scorer, topic, order = neighbours.classifier(group, self._seeds.terms, keep_all=bool(wanted))
        loadings = _loadings_of_groups(sample, topic)
        weights = self._ranking_weights(loadings, lambda: self._edges)
        return Found(loadings, weights, _names_in_order(names, order), scorer)

    def _with_long_texts_regrouped(self, group: np.ndarray, is_long: np.ndarray) -> np.ndarray:
        """Among short texts too, long ones are best grouped by their terms, and in broader topics."""
        if len(rows := np.flatnonzero(is_long)) < FEWEST_TEXTS_TO_SPLIT:
            return group
        texts, regrouped = self._sample.only(rows), group.copy()
        start, unpinned = renumbered(group[rows]), np.full(len(rows), -1)
        found = refine(texts.vectors, start, unpinned, self._options.resolution, 1, exactly=False)
        regrouped[rows] = np.where(found < 0, -1, group.max() + 1 + found)
        return renumbered(regrouped)

    def with_hierarchy(self, main: Topics) -> Topics:
        depth = 1 if self._is_noise else self._settings.depth
        return whole_tree(main, self._sample, self._split, depth, self._settings.seed)

    def _split(self, texts: Sample, is_own_term: np.ndarray) -> Found | None:
        edges = edges_within(self._edges, is_own_term)
        if len(texts) < FEWEST_TEXTS_TO_SPLIT or (members := self._communities(edges)).shape[1] < 2:
            return None
        if not self._options.refine:
            return self._found(texts, _equal_loadings(members.toarray()), edges, [])
        group = self._refined(texts, members, np.full(len(texts), -1), 1, exactly=False)
        return self._found(texts, self._following(texts, _loadings_of_groups(texts, group), main=False), edges, [])

    def _topic_before(self, texts: Sample) -> int:
        """Return the previous topic that has much the same texts, or -2, which is no topic's parent."""
        paths = np.asarray(self._paths_before) + 1
        shared = np.bincount(paths[:, np.isin(self._sample.hashes, texts.hashes)].ravel(), minlength=paths.max() + 1)
        overlap = (2 * shared / (np.bincount(paths.ravel()) + len(texts)))[1:]
        return int(overlap.argmax()) if overlap.max(initial=0) > 0.5 else -2

    def _following(self, texts: Sample, fresh: np.ndarray, main: bool) -> np.ndarray:
        """Return the previous topics of these texts, changed as far as the `fresh` loadings give reason to."""
        if not self._previous or (main and self._seeds.names):
            return fresh
        topics = self._previous.topics
        ids = topics.main_ids if main else topics.children(self._topic_before(texts))
        if not len(ids):
            return fresh
        before, now = (nearest(texts.vectors, loadings) for loadings in (topics.loadings_for(ids), fresh))
        group = continued(
            texts.vectors, before, self._previous.is_new(texts), now, main and bool(self._settings.topics)
        )
        return fresh if group is now else _loadings_of_groups(texts, group)

    def _communities(self, edges: pa.Table, at_least: float = 0) -> sparse.csc_array:
        """Return terms x communities, raising the resolution until there are enough."""
        options, seed = self._options, self._settings.seed
        graph = TermGraph(edges, len(self._sample.terms), options, seed)
        resolution = options.resolution * (FINE_RESOLUTION if options.refine else 1)
        members = graph.communities(resolution, seed)
        # In a small graph, a fine resolution leaves most terms alone.
        enough_terms = graph.n_terms / 2
        while options.refine and members.nnz < enough_terms and resolution > 0.5:
            resolution /= _STEP
            members = graph.communities(resolution, seed)
        for _ in range(_MOST_STEPS):
            if members.shape[1] >= at_least:
                break
            resolution *= _STEP
            if (finer := graph.communities(resolution, seed)).nnz < enough_terms:
                break
            # A community that falls into single terms stays as it was, or its texts would have no topic.
            members = sparse.hstack([finer, members[:, finer.sum(axis=1) @ members == 0]], format="csc")
        return members

    def _refined(
        self, texts: Sample, members: sparse.csc_array, pinned: np.ndarray, fewest: int, exactly: bool
    ) -> np.ndarray:
        start = nearest(texts.vectors, members)
        return refine(texts.vectors, start, pinned, self._options.resolution, fewest, exactly)

    def _found(self, texts: Sample, loadings: np.ndarray, edges: pa.Table, names: list[str]) -> Found:
        """Order the topics by size. A community is a topic even without texts, but a group of texts is not."""
        order = largest_first(texts, loadings, keep_empty=not self._options.refine)
        loadings = loadings[:, order]
        return Found(loadings, self._ranking_weights(loadings, lambda: edges), _names_in_order(names, order))

    def _ranking_weights(self, loadings: np.ndarray, edges: Callable[[], pa.Table]) -> np.ndarray | None:
        ranking = self._options.ranking
        return None if ranking == "telling" else centrality(edges(), own_terms(loadings), ranking)


def _floor(sample: Sample, loadings: np.ndarray) -> float:
    allowance = length_allowance(sample.vectors)
    left_out = left_out_similarities(sample.vectors, nearest(sample.vectors, loadings)) / SCALE
    return learnt_floor(left_out[allowance > 0] / allowance[allowance > 0], TURNED_AWAY) if allowance.any() else 0


def _names_in_order(names: list[str], order: np.ndarray) -> dict[int, str]:
    return {row: names[was] for row, was in enumerate(order) if was < len(names)}


def _loadings_of_groups(texts: Sample, group: np.ndarray) -> np.ndarray:
    return loadings_of(sums_by_group(texts.vectors, group, group.max() + 1))


def _with_pinned(group: np.ndarray, pinned: np.ndarray) -> np.ndarray:
    """Put the pinned texts in the first groups. The rest of a group follows if most of it goes to one of them."""
    if (n_pinned := pinned.max() + 1) == 0:
        return group
    shared = (membership(group + 1) @ membership(pinned).T).toarray()
    follows = 2 * shared.max(axis=1) > np.bincount(group + 1)
    target = np.where(follows, shared.argmax(axis=1), n_pinned + np.arange(len(shared)))
    return renumbered(np.where(pinned >= 0, pinned, np.where(group < 0, -1, target[group + 1])))


def _gather(loadings: np.ndarray, term_weights: np.ndarray, uses: pa.Table) -> np.ndarray:
    vectors = text_vectors(text_term_counts(uses, len(loadings))[1], term_weights)
    return sums_by_group(vectors, nearest(vectors, loadings), loadings.shape[1])


def _equal_loadings(members: np.ndarray) -> np.ndarray:
    """All members weigh the same, so a text goes to the community that holds most of its TF-IDF."""
    return members / np.sqrt(members.sum(axis=0).max())


def _merged(members: np.ndarray, edges: pa.Table, n_topics: int | None) -> np.ndarray:
    """While there are too many communities, merge the smallest into the one with the largest share of edges to it.

    By the edges' weight alone, the largest community would take in all the others.
    """
    links = adjacency(edges, len(members))
    strength = links.sum(axis=1)
    while n_topics and members.shape[1] > n_topics:
        smallest = members.sum(axis=0).argmin()
        gone, members = members[:, smallest], np.delete(members, smallest, axis=1)
        closest = (links @ gone @ members / (strength @ members)).argmax()
        members[:, closest] = np.maximum(members[:, closest], gone)
    return members
