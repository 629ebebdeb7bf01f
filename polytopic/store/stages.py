"""Each stage as a step from stored Parquet to stored Parquet. `TopicModel` chains the same functions in memory."""

import time
from collections.abc import Callable, Iterable, Mapping
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import positions_in
from polytopic.corpus.window import recent_texts
from polytopic.errors import NoTopicsError
from polytopic.graph.cooccurrence import build_graph
from polytopic.methods.iterative import steps_by_document
from polytopic.methods.run import method_for
from polytopic.progress import progress
from polytopic.shards import Shards
from polytopic.store.assignments import Edited, with_main_topic, write_assignments
from polytopic.store.chain import LANGUAGE_STAGES, Chain
from polytopic.store.editing import is_regrouped, write_shown_topics
from polytopic.store.embeddings import write_embeddings
from polytopic.store.files import DamagedError
from polytopic.store.fits import (
    fitted_topics,
    frozen_is_damaged,
    known_texts,
    may_hold_lost_words,
    previous_model,
    reuse_fit,
    write_fit,
)
from polytopic.store.outputs import BESIDE_TOPICS, HIDDEN_TEXTS, JOINT, Output, Summary
from polytopic.store.raw import raw_texts
from polytopic.store.tokens import write_tokens
from polytopic.text.concealment import has_concealed
from polytopic.text.learn import learn_vocabulary
from polytopic.text.rewording import reworded
from polytopic.text.vocabulary import Vocabulary, has_short_texts
from polytopic.topics.drift import drift, poor_fit
from polytopic.topics.result import Topics
from polytopic.topics.sample import draw_sample
from polytopic.topics.scores import score_topics, with_own_figures

Outputs = Mapping[str, Output]
# In a summary: why the language has no topics. Later stages pass it on and write nothing.
NO_TOPICS = "no_topics"


def build_logged(output: Output, make: Callable[[], Summary]) -> Output:
    start = time.perf_counter()
    ran = output.build(make)
    # Arrow would keep what this stage freed, beside what NumPy or DuckDB take for the next.
    pa.default_memory_pool().release_unused()
    took = f"{time.perf_counter() - start:.1f} s" if ran else "up to date"
    counts = ", ".join(f"{n:,} {name}" for name, n in output.summary.items() if isinstance(n, int))
    stage = f"{output.method} {output.stage}" if output.method else output.stage
    progress.info("%s %-2s  %-21s  %s (%s)", output.corpus, output.lang or "", stage, counts or "none", took)
    return output


def modelled(chain: Chain, lang: str, *columns: str) -> pa.Table:
    """Return columns of the language's documents that are given topics."""
    wanted = (pc.field("lang") == lang) & (pc.field("status") == "ok")
    parts = chain.documents.shards("documents", columns=[*columns, "lang", "status"])
    return pa.concat_tables(parts.map(lambda part: part.filter(wanted).select(columns)))


def _tokens(chain: Chain, lang: str, outputs: Outputs) -> Summary:
    return write_tokens(chain, lang, outputs["tokens"])


def write_tables(output: Output, tables: Mapping[str, pa.Table]) -> None:
    for name, table in tables.items():
        output.write(name, table)


def in_window(chain: Chain, lang: str, shards: Shards[pa.Table]) -> Shards[pa.Table]:
    if not chain.settings.window_days:
        return shards
    hashes = recent_texts(modelled(chain, lang, "date", "text_hash"), chain.settings.window_days)
    recent = shards.map(lambda shard: shard.filter(positions_in(shard["text_hash"].to_numpy(), hashes) >= 0))
    return recent.only(np.flatnonzero(list(recent.map(len))).tolist() or [0])


def term_uses(chain: Chain, lang: str) -> Shards[pa.Table]:
    return chain.of_language(lang)["terms"].shards("term_uses").made_by(chain.project.makers).kept()


def training_uses(chain: Chain, lang: str) -> Shards[pa.Table]:
    """Return the uses of terms in the texts of the training window."""
    return in_window(chain, lang, term_uses(chain, lang)).kept()


def _frozen_vocabulary(chain: Chain, lang: str, last: Output, tokens: Shards[pa.Table]) -> Vocabulary:
    try:
        vocabulary = Vocabulary(*map(last.table, Vocabulary.TABLES))
    except DamagedError:
        raise frozen_is_damaged(last) from None
    if has_concealed(vocabulary.terms["spelling"]) or may_hold_lost_words(chain, lang):
        return reworded(vocabulary, tokens, lang, chain.settings.text)
    return vocabulary


def _terms(chain: Chain, lang: str, outputs: Outputs) -> Summary:
    tokens = outputs["tokens"].shards("tokens").made_by(chain.project.makers).kept()
    if lang in chain.frozen_languages and (last := chain.last("terms", lang)):
        vocabulary = _frozen_vocabulary(chain, lang, last, tokens)
        uses = tokens.map(vocabulary.encode)
    else:
        recent = in_window(chain, lang, tokens).kept()
        vocabulary, uses = learn_vocabulary(recent, lang, chain.settings.text, chain.settings.unit)
        uses = tokens.map(vocabulary.encode) if chain.settings.window_days else uses
    write_tables(outputs["terms"], {name: getattr(vocabulary, name) for name in Vocabulary.TABLES})
    outputs["terms"].write_shards(uses.map(lambda shard: {"term_uses": shard}))
    return {"terms": len(vocabulary.terms)}


