"""`keep_earlier`: the stored documents that stay beside the rows of a new export. The project has their only copy."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from polytopic.corpus.documents import as_read, with_ids, without_identity
from polytopic.corpus.spool import Spool
from polytopic.errors import InputError
from polytopic.languages import supported_languages
from polytopic.store.chain import Chain
from polytopic.store.changes import matching_rows
from polytopic.store.outputs import Output

# A language's first few documents are stored too, since more may follow. Modelling one must not lose the others.
KEPT = ("ok", "too few to model", "other language", "unsupported language")
# Fewer texts than this that are unlike those they replace may well be corrections.
_FEWEST_REUSED_IDS = 20
_COMPARED_TEXTS = 200
_COMPARED_CHARACTERS = 10_000
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


class Merged(NamedTuple):
    rows: pa.Table
    """The export's rows, and then the kept documents."""
    n_removals: int = 0
    """How many of the export's rows ask to remove a document."""
    withheld_share: float = 0
    """The share of the kept documents that they would remove, if that is too large to be done unasked."""


def text_languages(langs: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the `lang` under which each text is stored. An unsupported one may be any cell, and names no folder."""
    return pc.if_else(pc.is_in(langs, pa.array(supported_languages(), langs.type)), langs, "other")


def kept_documents(earlier: Output) -> pa.Table:
    return earlier.table("documents").filter(pc.field("status").isin(KEPT))


def _with_texts(earlier: Output, rows: pa.Table, spool: Spool) -> pa.Table:
    """Add the rows' stored texts to the spool, and return the rows in that order."""
    parts, langs = [rows[:0]], text_languages(rows["lang"])
    for lang in sorted(pc.unique(langs).to_pylist()):
        of_lang = rows.filter(pc.equal(langs, lang))
        for texts in earlier.shards("texts", lang):
            position = pc.index_in(of_lang["text_hash"], texts["text_hash"].combine_chunks())
            parts.append(of_lang.filter(position.is_valid()))
            for text in texts["text"].take(position.drop_null()).cast(pa.large_binary()).to_pylist():
                spool.add(text)
    return pa.concat_tables(parts)


def _is_correction(before: str, after: str) -> bool:
    """Tell whether half of a text's word bigrams are in the text that replaces it."""
    old, new = (set(pairwise(_WORD.findall(text[:_COMPARED_CHARACTERS].casefold()))) for text in (before, after))
    return 2 * len(old & new) >= max(len(old), 1)


def _unlike_share(earlier: Output, replaced: pa.Table, new_rows: np.ndarray, spool: Spool) -> float:
    """Estimate the share of replaced texts that are unlike their successors, from those with the lowest hashes."""
    chosen = np.argsort(replaced["text_hash"].to_numpy())[:_COMPARED_TEXTS]
    hashes = replaced["text_hash"].take(chosen).combine_chunks()
    before = {
        row["text_hash"]: row["text"]
        for lang in pc.unique(text_languages(replaced["lang"].take(chosen))).to_pylist()
        for texts in earlier.shards("texts", lang)
        for row in texts.filter(pc.field("text_hash").isin(hashes)).to_pylist()
    }
    pairs = zip(hashes.to_pylist(), spool.read(new_rows[chosen].tolist()), strict=True)
    return float(np.mean([not _is_correction(before.get(text_hash, ""), after) for text_hash, after in pairs]))


def _refuse_reused_ids(chain: Chain, earlier: Output, stored: pa.Table, rows: pa.Table, spool: Spool) -> None:
    """An export that numbers its rows from 1 again would put its texts in the place of the earlier ones."""
    with_text = np.flatnonzero(pc.equal(rows["status"], "ok").to_numpy())
    successor = np.append(with_text, -1)[matching_rows(stored, rows.select(["doc_id", "lang"]).take(with_text))]
    is_replaced = (successor >= 0) & (rows["text_hash"].to_numpy()[successor] != stored["text_hash"].to_numpy())
    n_replaced, max_drop = int(is_replaced.sum()), chain.settings.max_drop
    is_refused = n_replaced > max_drop * len(stored)
    if not is_refused and n_replaced >= _FEWEST_REUSED_IDS and n_replaced > max_drop * len(with_text):
        n_unlike = n_replaced * _unlike_share(earlier, stored.filter(is_replaced), successor[is_replaced], spool)
        is_refused = n_unlike >= _FEWEST_REUSED_IDS and n_unlike > max_drop * len(with_text)
    if is_refused:
        raise InputError(
            f"{chain.corpus} would lose {n_replaced:,} of its {len(stored):,} kept texts: the sources have other texts "
            "under the same ids. If the ids have restarted, name another column with --id-column, or pass "
            "--id-column '' to have ids made. To replace the texts, pass --force (or, for every run, set max_drop = 1)."
        )


def _refuse_loss_of_carried(chain: Chain, staying: pa.Table) -> None:
    extra = staying["extra"]
    dropped = {name for part in extra.chunks for name in part.keys.unique().to_pylist()} - set(chain.settings.carry)
    values = {name: pc.map_lookup(extra, pa.scalar(name, extra.type.key_type), "first") for name in dropped}
    if lost := sorted(name for name in dropped if values[name].null_count < len(staying)):
        raise InputError(
            f"{chain.corpus} no longer carries {' and '.join(map(repr, lost))}, whose values for its earlier documents "
            "only this project holds. Name every column with --carry (or under carry), or pass --force to drop them."
        )


def _is_replaced(stored: pa.Table, rows: pa.Table) -> np.ndarray:
    """A row without a language replaces its id in every language."""
    of_any_language = rows["doc_id"].filter(rows["lang"].is_null()).combine_chunks()
    return (matching_rows(stored, rows) >= 0) | pc.is_in(stored["doc_id"], of_any_language, skip_nulls=True).to_numpy()


def with_kept(chain: Chain, earlier: Output, rows: pa.Table, spool: Spool) -> Merged:
    """Add the earlier documents that no row replaces or removes, and spool their texts."""
    stored = kept_documents(earlier)
    is_unreadable, is_empty, is_too_short = (
        pc.equal(rows["status"], status).to_numpy() for status in ("unreadable", "empty", "too short")
    )
    blank = rows.filter(is_empty | is_too_short)
    is_removed = _is_replaced(stored, blank)
    removed_ids = stored["doc_id"].filter(is_removed).combine_chunks()
    is_removal = (is_empty | is_too_short) & pc.is_in(rows["doc_id"], removed_ids).to_numpy()
    withheld_share = 0.0
    if chain.blocks_removal_of(float(is_removed.mean())):
        # The check will stop this night. Its good rows are stored all the same, and its removals must not be.
        withheld_share, is_removed = float(is_removed.mean()), np.zeros_like(is_removed)
    # An unreadable row must replace nothing, and the id of an empty one is that of a removed document.
    rows = with_ids(without_identity(rows, is_unreadable | is_empty | is_removal), stored)
    staying = stored.filter(~_is_replaced(stored, rows) & ~is_removed)
    if not chain.project.forced:
        _refuse_reused_ids(chain, earlier, stored, rows, spool)
        _refuse_loss_of_carried(chain, staying)
    staying = as_read(_with_texts(earlier, staying, spool), chain.settings.carry)
    staying = staying.select(rows.column_names).cast(rows.schema)
    return Merged(pa.concat_tables([rows, staying]), int(is_removal.sum()), withheld_share)
