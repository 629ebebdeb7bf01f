"""The texts of each edited topic, by which its edit follows it when its id no longer does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import positions_in
from polytopic.errors import InputError
from polytopic.settings.nightly import Edit
from polytopic.store.chain import Chain
from polytopic.store.edit_scopes import edits_digest
from polytopic.store.files import DamagedError
from polytopic.store.outputs import Output, fingerprint
from polytopic.topics.heirs import Anchor

# By an edit's scope, its topic's id, and a language.
Anchors = dict[str, dict[int, dict[str, Anchor]]]
_ASSIGNING = ("document_topics", "joint_document_topics")
_IS_MAIN = pc.field("rank") == 1
_IS_HIDDEN = pc.field("status") == "hidden topic"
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


def _output_of(outputs: Sequence[Output], scope: str, *stages: str) -> Output | None:
    return next((output for output in outputs if output.scope == scope and output.stage in stages), None)


def shown_topics(outputs: Sequence[Output], scope: str) -> Output | None:
    """Return the output that has a scope's topics after the edits."""
    return _output_of([output for output in outputs if output.record["files"]], scope, "topics", "joint_topics")


def _hashes(outputs: Sequence[Output], assigned: Output, table: str, lang: str, wanted: pc.Expression) -> np.ndarray:
    """Return the hashes of the texts in the wanted rows of an assignment."""
    if not (parts := list(assigned.shards(table, lang).map(lambda part: part.filter(wanted)))):
        return _NO_TEXTS
    rows = pa.concat_tables(parts, promote_options="permissive")
    if "text_hash" not in rows.column_names:
        # Early projects of format 1 name the documents alone.
        documents = next(output for output in outputs if output.stage == "documents").table("documents")
        rows = documents.filter((pc.field("lang") == lang) & pc.field("doc_id").isin(rows["doc_id"].combine_chunks()))
    return np.unique(rows["text_hash"].to_numpy())


def _texts_of(outputs: Sequence[Output], scope: str, topic_ids: Sequence[int]) -> dict[str, Anchor]:
    """Return the texts that the topics have in a revision, by language. Their level is that of the highest."""
    fit = _output_of(outputs, scope, "fit")
    assigned = _output_of(outputs, scope, *_ASSIGNING)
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
        table, wanted = ("document_subtopics", wanted) if level > 1 else ("document_topics", wanted & _IS_MAIN)
        hashes = _hashes(outputs, assigned, assigned.as_fitted(table), lang, wanted)
        found[lang] = Anchor(level, hashes, len(hashes))
    return found


def _all_hidden(chain: Chain, scope: str) -> dict[str, Anchor]:
    """Format 1 does not say which edit hid a text, so each takes all that were hidden."""
    if not (assigned := _output_of(chain.last_outputs, scope, *_ASSIGNING)) or not assigned.is_complete:
        return {}
    langs = {file["lang"] for file in assigned.record["files"]}
    hidden = {lang: _hashes(chain.last_outputs, assigned, "unassigned", lang, _IS_HIDDEN) for lang in langs}
    return {lang: Anchor(1, hashes, len(hashes)) for lang, hashes in hidden.items() if len(hashes)}


def _stored(chain: Chain) -> Anchors:
    copies = [Output.of(chain.project.data, record) for record in (chain.published or {}).get("anchors", ())]
    stored: Anchors = defaultdict(lambda: defaultdict(dict))
    if whole := next((copy for copy in copies if copy.is_complete), None):
        table = whole.table("edit_anchors")
        for row, hashes in zip(table.drop_columns("hashes").to_pylist(), table["hashes"], strict=True):
            anchor = Anchor(row["level"], hashes.values.to_numpy(), row["n_texts"])
            stored[row["scope"]][row["topic_id"]][row["lang"]] = anchor
    elif copies and not chain.project.forced:
        raise InputError(
            f"The record of which texts the edits of {chain.corpus} cover is damaged. Restore {chain.project.data} "
            "from a backup, or pass --force to go by the edits' ids alone, which may show hidden documents."
        )
    return stored


def _first_anchors(chain: Chain, scope: str, topic_id: int, is_hidden: bool) -> dict[str, Anchor]:
    """A new edit means a topic of the last revision."""
    try:
        anchors = _texts_of(chain.last_outputs, scope, [topic_id])
    except DamagedError:
        # The edit then goes by its id, until this run has made the files again.
        return {}
    is_empty = anchors and not any(anchor.n_texts or anchor.level != 1 for anchor in anchors.values())
    if is_hidden and is_empty and "edits" not in (chain.published or {}):
        return _all_hidden(chain, scope)
    return anchors


def current_anchors(chain: Chain) -> Anchors:
    """Return the anchors of all the edits as the last revision leaves them, less the texts that have left since."""
    stored, anchors = _stored(chain), Anchors()
    present = np.sort(chain.documents.table("documents", ["text_hash"])["text_hash"].to_numpy())
    for scope, edits in chain.edits.by_scope.items():
        then, anchors[scope] = chain.edits.published[scope], {}
        for topic_id in _anchored_ids(edits):
            is_hidden = edits.get(topic_id, Edit()).hide
            found = stored[then][topic_id] or _first_anchors(chain, then, topic_id, is_hidden)
            anchors[scope][topic_id] = {
                lang: Anchor(anchor.level, anchor.hashes[positions_in(anchor.hashes, present) >= 0], anchor.n_texts)
                for lang, anchor in found.items()
            }
    return anchors


def _renewed(before: Mapping[str, Anchor], now: Mapping[str, Anchor], is_hidden: bool) -> dict[str, Anchor]:
    """A text that was hidden stays so."""
    renewed = {**before, **now}
    for lang in before.keys() & now.keys() if is_hidden else ():
        old, new = before[lang], now[lang]
        renewed[lang] = Anchor(min(old.level, new.level), np.union1d(old.hashes, new.hashes), new.n_texts)
    return renewed


def _texts_of_heirs(chain: Chain, outputs: Sequence[Output], scope: str, topic_id: int) -> dict[str, Anchor]:
    """Return the texts of the topics in which the user sees the edit."""
    anchors: dict[str, Anchor] = {}
    for showing in chain.scopes_that_show(scope):
        if shown := shown_topics(outputs, showing):
            heirs = shown.summary.get("edits", {}).get("heirs", {}).get(edit_label(scope, topic_id), ())
            anchors |= _texts_of(outputs, showing, heirs)
    return anchors


def store_anchors(chain: Chain, outputs: Sequence[Output]) -> list[dict]:
    """Store the anchors for the revision that has these outputs, and return the records of two copies."""
    if not chain.edits.by_scope:
        return []
    rows = []
    for scope, of_topics in current_anchors(chain).items():
        for topic_id, before in sorted(of_topics.items()):
            now = _texts_of_heirs(chain, outputs, scope, topic_id)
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
    (spare := output.spare).build(partial(spare.copy_all, output))
    return [output.record, spare.record]
