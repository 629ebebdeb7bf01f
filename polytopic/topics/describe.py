"""From a method's loadings to topics with ids, terms, names and typical texts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import places_in_runs, run_starts
from polytopic.topics.ranking import rank_terms, top_values
from polytopic.topics.result import Topics, best_of
from polytopic.topics.sample import Batch, Sample
from polytopic.topics.scorer import Scorer, Scoring
from polytopic.topics.vectors import SCALE, nearest

NAME_TERMS = 3
TYPICAL_TEXTS = 10
FIGURES = "model_figures"


@dataclass(frozen=True)
class Found:
    """Sibling topics as a method finds them. The arrays are terms x topics."""

    loadings: np.ndarray
    ranking_weights: np.ndarray | None = None
    """The method's own order of terms, if it has one."""
    names: Mapping[int, str] = field(default_factory=dict)
    """The user's names, by position."""
    scorer: Scorer | None = None
    """How texts are scored, if not by their cosine with the loadings."""
    flags: Mapping[int, str] = field(default_factory=dict)
    """By position, why a topic is not like the others."""
    figures: Mapping[str, float] = field(default_factory=dict)
    """Metrics of the whole model."""
    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    """Further results, by name. A `topic_id` column holds positions, and follows the topics to their ids."""
    outliers: np.ndarray | None = None
    """Marks the texts that iterative refinement sets aside, if the method can tell."""
    floor: float = 0
    """Without a scorer, the cosine that a text must reach with some topic, before its `length_allowance`."""

    def scores(self, batch: Batch) -> np.ndarray:
        """Return texts x topics."""
        if self.scorer:
            return self.scorer.scores(batch) * self.loadings.any(axis=0)
        return batch.vectors @ self.loadings / SCALE

    def extras(self) -> dict[str, pa.Table]:
        if not self.figures:
            return dict(self.tables)
        values = pa.array(self.figures.values(), pa.float64())
        return {**self.tables, FIGURES: pa.table({"metric": list(self.figures), "value": values})}


def _typical_texts(sample: Sample, topic: np.ndarray, similarity: np.ndarray) -> pa.Table:
    order = np.lexsort((-similarity, topic))
    # Texts with the same terms are one text to a reader, whatever else tells them apart.
    signature = (sample.vectors.sign() @ np.random.default_rng(0).integers(1 << 30, size=len(sample.terms)))[order]
    order = order[np.sort(np.unique(signature, return_index=True)[1])]
    rank = places_in_runs(run_starts(topic[order])).astype(np.int32) + 1
    rows = {"topic_id": topic[order], "rank": rank, "text_hash": sample.hashes[order], "similarity": similarity[order]}
    return pa.table(rows).filter((rank <= TYPICAL_TEXTS) & (topic[order] >= 0))


def _topic_terms(sample: Sample, topic: np.ndarray, found: Found) -> pa.Table:
    """A topic that is no text's best has no telling terms, and is described by its loadings."""
    n_topics = found.loadings.shape[1]
    terms = rank_terms(sample, topic, n_topics, found.ranking_weights)
    if not (lacks := ~np.isin(np.arange(n_topics), terms["topic_id"].to_numpy())).any():
        return terms
    return pa.concat_tables([terms, rank_terms(sample, topic, n_topics, found.loadings * lacks)]).sort_by("topic_id")


def largest_first(sample: Sample, loadings: np.ndarray, keep_empty: bool) -> np.ndarray:
    """Return the topics' positions by their number of texts."""
    sizes = np.bincount(nearest(sample.vectors, loadings) + 1, minlength=loadings.shape[1] + 1)[1:]
    return np.argsort(-sizes, kind="stable")[: None if keep_empty else np.count_nonzero(sizes)]


def describe(
    sample: Sample,
    found: Found,
    first_id: int = 0,
    parent_id: int | None = None,
    level: int = 1,
    min_similarity: float = 0,
) -> Topics:
    """Number the topics from `first_id`. Their terms tell them from each other."""
    loadings, n_topics = found.loadings, found.loadings.shape[1]
    topic = best_of(scores := found.scores(sample)).astype(np.int32)
    cosines = sample.vectors @ loadings / SCALE if found.scorer else scores
    topic_terms = _topic_terms(sample, topic, found)
    words = top_values(topic_terms, "term", NAME_TERMS)
    topics = {
        "topic_id": np.arange(n_topics, dtype=np.int32),
        "parent_id": pa.repeat(pa.scalar(parent_id, pa.int32()), n_topics),
        "level": np.full(n_topics, level, dtype=np.int32),
        "name": [found.names.get(row) or ", ".join(words.get(row, [])) for row in range(n_topics)],
        "min_similarity": np.full(n_topics, float(min_similarity)),
        "n_texts": np.bincount(topic[topic >= 0], minlength=n_topics),
        "flag": pa.array(map(found.flags.get, range(n_topics)), pa.string()),
        "floor": np.full(n_topics, float(found.floor)),
    }
    column, term = (axis.astype(np.int32) for axis in np.nonzero(loadings.T))

    def numbered(table: pa.Table) -> pa.Table:
        return table.set_column(0, "topic_id", pc.add(table["topic_id"], np.int32(first_id)))

    return Topics(
        numbered(pa.table(topics)),
        numbered(topic_terms),
        numbered(_typical_texts(sample, topic, cosines[np.arange(len(topic)), topic])),
        numbered(pa.table({"topic_id": column, "term_id": term, "loading": loadings[term, column]})),
        sample.weights_by_key,
        Scoring(found.scorer, np.arange(n_topics), (sample.hashes, scores)) if found.scorer else None,
        found.extras(),
    )
