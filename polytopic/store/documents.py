"""The documents stage: a corpus's sources to stored rows and shards of distinct texts."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from hashlib import sha256
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import positions_in
from polytopic.corpus.documents import UNUSABLE, Documents, as_documents, read_rows, with_ids
from polytopic.corpus.sources import PLAIN, SourceChangedError, SourceFile, check_unchanged
from polytopic.corpus.spool import Spool
from polytopic.errors import InputError
from polytopic.languages import supported_languages
from polytopic.store.chain import Chain
from polytopic.store.changes import count_changes
from polytopic.store.files import draft_in
from polytopic.store.kept import KEPT, Merged, text_languages, with_kept
from polytopic.store.outputs import Output, Summary, parts_of
from polytopic.store.pending import mark_pending
from polytopic.store.project import Project
from polytopic.store.stages import build_logged
from polytopic.text.non_answers import MOST_BYTES, non_answers
from polytopic.texts import hash_texts, shard_rows_by_size

# A language's first few documents are stored too, since more may follow.
_WITH_TEXT = ("ok", "too few to model")
_UNMODELLED = ("too short", "unsupported language", "other language", "too few to model")
# A source that grows while it is read is read again, this many times in all and after this long.
_READINGS = 3
PAUSE_SECONDS = 1


def _hash_rows(documents: pa.Table, rows: np.ndarray) -> np.ndarray:
    """Hash the id, text and label of each of the rows, which ascend."""
    chosen = documents.select(["doc_id", "text_hash", "label"])[rows[0] : rows[-1] + 1].take(rows - rows[0])
    fields = pc.binary_length(chosen["doc_id"]), *chosen.columns, pa.scalar(" ")
    return hash_texts(pc.binary_join_element_wise(*(f.cast(pa.large_string()) for f in fields), null_handling="skip"))


def _store_texts(output: Output, documents: pa.Table, spool: Spool, lang: str, rows: np.ndarray) -> dict[str, str]:
    """Write the language's texts, and return digests of them, of their dates and of their rows."""
    hashes = documents["text_hash"].to_numpy()[rows]
    for shard in (shards := shard_rows_by_size(spool.sizes[rows], hashes)):
        texts = pa.array(list(spool.read(rows[shard].tolist())), pa.large_string())
        output.write("texts", pa.table({"text_hash": hashes[shard], "text": texts}), lang)
    dates = documents["date"].take(rows).to_numpy().view(np.uint64)
    described = np.concatenate([_hash_rows(documents, rows[part]) for part in parts_of(len(rows))])
    return {
        "texts": sha256(hashes[np.concatenate(shards)].tobytes()).hexdigest(),
        "dates": sha256(np.sort(hashes + dates).tobytes()).hexdigest(),
        "rows": sha256(np.sort(described).tobytes()).hexdigest(),
    }


def _read(chain: Chain, files: Sequence[SourceFile], states: Sequence[list[str]], spool: Spool) -> Documents:
    """Check the files even if they are refused, since one that is half written looks damaged."""
    # Named as a draft, so that the next run deletes what a killed one leaves.
    copies = draft_in(chain.project.folder)
    try:
        try:
            return read_rows([replace(file, copies=copies) for file in files], chain.settings, spool)
        finally:
            check_unchanged(files, states)
    except InputError as error:
        # A file that is one document has its name for an id.
        error.quotes += [file.path.name for file in files if file.ending in PLAIN and file.path.name in str(error)]
        raise


def _with_earlier(chain: Chain, output: Output, rows: pa.Table, spool: Spool) -> Merged:
    if not output.plan["basis"]:
        return Merged(with_ids(rows))
    if not (earlier := output.basis):
        raise InputError(
            f"The stored documents of {chain.corpus} are damaged, and keep_earlier has no other copy. Restore "
            f"{chain.project.data} from a backup, or go on with the sources alone: --no-keep-earlier --force."
        )
    return with_kept(chain, earlier, rows, spool)


def _export_figures(export: pa.Table, merged: Merged) -> dict[str, float]:
    """Return what the checks need to know of the sources' own rows. A removal is no skipped row."""
    n_unusable = len(export.filter(pc.field("status").isin(UNUSABLE)))
    return {
        "rows": len(export) - merged.n_removals,
        "skipped": n_unusable - merged.n_removals,
        "withheld_share": merged.withheld_share,
    }


def _refuse_large_loss(chain: Chain, documents: pa.Table) -> None:
    if chain.project.forced or chain.settings.keep_earlier or not (last := chain.last("documents", None)):
        return
    saved = Project(chain.project.folder).corpora.get(chain.corpus, chain.settings)
    # Only --replace takes a source away, and it says what it means.
    if not set(saved.sources) <= set(chain.settings.sources):
        return
    before = last.summary["documents"]
    lost = before - len(documents)
    if last.is_complete:
        # By text first, which on most nights leaves few ids to look for.
        hashes = np.sort(documents["text_hash"].to_numpy())
        parts = last.shards("documents", columns=["doc_id", "text_hash"])
        rows = pa.concat_tables(part.filter(positions_in(part["text_hash"].to_numpy(), hashes) < 0) for part in parts)
        staying = documents["doc_id"].filter(pc.is_in(documents["doc_id"], rows["doc_id"].combine_chunks()))
        lost = int(np.sum(~pc.is_in(rows["doc_id"], staying.combine_chunks()).to_numpy()))
    if lost > chain.settings.max_drop * before:
        raise InputError(
            f"{chain.corpus} would lose {lost:,} of its {before:,} documents: its sources now hold {len(documents):,} "
            f"document{'s' * (len(documents) != 1)}. To keep the earlier ones too, pass --keep-earlier "
            "(keep_earlier = true). To drop them, pass --force (or, for every run, set max_drop = 1)."
        )


