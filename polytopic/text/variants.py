"""Words that count as one: those typed without their accents, and the forms of a verb or adjective."""

from collections import defaultdict
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from scipy import sparse

from polytopic.arrays import codes_and_values, integers, run_numbers, run_starts
from polytopic.shards import Shards
from polytopic.text.matrices import count_matrix, presence
from polytopic.text.rules import Rules
from polytopic.text.word_vectors import stems_of, without_accents
from polytopic.text.words import word_keys

_ACCENTED = "[à-öø-ÿœ]"
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "œ": "oe"})
# The cosine of the words around two spellings from which they are one word.
SAME_COMPANY = 0.35
# Or the plain spelling stands among words that have accents at most this often, beside the other spelling.
FEWER_ACCENTS = 0.25


def _company(tokens: pa.Table, words: pa.Array, wanted: np.ndarray) -> sparse.csr_array:
    """Return wanted words x words: how many sentences hold both."""
    term, terms = codes_and_values(tokens["term"])
    word = np.append(integers(pc.index_in(word_keys(terms), words)), np.int32(-1)).take(term)
    sentence = run_numbers(run_starts(tokens["text_hash"].to_numpy(), tokens["sentence"].to_numpy()))
    is_relevant = np.isin(sentence, sentence[np.isin(word, wanted)]) & (word >= 0)
    held = presence(count_matrix(sentence[is_relevant], word[is_relevant], len(words)))
    return sparse.csr_array(held[:, wanted].T @ held)


def retyped_words(tokens: Shards[pa.Table], counts: pa.Table) -> dict[str, str]:
    """Return, for a word typed without its accents, the word with them.

    "telefono" is "teléfono" if it has the same words around it, or if those lack their accents too. "campana", in
    sentences of its own that have theirs, is not "campaña". `counts` has each word and its number of texts.
    """
    words = counts["word"].combine_chunks()
    has_accent = np.asarray(pc.match_substring_regex(words, _ACCENTED))
    accented = np.flatnonzero(has_accent)
    written = words.take(accented).to_pylist()
    typings = [without_accents(written), without_accents([word.translate(_SPELT_OUT) for word in written])]
    found = [integers(pc.index_in(pa.array(typed, pa.string()), words)) for typed in typings]
    pairs = np.unique(np.hstack([np.stack([plain, accented]) for plain in found]), axis=1)
    if not (pairs := pairs[:, (pairs[0] >= 0) & (pairs[0] != pairs[1])]).size:
        return {}
    wanted, (plain, full) = np.unique(pairs), np.searchsorted(np.unique(pairs), pairs)
    nothing = sparse.csr_array((len(wanted), len(words)), dtype=np.int64)
    company = sum(tokens.map(partial(_company, words=words, wanted=wanted)), nothing).tocoo()
    company.data[wanted[company.row] == company.col] = 0
    accent_share = company @ has_accent.astype(float) / np.maximum(company.sum(axis=1), 1)

    # Two spellings of a neighbour are one neighbour, and a rare neighbour says most.
    spelling, n_texts = np.arange(len(words)), counts["texts"].to_numpy()
    spelling[pairs[0]] = pairs[1]
    weights = np.sqrt(company.data) * np.log((n_texts.max() + 1) / n_texts[company.col])
    profiles = sparse.csr_array((weights, (company.row, spelling[company.col])), company.shape)
    lengths = np.sqrt(profiles.power(2).sum(axis=1))
    is_alike = (profiles[plain] * profiles[full]).sum(axis=1) > SAME_COMPANY * lengths[plain] * lengths[full]
    is_typed_plainly = (accent_share[plain] < FEWER_ACCENTS * accent_share[full]) & (lengths[plain] > 0)
    pairs = pairs[:, is_alike | is_typed_plainly]
    # Where several words have one plain spelling, the commonest comes last, and so wins.
    pairs = pairs[:, np.argsort(n_texts[pairs[1]], kind="stable")]
    return dict(zip(words.take(pairs[0]).to_pylist(), words.take(pairs[1]).to_pylist(), strict=True))


def inflected_words(counts: pa.Table, rules: Rules) -> dict[str, str]:
    """Return, for a form of a verb or adjective, the shortest word that has its stem: "cancel" for "cancelled".

    A noun stays itself, since a stem does not tell "universe" from "university".
    """
    words = counts["word"].to_pylist()
    is_noun = 2 * counts["as_noun"].to_numpy() > counts["uses"].to_numpy()
    bare = words
    for affixes in rules.verb_affixes:
        stripped = map(partial(regex.compile(affixes).sub, r"\1"), bare)
        bare = [word if noun else form for word, form, noun in zip(bare, stripped, is_noun, strict=True)]
    by_stem = defaultdict[str, list[int]](list)
    for row, stem in enumerate(stems_of(bare, rules)):
        by_stem[stem].append(row)
    base_of: dict[str, str] = {}
    for rows in by_stem.values():
        base = min(rows, key=lambda row: (len(words[row]), words[row]))
        base_of |= {words[row]: words[base] for row in rows if row != base and not is_noun[row]}
    return base_of
