"""The rows of `topic_metrics` for one model, on its own corpus or on other texts."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import integers, positions_in, run_lengths, table_of_rows
from polytopic.errors import InputError, check_whole
from polytopic.metrics.agreement import label_agreement
from polytopic.metrics.coherence import MEASURES
from polytopic.metrics.diversity import topic_diversity
from polytopic.metrics.hierarchy import affinities, specialisation
from polytopic.metrics.windows import WHOLE_TEXT, WindowCounts, count_windows
from polytopic.metrics.words import padded
from polytopic.settings import TextSettings
from polytopic.settings.engines import EngineChoice
from polytopic.shards import Shards
from polytopic.text.analysis import token_shards
from polytopic.text.matrices import term_rows
from polytopic.text.vocabulary import Vocabulary
from polytopic.texts import as_column, as_texts, hash_texts
from polytopic.topics.describe import FIGURES
from polytopic.topics.perplexity import perplexity
from polytopic.topics.ranking import STORED_TERMS, top_values
from polytopic.topics.result import Topics, topic_of_each
from polytopic.topics.sample import RawTexts

SCORED_TERMS = 10
_WIDTHS = sorted({width for _, width in MEASURES.values()})
_SCHEMA = pa.schema({"topic_id": pa.int32(), "metric": pa.string(), "value": pa.float64()})


def _count(top: np.ndarray, uses: Shards[pa.Table], n_terms: int) -> tuple[np.ndarray, dict[int, WindowCounts]]:
    """Return each term's number of uses, and the window counts by width, from one pass."""

    def count(shard: pa.Table) -> list[Any]:
        term = shard["term_id"].to_numpy()
        lengths = run_lengths(shard["text_hash"].to_numpy())
        return [np.bincount(term, minlength=n_terms), *count_windows(top, term, lengths, _WIDTHS)]

    parts = iter(uses.map(term_rows).map(count))
    totals = next(parts)
    for part in parts:
        totals = [total + more for total, more in zip(totals, part, strict=True)]
    return totals[0], dict(zip(_WIDTHS, totals[1:], strict=True))


def score_topics(topics: Topics, uses: Shards[pa.Table], documents: pa.Table, top_n: int = SCORED_TERMS) -> pa.Table:
    """Return topic_id, metric and value. `documents` has label and topic_id.

    Topics of every level are scored. Figures of the whole model have a null topic_id, and are over level 1.
    """
    if not len(topics.topic_terms):
        # All its words are hidden, or have left a frozen corpus.
        return _SCHEMA.empty_table()
    tree = topics.topics.sort_by("topic_id")
    ids, level = tree["topic_id"].to_numpy(), tree["level"].to_numpy()
    top_terms = top_values(topics.topic_terms, "term_id", top_n)
    terms = [top_terms.get(topic_id, []) for topic_id in ids]
    top, main = padded(terms), np.flatnonzero(level == 1).tolist()
    described, distributions = topics.term_distributions()
    distributions = distributions[np.argsort(described)]
    term_counts, counts = _count(top, uses, distributions.shape[1])

    of_all = {name: score(counts[width], top) for name, (score, width) in MEASURES.items()}
    of_all["present_share"] = (counts[WHOLE_TEXT].alone > 0).sum(axis=1) / np.maximum((top >= 0).sum(axis=1), 1)
    of_all["specialisation"] = specialisation(distributions, term_counts)
    by_row = {name: dict(enumerate(values)) for name, values in of_all.items()}
    by_row |= affinities(distributions, positions_in(integers(tree["parent_id"]), ids), level)

    topic = integers(documents["topic_id"])
    whole = {"n_topics": len(main), "assigned_share": np.mean(topic >= 0)}
    for name, values in by_row.items():
        if of_main := [values[row] for row in main if row in values]:
            whole[name] = np.mean(of_main)
    whole |= topic_diversity(terms[row] for row in main)
    if (surprise := perplexity(topics, uses)) is not None:
        whole["perplexity"] = surprise
    labels = as_column(documents["label"], len(topic), "labels")
    if pc.count_distinct(labels).as_py() > 1:
        whole |= label_agreement(labels, topic)
    rows: list[tuple] = [(None, name, value) for name, value in whole.items()]
    rows += [(ids[row], name, value) for name, values in by_row.items() for row, value in values.items()]
    return table_of_rows(rows, _SCHEMA)


def with_own_figures(scores: pa.Table, topics: Topics) -> pa.Table:
    """Add the figures that the method gave of its fit."""
    own = [topics.extras[FIGURES]] if FIGURES in topics.extras else []
    return pa.concat_tables([scores, *own], promote_options="default")


def score_texts(
    vocabulary: Vocabulary,
    topics: Topics,
    lang: str,
    settings: TextSettings,
    engine: EngineChoice | None,
    texts: Iterable[str | None],
    labels: Iterable[Any] | None,
    top_n: int,
    raw: RawTexts,
) -> pa.Table:
    """Return the figures of `score_topics` on any texts. Blank ones are left out, as they are in a run."""
    check_whole("top_n", top_n, 2, STORED_TERMS)
    column = as_texts(texts)
    label = as_column(labels, len(column), "labels")
    written = pc.not_equal(pc.utf8_trim_whitespace(column), "")
    column, label = column.filter(written), label.filter(written)
    hashes = hash_texts(column)
    uses = list(token_shards(column, hashes, lang, settings, engine).map(vocabulary.encode))
    if not any(len(term_rows(shard)) for shard in uses):
        raise InputError(f"None of the texts holds a term that the model knows. Pass texts in its language, {lang}.")
    assigned = Shards.of(uses).map(partial(topics.assign, raw=raw))
    topic = topic_of_each(hashes, pa.concat_tables(assigned), rank=1)
    return score_topics(topics, Shards.of(uses), pa.table({"label": label, "topic_id": topic}), top_n)
