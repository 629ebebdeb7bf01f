"""Implication clustering: rules between terms are clustered, and a text goes to the nearest prototype rule."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from polytopic.arrays import column_products
from polytopic.errors import NoTopicsError
from polytopic.methods.task import Task
from polytopic.rules.basis import Rule, affordable_objects, canonical_basis
from polytopic.rules.choosing import partial_rules, spread, uncovered
from polytopic.rules.context import Context, graded, members
from polytopic.rules.medoids import k_medoids, silhouette
from polytopic.rules.table import rule_table
from polytopic.settings.implications import ImplicationsSettings
from polytopic.topics.describe import Found
from polytopic.topics.sample import Batch, Sample
from polytopic.topics.scorer import Scorer
from polytopic.topics.vectors import loadings_of, sums_by_group

# A rule's neighbourhood has this many texts, or this share if that is more, but at most an eighth, or a topic's share.
NEIGHBOURS, NEIGHBOURS_SHARE, FEWEST_PARTS = 100, 0.02, 8
CLEAR_SILHOUETTE = 0.7
_MOST_NEIGHBOURHOOD_TERMS = 20_000


@dataclass(frozen=True)
class NearestClosure(Scorer):
    """A text belongs wholly to the prototype whose closure differs from it in the fewest attributes."""

    terms: np.ndarray
    grades: int
    closures: sparse.csr_array

    def scores(self, batch: Batch) -> np.ndarray:
        shared = (graded(batch.counts[:, self.terms], self.grades) @ self.closures.T).toarray()
        return np.eye(self.closures.shape[0])[(self.closures.sum(axis=1) - 2 * shared).argmin(axis=1)]


def _commonest(sample: Sample, most: int) -> np.ndarray:
    """A term that all the texts have would only follow from every premise."""
    n_texts = np.diff(sample.holders.indptr)
    terms = np.argsort(-n_texts, kind="stable")
    return terms[(n_texts[terms] > 1) & (n_texts[terms] < len(sample))][:most]


def _names_another_term(rule: Rule, grades: int) -> bool:
    """That a term which occurs twice also occurs once is no news."""
    return len({one // grades for one in members(rule.closure)}) > len({one // grades for one in rule.premise})


def _mine(context: Context, options: ImplicationsSettings) -> tuple[list[Rule], dict[str, float]]:
    """Return the rules to cluster, and what bounded them."""
    basis = canonical_basis(context, options.min_support, options.max_premise)
    grades, most = options.grades, options.max_rules
    telling = [rule for rule in basis.rules if rule.premise and (grades == 1 or _names_another_term(rule, grades))]
    exact, partial = spread(context, telling, most), []
    if options.partial:
        left_out = uncovered(context, telling)
        # Texts without an exact rule get half their share of the places, and those that are spare.
        room = max(most - len(exact), most * len(left_out) // len(context) // 2)
        partial = partial_rules(context, left_out, np.arange(len(context.supports)) % grades == 0, room)
        exact = exact[: most - len(partial)]
    return exact + partial, {
        "context_texts": len(context),
        "context_terms": len(context.supports) // grades,
        "min_support": basis.min_support,
        "max_premise": basis.max_premise,
        "basis_rules": len(basis.rules),
        "exact_rules": len(exact),
        "partial_rules": len(partial),
    }


def _incidence(rows: list, n_columns: int) -> sparse.csr_array:
    offsets = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(offsets[-1], np.float32), np.concatenate(rows), offsets), (len(rows), n_columns))


def _neighbourhoods(sample: Sample, extents: sparse.csr_array, n_topics: int) -> tuple[np.ndarray, np.ndarray]:
    """Return terms, and terms x rules loadings: a closure in degrees, over the texts most like a rule's own.

    A rule's own texts are too few to tell which other rules are about the same thing.
    """
    terms = _commonest(sample, _MOST_NEIGHBOURHOOD_TERMS)
    vectors = sample.vectors[:, terms].astype(np.float32)
    similarity = vectors @ loadings_of((extents @ vectors).T.toarray(order="C"))
    size = int(min(max(NEIGHBOURS, NEIGHBOURS_SHARE * len(sample)), len(sample) / max(FEWEST_PARTS, n_topics))) + 1
    similarity *= similarity >= np.partition(similarity, -size, axis=0)[-size]
    return terms, loadings_of(vectors.T @ similarity)


def _mutual_ranks(distances: np.ndarray) -> np.ndarray:
    """Return how many rules are nearer to each of two rules than the other is, up to all of them.

    On plain distances the silhouette rewards cutting off the one tightest theme, and so finds two topics.
    """
    ranks = rankdata(distances, axis=1)
    return np.minimum(ranks + ranks.T, len(distances)) * (distances > 0)


def _best_medoids(distances: np.ndarray, numbers: range, by_ranks: bool) -> tuple[np.ndarray, float]:
    """Return the medoids with the best silhouette, and that. Ranks would magnify the noise within clear clusters."""
    if not (tried := list(k_medoids(distances, numbers))):
        raise NoTopicsError(
            f"Too few rules: the texts give fewer than {numbers[0]} that differ, and each topic needs one. "
            "Ask for fewer topics, add documents, or raise implications.terms and implications.max_rules."
        )
    clusters = [distances[medoids].argmin(axis=0) for medoids in tried]
    scores = [silhouette(distances, cluster) for cluster in clusters]
    if by_ranks and max(scores) < CLEAR_SILHOUETTE:
        ranks = _mutual_ranks(distances)
        scores = [silhouette(ranks, cluster) for cluster in clusters]
    return tried[np.argmax(scores)], max(scores)


def fit(task: Task[ImplicationsSettings]) -> Found:
    sample, options, grades = task.sample, task.options, task.options.grades
    terms = _commonest(sample, options.terms)
    has = graded(sample.counts[:, terms], grades)
    context = Context(has[: affordable_objects(np.diff(has.indptr), has.shape[1])])
    rules, bounds = _mine(context, options)
    if not rules:
        advice = "lower implications.min_support" if options.partial else "set implications.partial"
        if bounds["min_support"] > options.min_support:
            advice = "lower implications.terms or implications.max_premise, so that rarer rules fit"
        raise NoTopicsError(
            f"No rules: in {len(context):,} distinct texts, no terms imply another {bounds['min_support']:,} times. "
            f"Add documents, or {advice}."
        )
    numbers = range(task.n_topics or 2, (task.n_topics or options.max_topics) + 1)
    scorer = None
    if options.distance == "closure":
        closures = _incidence([list(members(rule.closure)) for rule in rules], has.shape[1])
        shared = column_products(closures.T.toarray())
        distances = np.add.outer(shared.diagonal(), shared.diagonal()) - 2 * shared
        medoids, score = _best_medoids(distances, numbers, by_ranks=False)
        scorer = NearestClosure(terms, grades, closures[medoids])
        sums = sums_by_group(closures, distances[medoids].argmin(axis=0), len(medoids))
        loaded, own = terms, loadings_of(sums[::grades])
    else:
        extents = _incidence([context.extent(rule.premise) for rule in rules], len(sample))
        loaded, around = _neighbourhoods(sample, extents, numbers[0])
        # Rounding makes equal neighbourhoods one point.
        distances = np.maximum(1 - column_products(around), 0).round(4)
        np.fill_diagonal(distances, 0)
        medoids, score = _best_medoids(distances, numbers, by_ranks=True)
        own = around[:, medoids]
    loadings = np.zeros((len(sample.terms), len(medoids)))
    loadings[loaded] = own
    table = rule_table(context, rules, medoids, distances, sample.terms["spelling"].take(terms).to_pylist())
    return Found(loadings, scorer=scorer, figures=bounds | {"silhouette": score}, tables={"implication_rules": table})
