"""Latent Dirichlet allocation by gensim's variational Bayes."""

from itertools import pairwise

import numpy as np

from polytopic.methods.gensim_models import gensim_models
from polytopic.methods.mixture import found_from, starting_uses, thinned
from polytopic.methods.task import Task
from polytopic.settings.lda import LdaSettings
from polytopic.topics.describe import Found

_PASSES = {"lsi": 3, "random": 30}
_TEXTS_AT_ONCE = 2000


def fit(task: Task[LdaSettings]) -> Found:
    models, options, counts = gensim_models(), task.options, thinned(task.sample.counts)
    start = starting_uses(task, counts) if options.start == "lsi" else None
    model = models.LdaModel(
        num_topics=task.n_topics if start is None else start.shape[1],
        id2word=dict.fromkeys(range(counts.shape[1])),
        alpha=options.alpha or "symmetric",
        eta=options.eta,
        iterations=20,
        gamma_threshold=0.01,
        random_state=task.seed,
    )
    if start is not None:
        model.state.sstats[:] = start.T
    # Whole passes: gensim's online updates would replace the start with what their first chunk says.
    for _ in range(options.passes or _PASSES[options.start]):
        model.sync_state()
        model.state.sstats = np.zeros_like(model.state.sstats)
        for first in range(0, counts.shape[0], _TEXTS_AT_ONCE):
            chunk = counts[first : first + _TEXTS_AT_ONCE]
            pairs = list(zip(chunk.indices.tolist(), chunk.data.tolist(), strict=True))
            model.do_estep([pairs[begin:end] for begin, end in pairwise(chunk.indptr)])
    return found_from(model.state.sstats.T, model.alpha, options.eta)