def _with_frozen_strays(chain: Chain, documents: pa.Table) -> pa.Table:
    """Stored topics serve a language however few its documents are."""
    is_frozen = pc.is_in(documents["lang"], pa.array(chain.frozen_languages, pa.large_string()))
    status = pc.if_else(
        pc.and_(is_frozen, pc.equal(documents["status"], "too few to model")), "ok", documents["status"]
    )
    return documents.set_column(documents.column_names.index("status"), "status", status)


def _refuse_loss_of_frozen(chain: Chain, languages: Collection[str]) -> None:
    if not chain.project.forced and (lost := [lang for lang in chain.frozen_languages if lang not in languages]):
        raise InputError(
            f"{chain.corpus} is frozen, and would lose its topics in {' and '.join(lost)}, in which it now has no "
            "documents. To keep the earlier documents, pass --keep-earlier. To drop those topics, pass --force."
        )


def _store_languages(chain: Chain, output: Output, documents: pa.Table, spool: Spool) -> dict[str, dict[str, str]]:
    """Write the texts, and return the digests of each language that is modelled."""
    languages, langs = {}, text_languages(documents["lang"])
    for status in KEPT if chain.settings.keep_earlier else _WITH_TEXT:
        chosen = pc.equal(documents["status"], status)
        for lang in sorted(pc.unique(langs.filter(chosen)).to_pylist()):
            rows = np.flatnonzero(pc.and_kleene(chosen, pc.equal(langs, lang)).to_numpy())
            digests = _store_texts(output, documents, spool, lang, rows)
            if status == "ok":
                languages[lang] = digests
    return languages


def _unmodelled_non_answers(documents: pa.Table, spool: Spool) -> pa.Table:
    """Return the rows that say nothing in some language, of those that no model sees: "n/a" has no language to tell."""
    is_candidate = pc.is_in(documents["status"], pa.array(_UNMODELLED, documents["status"].type))
    rows = np.flatnonzero(is_candidate.to_numpy() & (spool.sizes[: len(documents)] <= MOST_BYTES))
    texts = pa.array(list(spool.read(rows.tolist())), pa.large_string())
    is_non_answer = np.any([non_answers(texts, lang) for lang in supported_languages()], axis=0)
    return documents.select(["doc_id", "lang", "status"]).take(rows[is_non_answer])


def _store(chain: Chain) -> Output:
    files, output = chain.documents_of_sources()
    states = [file.states for file in files]

    def make() -> Summary:
        # Not in the system's temporary folder, which may be memory.
        with TemporaryFile(dir=chain.project.folder, prefix=".") as file:
            spool = Spool(file)
            rows, notes = _read(chain, files, states, spool)
            merged = _with_earlier(chain, output, rows, spool)
            documents = _with_frozen_strays(chain, as_documents(merged.rows, chain.settings))
            export = _export_figures(documents.select(["status"])[: len(rows)], merged)
            del rows, merged
            _refuse_large_loss(chain, documents)
            for part in parts_of(len(documents)):
                output.write("documents", documents[part])
            languages = _store_languages(chain, output, documents, spool)
            output.write("unmodelled_non_answers", _unmodelled_non_answers(documents, spool))
        _refuse_loss_of_frozen(chain, languages)
        statuses = {row["values"]: row["counts"] for row in documents["status"].value_counts().to_pylist()}
        return {
            "documents": len(documents),
            **count_changes(chain.last("documents", None), documents),
            "statuses": statuses,
            "export": export,
            "notes": notes,
            "languages": languages,
        }

    return build_logged(output, make)


def _store_when_steady(chain: Chain) -> Output:
    """A file that shrank is refused at once: read again, it would pass for a whole export."""
    for _ in range(_READINGS - 1):
        try:
            return _store(chain)
        except SourceChangedError as change:
            if change.has_shrunk:
                raise
        time.sleep(PAUSE_SECONDS)
    return _store(chain)


def store_documents(chain: Chain) -> Output:
    chain.check_settings()
    output = _store_when_steady(chain)
    saved = Project(chain.project.folder)
    # Rows that were read under settings which may yet be refused are not kept.
    is_saved = chain.corpus in saved.corpora and Chain(saved, chain.corpus).pointer == chain.pointer
    if chain.settings.keep_earlier and is_saved:
        mark_pending(chain.project, output, chain.published)
    chain.stage(output)
    return output
