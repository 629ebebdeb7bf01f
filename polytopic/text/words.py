"""The words that may become terms or parts of them: nouns and adjectives that are not rare."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values, run_numbers, run_starts
from polytopic.text.matrices import counts_by_column

# A word is kept wherever it stands if this share of its uses are nouns, which forgives the tagger's slips.
NOUN_SHARE = 0.3
OTHER, ADJECTIVE, NOUN, NAME, FUNCTION_WORD = range(5)
_KINDS = {"ADJ": ADJECTIVE, "NOUN": NOUN, "PROPN": NAME} | dict.fromkeys(
    ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"), FUNCTION_WORD
)


@dataclass(frozen=True)
class Words:
    """Sorted by `key`."""

    key: pa.Array
    is_noun: np.ndarray


def word_kinds(tokens: pa.Table, place: np.ndarray) -> np.ndarray:
    codes, tags = codes_and_values(tokens["pos"])
    return np.array([_KINDS.get(tag, OTHER) for tag in tags.to_pylist()], dtype=np.int8).take(codes.take(place))


def word_keys(terms: pa.Array) -> pa.Array:
    """Give "e-mail" and "email" one key. A hyphen is a matter of taste, and at a line's end one of chance."""
    return pc.replace_substring(terms, "-", "")


def texts_per_item(text: np.ndarray, item: np.ndarray, n_items: int) -> np.ndarray:
    return np.diff(counts_by_column(text, item, n_items).indptr).astype(np.int64)


def count_words(tokens: pa.Table) -> pa.Table:
    """Count each word's uses and texts. The row without a word counts the texts that have any."""
    term, terms = codes_and_values(tokens["term"])
    word_of_term, words = codes_and_values(word_keys(terms))
    text_hash = tokens["text_hash"].to_numpy()
    sentence = run_numbers(run_starts(text_hash, tokens["sentence"].to_numpy()))
    # A sentence without function words is a list of keywords, in which a tagger has no grammar to go by.
    is_prose, between = np.zeros(len(sentence) and sentence[-1] + 1, dtype=bool), np.flatnonzero(term < 0)
    is_prose[sentence.take(between.compress(word_kinds(tokens, between) == FUNCTION_WORD))] = True

    place = np.flatnonzero(term >= 0)
    word, text, kind = word_of_term.take(term.take(place)), text_hash.take(place), word_kinds(tokens, place)
    is_noun = (kind == NOUN) | (kind == NAME) | ~is_prose.take(sentence.take(place))
    n = len(words) + 1
    texts = texts_per_item(text, word, n)
    texts[-1] = np.count_nonzero(run_starts(text))
    counts = {
        "word": pa.concat_arrays([words, pa.nulls(1, words.type)]),
        "texts": texts,
        "uses": np.bincount(word, minlength=n),
        "as_noun": np.bincount(word.compress(is_noun), minlength=n),
        "as_adjective": np.bincount(word.compress((kind == ADJECTIVE) & ~is_noun), minlength=n),
    }
    return pa.table(counts)


def choose_words(counts: pa.Table, min_texts: int, wanted: Collection[str]) -> Words:
    """Choose from the sums of `count_words`. The `wanted` keys count as nouns, however rare."""
    is_wanted = pc.field("word").isin(pa.array(wanted, pa.string()))
    counts = counts.drop_null().filter((pc.field("texts") >= min_texts) | is_wanted).sort_by("word")
    uses, as_noun, as_adjective = (counts[name].to_numpy() for name in ("uses", "as_noun", "as_adjective"))
    is_noun = (as_noun >= NOUN_SHARE * uses) | pc.is_in(counts["word"], pa.array(wanted, pa.string())).to_numpy()
    # Adjectives are no terms, but they are parts of phrases.
    eligible = is_noun | (as_noun + as_adjective >= NOUN_SHARE * uses)
    return Words(counts["word"].filter(eligible).combine_chunks(), is_noun[eligible])
