"""Terms that mean the same to a multilingual sentence encoder. It reads each term once, and no document."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy import sparse

from polytopic.crosslingual.documents import Pair
from polytopic.text.encoder import load_encoder, missing_extra

LEAST_COSINE = 0.6
_NEIGHBOURS = 10


def _encode(model: str, spellings: Mapping[str, Sequence[str]]) -> dict[str, np.ndarray]:
    encoder = load_encoder(model, missing_extra("crosslingual.encoder", "encoder"))
    return {
        lang: encoder.encode(list(words), batch_size=256, normalize_embeddings=True, show_progress_bar=False)
        for lang, words in spellings.items()
    }


def _nearest(left: np.ndarray, right: np.ndarray) -> sparse.csr_array:
    """Return the cosines of terms that are each other's nearest, less what both have with their neighbours.

    Some vectors are near everything (Conneau et al., 2018, "Word Translation Without Parallel Data").
    """
    # Rounded, since the last digits depend on the number of threads.
    cosine = np.round(left @ right.T, 3)
    k = min(_NEIGHBOURS, *cosine.shape)
    crowd, other_crowd = (np.partition(side, -k, axis=1)[:, -k:].mean(axis=1) for side in (cosine, cosine.T))
    column, row = (2 * cosine - other_crowd).argmax(axis=1), (2 * cosine.T - crowd).argmax(axis=1)
    rows = np.arange(len(left))
    rows = rows[(row[column] == rows) & (cosine[rows, column] >= LEAST_COSINE)]
    return sparse.csr_array(
        (np.minimum(cosine[rows, column[rows]], 1, dtype=float), (rows, column[rows])), cosine.shape
    )


def encoder_scores(model: str, spellings: Mapping[str, Sequence[str]]) -> dict[Pair, sparse.csr_array]:
    """Return terms x terms scores for every two languages."""
    vectors = _encode(model, spellings)
    return {(lang, other): _nearest(vectors[lang], vectors[other]) for lang, other in combinations(vectors, 2)}
