"""The tokens stage. A text's tokens depend on no other text, so only added texts are analysed."""

from functools import partial

import numpy as np
import pyarrow as pa

from polytopic.arrays import codes_and_values
from polytopic.shards import Shards
from polytopic.store.chain import Chain
from polytopic.store.files import is_intact, read_parquet
from polytopic.store.outputs import Output, Summary
from polytopic.text.analysis import token_table

# Shards under this many tokens are put together, so that years of nightly runs leave few files.
SMALL_SHARD = 250_000


def _as_one_shard(parts: list[pa.Table]) -> pa.Table:
    """The dictionaries are made anew, since they would keep the words of removed texts."""
    tokens = pa.concat_tables(parts).combine_chunks()
    tokens = tokens.take(np.argsort(tokens["text_hash"].to_numpy(), kind="stable"))
    for name in ("form", "term"):
        codes, words = codes_and_values(tokens[name])
        used = np.bincount(codes + 1, minlength=len(words) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(used, dtype=np.int32) - 1, np.int32(0))[codes]
        column = pa.DictionaryArray.from_arrays(renumbered, words.filter(used), mask=codes < 0)
        tokens = tokens.set_column(tokens.column_names.index(name), name, column)
    return tokens


def _carry_over(last: Output, output: Output, hashes: np.ndarray) -> np.ndarray:
    """Write the last revision's tokens of the texts that stay, and return those texts' hashes."""
    carried, pool = [hashes[:0]], []
    for file in last.record["files"]:
        if not is_intact(last.data, file):
            continue
        path = last.data / file["path"]
        held = np.unique(read_parquet(path, ["text_hash"])["text_hash"].to_numpy())
        carried.append(staying := held[np.isin(held, hashes)])
        if len(staying) == len(held) and file["rows"] >= SMALL_SHARD:
            output.copy(file)
        elif len(staying):
            tokens = read_parquet(path)
            pool.append(tokens.filter(np.isin(tokens["text_hash"].to_numpy(), staying)))
        if sum(map(len, pool)) >= SMALL_SHARD:
            output.write("tokens", _as_one_shard(pool))
            pool = []
    if pool:
        output.write("tokens", _as_one_shard(pool))
    return np.concatenate(carried)


def write_tokens(chain: Chain, lang: str, output: Output) -> Summary:
    hashes = [shard["text_hash"].to_numpy() for shard in chain.documents.shards("texts", lang, ["text_hash"])]
    last, done = chain.last("tokens", lang), hashes[0][:0]
    if last and last.plan == output.plan:
        done = _carry_over(last, output, np.concatenate(hashes))
    is_added = np.split(~np.isin(np.concatenate(hashes), done), np.cumsum(list(map(len, hashes)))[:-1])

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
    analyse = partial(token_table, lang=lang, settings=chain.settings.text, engine=chain.engine(lang))

    def tokens_of(batch: list[int]) -> pa.Table:
        added = pa.concat_tables(texts[shard].filter(is_added[shard]) for shard in batch)
        return analyse(added["text"].combine_chunks(), added["text_hash"].to_numpy())

    for tokens in Shards.of(batches).map(tokens_of):
        output.write("tokens", tokens)
    return {"tokens": sum(file["rows"] for file in output.written), "texts analysed": int(sum(map(np.sum, is_added)))}
