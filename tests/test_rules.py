"""The canonical basis against its definition, and k-medoids against exhaustive search."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from polytopic.rules import basis as bounds
from polytopic.rules.basis import canonical_basis
from polytopic.rules.context import Context, graded, members
from polytopic.rules.medoids import k_medoids, silhouette


def random_context(seed):
    random = np.random.default_rng(seed)
    if seed % 4 == 0:
        return graded(sparse.csr_array(random.integers(6, size=(random.integers(1, 12), 3))), 3).toarray()
    return (random.random((random.integers(1, 16), random.integers(1, 9))) < random.uniform(0.2, 0.9)).astype(int)


def subsets(has):
    return [frozenset(one) for size in range(has.shape[1] + 1) for one in combinations(range(has.shape[1]), size)]


def holders(has, attributes):
    return has[has[:, sorted(attributes)].all(axis=1)]


def closure(has, attributes):
    return frozenset(np.flatnonzero(holders(has, attributes).all(axis=0)).tolist())


def by_definition(has, min_support=1, max_premise=0):
    """A pseudo-closed set is not closed, and holds the closure of each pseudo-closed set within it."""
    found = {}
    for one in subsets(has):
        if closure(has, one) != one and all(closed <= one for premise, closed in found.items() if premise < one):
            found[one] = closure(has, one)
    return {
        premise: closed
        for premise, closed in found.items()
        if len(holders(has, premise)) >= min_support and len(premise) <= (max_premise or len(premise))
    }


def mined(has, *limits):
    basis = canonical_basis(Context(sparse.csr_array(has)), *limits)
    rules = {frozenset(rule.premise): frozenset(members(rule.closure)) for rule in basis.rules}
    assert len(rules) == len(basis.rules)
    assert [rule.support for rule in basis.rules] == [len(holders(has, premise)) for premise in rules]
    return basis, rules


def entailed(rules, attributes):
    while (more := attributes.union(*(to for premise, to in rules.items() if premise <= attributes))) != attributes:
        attributes = more
    return attributes


@pytest.mark.parametrize("seed", range(40))
def test_the_basis_is_sound_complete_and_minimal(seed):
    has, floor = random_context(seed), 1 + seed % 3
    rules = mined(has, floor)[1]
    for premise, conclusion in rules.items():
        assert holders(has, premise)[:, sorted(conclusion)].all()
        others = {other: closed for other, closed in rules.items() if other != premise}
        assert entailed(others, premise) != conclusion
    for one in subsets(has):
        if len(holders(has, one)) >= floor:
            assert entailed(rules, one) == closure(has, one)
    # No complete set has fewer rules than there are pseudo-closed sets.
    assert rules == by_definition(has, floor)


def test_a_ceiling_on_premises_leaves_an_exact_part():
    for seed in range(90):
        has, limits = random_context(seed), (1 + seed % 2, 1 + seed % 5)
        assert mined(has, *limits)[1] == by_definition(has, *limits)


def test_attributes_beyond_one_machine_word_change_nothing():
    has, places = random_context(8), np.array([0, 63, 64, 65, 127, 128, 150, 191, 192])
    wide = np.zeros((len(has), 193), dtype=int)
    wide[:, places] = has
    moved = {frozenset(places[list(p)]): frozenset(places[list(c)]) for p, c in by_definition(has).items()}
    assert moved and mined(wide, 1)[1] == moved


@pytest.mark.parametrize(
    "limits", [{"MOST_SETS": 30}, {"MOST_WORK": 4_000_000}, {"_WORK_PER_LOOKUP": bounds.MOST_WORK // 100}]
)
def test_a_search_that_runs_out_says_which_part_it_found(monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(bounds, name, value)
    kept = 0
    for seed in range(8):
        has = (np.random.default_rng(seed).random((14, 9)) < 0.7).astype(int)
        basis, rules = mined(has, 1)
        assert (basis.min_support, basis.max_premise) != (1, 0)
        assert rules == by_definition(has, basis.min_support, basis.max_premise)
        kept += len(rules)
    assert kept


def test_grades_double():
    counts = sparse.csr_array([[0, 1], [2, 3], [4, 99]])
    assert graded(counts, 3).toarray().tolist() == [[0, 0, 0, 1, 0, 0], [1, 1, 0, 1, 1, 0], [1, 1, 1, 1, 1, 1]]


@pytest.mark.parametrize("seed", range(5))
def test_no_exchange_improves_the_medoids_and_the_silhouette_is_scikit_learns(seed):
    points = np.random.default_rng(seed).random((25, 2))
    distances = cdist(points, points)
    found = list(k_medoids(distances, range(2, 9)))
    assert [len(set(medoids)) for medoids in found] == list(range(2, 9))
    for medoids in found:
        exchanges = [[*np.delete(medoids, place), point] for place in range(len(medoids)) for point in range(25)]
        assert distances[medoids].min(axis=0).sum() == pytest.approx(distances[exchanges].min(axis=1).sum(axis=1).min())
        cluster = distances[medoids].argmin(axis=0)
        assert silhouette(distances, cluster) == pytest.approx(silhouette_score(points, cluster))


def test_there_are_no_more_medoids_than_distinct_points():
    points = np.array([[0], [0], [1], [1], [5]])
    assert [sorted(points[m, 0]) for m in k_medoids(cdist(points, points), range(3, 6))] == [[0, 1, 5]]