def _graph(chain: Chain, lang: str, outputs: Outputs) -> Summary:
    if chain.frozen_fit(lang):
        return {}
    edges = build_graph(training_uses(chain, lang), outputs["terms"].table("terms"), chain.settings.community)
    outputs["graph"].write("graph", edges)
    return {"edges": len(edges)}


def _embeddings(chain: Chain, lang: str, outputs: Outputs) -> Summary:
    if chain.method == "community" and not has_short_texts(outputs["terms"].table("terms")):
        return {}
    return write_embeddings(chain, lang, outputs["embeddings"], raw_texts(chain, lang).read)


def _lengths(chain: Chain, lang: str) -> pa.Table:
    return modelled(chain, lang, "text_hash", "length")


def _fit(chain: Chain, lang: str, outputs: Outputs) -> Summary:
    fit, uses = outputs["fit"], training_uses(chain, lang)
    if reused := reuse_fit(chain, fit):
        return reused
    sample, previous = (
        draw_sample(uses, outputs["terms"].table("terms"), lang, raw_texts(chain, lang)),
        previous_model(fit),
    )
    start = previous.get(lang) if fit.plan["warm"] else None
    settings = chain.settings.encoder_in(chain.project.folder)
    method = method_for(sample, lambda: outputs["graph"].table("graph"), settings, start)
    topics = method.with_hierarchy(method.main_topics(uses))
    poor = poor_fit(topics, sample, _lengths(chain, lang))
    return write_fit(chain, fit, {lang: topics}, {lang: sample}, previous) | {"poor_fit": poor}


def _topics(chain: Chain, lang: str, outputs: Outputs) -> Summary:
    return write_shown_topics(chain, outputs["fit"], outputs["topics"])[1]


def stored_topics(outputs: Outputs) -> Topics:
    tables = outputs["topics"].tables()
    return Topics.from_tables({name: table for name, table in tables.items() if name not in BESIDE_TOPICS})


def _document_topics(chain: Chain, lang: str, outputs: Outputs) -> Summary:
    topics, documents = stored_topics(outputs), modelled(chain, lang, "doc_id", "text_hash")
    output, uses, edited = outputs["document_topics"], term_uses(chain, lang), None
    if is_regrouped(outputs["topics"]):
        hidden = outputs["topics"].table(HIDDEN_TEXTS)["text_hash"].to_numpy()
        edited = Edited(fitted_topics(outputs["fit"], lang), np.sort(hidden))
    write_tables(output, steps_by_document(topics.extras, documents, "doc_id"))
    return write_assignments(output, topics, uses, documents, raw_texts(chain, lang), edited, chain.settings.text)


def _topic_metrics(chain: Chain, lang: str, outputs: Outputs) -> Summary:
    """The figures of the whole model judge the fit, so edits do not move them. A topic's own follow its terms."""
    documents = with_main_topic(modelled(chain, lang, "label", "text_hash"), outputs["document_topics"])
    fit, output, uses = outputs["fit"], outputs["topic_metrics"], term_uses(chain, lang)
    topics = fitted_topics(fit, lang)
    scores = with_own_figures(score_topics(topics, uses, documents), topics)
    if chain.frozen_fit(lang) and fit.model != JOINT:
        new = _lengths(chain, lang).filter(~pc.field("text_hash").isin(known_texts(fit, lang)))
        figure = drift(topics, fit.summary["poor_fit"], uses, new, raw_texts(chain, lang))
        scores = pa.concat_tables([scores, pa.Table.from_pylist([{"metric": "drift", "value": figure}], scores.schema)])
    if is_regrouped(outputs["topics"]):
        output.write("fitted_topic_metrics", scores)
        is_of_model = pc.field("topic_id").is_null()
        of_shown = score_topics(stored_topics(outputs), uses, documents).filter(~is_of_model)
        scores = pa.concat_tables([scores.filter(is_of_model), of_shown], promote_options="default")
    output.write("topic_metrics", scores)
    return {"figures": len(scores)}


MAKERS = dict(
    zip(LANGUAGE_STAGES, (_tokens, _terms, _graph, _fit, _topics, _document_topics, _topic_metrics), strict=True)
) | {"embeddings": _embeddings}


def store_language_stage(chain: Chain, lang: str, stage: str) -> Output | None:
    """Bring one stage of one language up to date. Return None if the corpus lacks the language, method or stage."""
    if lang not in chain.languages or chain.method not in chain.listed.methods:
        return None
    chain.check_settings()
    if stage == "topics":
        store_language_stage(chain, lang, "fit")
    if stage not in (outputs := chain.of_language(lang)):
        return None

    def make() -> Summary:
        earlier: dict[str, Any] = {}
        # The graph and the embeddings may be made in either order.
        for upstream in ("terms",) if stage == "embeddings" else takewhile(stage.__ne__, outputs):
            earlier |= outputs[upstream].summary
        if NO_TOPICS in earlier:
            return {NO_TOPICS: earlier[NO_TOPICS]}
        try:
            return MAKERS[stage](chain, lang, outputs)
        except NoTopicsError as reason:
            return {NO_TOPICS: str(reason)}

    return build_logged(outputs[stage], make)


def without_topics(outputs: Iterable[Output]) -> list[tuple[Output, str]]:
    """Return the last stage of each language and method that has documents but no topics, and why."""
    last = (output for output in outputs if output.stage == "topic_metrics")
    return [(output, output.summary[NO_TOPICS]) for output in last if NO_TOPICS in output.summary]
