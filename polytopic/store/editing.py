"""A fit's topics as the user wants them shown: under their own edits, and those that they inherit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from polytopic.errors import InputError
from polytopic.settings.nightly import Edit
from polytopic.store.anchors import Anchors, current_anchors, edit_label, shown_topics
from polytopic.store.chain import Chain
from polytopic.store.files import is_intact, read_stored
from polytopic.store.fits import fitted_model
from polytopic.store.forgetting import text_hashes
from polytopic.store.outputs import HIDDEN_TEXTS, HIDDEN_TOPICS, Output, Summary
from polytopic.store.raw import raw_texts
from polytopic.topics.edits import edited, hidden_ids, idle_edits
from polytopic.topics.heirs import Heirs, Inheritance
from polytopic.topics.hiding import without_traces
from polytopic.topics.hierarchy import relations
from polytopic.topics.result import Topics
from polytopic.topics.sample import Sample, draw_sample

_NO_TEXTS = np.zeros(0, np.uint64)


def _sample(chain: Chain, lang: str, topics: Topics) -> Sample:
    terms = chain.of_language(lang)["terms"]
    uses = terms.shards("term_uses").made_by(chain.project.makers)
    sample = draw_sample(uses, terms.table("terms"), lang, raw_texts(chain, lang))
    return replace(sample, term_weights=topics.term_weights["weight"].to_numpy())


def _last_texts(chain: Chain, lang: str) -> np.ndarray:
    last = chain.last("documents", None)
    files = (file for file in last.record["files"] if (file["table"], file["lang"]) == ("texts", lang)) if last else ()
    parts = (read_stored(chain.project.data, f, ["text_hash"]) for f in files if is_intact(chain.project.data, f))
    return np.concatenate([_NO_TEXTS, *(part["text_hash"].to_numpy() for part in parts)])


def _ever_hidden(edits: Mapping[str, Mapping[int, Edit]], anchors: Anchors, lang: str) -> np.ndarray:
    hiding = (anchors[scope][one] for scope in edits for one, edit in edits[scope].items() if edit.hide)
    hashes = (anchor.hashes for of_topic in hiding if (anchor := of_topic.get(lang)) and anchor.level == 1)
    return np.unique(np.concatenate([_NO_TEXTS, *hashes]))


def _write(output: Output, lang: str, model: str | None, topics: Topics, hidden: Mapping[str, pa.Table]) -> None:
    for name, table in (topics.tables() | {"topic_relations": relations(topics)} | dict(hidden)).items():
        output.write(name, table, lang, model)


def _counts(model: Mapping[str, Topics]) -> Summary:
    rows = {(row["topic_id"], row["level"]) for topics in model.values() for row in topics.topics.to_pylist()}
    return {"topics": sum(level == 1 for _, level in rows), "sub-topics": sum(level > 1 for _, level in rows)}


def _shows_nothing(topics: Topics, edits: Mapping[int, Edit]) -> bool:
    return set(topics.main_ids.tolist()) <= hidden_ids(topics, edits)


def write_shown_topics(chain: Chain, fit: Output, output: Output) -> tuple[dict[str, Topics], Summary]:
    """Write the fit's topics after the edits, with those that are hidden and the texts that stay hidden."""
    model, edits = fitted_model(fit), chain.edits_for(fit.lang)
    if not edits:
        for lang, topics in model.items():
            _write(output, lang, fit.model, topics, {})
        return model, _counts(model)
    own = edits.get(fit.scope, {})
    anchors, samples = current_anchors(chain), {lang: _sample(chain, lang, topics) for lang, topics in model.items()}
    finder = Heirs(model, samples, {lang: _last_texts(chain, lang) for lang in model})
    ids = frozenset(topic_id for topics in model.values() for topic_id in topics.ids.tolist())
    inheritance = Inheritance()
    for scope, of_topics in edits.items():
        inheritance.inherit(scope, of_topics, anchors[scope], finder, ids if scope == fit.scope else frozenset())
    if all(_shows_nothing(topics, own) and _shows_nothing(topics, inheritance.edits) for topics in model.values()):
        raise InputError(f"The edits hide every topic of {fit.place}. Show at least one.")

    shown, is_regrouped = {}, any(edit.hide or edit.merge_into is not None for edit in inheritance.edits.values())
    for lang, topics in model.items():
        own_edits, hidden = inheritance.edits, _ever_hidden(edits, anchors, lang)
        if _shows_nothing(topics, own_edits):
            # A model needs a topic in each of its languages, so they stay, with neither texts nor words.
            own_edits, hidden = {}, text_hashes(chain, lang).to_numpy()
        described, own_edits = without_traces(topics, own_edits, samples[lang], hidden)
        shown[lang], is_regrouped = edited(described, own_edits), is_regrouped or len(hidden) > 0
        hidden_topics = pa.table({"topic_id": pa.array(sorted(hidden_ids(topics, own_edits)), pa.int32())})
        tables = {HIDDEN_TOPICS: hidden_topics, HIDDEN_TEXTS: pa.table({"text_hash": hidden})}
        _write(output, lang, fit.model, shown[lang], tables)
    refused = set(idle_edits(model, inheritance.edits))
    return shown, _counts(shown) | {
        "edits": {
            "regroup": is_regrouped,
            "heirs": {edit_label(*key): heirs for key, heirs in inheritance.heirs.items()},
            "followed": [
                edit_label(*key) for key in sorted(inheritance.followed) if refused.isdisjoint(inheritance.heirs[key])
            ],
        }
    }


def is_regrouped(topics: Output) -> bool:
    """Tell whether edits give any text another topic than the fit does."""
    return topics.summary.get("edits", {}).get("regroup", False)


def edits_without_heir(chain: Chain, outputs: Sequence[Output]) -> Iterator[str]:
    """Yield what the user must be told of each edit that the topics which should show it cannot follow."""
    for scope, edits in chain.edits.by_scope.items():
        showing = filter(None, (shown_topics(outputs, other) for other in chain.scopes_that_show(scope)))
        followed = {label for shown in showing for label in shown.summary.get("edits", {}).get("followed", ())}
        for topic_id, edit in edits.items():
            if edit_label(scope, topic_id) not in followed:
                effect = (
                    "What it has hidden stays hidden, but new documents like those are shown"
                    if edit.hide
                    else "It has no effect"
                )
                yield (
                    f"has no topic for the edit {chain.edits.headings[scope]}.{topic_id}: its topic has ended, or is "
                    f"not beside the one that it should merge into. {effect}. Move it to a current topic, or remove it."
                )
