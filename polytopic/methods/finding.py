"""From a method's name to what it finds. A method's file is imported only when it is used."""

from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from polytopic.errors import NoTopicsError
from polytopic.methods.iterative import iterate
from polytopic.methods.sweep import sweep
from polytopic.methods.task import Fit, Task
from polytopic.settings.weighted import WeightedSettings
from polytopic.topics.describe import Found
from polytopic.topics.vectors import TINY

_FEWEST = 3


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
    """Fit, with the sweep if the method needs a number and has none, and with refinement if that is on."""
    fit = partial(_checked, name, fit or method_named(name))
    return iterate(fit(task), fit, task, task.options.iterative) if task.options.iterative else fit(task)
