"""Sentences as texts of their own. A sentence's key is its text's hash plus its number, counted from 1.

So the keys are in the order of their texts, and lead back to them.
"""

import numpy as np
import pyarrow as pa


def is_by_sentence(uses: pa.Table) -> bool:
    """Tell whether a shard's vocabulary was learnt for sentences."""
    return "sentence_words" in uses.column_names


def by_sentence(uses: pa.Table) -> pa.Table:
    """Return a shard in which each sentence is a text."""
    keys = uses["text_hash"].to_numpy() + uses["sentence"].to_numpy().astype(np.uint64) + np.uint64(1)
    shard = uses.set_column(0, "text_hash", pa.array(keys)).rename_columns({"sentence_words": "words"})
    return shard.take(np.argsort(keys, kind="stable"))


def text_of_sentence(keys: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Return the position of each sentence's text among the sorted hashes, which must hold it."""
    return np.searchsorted(hashes, keys) - 1


def sentence_numbers(keys: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Return each sentence's number in its text, from 0."""
    return (keys - hashes[text_of_sentence(keys, hashes)]).astype(np.intp) - 1
