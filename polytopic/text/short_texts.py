"""What a corpus of short texts keeps besides its terms: all the words of each text, function words included.

They ride in the shards of term uses, in one more row for each text, which has `words` and no term.
"""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values, run_numbers, run_starts
from polytopic.text.rules import Rules
from polytopic.text.word_vectors import words_of_forms

# In words. A longer text has enough nouns to be placed by them.
SHORT_TEXT = 60
# A corpus, or a group of its texts, is one of short texts if this share of them are short.
SHORT_SHARE = 1 / 3
# Only the first words of a longer text are kept.
MOST_WORDS = 300
# What all negations count as. No word has this key.
NEGATION = "¬"
# In tokens, as from "not" to "paid" in "has not yet been paid".
_NEGATION_REACH = 3


@cache
def function_words(rules: Rules) -> pa.Array:
    return words_of_forms(pa.array(rules.stop_words, pa.string()), rules).drop_null()


def negations(forms: pa.Array, rules: Rules) -> np.ndarray:
    """Mark the forms that negate their neighbour."""
    lower = pc.replace_substring(pc.utf8_lower(forms), "’", "'")
    return np.asarray(pc.is_in(lower, pa.array(rules.negations.split(), lower.type)))


def _negated(tokens: pa.Table, is_negation: np.ndarray, is_content: np.ndarray, rules: Rules) -> np.ndarray:
    """Return the tokens that are negated: the next content word or, in some languages, the verb just before."""
    sentence = run_numbers(run_starts(tokens["text_hash"].to_numpy(), tokens["sentence"].to_numpy()))
    negation, content = np.flatnonzero(is_negation), np.append(np.flatnonzero(is_content), len(tokens) - 1)
    target, before = content[np.searchsorted(content[:-1], negation)], np.maximum(negation - 1, 0)
    if rules.negation_follows:
        tag, tags = codes_and_values(tokens["pos"])
        target = np.where(is_content[before] & (tag[before] == pc.index(tags, "VERB").as_py()), before, target)
    return target[
        is_content[target] & (target - negation <= _NEGATION_REACH) & (sentence[target] == sentence[negation])
    ]


def word_rows(
    tokens: pa.Table, is_boilerplate: np.ndarray, is_typed: np.ndarray, rules: Rules, by_sentence: bool
) -> pa.Table:
    """Return text_hash and words, joined by spaces, for each text that has more than function words.

    `by_sentence`, the rows are for sentences, and have text_hash, sentence and sentence_words.
    `is_typed` marks the distinct terms that are the user's own, which stand in for the words that count as them.
    A negated word has NEGATION before it.
    A token that has no term and is no function word is left out: a number, a code or one of the user's stop words.
    """
    form, forms = codes_and_values(tokens["form"])
    term, terms = codes_and_values(tokens["term"])
    words = words_of_forms(forms, rules)
    is_negation = negations(forms, rules)
    is_function = np.asarray(pc.is_in(words, function_words(rules))) | is_negation
    has_typed = np.append(is_typed, False)[term]
    is_content = (term >= 0) & (np.asarray(words.is_valid())[form] | has_typed) & ~is_boilerplate
    place = np.flatnonzero(is_content | (is_function[form] & ~is_boilerplate))
    keys = tokens.select(["text_hash", "sentence"] if by_sentence else ["text_hash"]).take(place)
    first = np.flatnonzero(run_starts(*map(np.asarray, keys.columns)))

    spellings = pa.concat_arrays([words, pc.replace_substring(terms, " ", "_").cast(pa.string())])
    spelling = np.where(has_typed, len(words) + term, form)
    spelling[_negated(tokens, is_negation[form], is_content, rules)] += len(spellings)
    written = pa.concat_arrays([spellings, pc.binary_join_element_wise(NEGATION, spellings, "")]).take(spelling[place])
    by_text = pc.list_slice(pa.ListArray.from_arrays(np.append(first, len(place)), written), 0, MOST_WORDS)
    rows = keys.take(first).append_column("sentence_words" if by_sentence else "words", pc.binary_join(by_text, " "))
    return rows.filter(np.logical_or.reduceat(is_content[place], first)) if len(first) else rows


def with_word_rows(uses: pa.Table, rows: pa.Table) -> pa.Table:
    both = pa.concat_tables([uses, rows], promote_options="default")
    return both.take(np.argsort(both["text_hash"].to_numpy(), kind="stable"))
