from collections import Counter
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given
from hypothesis import strategies as st

from polytopic import frequent
from polytopic.shards import Shards
from polytopic.text.thinning import most_rows
from polytopic.topics import sample
from support import demo, query, write_rows


def counted(keys):
    keys, counts = np.unique(keys, return_counts=True)
    return pa.table({"key": keys, "uses": counts, "more": keys * counts})


@given(st.integers(0, 1000), st.integers(1, 40), st.sampled_from([4, 30, 200, 5000]))
def test_frequent_keys_have_exact_sums_however_they_are_divided(seed, n_shards, most):
    keys = np.random.default_rng(seed).zipf(1.3, 2000) % 10**9
    with patch.object(frequent, "MOST_KEYS", most):
        found = frequent.add_up_frequent(Shards.of(np.array_split(keys, n_shards)).map(counted))
    wanted = [(key, n, key * n) for key, n in sorted(Counter(keys.tolist()).items()) if n >= len(keys) / most]
    assert [tuple(row.values()) for row in found.to_pylist()] == wanted


def test_rare_keys_are_not_all_held_at_once(monkeypatch):
    monkeypatch.setattr(frequent, "MOST_KEYS", 100)
    held, merged = [], frequent._merged
    monkeypatch.setattr(frequent, "_merged", lambda parts: held.append(sum(map(len, parts))) or merged(parts))
    shards = Shards.of([np.append(np.arange(start, start + 20), -1) for start in range(0, 10_000, 20)])
    assert frequent.add_up_frequent(shards.map(counted)).to_pylist() == [{"key": -1, "uses": 500, "more": -500}]
    assert max(held) < 200


@given(st.lists(st.lists(st.integers(1, 300), max_size=20), min_size=1, max_size=4))
def test_the_ordinary_length_is_the_quantile_of_all_shards(lengths):
    shards = [pa.table({"text_hash": np.repeat(np.arange(len(of)), np.array(of, int))}) for of in lengths]
    ordinary = np.quantile(np.concatenate([[0], *lengths]), 0.9, method="lower")
    assert most_rows(Shards.of(shards)) == max(400, 10 * ordinary)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=60), st.booleans())
def test_the_sample_has_the_lowest_hashes_however_the_shards_overlap(shard_of_text, in_order):
    shard_of_text = np.array(sorted(shard_of_text) if in_order else shard_of_text)
    hashes = np.arange(len(shard_of_text), dtype=np.uint64) + np.uint64(2**64 - 60)
    uses = pa.table({"text_hash": hashes, "term_id": np.arange(len(hashes))})
    shards = Shards.of([uses.filter(shard_of_text == shard) for shard in range(5)])
    with patch.object(sample, "MOST_TEXTS", 10):
        drawn = sample.draw_sample(shards, pa.table({"n_texts": [1] * 60}), "en")
    assert drawn.hashes.tolist() == hashes[:10].tolist()
    assert drawn.counts.indices.tolist() == list(range(len(drawn)))
    assert drawn.term_weights[0] == np.log(len(hashes) + 1)


def test_stored_results_do_not_depend_on_shards_or_parts(command, tmp_path, monkeypatch):
    rows = [*demo("en"), demo("en")[0] | {"id": "copy"}, {"id": "bare", "lang": "en", "text": "the of and"}]

    def two_nights(out):
        for of_night in (rows[20:], rows[:10] + rows[30:]):
            assert command("run", write_rows(tmp_path / "p.jsonl", of_night), "--out", out)[0] == 0
        return {table: query(out, f"FROM {table} ORDER BY ALL") for (table,) in query(out, "SHOW TABLES")}

    whole = two_nights(tmp_path / "whole")
    limits = {"texts.SHARD_BYTES": 9000, "shards.KEPT_SHARDS": 1, "store.tokens.SMALL_SHARD": 1000}
    for name, limit in (limits | {"store.outputs.PART_ROWS": 100, "store.history.PART_ROWS": 100}).items():
        monkeypatch.setattr(f"polytopic.{name}", limit)
    assert two_nights(tmp_path / "parts") == whole
    assert len(list(tmp_path.glob("parts/data/document_topics/**/*.parquet"))) > 2
    assert query(tmp_path / "parts", "SELECT status FROM documents WHERE doc_id = 'bare'") == [("no usable word",)]

    history = sorted(tmp_path.glob("parts/data/document_history/*/fingerprint=revision-2/*.parquet"))
    sound = history[1].read_bytes()
    history[1].write_bytes(b"damaged")
    assert command("run", "--out", tmp_path / "parts")[0] == 0
    assert pq.read_table(history[1], partitioning=None) == pq.read_table(pa.py_buffer(sound))
    assert query(tmp_path / "parts", "FROM document_history ORDER BY ALL") == whole["document_history"]
