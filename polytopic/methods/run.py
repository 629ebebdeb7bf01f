"""From a method's name to its topics. A method's file is imported only when it is used."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np
import pyarrow as pa
from scipy import sparse
from threadpoolctl import threadpool_limits

from polytopic.errors import NoTopicsError
from polytopic.methods.community import FEWEST_TEXTS_TO_SPLIT, Community
from polytopic.methods.iterative import iterate
from polytopic.methods.sweep import sweep
from polytopic.methods.task import Fit, Task
from polytopic.settings import FitSettings
from polytopic.settings.weighted import WeightedSettings
from polytopic.shards import Shards
from polytopic.topics.describe import Found, describe, largest_first
from polytopic.topics.hierarchy import add_subtopics, add_supertopics, without_stray_examples
from polytopic.topics.lineage import Previous
from polytopic.topics.refine import refine
from polytopic.topics.result import Topics, relabelled
from polytopic.topics.sample import Sample
from polytopic.topics.scorer import DROPPED
from polytopic.topics.vectors import TINY, loadings_of, nearest, sums_by_group

_FEWEST = 3
_STARTING_TERMS = 24


def method_named(name: str) -> Fit:
    """Return the `fit` of a method's file, with its loadings scaled to length 1."""
    fit = import_module(f"polytopic.methods.{name}").fit

    def scaled(task: Task) -> Found:
        # With more threads BLAS rounds differently, and an iterative method ends elsewhere.
        with threadpool_limits(1, "blas"):
            found = fit(task)
        loadings = np.asarray(found.loadings, dtype=float)
        if isinstance(task.options, WeightedSettings) and task.options.ranking == "weight":
            found = replace(found, ranking_weights=loadings if found.ranking_weights is None else found.ranking_weights)
        return replace(found, loadings=loadings / (np.linalg.norm(loadings, axis=0) + TINY))

    return scaled


def _checked(name: str, fit: Fit, task: Task) -> Found:
    n_texts, n_terms = task.sample.counts.shape
    if min(n_texts, n_terms) < max(_FEWEST, task.n_topics or 0):
        is_tiny = min(n_texts, n_terms) < _FEWEST
        raise NoTopicsError(
            f"{name} cannot find {'' if is_tiny else f'{task.n_topics} '}topics in {n_texts:,} distinct texts with "
            f"{n_terms:,} terms. {'Add' if is_tiny else 'Ask for fewer topics, or add'} more or longer documents."
        )
    return sweep(fit, task) if task.options.needs_number and task.n_topics is None else fit(task)


def find(name: str, task: Task, fit: Fit | None = None) -> Found:
    fit = partial(_checked, name, fit or method_named(name))
    return iterate(fit(task), fit, task, task.options.iterative) if task.options.iterative else fit(task)


def _community(edges: pa.Table, settings: FitSettings, task: Task) -> Found:
    topics = Community(task.sample, edges, settings.model_copy(update={"topics": task.n_topics})).main_topics(task.uses)
    return Found(topics.loadings_for(topics.main_ids))


def _split(texts: Sample, is_own_term: np.ndarray) -> Found | None:
    """Start a group at each of the topic's commonest terms, and let the texts sharpen and merge them."""
    if len(texts) < FEWEST_TEXTS_TO_SPLIT:
        return None
    holding = np.diff(texts.holders.indptr) * is_own_term
    terms = np.argsort(-holding, kind="stable")[: min(_STARTING_TERMS, np.count_nonzero(holding))]
    if len(terms) < 2:
        return None
    start = nearest(texts.vectors[:, terms], sparse.eye_array(len(terms)))
    group = refine(texts.vectors, start, np.full(len(texts), -1), 1, 1, exactly=False)
    if group.max() < 1:
        return None
    loadings = loadings_of(sums_by_group(texts.vectors, group, group.max() + 1))
    return Found(loadings[:, largest_first(texts, loadings, keep_empty=False)])


class Method:
    """Any method but plain `community`, on one corpus and language. It finds the main topics; the rest is shared."""

    def __init__(self, sample: Sample, settings: FitSettings, fit: Fit | None = None) -> None:
        self._sample, self._settings, self._fit = sample, settings, fit

    def main_topics(self, uses: Shards[pa.Table]) -> Topics:
        sample, settings, name = self._sample, self._settings, self._settings.methods[0]
        task = Task(sample, uses, settings.topics, settings.seed % 2**32, getattr(settings, name))
        found = find(name, task, self._fit)
        if not (has_terms := found.loadings.any(axis=0)).any():
            raise NoTopicsError(f"{name} found no topic in {len(sample):,} texts. Add more or longer documents.")
        topics = describe(sample, found, min_similarity=settings.min_similarity)
        by_size = np.lexsort((-topics.topics["n_texts"].to_numpy(), ~has_terms))
        return relabelled(topics, topics.ids, np.where(has_terms, np.argsort(by_size), DROPPED))

    def with_hierarchy(self, main: Topics) -> Topics:
        tree = add_subtopics(main, self._sample, _split, self._settings.depth)
        return without_stray_examples(add_supertopics(tree, self._sample, self._settings.seed), self._sample)


def method_for(
    sample: Sample, graph: Callable[[], pa.Table], settings: FitSettings, start: Previous | None
) -> Community | Method:
    """Only `community` needs the graph, and only it can start from the previous topics."""
    if settings.method == "community" and settings.community.iterative:
        return Method(sample, settings, partial(_community, graph(), settings))
    if settings.method == "community":
        return Community(sample, graph(), settings, start)
    return Method(sample, settings)
