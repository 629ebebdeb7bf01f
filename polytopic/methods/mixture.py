"""What `lda` and `gibbs` share: each text is a mixture of topics, and each topic a distribution over terms.

Blei, Ng and Jordan, "Latent Dirichlet Allocation", 2003.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import digamma

from polytopic.arrays import run_starts
from polytopic.methods import lsi
from polytopic.methods.task import Task
from polytopic.settings.lsi import LsiSettings
from polytopic.topics.describe import Found
from polytopic.topics.result import best_of
from polytopic.topics.sample import Batch
from polytopic.topics.scorer import Scorer
from polytopic.topics.vectors import loadings_of, sums_by_group

# Of one text, in training. It bounds the time, and keeps one book from outweighing a thousand articles.
MOST_USES = 1000
# Fixed, so that a text's result does not depend on its batch.
_ROUNDS = 15
_CELLS_AT_ONCE = 1 << 18
_FEWEST_USES = 0.05


@dataclass(frozen=True)
class MixtureScorer(Scorer):
    probabilities: np.ndarray
    """Terms x topics. Each column sums to 1."""
    alpha: np.ndarray

    def term_probabilities(self) -> np.ndarray:
        return self.probabilities

    def scores(self, batch: Batch) -> np.ndarray:
        """Return the parameters of each text's variational Dirichlet, whose mean is its expected mixture."""
        counts = batch.counts.astype(np.float32)
        block = counts.indptr[:-1].astype(np.int64) * len(self.alpha) // _CELLS_AT_ONCE
        blocks = np.split(np.arange(len(batch)), np.flatnonzero(run_starts(block))[1:])
        return np.vstack([self._infer(counts[rows]) for rows in blocks], dtype=float)

    def _infer(self, counts: sparse.csr_array) -> np.ndarray:
        of_uses, n_terms, ratios = self.probabilities[counts.indices], np.diff(counts.indptr), counts.copy()
        weights = np.ones((len(n_terms), len(self.alpha)), np.float32)
        for _ in range(_ROUNDS):
            ratios.data = counts.data / np.einsum("ij,ij->i", np.repeat(weights, n_terms, axis=0), of_uses)
            gamma = self.alpha + weights * (ratios @ self.probabilities)
            logs = digamma(gamma)
            # The floor keeps the weights clear of slow, denormal numbers.
            weights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -30))
        return gamma


def thinned(counts: sparse.csr_array) -> sparse.csr_array:
    """Keep evenly spaced uses of each text that has more than MOST_USES."""
    lengths, n_terms = counts.sum(axis=1, dtype=np.int64), np.diff(counts.indptr)
    length, before = np.repeat(lengths, n_terms), np.repeat(np.cumsum(lengths) - lengths, n_terms)
    so_far, kept = np.cumsum(counts.data, dtype=np.int64) - before, np.minimum(length, MOST_USES)
    thin = counts.copy()
    thin.data[:] = so_far * kept // length - (so_far - counts.data) * kept // length
    thin.eliminate_zeros()
    return thin


def starting_uses(task: Task, counts: sparse.csr_array) -> np.ndarray:
    """Return terms x topics counts, with all of a text's uses in its topic by `lsi`."""
    clusters = lsi.fit(replace(task, options=LsiSettings()))
    return sums_by_group(counts, best_of(clusters.scores(task.sample)), clusters.loadings.shape[1])


def found_from(uses: np.ndarray, alpha: np.ndarray, eta: float) -> Found:
    """Return the topics that terms x topics counts give, under the priors."""
    smoothed = uses.astype(float) + eta
    probabilities = (smoothed / smoothed.sum(axis=0)).astype(np.float32, order="C")
    scorer = MixtureScorer(probabilities, np.asarray(alpha, np.float32))
    return Found(loadings_of(uses * (uses > _FEWEST_USES)), scorer=scorer)
