"""The words that may become terms or parts of them: nouns and adjectives, and all words of short texts."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values, run_lengths, run_numbers, run_starts
from polytopic.text.matrices import counts_by_column
from polytopic.text.short_texts import SHORT_TEXT

# A word is kept wherever it stands if this share of its uses are nouns, which forgives the tagger's slips.
NOUN_SHARE = 0.3
OTHER, ADJECTIVE, NOUN, NAME, FUNCTION_WORD = range(5)
_KINDS = {"ADJ": ADJECTIVE, "NOUN": NOUN, "PROPN": NAME} | dict.fromkeys(
    ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"), FUNCTION_WORD
)


@dataclass(frozen=True)
class Words:
    key: pa.Array
    is_term: np.ndarray
    """Whether it can be a term by itself, and not only a part of a phrase."""
    variants: pa.Array
    """For each word, the list of the others that count as it."""


def word_kinds(tokens: pa.Table, place: np.ndarray) -> np.ndarray:
    codes, tags = codes_and_values(tokens["pos"])
    return np.array([_KINDS.get(tag, OTHER) for tag in tags.to_pylist()], dtype=np.int8).take(codes.take(place))


def word_keys(terms: pa.Array) -> pa.Array:
    """Give "e-mail" and "email" one key. A hyphen is a matter of taste, and at a line's end one of chance."""
    return pc.replace_substring(terms, "-", "")


def texts_per_item(text: np.ndarray, item: np.ndarray, n_items: int) -> np.ndarray:
    return np.diff(counts_by_column(text, item, n_items).indptr).astype(np.int64)


def count_words(tokens: pa.Table, all_short: bool = False) -> pa.Table:
    """Count each word's uses, texts and short texts. The row without a word counts the texts that have any."""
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
    lengths = run_lengths(text_hash)
    is_short = np.repeat(all_short | (lengths <= SHORT_TEXT), lengths).take(place)
    texts, short_texts = texts_per_item(text, word, n), texts_per_item(text[is_short], word[is_short], n)
    texts[-1], short_texts[-1] = (np.count_nonzero(run_starts(hashes)) for hashes in (text, text[is_short]))
    counts = {
        "word": pa.concat_arrays([words, pa.nulls(1, words.type)]),
        "texts": texts,
        "short_texts": short_texts,
        "uses": np.bincount(word, minlength=n),
        "as_noun": np.bincount(word.compress(is_noun), minlength=n),
        "as_adjective": np.bincount(word.compress((kind == ADJECTIVE) & ~is_noun), minlength=n),
    }
    return pa.table(counts)


def with_variants_added(counts: pa.Table, counts_as: Mapping[str, str]) -> pa.Table:
    """Add the counts of each variant to those of the word that it counts as."""
    if not counts_as:
        return counts
    found = pc.index_in(counts["word"], pa.array(list(counts_as), pa.string()))
    word = pc.coalesce(pa.array(counts_as.values(), pa.string()).take(found), counts["word"])
    numbers = counts.column_names[1:]
    summed = counts.set_column(0, "word", word).group_by("word", use_threads=False)
    return summed.aggregate([(name, "sum") for name in numbers]).rename_columns(counts.column_names)


def choose_words(
    counts: pa.Table, min_texts: int, wanted: Collection[str], counts_as: Mapping[str, str], of_short_texts: bool
) -> Words:
    """Choose from the sums of `count_words`, in order of key. The `wanted` keys are terms, however rare.

    In a corpus `of_short_texts`, the meaning often lies in a verb or an adjective, so those are terms too.
    """
    counts, wanted_keys = with_variants_added(counts, counts_as), pa.array(wanted, pa.string())
    counts = counts.filter((pc.field("texts") >= min_texts) | pc.field("word").isin(wanted_keys)).sort_by("word")
    uses, as_noun, as_adjective = (counts[name].to_numpy() for name in ("uses", "as_noun", "as_adjective"))
    is_term = (as_noun >= NOUN_SHARE * uses) | pc.is_in(counts["word"], wanted_keys).to_numpy()
    is_term |= of_short_texts & (counts["short_texts"].to_numpy() >= min_texts)
    # Other adjectives are no terms, but they are parts of phrases.
    eligible = is_term | (as_noun + as_adjective >= NOUN_SHARE * uses)
    keys, variants = counts["word"].filter(eligible).combine_chunks(), defaultdict[str, list[str]](list)
    for variant, word in sorted(counts_as.items()):
        variants[word].append(variant)
    return Words(keys, is_term[eligible], pa.array(map(variants.get, keys.to_pylist()), pa.list_(pa.string())))
