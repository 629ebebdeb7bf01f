"""Community Topic: communities of the term graph find the topics, and the texts sharpen them."""

from functools import partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.errors import NoTopicsError
from polytopic.graph.centrality import adjacency, centrality
from polytopic.graph.communities import TermGraph, edges_within
from polytopic.progress import progress
from polytopic.settings import FitSettings
from polytopic.shards import Shards
from polytopic.text.matrices import text_term_counts
from polytopic.topics.continuing import continued
from polytopic.topics.describe import Found, describe, largest_first
from polytopic.topics.hierarchy import whole_tree
from polytopic.topics.lineage import Previous
from polytopic.topics.refine import refine
from polytopic.topics.result import Topics
from polytopic.topics.sample import Sample
from polytopic.topics.seeds import plant_seeds
from polytopic.topics.vectors import loadings_of, nearest, own_terms, sums_by_group, text_vectors

# Refining merges but seldom splits, so it starts from communities far smaller than topics.
FINE_RESOLUTION = 2
COMMUNITIES_PER_ROOT_OF_TEXTS = 1 / 3
FEWEST_TEXTS_TO_SPLIT = 50
_STEP, _MOST_STEPS = 1.5, 10


class Community:
    """The method on one corpus and language."""

    def __init__(
        self, sample: Sample, edges: pa.Table, settings: FitSettings, previous: Previous | None = None
    ) -> None:
        self._sample, self._seeds = plant_seeds(sample, settings)
        for failure in self._seeds.failures:
            progress.warning("%s", failure)
        self._edges, self._settings, self._options = edges, settings, settings.community
        self._previous = previous and previous.over(self._sample)
        self._paths_before = self._previous and self._previous.topics.paths(self._sample)

    def main_topics(self, uses: Shards[pa.Table]) -> Topics:
        sample, wanted = self._sample, self._settings.topics
        at_least = (
            max(COMMUNITIES_PER_ROOT_OF_TEXTS * len(sample) ** 0.5, (wanted or 0) * _STEP)
            if self._options.refine
            else wanted or 0
        )
        members = self._communities(self._edges, at_least)
        if not members.nnz:
            advice = "Lower community.threshold, or add" if self._options.threshold else "Add"
            raise NoTopicsError(
                f"No co-occurring terms: in {len(sample):,} distinct texts with terms, no three terms occur together "
                f"more often than chance. {advice} more or longer documents."
            )
        if self._options.refine:
            loadings = self._refined(sample, members, self._seeds.pinned, wanted or 2, exactly=bool(wanted))
            loadings = self._following(sample, loadings, main=True)
            # The topics' final form comes from all the texts, not just the sample.
            loadings = loadings_of(np.asarray(sum(uses.map(partial(_gather, loadings, sample.term_weights)))))
        else:
            loadings = _equal_loadings(_merged(members.toarray(), self._edges, wanted))
        found = self._found(sample, loadings, self._edges, self._seeds.names)
        return describe(sample, found, min_similarity=self._settings.min_similarity)

    def with_hierarchy(self, main: Topics) -> Topics:
        return whole_tree(main, self._sample, self._split, self._settings.depth, self._settings.seed)

    def _split(self, texts: Sample, is_own_term: np.ndarray) -> Found | None:
        edges = edges_within(self._edges, is_own_term)
        if len(texts) < FEWEST_TEXTS_TO_SPLIT or (members := self._communities(edges)).shape[1] < 2:
            return None
        if not self._options.refine:
            return self._found(texts, _equal_loadings(members.toarray()), edges, [])
        loadings = self._refined(texts, members, np.full(len(texts), -1), 1, exactly=False)
        return self._found(texts, self._following(texts, loadings, main=False), edges, [])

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
        return fresh if group is now else loadings_of(sums_by_group(texts.vectors, group, group.max() + 1))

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
        group = refine(texts.vectors, start, pinned, self._options.resolution, fewest, exactly)
        return loadings_of(sums_by_group(texts.vectors, group, group.max() + 1))

    def _found(self, texts: Sample, loadings: np.ndarray, edges: pa.Table, names: list[str]) -> Found:
        """Order the topics by size. A community is a topic even without texts, but a group of texts is not."""
        order = largest_first(texts, loadings, keep_empty=not self._options.refine)
        loadings, ranking = loadings[:, order], self._options.ranking
        weights = None if ranking == "telling" else centrality(edges, own_terms(loadings), ranking)
        return Found(loadings, weights, {row: names[was] for row, was in enumerate(order) if was < len(names)})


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
