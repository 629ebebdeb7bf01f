"""Methods and numbers of topics, tried side by side on the same terms."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa

from polytopic.arrays import table_of_rows
from polytopic.errors import InputError
from polytopic.methods.finding import method_named
from polytopic.methods.run import method_for
from polytopic.metrics.agreement import agreement
from polytopic.settings import FitSettings
from polytopic.shards import Shards
from polytopic.topics.result import topic_of_each
from polytopic.topics.sample import Sample
from polytopic.topics.scores import score_topics

_FIGURES = ("npmi", "c_v", "c_npmi", "u_mass", "unique_share", "ami", "ari", "assigned_share", "perplexity", "seconds")
_TRIAL = {"model": pa.string(), "topics_asked": pa.int32()}
_SCORES = pa.schema(_TRIAL | {"n_topics": pa.int32()} | dict.fromkeys(_FIGURES, pa.float64()) | {"note": pa.string()})
_AGREEMENT = pa.schema(
    _TRIAL | {f"other_{name}": kind for name, kind in _TRIAL.items()} | {"ami": pa.float64(), "ari": pa.float64()}
)


@dataclass(frozen=True)
class Trial:
    model: str
    topics_asked: int | None
    figures: dict[str, Any]
    topic: np.ndarray | None = None
    """Each document's main topic, unless the method failed."""


@dataclass(frozen=True)
class Bench:
    """One language of a corpus, as every method gets it."""

    sample: Sample
    training_uses: Shards[pa.Table]
    uses: Shards[pa.Table]
    documents: pa.Table
    """text_hash and label."""
    graph: Callable[[], pa.Table]

    def trial(self, settings: FitSettings) -> Trial:
        """Time the way from the terms to each document's main topic. A method that cannot run leaves a note."""
        name, asked = settings.methods[0], settings.topics
        try:
            if name != "community":
                # So that the first trial of a method does not pay for importing its library.
                method_named(name)
            start = time.perf_counter()
            topics = method_for(self.sample, self.graph, settings, None).main_topics(self.training_uses)
            assigned = pa.concat_tables(self.uses.map(partial(topics.assign, raw=self.sample.raw)))
            seconds = time.perf_counter() - start
        except InputError as reason:
            return Trial(name, asked, {"note": str(reason)})
        topic = topic_of_each(self.documents["text_hash"].to_numpy(), assigned, rank=1)
        scores = score_topics(topics, self.uses, pa.table({"label": self.documents["label"], "topic_id": topic}))
        whole = {row["metric"]: row["value"] for row in scores.to_pylist() if row["topic_id"] is None}
        return Trial(name, asked, whole | {"n_topics": len(topics.main_ids), "seconds": seconds}, topic)


def scores_of(trials: Iterable[Trial]) -> pa.Table:
    rows = [{"model": trial.model, "topics_asked": trial.topics_asked} | trial.figures for trial in trials]
    return pa.Table.from_pylist(rows, _SCORES)


def agreement_of(trials: Iterable[Trial]) -> pa.Table:
    """Return how far each two trials group the documents alike, both ways round."""
    rows = []
    done = [((trial.model, trial.topics_asked), trial.topic) for trial in trials if trial.topic is not None]
    for (one, topic), (other, other_topic) in combinations(done, 2):
        figures = agreement(topic, other_topic).values()
        rows += [(*one, *other, *figures), (*other, *one, *figures)]
    return table_of_rows(rows, _AGREEMENT)
