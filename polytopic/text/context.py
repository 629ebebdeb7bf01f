"""Tokens that are no terms because of where they stand."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import coded, codes_and_values, integers, run_numbers, run_starts
from polytopic.text.normalise import capital_stop_words
from polytopic.text.rules import Rules

SHORTEST_POST = 15
SIGN_OFFS = (r"(^|[ \t\n])[-^]\pL\S*", r"\1")
_NEAR = 3


def _matching(forms: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(forms, pattern).to_numpy(zero_copy_only=False)


def without_terms(tokens: pa.Table, dropped: np.ndarray) -> pa.Table:
    if not dropped.any():
        return tokens
    term, terms = codes_and_values(tokens["term"])
    return tokens.set_column(tokens.column_names.index("term"), "term", coded(term | -dropped.view(np.int8), terms))


def _shouted(tokens: pa.Table, form: np.ndarray, forms: pa.Array, rules: Rules) -> np.ndarray:
    """Find "US" and "IT" where the words around them are in capitals too."""
    ambiguous = np.asarray(pc.is_in(forms, capital_stop_words(rules)))
    place = np.flatnonzero(ambiguous.take(form))[:, None]
    near = np.clip(place + np.arange(-_NEAR, _NEAR + 1), 0, len(form) - 1)
    for column in (tokens["text_hash"].to_numpy(), tokens["sentence"].to_numpy()):
        near = np.where(column[near] == column[place], near, place)
    words = forms.take(form[near].ravel())
    has_lower_case = np.asarray(pc.not_equal(pc.utf8_upper(words), words)).reshape(near.shape)
    in_capitals = np.asarray(pc.utf8_is_upper(words)).reshape(near.shape) & (near != place)
    return place[in_capitals.any(axis=1) & ~has_lower_case.any(axis=1), 0]


def _in_stop_pairs(tokens: pa.Table, form: np.ndarray, forms: pa.Array, rules: Rules) -> np.ndarray:
    """Find the two words of an expression such as "sin embargo", whose noun may be topical elsewhere."""
    pairs = [pair.split() for pair in rules.stop_pairs.split(",") if pair.strip()]
    words = sorted({word for pair in pairs for word in pair})
    code = integers(pc.index_in(pc.utf8_lower(forms), pa.array(words, pa.string())))
    is_pair = np.zeros((len(words) + 1, len(words) + 1), dtype=bool)
    for first, second in pairs:
        is_pair[words.index(first), words.index(second)] = True
    place = 1 + np.flatnonzero(is_pair.max(axis=0)[code].take(form[1:]))
    place = place[is_pair[code[form[place - 1]], code[form[place]]]]
    for column in (tokens["text_hash"].to_numpy(), tokens["sentence"].to_numpy()):
        place = place[column[place - 1] == column[place]]
    return np.append(place - 1, place)


def drop_stop_words_in_context(tokens: pa.Table, rules: Rules) -> pa.Table:
    """Drop the terms of words that are stop words only beside their neighbours."""
    form, forms = codes_and_values(tokens["form"])
    dropped = np.zeros(len(form), dtype=bool)
    for find in (_shouted, _in_stop_pairs):
        dropped[find(tokens, form, forms, rules)] = True
    return without_terms(tokens, dropped)


def strip_sign_offs(texts: pa.Array) -> pa.Array:
    """Remove what starts with a hyphen or a caret, as the initials under a support team's posts do."""
    return pc.replace_substring_regex(texts, *SIGN_OFFS)


def drop_short_posts(tokens: pa.Table) -> pa.Table:
    """Leave no terms to a text whose words, with a space between each two, are shorter than `SHORTEST_POST`."""
    form, forms = codes_and_values(tokens["form"])
    is_word = _matching(forms, r"^#?[\pL\pN]") & ~_matching(forms, r"[@/]|^www\.")
    text = run_numbers(run_starts(tokens["text_hash"].to_numpy()))
    length = np.bincount(text, ((integers(pc.utf8_length(forms)) + 1) * is_word)[form]) - 1
    return without_terms(tokens, length[text] < SHORTEST_POST)
