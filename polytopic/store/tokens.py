"""The tokens stage. A text's tokens depend on no other text, so only added texts are analysed."""

import numpy as np
import pyarrow as pa

from polytopic.arrays import coded, codes_and_values, positions_in, renumbered, run_numbers, run_starts
from polytopic.errors import InputError
from polytopic.shards import Makers, Shards
from polytopic.store.chain import Chain
from polytopic.store.files import File, is_intact, read_parquet
from polytopic.store.outputs import Output, Summary
from polytopic.text.analysis import token_table
from polytopic.text.engines.models import identify

# Shards under this many tokens are put together, so that years of nightly runs leave few files.
SMALL_SHARD = 250_000


def _as_one_shard(parts: list[pa.Table]) -> pa.Table:
    """The dictionaries are made anew, since they would keep the words of removed texts."""
    tokens = pa.concat_tables(parts).combine_chunks()
    tokens = tokens.take(np.argsort(tokens["text_hash"].to_numpy(), kind="stable"))
    for name in ("form", "term"):
        codes, words = codes_and_values(tokens[name])
        used = np.bincount(codes + 1, minlength=len(words) + 1)[1:] > 0
        column = coded(renumbered(codes).astype(np.int32), words.filter(used))
        tokens = tokens.set_column(tokens.column_names.index(name), name, column)
    return tokens


def _carry_over(last: Output, output: Output, hashes: np.ndarray, makers: Makers) -> np.ndarray:
    """Write the last revision's tokens of the texts that stay, and return those texts' hashes. `hashes` are sorted."""
    data, files = last.data, last.record["files"]

    def stays(tokens: pa.Table) -> np.ndarray:
        held = tokens["text_hash"].to_numpy()
        starts = run_starts(held)
        return (positions_in(held[starts], hashes) >= 0)[run_numbers(starts)]

    def staying(file: File) -> tuple[np.ndarray, int]:
        if not is_intact(data, file):
            return hashes[:0], 0
        tokens = read_parquet(data / file["path"], ["text_hash"])
        held = tokens["text_hash"].to_numpy()[stays(tokens)]
        return held[run_starts(held)], len(held)

    def joined(group: list[File]) -> dict[str, pa.Table]:
        parts = (read_parquet(data / file["path"]) for file in group)
        return {"tokens": _as_one_shard([part.filter(stays(part)) for part in parts])}

    carried, n_tokens = zip(*Shards.of(files).made_by(makers).map(staying), strict=True)
    whole, groups, room = [], list[list[File]](), 0
    for file, n_staying in zip(files, n_tokens, strict=True):
        if n_staying == file["rows"] >= SMALL_SHARD:
            whole.append({"tokens": file})
        elif n_staying:
            if room <= 0:
                groups.append([])
                room = SMALL_SHARD
            groups[-1].append(file)
            room -= n_staying
    output.write_shards(Shards.of(whole).made_by(makers))
    output.write_shards(Shards.of(groups).made_by(makers).map(joined))
    return np.concatenate(carried)


def write_tokens(chain: Chain, lang: str, output: Output) -> Summary:
    hashes = [shard["text_hash"].to_numpy() for shard in chain.documents.shards("texts", lang, ["text_hash"])]
    last, done = chain.last("tokens", lang), np.zeros(0, np.uint64)
    if last and last.plan == output.plan:
        done = _carry_over(last, output, np.sort(np.concatenate(hashes)), chain.project.makers)
    done.sort()
    is_added = [positions_in(of_shard, done) < 0 for of_shard in hashes]

    # A night's few texts are spread over all the shards, and are gathered into few.
    batches: list[list[int]] = []
    room = 0.0
    for shard in np.flatnonzero([added.any() for added in is_added]):
        if is_added[shard].mean() > room:
            batches.append([])
            room = 1
        batches[-1].append(int(shard))
        room -= is_added[shard].mean()
    texts = chain.documents.shards("texts", lang)
    settings, engine = chain.settings.text, chain.engine(lang)
    identity = identify(engine)

    def tokens_of(batch: list[int]) -> dict[str, pa.Table]:
        if (found := identify(engine)) != identity:
            raise InputError(
                f"The run began with {' '.join(identity.values())}, but a shard met {' '.join(found.values())}. "
                "Install the same engine and model on every machine, and run again."
            )
        added = pa.concat_tables(texts[shard].filter(is_added[shard]) for shard in batch)
        column, of_texts = added["text"].combine_chunks(), added["text_hash"].to_numpy()
        return {"tokens": token_table(column, of_texts, lang, settings, engine)}

    output.write_shards(Shards.of(batches).made_by(chain.project.makers).map(tokens_of))
    return {"tokens": sum(file["rows"] for file in output.written), "texts analysed": int(sum(map(np.sum, is_added)))}
