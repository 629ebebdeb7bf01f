"""Ids that last from one fit to the next, and the record of what became of each topic.

A model is a `Topics` for each of its languages, with ids in common.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import integers, table_of_rows
from polytopic.topics.result import Topics, relabelled
from polytopic.topics.sample import MOST_TEXTS, Sample
from polytopic.topics.scorer import Scoring

LINEAGE = pa.schema(
    {"topic_id": pa.int32(), "previous_topic_id": pa.int32(), "event": pa.string(), "overlap": pa.float64()}
)
# The Dice overlap of texts at which a topic continues: the largest of seven equal parts just has it.
LEAST_OVERLAP = 0.25
# The cosine of loadings that two topics need before texts that only one has seen count as theirs in common.
LEAST_LIKENESS = 0.3
# A topic that has kept a smaller share of its texts goes on only in one whose terms are like its own.
LEAST_REMAINING = 0.25
# Loadings are square roots, so that share of a topic's texts is this like the whole even on a theme of its own.
_LIKENESS_OF_REMNANT = LEAST_REMAINING**0.5
_FEWEST_TO_MERGE = 3


@dataclass(frozen=True)
class Previous:
    """One language of the model before."""

    topics: Topics
    hashes: np.ndarray
    """The texts that it knew."""

    def over(self, sample: Sample) -> "Previous":
        """Move its loadings to the sample's terms, which are matched by their keys."""
        if "part" in self.topics.loadings.column_names:
            # Of edited topics, a merged one goes on as one, and a hidden one not at all.
            cells = self.topics.all_loadings.tocoo()
            rows = {"topic_id": self.topics.ids[cells.col], "term_id": cells.row, "loading": cells.data}
            return replace(self, topics=replace(self.topics, loadings=pa.table(rows))).over(sample)
        position = integers(pc.index_in(self.topics.term_weights["key"], sample.terms["key"].combine_chunks()))
        term = position[self.topics.loadings["term_id"].to_numpy()]
        loadings = self.topics.loadings.set_column(1, "term_id", pa.array(term)).filter(term >= 0)
        if scoring := self.topics.scoring if _can_score(self.topics.scoring, sample) else None:
            kept = np.flatnonzero(position >= 0)
            ones = np.ones(len(kept), np.int32), (position[kept].astype(np.int32), kept.astype(np.int32))
            to_fitted = sparse.csr_array(ones, (len(sample.terms), len(position)))
            scoring = replace(scoring, fitted_terms=(to_fitted, self.topics.term_weights["weight"].to_numpy()))
        moved = replace(self.topics, loadings=loadings, term_weights=sample.weights_by_key, scoring=scoring)
        return replace(self, topics=moved)

    def beside(self, later: Topics) -> "Previous":
        """The texts have only the later model's vectors, so a model of another encoder goes by its loadings."""
        own, other = (one.scoring and one.scoring.scorer.encoder_identity() for one in (self.topics, later))
        return self if own in (None, other) else replace(self, topics=replace(self.topics, scoring=None))

    def is_new(self, sample: Sample) -> np.ndarray:
        return ~np.isin(sample.hashes, self.hashes)

    def expected_sizes(self, sample: Sample) -> np.ndarray:
        """Return how many of the sample's texts each topic would have, had none of its texts left the corpus."""
        sizes = self.topics.topics["n_texts"].to_numpy()
        if len(sample) < MOST_TEXTS or not len(self.hashes):
            return sizes
        # Both samples are of the lowest hashes, so in a corpus that has grown this one covers less of the other.
        return sizes * np.mean(np.unique(self.hashes)[:MOST_TEXTS] <= sample.hashes.max())


def _can_score(scoring: Scoring | None, sample: Sample) -> bool:
    """Tell whether the texts still come with the words and vectors that a scorer reads. If not, its loadings serve."""
    if not (scoring and scoring.scorer.reads_words):
        return True
    texts, given = sample if sample.sentences is None else sample.sentences, sample.raw and sample.raw.vectors_identity
    return texts.words is not None and (
        not scoring.scorer.encoder_identity() or scoring.scorer.users_vectors() == given
    )


def best_pairs(shared: np.ndarray, overlap: np.ndarray) -> dict[int, int]:
    """Pair columns with rows that overlap them enough, those with most texts in common first."""
    rows, columns = np.nonzero(overlap >= LEAST_OVERLAP)
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for at in np.argsort(-shared[rows, columns], kind="stable"):
        if columns[at] not in pairs and rows[at] not in taken:
            pairs[int(columns[at])] = int(rows[at])
            taken.add(int(rows[at]))
    return pairs


def levels_of(model: Mapping[str, Topics]) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of all languages, and their levels."""
    level: dict[int, int] = {}
    for topics in model.values():
        level |= zip(topics.ids.tolist(), topics.topics["level"].to_pylist(), strict=True)
    return np.array(sorted(level), dtype=int), np.array([level[topic_id] for topic_id in sorted(level)], dtype=int)


def members_of(topics: Topics, sample: Sample, ids: np.ndarray) -> sparse.csr_array:
    """Return texts x ids, with 1 at each text's topic of every level."""
    path = topics.paths(sample)
    above = np.append(integers(topics.topics["parent_id"]), -1)
    path = np.vstack([path, above[np.where(path[0] >= 0, np.searchsorted(topics.ids, path[0]), -1)]])
    level, text = np.nonzero(path >= 0)
    cells = text, np.searchsorted(ids, path[level, text])
    return sparse.csr_array((np.ones(len(text)), cells), (len(sample), len(ids)))


