"""Latent Dirichlet allocation by tomotopy's collapsed Gibbs sampler.

Griffiths and Steyvers, "Finding Scientific Topics", 2004.
"""

import warnings
from itertools import pairwise

import numpy as np

from polytopic.methods.mixture import found_from, starting_uses, thinned
from polytopic.methods.task import Task
from polytopic.settings.gibbs import GibbsSettings
from polytopic.topics.describe import Found

with warnings.catch_warnings():
    # Where warnings are errors, this one would make tomotopy report that it is not installed.
    warnings.filterwarnings("ignore", "builtin type .* has no __module__", DeprecationWarning)
    import tomotopy

_ITERATIONS = {"lsi": 100, "random": 500}
_FIRST_ALPHA = 0.1
# Keeps every topic open to every term.
_UNSEEN_USES = 0.01


def fit(task: Task[GibbsSettings]) -> Found:
    options, counts = task.options, thinned(task.sample.counts)
    start = starting_uses(task, counts) + _UNSEEN_USES if options.start == "lsi" else None
    n_topics = task.n_topics if start is None else start.shape[1]
    model = tomotopy.LDAModel(k=n_topics, alpha=options.alpha or _FIRST_ALPHA, eta=options.eta, seed=task.seed)
    if options.alpha:
        model.optim_interval = 0
    names = np.arange(counts.shape[1]).astype(str).astype(object)
    for begin, end in pairwise(counts.indptr):
        model.add_doc(names[counts.indices[begin:end]].repeat(counts.data[begin:end]).tolist())
    if start is not None:
        # tomotopy draws a use's first topic from its term's prior, which keeps its usual total.
        priors = start / start.sum(axis=1, keepdims=True) * n_topics * options.eta
        for term in np.unique(counts.indices):
            model.set_word_prior(names[term], priors[term].tolist())
    # With several workers the result depends on their number.
    model.train(options.iterations or _ITERATIONS[options.start], workers=1)

    term_of_word = np.array(list(model.vocabs), dtype=np.int32)
    terms, topics = zip(*((term_of_word[text.words], text.topics) for text in model.docs), strict=True)
    uses = np.zeros((counts.shape[1], model.k))
    np.add.at(uses, (np.concatenate(terms), np.concatenate(topics)), 1)
    return found_from(uses, model.alpha, options.eta)
