"""The documents stage: a corpus's sources to stored rows and shards of distinct texts."""

from collections.abc import Collection
from functools import partial
from hashlib import sha256
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import positions_in
from polytopic.corpus.documents import read_documents
from polytopic.corpus.spool import Spool
from polytopic.errors import InputError
from polytopic.store.chain import Chain
from polytopic.store.outputs import Output, Summary, parts_of
from polytopic.store.project import Project
from polytopic.store.stages import build_logged
from polytopic.texts import hash_texts, shard_rows_by_size

# A language's first few documents are stored too, since more may follow.
_WITH_TEXT = ("ok", "too few to model")
# Where the project has the only copy, modelling one language must not lose the others.
_KEPT = (*_WITH_TEXT, "other language")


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


def _is_in(table: pa.Table, others: pa.Table, *columns: str) -> np.ndarray:
    numbered = table.select(columns).append_column("row", pa.array(np.arange(len(table))))
    found = numbered.join(others.select(columns), list(columns), join_type="left semi")
    return np.isin(np.arange(len(table)), found["row"].to_numpy())


def _earlier_rows(earlier: Output, rows: pa.Table, spool: Spool, documents: pa.Table) -> pa.Table:
    """Return the earlier documents that no new row replaces, and add their texts to the spool."""
    of_any_language = documents.filter(pc.field("lang").is_null())
    rows = rows.filter(~_is_in(rows, documents, "doc_id", "lang") & ~_is_in(rows, of_any_language, "doc_id"))
    parts = [rows[:0]]
    for lang in sorted(pc.unique(rows["lang"]).to_pylist()):
        of_lang = rows.filter(pc.field("lang") == lang)
        for texts in earlier.shards("texts", lang):
            position = pc.index_in(of_lang["text_hash"], texts["text_hash"].combine_chunks())
            parts.append(of_lang.filter(position.is_valid()))
            for text in texts["text"].take(position.drop_null()).cast(pa.large_binary()).to_pylist():
                spool.add(text)
    return pa.concat_tables(parts)


def _kept_documents(chain: Chain, output: Output) -> Output | None:
    if not output.plan["basis"]:
        return None
    if not output.basis:
        raise InputError(
            f"The stored documents of {chain.corpus} are damaged, and keep_earlier has no other copy. Restore "
            f"{chain.project.data} from a backup, or go on with the sources alone: --no-keep-earlier --force."
        )
    return output.basis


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


def store_documents(chain: Chain) -> Output:
    chain.check_settings()
    files, output = chain.documents_of_sources()

    def make() -> Summary:
        kept = _kept_documents(chain, output)
        # Not in the system's temporary folder, which may be memory.
        with TemporaryFile(dir=chain.project.folder, prefix=".") as file:
            spool = Spool(file)
            stored = kept.table("documents").filter(pc.field("status").isin(_KEPT)) if kept else None
            earlier = partial(_earlier_rows, kept, stored, spool) if kept else None
            documents, notes = read_documents(files, chain.settings, spool, earlier, stored)
            documents = _with_frozen_strays(chain, documents)
            _refuse_large_loss(chain, documents)
            for part in parts_of(len(documents)):
                output.write("documents", documents[part])
            languages: dict[str, dict[str, str]] = {}
            for status in _KEPT if chain.settings.keep_earlier else _WITH_TEXT:
                chosen = pc.equal(documents["status"], status)
                for lang in sorted(pc.unique(documents["lang"].filter(chosen)).to_pylist()):
                    rows = np.flatnonzero(pc.and_kleene(chosen, pc.equal(documents["lang"], lang)).to_numpy())
                    digests = _store_texts(output, documents, spool, lang, rows)
                    languages |= {lang: digests} if status == "ok" else {}
        _refuse_loss_of_frozen(chain, languages)
        statuses = {row["values"]: row["counts"] for row in documents["status"].value_counts().to_pylist()}
        return {"documents": len(documents), "statuses": statuses, "notes": notes, "languages": languages}

    chain.stage(build_logged(output, make))
    return output
