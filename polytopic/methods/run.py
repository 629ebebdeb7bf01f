"""Every method behind the same two steps: the main topics, then the hierarchy."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from polytopic.errors import NoTopicsError
from polytopic.methods.by_sentence import BySentence, FindsTopics
from polytopic.methods.community import Community
from polytopic.methods.finding import find
from polytopic.methods.splitting import split
from polytopic.methods.task import Fit, Task
from polytopic.settings import FitSettings
from polytopic.shards import Shards
from polytopic.topics.describe import Found, describe
from polytopic.topics.hierarchy import whole_tree
from polytopic.topics.lineage import Previous
from polytopic.topics.result import Topics, relabelled
from polytopic.topics.sample import Sample
from polytopic.topics.scorer import DROPPED


def _community(edges: pa.Table, settings: FitSettings, task: Task) -> Found:
    topics = Community(task.sample, lambda: edges, settings.model_copy(update={"topics": task.n_topics})).main_topics(
        task.uses
    )
    loadings, ranked = topics.loadings_for(topics.main_ids), topics.topic_terms
    scorer = topics.scoring.scorer if topics.scoring else None
    if settings.community.ranking == "telling":
        return Found(loadings, scorer=scorer)
    weights = np.zeros_like(loadings)
    weights[ranked["term_id"], np.searchsorted(topics.main_ids, ranked["topic_id"])] = ranked["weight"]
    return Found(loadings, weights, scorer=scorer)


class Method:
    """Any method but plain `community`, on one corpus and language. It finds the main topics; the rest is shared."""

    def __init__(
        self, sample: Sample, settings: FitSettings, fit: Fit | None = None, start: Previous | None = None
    ) -> None:
        self._sample, self._settings, self._fit, self._start = sample, settings, fit, start

    def main_topics(self, uses: Shards[pa.Table]) -> Topics:
        sample, settings, name = self._sample, self._settings, self._settings.methods[0]
        # Refinement's last topics are not those that its first step found.
        previous = self._start.over(sample).topics if self._start and not getattr(settings, name).iterative else None
        task = Task(sample, uses, settings.topics, settings.seed % 2**32, getattr(settings, name), previous)
        found = find(name, task, self._fit)
        if not (has_terms := found.loadings.any(axis=0)).any():
            raise NoTopicsError(f"{name} found no topic in {len(sample):,} texts. Add more or longer documents.")
        topics = describe(sample, found, min_similarity=settings.min_similarity)
        by_size = np.lexsort((-topics.topics["n_texts"].to_numpy(), ~has_terms))
        return relabelled(topics, topics.ids, np.where(has_terms, np.argsort(by_size), DROPPED))

    def with_hierarchy(self, main: Topics) -> Topics:
        return whole_tree(main, self._sample, split, self._settings.depth, self._settings.seed)


def method_for(
    sample: Sample, graph: Callable[[], pa.Table], settings: FitSettings, start: Previous | None
) -> FindsTopics:
    """Only `community` needs the graph."""
    if sample.sentences is not None:
        return BySentence(sample, lambda sentences, before: method_for(sentences, graph, settings, before), start)
    if settings.method == "community" and settings.community.iterative:
        return Method(sample, settings, partial(_community, graph(), settings))
    if settings.method == "community":
        return Community(sample, graph, settings, start)
    return Method(sample, settings, start=start)
