"""Topics that a corpus's languages share: a `Topics` for each language, with the same ids."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from polytopic.arrays import integers, renumbered
from polytopic.crosslingual.documents import Pair, Parallel
from polytopic.crosslingual.grouping import Grouping
from polytopic.crosslingual.words import WordPairs
from polytopic.methods.community import FEWEST_TEXTS_TO_SPLIT
from polytopic.settings import FitSettings
from polytopic.topics.describe import Found, describe
from polytopic.topics.hierarchy import alike_topics, without_stray_examples
from polytopic.topics.result import Topics, joined
from polytopic.topics.sample import Sample
from polytopic.topics.seeds import plant_seeds
from polytopic.topics.vectors import loadings_of, nearest, sums_by_group

# A language's own sub-topic starts a joint one if the joint topic holds this many of its texts.
_FEWEST_TEXTS_OF_PART = 10


def _described(
    sample: Sample, loadings: np.ndarray, ids: np.ndarray, names: Mapping[int, str], **place: float | None
) -> Topics:
    """Describe the topics that have loadings. Those with the id -1 only serve to tell the others from."""
    present = np.flatnonzero(loadings.any(axis=0))
    named = {row: names[column] for row, column in enumerate(present.tolist()) if column in names}
    topics = describe(sample, Found(loadings[:, present], names=named), **place)  # type: ignore[arg-type]
    tables = {}
    for name in Topics.TABLES[:-1]:
        table = getattr(topics, name)
        topic_id = ids[present][table["topic_id"].to_numpy()].astype(np.int32)
        tables[name] = table.set_column(0, "topic_id", pa.array(topic_id)).filter(topic_id >= 0)
    return replace(topics, **tables)


def _parts(texts: Sample, own: Topics, level: int) -> np.ndarray:
    """Return the loadings of the language's own finest topics, down to `level`, among which the texts divide."""
    within = own.topics.filter((own.topics["level"].to_numpy() >= 1) & (own.topics["level"].to_numpy() <= level))
    loadings = own.loadings_for(np.setdiff1d(within["topic_id"].to_numpy(), integers(within["parent_id"])))
    sizes = np.bincount(nearest(texts.vectors, loadings) + 1, minlength=loadings.shape[1] + 1)[1:]
    is_part = sizes >= _FEWEST_TEXTS_OF_PART
    return loadings[:, is_part & (is_part.sum() > 1)]


@dataclass(frozen=True)
class _Siblings:
    group: np.ndarray
    """Each document's position in `ids`, or -1."""
    ids: np.ndarray
    topics: dict[str, Topics]


class Joint:
    """The joint model of one corpus."""

    def __init__(
        self, parallel: Parallel, own: Mapping[str, Topics], pairs: Mapping[Pair, WordPairs], settings: FitSettings
    ) -> None:
        self._parallel, self._pairs, self._settings = parallel, pairs, settings
        self._resolution = settings.community.resolution
        pinned, names = self._seeds()
        loadings = {lang: topics.loadings_for(topics.main_ids) for lang, topics in own.items()}
        grouping = Grouping(parallel, loadings, pairs, pinned)
        grouping.mine_translations(self._resolution, settings.topics or 2, exactly=bool(settings.topics))
        grouping.add_languages()
        if settings.topics:
            grouping.merge_down_to(settings.topics)
        self._main = self._siblings(parallel, grouping, 0, names, min_similarity=settings.min_similarity)

    @property
    def main_topics(self) -> dict[str, Topics]:
        """A topic that has no text in a language is left out of that language's."""
        return self._main.topics

    def _seeds(self) -> tuple[np.ndarray, list[str]]:
        """Return each document's position among the names of the seeded topics, or -1, and those names."""
        pinned, names = np.full(len(self._parallel), -1), list(self._settings.seed_words)
        for lang, sample in self._parallel.samples.items():
            seeds = plant_seeds(sample, self._settings)[1]
            seed = np.array([*map(names.index, seeds.names), -1])[np.append(seeds.pinned, -1)]
            pinned = np.where(pinned < 0, seed[self._parallel.positions[lang]], pinned)
        return renumbered(pinned), [names[seed] for seed in np.setdiff1d(pinned, [-1])]

    def _siblings(
        self, parallel: Parallel, grouping: Grouping, first_id: int, names: list[str], **place: float
    ) -> _Siblings:
        """Settle the groups, and number them by size."""
        grouping.settle()
        order = np.argsort(-np.bincount(grouping.group + 1)[1:], kind="stable")
        ids, named = (
            first_id + np.arange(len(order)),
            {row: names[was] for row, was in enumerate(order) if was < len(names)},
        )
        topics = {
            lang: _described(parallel.samples[lang], loadings[:, order], ids, named, **place)
            for lang, loadings in grouping.loadings().items()
            if loadings.any()
        }
        return _Siblings(np.append(np.argsort(order), -1)[grouping.group], ids, topics)

    def with_hierarchy(self, own: Mapping[str, Topics]) -> dict[str, Topics]:
        """Add sub-topics, which start from those of each language's `own` topics, and super-topics."""
        found, waiting = [self._main], deque([(self._main, self._parallel, 1)])
        while waiting:
            siblings, parallel, level = waiting.popleft()
            for position, parent_id in enumerate(siblings.ids.tolist() if level < self._settings.depth else []):
                if len(documents := np.flatnonzero(siblings.group == position)) < FEWEST_TEXTS_TO_SPLIT:
                    continue
                part = parallel.only(documents)
                starts = {lang: _parts(texts, own[lang], level + 1) for lang, texts in part.samples.items()}
                if not any(start.size for start in starts.values()):
                    continue
                grouping = Grouping(part, starts, self._pairs, np.full(len(part), -1))
                grouping.mine_translations(self._resolution, 1, exactly=False, starters=2)
                grouping.add_languages()
                below = self._siblings(part, grouping, found[-1].ids[-1] + 1, [], parent_id=parent_id, level=level + 1)
                if len(below.ids) > 1:
                    found.append(below)
                    waiting.append((below, part, level + 1))
        trees = {lang: joined(s.topics[lang] for s in found if lang in s.topics) for lang in self._main.topics}
        trees = self._with_supertopics(trees, found[-1].ids[-1] + 1)
        return {lang: without_stray_examples(tree, self._parallel.samples[lang]) for lang, tree in trees.items()}

    def _with_supertopics(self, trees: dict[str, Topics], first_id: int) -> dict[str, Topics]:
        main, vectors = self._main, self._parallel.vectors()
        sums = {lang: sums_by_group(vectors[lang], main.group, len(main.ids)) for lang in trees}
        group = alike_topics(np.vstack(list(sums.values())), self._settings.seed)
        members = np.bincount(group)
        if len(members) in (1, len(group)):
            return trees
        ids = np.where(members > 1, first_id + np.cumsum(members > 1) - 1, -1)
        above = {}
        for lang, tree in trees.items():
            loadings = loadings_of(sums_by_group(vectors[lang], np.append(group, -1)[main.group], len(members)))
            parent = integers(tree.topics["parent_id"]).copy()
            parent[: len(tree.main_ids)] = ids[group[tree.main_ids]]
            below = replace(tree, topics=tree.topics.set_column(1, "parent_id", pa.array(parent, mask=parent < 0)))
            above[lang] = joined([below, _described(self._parallel.samples[lang], loadings, ids, {}, level=0)])
        return above
