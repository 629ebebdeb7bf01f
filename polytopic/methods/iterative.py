"""Iterative refinement, after "An Iterative Approach to Topic Modelling".

Set the outliers aside, fit the other texts with fewer topics, and repeat until successive results agree no better.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.arrays import table_of_rows
from polytopic.errors import NoTopicsError
from polytopic.methods.step_scorer import CosineScorer, StepScorer, certainty
from polytopic.methods.task import Fit, Task
from polytopic.metrics.agreement import INDICES, comparison_indices
from polytopic.settings.base import IterationSettings
from polytopic.topics.describe import NAME_TERMS, Found
from polytopic.topics.ranking import rank_terms, top_values
from polytopic.topics.result import best_of
from polytopic.topics.sample import Sample
from polytopic.topics.vectors import loadings_of, sums_by_group

FLAG = "set aside"
TEXTS = "refinement_texts"
_FEWEST_TOPICS = 2
_STEPS = pa.schema(
    dict.fromkeys(("step", "n_topics", "n_texts", "n_set_aside"), pa.int32())
    | dict.fromkeys((*INDICES, "change"), pa.float64())
    | {"stopped": pa.string()}
)
_TOPICS = pa.schema({"step": pa.int32(), "step_topic": pa.int32(), "name": pa.string(), "n_texts": pa.int32()})


@dataclass(frozen=True)
class _Step:
    found: Found
    scorer: StepScorer
    rows: np.ndarray
    """The texts that it fitted."""
    groups: np.ndarray
    """Each text of the whole sample's topic, or -1 - the step that set it aside."""


def _step(found: Found, sample: Sample, steps: list[_Step], rows: np.ndarray, share: float) -> _Step:
    model = found.scorer or CosineScorer(sparse.csr_array(found.loadings))
    has_terms = found.loadings.sum(axis=0) > 0
    sure = certainty(scores := model.scores(sample.only(rows)) * has_terms)
    if found.outliers is not None:
        least = np.quantile(sure, found.outliers.mean())
    else:
        # The bar never rises, so that a surer model sets fewer texts aside.
        least = min(max(np.quantile(sure, share), 0), steps[-1].scorer.least_certainty if steps else 1)
    is_aside = sure < least if found.outliers is None else found.outliers & ~found.outliers.all()
    groups = steps[-1].groups.copy() if steps else np.zeros(len(sample), int)
    groups[rows] = np.where(is_aside, -1 - len(steps), best_of(scores))
    exceptions = sample.hashes[rows][is_aside != (sure < least)]
    return _Step(found, StepScorer(model, has_terms, float(least), exceptions, -1, 0, None), rows, groups)


def _figures(steps: list[_Step], earlier: list[dict[str, Any]], index: str) -> dict[str, Any]:
    groups, n_texts = steps[-1].groups, len(steps[-1].rows)
    row: dict[str, Any] = {"step": len(earlier), "n_topics": len(np.unique(groups[groups >= 0])), "n_texts": n_texts}
    row |= {"n_set_aside": n_texts - int((groups >= 0).sum())}
    row |= comparison_indices(steps[-2].groups, groups) if earlier else {}
    return row | ({"change": abs(row[index] - earlier[-1][index])} if len(earlier) > 1 else {})


def _on_rows(task: Task, rows: np.ndarray, n_topics: int) -> Task:
    hashes = task.sample.hashes[rows]
    uses = task.uses.map(lambda shard: shard.filter(np.isin(shard["text_hash"].to_numpy(), hashes)))
    return replace(task.only(rows), uses=uses, n_topics=n_topics)


def _tables(steps: list[_Step], figures: list[dict[str, Any]], sample: Sample) -> dict[str, pa.Table]:
    topics, texts = [], []
    for number, step in enumerate(steps):
        topic = np.maximum(step.groups[step.rows], -1).astype(np.int32)
        words = top_values(rank_terms(sample.only(step.rows), topic + 1, topic.max() + 2, None), "term", NAME_TERMS)
        for one, size in zip(*np.unique(topic, return_counts=True), strict=True):
            topics.append((number, one, ", ".join(words.get(one + 1, [])), size))
        columns = {"step": np.full(len(topic), number, np.int32), "text_hash": sample.hashes[step.rows]}
        texts.append(pa.table(columns | {"step_topic": topic}))
    return {
        "refinement_steps": pa.Table.from_pylist(figures, _STEPS),
        "refinement_topics": table_of_rows(topics, _TOPICS),
        TEXTS: pa.concat_tables(texts),
    }


