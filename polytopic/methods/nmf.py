"""Non-negative matrix factorisation of the texts' TF-IDF vectors, by scikit-learn."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from polytopic.methods.task import Task
from polytopic.settings.nmf import NmfSettings
from polytopic.topics.describe import Found
from polytopic.topics.sample import Batch
from polytopic.topics.scorer import Scorer
from polytopic.topics.vectors import SCALE, TINY

_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class NmfScorer(Scorer):
    components: sparse.csr_array
    """Terms x topics, each of length 1."""

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.qr(self.components.toarray())

    def scores(self, batch: Batch) -> np.ndarray:
        """Solve each text's least squares exactly. scikit-learn's `transform` stops by the whole batch's error."""
        basis, triangle = self._factors
        most_steps = 30 * len(triangle)
        weights = np.array([nnls(triangle, text, maxiter=most_steps)[0] for text in batch.vectors @ basis / SCALE])
        return weights * (weights > _ROUNDING_ERROR)


def fit(task: Task[NmfSettings]) -> Found:
    model = NMF(task.n_topics, init="nndsvd", max_iter=task.options.iterations, random_state=task.seed)
    with warnings.catch_warnings():
        # The limit on iterations is the user's to set, and the topics hardly move by then.
        warnings.simplefilter("ignore", ConvergenceWarning)
        components = model.fit(task.sample.vectors / SCALE).components_.T
    components /= np.linalg.norm(components, axis=0) + TINY
    return Found(components, scorer=NmfScorer(sparse.csr_array(components)))
