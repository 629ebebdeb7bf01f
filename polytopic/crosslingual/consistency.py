"""How far the topics of each pair of languages agree."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse.csgraph import connected_components

from polytopic.arrays import integers, positions_in, table_of_rows
from polytopic.crosslingual.documents import Pair, with_same_id
from polytopic.crosslingual.intervals import Figure, distance, gap, jackknifed, share
from polytopic.metrics.agreement import agreement
from polytopic.topics.ranking import top_values
from polytopic.topics.result import Topics
from polytopic.topics.scores import SCORED_TERMS

_NAMES = dict.fromkeys(("lang", "other_lang", "metric"), pa.string())
_SCHEMA = pa.schema(_NAMES | dict.fromkeys(Figure._fields, pa.float64()))


@dataclass(frozen=True)
class Results:
    """One model's results in one language."""

    topics: Topics
    documents: pa.Table
    """doc_id and topic_id: its main topic, or null."""
    metrics: pa.Table
    """As `score_topics` gives it."""

    def positions(self, topic_ids: pa.ChunkedArray) -> np.ndarray:
        return positions_in(integers(topic_ids), self.topics.main_ids)

    def sizes(self) -> np.ndarray:
        return np.bincount(self.positions(self.documents["topic_id"]) + 1, minlength=len(self.topics.main_ids) + 1)[1:]

    def samples(self) -> dict[str, np.ndarray]:
        """Return the values, one for each main topic or document, whose means are the model's figures."""
        main = self.metrics.filter(pc.field("topic_id").isin(self.topics.main_ids))
        values = {name: main.filter(pc.field("metric") == name)["value"].to_numpy() for name in ("npmi", "c_v")}
        top = top_values(self.topics.topic_terms, "term_id", SCORED_TERMS)
        lists = [top[topic_id] for topic_id in self.topics.main_ids if topic_id in top]
        uses = Counter(term for terms in lists for term in terms)
        values["unique_share"] = np.array([np.mean([1 / uses[term] for term in terms]) for terms in lists])
        return values | {"assigned_share": integers(self.documents["topic_id"]) >= 0}


def _compared(one: Results, other: Results, matches: pa.Table, translated: bool) -> dict[str, Figure]:
    n, other_n = len(one.topics.main_ids), len(other.topics.main_ids)
    # The last row and column stand for no topic, which matches nothing.
    matched = np.zeros((n + 1, other_n + 1), bool)
    matched[one.positions(matches["topic_id"]), other.positions(matches["other_topic_id"])] = True
    both = with_same_id(one.documents, other.documents)
    figures = {"shared_ids": Figure(len(both)), "translated_documents": Figure(len(both) * translated)}
    if translated:
        topic, other_topic = one.positions(both["topic_id"]), other.positions(both["topic_id_other"])
        figures |= jackknifed(agreement, topic, other_topic)
        left, right = (
            np.bincount(t % size, minlength=size) for t, size in zip((topic, other_topic), matched.shape, strict=True)
        )
        figures["same_topic_share"] = share(
            matched[topic, other_topic].sum(), len(both), float(left @ matched @ right) / len(both) ** 2
        )
    figures["matched_share"] = share(matched.any(axis=0).sum() + matched.any(axis=1).sum(), n + other_n)
    if one.sizes().any() and other.sizes().any():
        # Topics that matches connect count as one theme.
        links = np.zeros((n + other_n, n + other_n), bool)
        links[:n, n:] = matched[:-1, :-1]
        n_themes, theme = connected_components(links, directed=False)
        counts = (
            np.bincount(*side, n_themes).astype(int) for side in ((theme[:n], one.sizes()), (theme[n:], other.sizes()))
        )
        figures["prevalence_gap"] = distance(*counts)
    others = other.samples()
    # A frozen language can be left without words, and so without scores.
    scored = {name: values for name, values in one.samples().items() if len(values) and len(others[name])}
    return figures | {f"{name}_gap": gap(values, others[name]) for name, values in scored.items()}


def language_consistency(results: Mapping[str, Results], alignment: pa.Table, translated: Collection[Pair]) -> pa.Table:
    """Return lang, other_lang, metric, value, low, high and chance, once for each pair of languages."""
    rows = []
    for lang, other in combinations(sorted(results), 2):
        matches = alignment.filter((pc.field("lang") == lang) & (pc.field("other_lang") == other)).drop_null()
        figures = _compared(results[lang], results[other], matches, (lang, other) in translated)
        rows += [(lang, other, name, *figure) for name, figure in figures.items()]
    return table_of_rows(rows, _SCHEMA)
