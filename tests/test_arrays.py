"""The shortcuts that the passes over tokens take, against the plain way."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polytopic
from polytopic.arrays import coded, codes_and_values, integers, positions_in, ranges
from polytopic.text.tagger import N_TAGS, _best

quickly = settings(max_examples=100, derandomize=True, deadline=None)


@quickly
@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 4))))
def test_ranges_are_those_of_python(pairs):
    starts, lengths = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
    assert ranges(starts, lengths).tolist() == [n for start, length in pairs for n in range(start, start + length)]


@quickly
@given(st.lists(st.none() | st.integers(0, 2)), st.integers(0, 9))
def test_null_is_minus_one_and_back_in_any_slice(values, skipped):
    column, values = pa.array(values, pa.int32())[skipped:], values[skipped:]
    codes = integers(pa.chunked_array([column[:2], column[2:]]))
    assert codes.tolist() == integers(column).tolist() == [-1 if value is None else value for value in values]
    words = coded(codes, pa.array(["a", "b", "c"]))
    words.validate(full=True)
    assert words.to_pylist() == [None if value is None else "abc"[value] for value in values]
    assert codes_and_values(words)[0].tolist() == codes.tolist()


@quickly
@given(st.lists(st.integers(0, 60)), st.sets(st.integers(0, 60)))
def test_positions_are_found_among_few_values_and_among_many(values, known):
    ordered = sorted(known)
    found = positions_in(np.array(values, np.uint64), np.array(ordered, np.uint64))
    assert found.tolist() == [ordered.index(value) if value in known else -1 for value in values]


@pytest.mark.parametrize("spread", [2, 2000])
def test_the_best_tag_is_the_first_of_the_highest(spread):
    scores = np.random.default_rng(0).integers(-spread, spread, (500, N_TAGS), dtype=np.int16)
    assert _best(scores.copy()).tolist() == scores.argmax(axis=1).tolist()


@pytest.mark.parametrize("block", [1, 2, 5])
def test_tags_do_not_depend_on_where_a_block_ends(monkeypatch, block):
    texts = ["They book a table. The book is on it! Stop. Go.", "WE CAN CAN FISH", "Plans to plan the plan fail"]
    whole = polytopic.analyse(texts, "en")
    monkeypatch.setattr("polytopic.text.tagger._TOKENS", block)
    monkeypatch.setattr("polytopic.text.tagger._WORDS", block)
    assert polytopic.analyse(texts, "en").equals(whole)