def _with_groups(steps: list[_Step], sample: Sample) -> Found:
    """Return the last step's topics, followed by each step's group."""
    last, groups = steps[-1].found, steps[-1].groups
    with_group = np.unique(-1 - groups[groups < 0]).tolist()
    column = {step: last.loadings.shape[1] + place for place, step in enumerate(with_group)}
    aside = loadings_of(sums_by_group(sample.vectors, np.maximum(-1 - groups, -1), len(steps)))[:, with_group]
    loadings, scorer = np.hstack([last.loadings, aside]), None
    for number, step in reversed(list(enumerate(steps))):
        scorer = replace(step.scorer, column=column.get(number, -1), n_columns=loadings.shape[1], later=scorer)
    return replace(
        last,
        loadings=loadings,
        ranking_weights=None if last.ranking_weights is None else np.hstack([last.ranking_weights, aside]),
        names={**last.names, **{position: f"Set aside at step {step}" for step, position in column.items()}},
        flags={**last.flags, **dict.fromkeys(column.values(), FLAG)},
        scorer=scorer,
    )


def steps_by_document(tables: Mapping[str, pa.Table], documents: pa.Table, column: str) -> dict[str, pa.Table]:
    """Return refinement_documents, if there are steps: each text's rows under the `column` of its documents."""
    if TEXTS not in tables:
        return {}
    rows = tables[TEXTS].join(documents.select([column, "text_hash"]), "text_hash", join_type="inner")
    rows = rows.select(["step", column, "step_topic"]).sort_by([("step", "ascending"), (column, "ascending")])
    return {"refinement_documents": rows}


def _start(first: Found, fit: Fit, task: Task, options: IterationSettings) -> tuple[Found, int]:
    """Return step 0 and the fewest topics. A number that the method chose has none to spare, so start above it."""
    if task.n_topics or first.outliers is not None:
        return first, _FEWEST_TOPICS
    groups = _step(first, task.sample, [], np.arange(len(task.sample)), options.share).groups
    own = max(len(np.unique(groups[groups >= 0])), _FEWEST_TOPICS)
    n_refits = min(max(2, own // 2 // options.fewer), options.max_steps)
    with suppress(NoTopicsError):
        return fit(replace(task, n_topics=own + n_refits * options.fewer)) if groups.min() < 0 else first, own
    return first, own


def iterate(first: Found, fit: Fit, task: Task, options: IterationSettings) -> Found:
    """Refine the `first` fit of the task. `fit` may raise a NoTopicsError once too few texts are left."""
    sample = task.sample
    steps: list[_Step] = []
    figures: list[dict[str, Any]] = []
    found, fewest = _start(first, fit, task, options)
    rows, stopped = np.arange(len(sample)), None
    while not stopped:
        steps.append(_step(found, sample, steps, rows, options.share))
        figures.append(last := _figures(steps, figures, options.index))
        rows, n_topics = np.flatnonzero(steps[-1].groups >= 0), last["n_topics"] - options.fewer
        if last.get("change", np.inf) < options.tolerance:
            stopped = "steady"
        elif not last["n_set_aside"]:
            stopped = "no outliers"
        elif last["step"] == options.max_steps:
            stopped = "max_steps"
        elif n_topics < fewest:
            stopped = "too few topics"
        else:
            try:
                found = fit(_on_rows(task, rows, n_topics))
            except NoTopicsError:
                stopped = "too few texts"
    last["stopped"] = stopped
    sweep = {name: table for name, table in first.tables.items() if name == "topic_sweep"}
    return replace(_with_groups(steps, sample), tables={**found.tables, **sweep, **_tables(steps, figures, sample)})