def _likeness_needed(topics: Topics) -> np.ndarray:
    """An heir must be clearly more like a topic than its closest peer is: a quarter of the way from there to 1."""
    likeness, level = (topics.all_loadings.T @ topics.all_loadings).toarray(), topics.topics["level"].to_numpy()
    peers = (level[:, None] == level) & ~np.eye(len(level), dtype=bool)
    return np.maximum((3 * (likeness * peers).max(axis=1) + 1) / 4, LEAST_LIKENESS)


def with_lasting_ids(
    model: Mapping[str, Topics],
    samples: Mapping[str, Sample],
    previous: Mapping[str, Previous],
    next_id: int,
    also_previous: Mapping[str, Previous] | None = None,
) -> tuple[dict[str, Topics], pa.Table]:
    """Give the topics that continue their previous ids, and the others ids from `next_id`. Return the lineage too.

    Both models assign the sampled texts, and topics of one level are compared by the texts they have in common.
    Where the ids have had a meaning in `also_previous` too, a topic keeps only an id that it continues in both.
    """
    ids, level = levels_of(model)
    old_ids, old_level = levels_of({lang: before.topics for lang, before in previous.items()})
    beside = old_level[:, None] == level
    shared, sizes, old_sizes = np.zeros(beside.shape), np.zeros(len(ids)), np.zeros(len(old_ids))
    departed = np.zeros(len(old_ids))
    for lang in sorted(model.keys() & previous.keys()):
        topics, sample = model[lang], samples[lang]
        before = previous[lang].beside(topics).over(sample)
        now, then = members_of(topics, sample, ids), members_of(before.topics, sample, old_ids)
        is_new = before.is_new(sample)
        likeness = np.zeros(beside.shape)
        cells = np.ix_(np.searchsorted(old_ids, before.topics.ids), np.searchsorted(ids, topics.ids))
        likeness[cells] = (before.topics.all_loadings.T @ topics.all_loadings).toarray()
        likeness *= beside
        # The previous model finds a place even for a text on a theme that it never knew.
        alike = (likeness == likeness.max(axis=0)) & (likeness == likeness.max(axis=1, keepdims=True))
        needed = np.zeros(len(old_ids))
        needed[np.searchsorted(old_ids, before.topics.ids)] = _likeness_needed(before.topics)
        is_heir = alike & (likeness >= needed[:, None])
        arrived = (then[is_new].T @ now[is_new]).toarray() * is_heir
        remaining, expected = then[~is_new].sum(axis=0), np.zeros(len(old_ids))
        expected[np.searchsorted(old_ids, before.topics.ids)] = before.expected_sizes(sample)
        # The few texts that are left of a topic may be those that never were about its theme.
        may_go_on = beside & (
            is_heir & (likeness >= _LIKENESS_OF_REMNANT) | (remaining >= LEAST_REMAINING * expected)[:, None]
        )
        shared += (then[~is_new].T @ now[~is_new]).toarray() * may_go_on + arrived
        sizes += now.sum(axis=0)
        old_sizes += remaining + arrived.sum(axis=1)
        departed += np.maximum(expected - remaining, 0)

    overlap = 2 * shared / np.maximum(np.add.outer(old_sizes, sizes), 1)
    pairs, lasting = best_pairs(shared, overlap), np.zeros(len(ids), dtype=int)
    if also_previous is not None:
        # The lineage starts with a row for each topic, in the order of their ids.
        other_ids = with_lasting_ids(model, samples, also_previous, next_id)[1]["topic_id"].to_pylist()
        pairs = {new: old for new, old in pairs.items() if other_ids[new] == old_ids[old]}
    rows: list[tuple] = []
    for new in range(len(ids)):
        if new in pairs:
            lasting[new] = old_ids[pairs[new]]
            rows.append((lasting[new], lasting[new], "continued", overlap[pairs[new], new]))
            continue
        lasting[new], next_id = next_id, next_id + 1
        if 2 * shared[:, new].max(initial=0) > sizes[new]:
            source = shared[:, new].argmax()
            rows.append((lasting[new], old_ids[source], "split", overlap[source, new]))
        else:
            rows.append((lasting[new], None, "born", 0))
    for old in sorted(set(range(len(old_ids))) - set(pairs.values())):
        heir = shared[old].argmax()
        if shared[old, heir] >= max((old_sizes[old] + departed[old]) / 2, _FEWEST_TO_MERGE):
            rows.append((lasting[heir], old_ids[old], "merged", overlap[old, heir]))
        else:
            rows.append((None, old_ids[old], "ended", 0))
    lineage = table_of_rows(rows, LINEAGE)
    return {lang: relabelled(topics, ids, lasting) for lang, topics in model.items()}, lineage
