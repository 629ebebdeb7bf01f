"""The texts of each edited topic, by which its edit follows it when its id no longer does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.settings.nightly import Edit
from polytopic.store.chain import Chain
from polytopic.store.edit_scopes import edits_digest
from polytopic.store.files import DamagedError
from polytopic.store.outputs import Output, fingerprint
from polytopic.topics.heirs import Anchor

# By an edit's scope, its topic's id, and a language.
Anchors = dict[str, dict[int, dict[str, Anchor]]]
_NO_TEXTS = np.zeros(0, np.uint64)
_SCHEMA = pa.schema(
    {
        "scope": pa.string(),
        "topic_id": pa.int64(),
        "lang": pa.string(),
        "level": pa.int32(),
        "hashes": pa.large_list(pa.uint64()),
        "n_texts": pa.int64(),
    }
)


def edit_label(scope: str, topic_id: int) -> str:
    return f"{scope}.{topic_id}"


def _anchored_ids(edits: Mapping[int, Edit]) -> set[int]:
    return {*edits, *(edit.merge_into for edit in edits.values() if edit.merge_into is not None)}


def _outputs_of(outputs: Sequence[Output], scope: str, *stages: str) -> Output | None:
    return next((output for output in outputs if output.scope == scope and output.stage in stages), None)


def shown_topics(outputs: Sequence[Output], scope: str) -> Output | None:
    """Return the output that has a scope's topics after the edits."""
    return _outputs_of([output for output in outputs if output.record["files"]], scope, "topics", "joint_topics")


def _column(output: Output, table: str, lang: str, wanted: pc.Expression) -> np.ndarray:
    parts = output.shards(table, lang).map(lambda part: part.filter(wanted)["text_hash"].to_numpy())
    return np.unique(np.concatenate([_NO_TEXTS, *parts]))


def _texts_of(outputs: Sequence[Output], scope: str, topic_ids: Sequence[int]) -> dict[str, Anchor]:
    """Return the texts that the topics have in a revision, by language. Their level is that of the highest."""
    fit = _outputs_of(outputs, scope, "fit")
    assigned = _outputs_of(outputs, scope, "document_topics", "joint_document_topics")
    if not (fit and assigned):
        return {}
    found = {}
    for lang, ids in fit.summary.get("ids", {}).get("of", {}).items():
        if not (own := sorted(set(topic_ids) & set(ids))):
            continue
        tree = fit.table("fit_topics", ["topic_id", "parent_id", "level"], lang)
        level = pc.min(tree.filter(pc.field("topic_id").isin(own))["level"]).as_py()
        if level == 0:
            own = tree.filter(pc.field("parent_id").isin(own))["topic_id"].to_pylist()
        wanted = pc.field("topic_id").isin(pa.array(own, pa.int32()))
        if level > 1:
            hashes = _column(assigned, assigned.as_fitted("document_subtopics"), lang, wanted)
        else:
            hashes = _column(assigned, assigned.as_fitted("document_topics"), lang, wanted & (pc.field("rank") == 1))
        found[lang] = Anchor(level, hashes, len(hashes))
    return found


def hidden_in(assigned: Output, lang: str) -> np.ndarray:
    """Return the hashes of the texts that a model's assignment leaves out as hidden."""
    return _column(assigned, "unassigned", lang, pc.field("status") == "hidden topic")


def _all_hidden(chain: Chain, scope: str) -> dict[str, Anchor]:
    """Where it is not known which edit hid a text, as in format 1, each takes all that were hidden."""
    assigned = _outputs_of(chain.last_outputs, scope, "document_topics", "joint_document_topics")
    langs = {file["lang"] for file in assigned.record["files"]} if assigned and assigned.is_complete else ()
    hidden = {lang: hidden_in(assigned, lang) for lang in langs if assigned}
    return {lang: Anchor(1, hashes, len(hashes)) for lang, hashes in hidden.items() if len(hashes)}


