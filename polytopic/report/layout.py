"""Places on a plane for topics, and around them for documents and terms."""

import numpy as np
from scipy import sparse

# How much of the unit disc's area the topics' circles take.
_FILLED = 0.45
# Each round looks at all pairs of topics, so very many topics get fewer rounds.
_MOST_ROUNDS, _MOST_PAIRS = 150, 20_000_000
_DECIMALS = 3


def topic_places(similarity: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return centres, as complex numbers, and radii: similar topics lie close, and areas go with the sizes.

    This is multidimensional scaling by stress majorisation, after which circles that overlap push each other away.
    """
    n = len(sizes)
    radii = np.sqrt(_FILLED * np.maximum(sizes, 1) / np.maximum(sizes, 1).sum())
    apart = ~np.eye(n, dtype=bool)
    # Cosines between topics are all much alike, so it is their order that sets the distances.
    rank = np.searchsorted(np.sort(-similarity[apart]), -similarity) / max(apart.sum(), 1)
    touching = 1.15 * np.add.outer(radii, radii) * apart
    wanted = np.maximum(1.8 * np.sqrt(rank), touching) * apart
    rounds = range(min(_MOST_ROUNDS, _MOST_PAIRS // n**2))

    squares = wanted**2 - (wanted**2).mean(axis=0)
    places = _main_directions(squares - squares.mean(axis=1, keepdims=True)) + 1e-3 * np.exp(1j * np.arange(n))
    for _ in rounds:
        gaps = np.subtract.outer(places, places)
        places = (wanted * gaps / np.maximum(abs(gaps), 1e-9)).mean(axis=1)
    for _ in rounds:
        gaps = np.subtract.outer(places, places)
        places += (np.maximum(touching - abs(gaps), 0) * gaps / np.maximum(abs(gaps), 1e-9)).sum(axis=1) / 2
    # Screens are wider than high, so the long axis lies flat.
    places *= np.exp(-0.5j * np.angle(((places - places.mean()) ** 2).sum()))
    return places.round(_DECIMALS), radii.round(_DECIMALS)


def _main_directions(rows: np.ndarray | sparse.csr_array) -> np.ndarray:
    """Return the rows' first two principal components, by power iteration, as complex numbers of mean square 1."""
    scores = np.random.default_rng(0).normal(size=(rows.shape[0], 2))
    if len(scores) < 3:
        return np.exp(1j * np.pi * np.arange(len(scores))) * (len(scores) - 1)
    columns = rows.T
    for _ in range(8):
        # A little of the last round stays, so that identical rows still get places of their own.
        scores = rows @ (columns @ (scores - scores.mean(axis=0))) + 1e-6 * scores
        scores = np.linalg.qr(scores - scores.mean(axis=0))[0]
    return (scores[:, 0] + 1j * scores[:, 1]) * np.sqrt(len(scores) / 2)


def scatter(shares: np.ndarray, vectors: sparse.csr_array, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Place items between their topics, by items x topics shares, and apart from each other by their vectors."""
    pull = shares**3
    places, main = (pull * centres).sum(axis=1) / pull.sum(axis=1), shares.argmax(axis=1)
    unit = sparse.csr_array(vectors / np.sqrt(np.maximum(vectors.power(2).sum(axis=1), 1))[:, None])
    for topic in np.unique(main):
        own = np.flatnonzero(main == topic)
        offsets = _main_directions(unit[own])
        # Words give a dense core and a few far outliers. Going by rank fills the circle evenly instead.
        rank = np.argsort(np.argsort(abs(offsets).round(9), kind="stable")) + 0.5
        places[own] += radii[topic] * np.sqrt(rank / len(own)) * np.exp(1j * np.angle(offsets))
    return places.round(_DECIMALS)