def _stored(chain: Chain) -> Anchors:
    stored: Anchors = defaultdict(lambda: defaultdict(dict))
    for record in (chain.published or {}).get("anchors", ()):
        if not (output := Output.of(chain.project.data, record)).is_complete:
            continue
        table = pa.concat_tables(output.shards("edit_anchors"))
        for row, hashes in zip(table.drop_columns("hashes").to_pylist(), table["hashes"], strict=True):
            anchor = Anchor(row["level"], hashes.values.to_numpy(), row["n_texts"])
            stored[row["scope"]][row["topic_id"]][row["lang"]] = anchor
    return stored


def _first_anchors(chain: Chain, scope: str, topic_id: int, is_hidden: bool) -> dict[str, Anchor]:
    """A new edit means a topic of the last revision."""
    try:
        anchors = _texts_of(chain.last_outputs, scope, [topic_id])
    except DamagedError:
        return _all_hidden(chain, scope) if is_hidden else {}
    if is_hidden and anchors and not any(anchor.n_texts or anchor.level != 1 for anchor in anchors.values()):
        return _all_hidden(chain, scope)
    return anchors


def current_anchors(chain: Chain) -> Anchors:
    """Return the anchors of all the edits as the last revision leaves them, less the texts that have left since."""
    stored, anchors = _stored(chain), Anchors()
    present = chain.documents.table("documents", ["text_hash"])["text_hash"].to_numpy()
    for scope, edits in chain.edits.by_scope.items():
        then, anchors[scope] = chain.edits.published[scope], {}
        for topic_id in _anchored_ids(edits):
            is_hidden = edits.get(topic_id, Edit()).hide
            found = stored[then][topic_id] or _first_anchors(chain, then, topic_id, is_hidden)
            anchors[scope][topic_id] = {
                lang: Anchor(anchor.level, anchor.hashes[np.isin(anchor.hashes, present)], anchor.n_texts)
                for lang, anchor in found.items()
            }
    return anchors


def _renewed(before: Mapping[str, Anchor], now: Sequence[Mapping[str, Anchor]], is_hidden: bool) -> dict[str, Anchor]:
    """`now` has the topic's own texts, and then its heirs'. A text that was hidden stays so."""
    renewed = dict(before)
    for lang in {lang for anchors in now for lang in anchors}:
        found = [anchors[lang] for anchors in now if lang in anchors]
        renewed[lang] = found[0]
        if is_hidden:
            found += [before[lang]] if lang in before else []
            hashes = np.unique(np.concatenate([anchor.hashes for anchor in found]))
            renewed[lang] = Anchor(min(anchor.level for anchor in found), hashes, found[0].n_texts)
    return renewed


def store_anchors(chain: Chain, outputs: Sequence[Output]) -> list[dict]:
    """Store the anchors for the revision that has these outputs, and return their record if there are any."""
    if not chain.edits.by_scope:
        return []
    rows = []
    for scope, of_topics in current_anchors(chain).items():
        showing = chain.scopes_that_show(scope)
        for topic_id, before in sorted(of_topics.items()):
            now = [_texts_of(outputs, scope, [topic_id])]
            for other, shown in ((other, shown_topics(outputs, other)) for other in showing):
                if shown and (
                    heirs := shown.summary.get("edits", {}).get("heirs", {}).get(edit_label(scope, topic_id))
                ):
                    now.append(_texts_of(outputs, other, heirs))
            renewed = _renewed(before, now, chain.edits.by_scope[scope].get(topic_id, Edit()).hide)
            keys = {"scope": scope, "topic_id": topic_id}
            rows += [keys | {"lang": lang} | vars(anchor) for lang, anchor in sorted(renewed.items())]
    if not rows:
        return []
    made_from = chain.published, [output.fingerprint for output in outputs], edits_digest(chain.edits.by_scope)
    output = Output(chain.project.data, "anchors", chain.corpus, None, fingerprint(*made_from))

    def make() -> dict:
        output.write("edit_anchors", pa.Table.from_pylist(rows, _SCHEMA))
        return {}

    output.build(make)
    return [output.record]
