"""The terms of a corpus, and how to find them in tokens."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values, integers, run_numbers, run_starts
from polytopic.text.boilerplate import Sentences, find_boilerplate
from polytopic.text.concealment import has_concealed, revealed
from polytopic.text.phrases import CONNECTOR_BITS, NOT_LINKED, Phrases, Units, join_phrases
from polytopic.text.rules import Rules, rules_for
from polytopic.text.short_texts import negations, with_word_rows, word_rows
from polytopic.text.words import word_keys, word_kinds


def has_short_texts(terms: pa.Table) -> bool:
    """Tell whether a vocabulary's terms are those of a corpus of short texts."""
    return "language" in terms.column_names


@dataclass(frozen=True)
class WordIndex:
    """Finds the unit of a word, and of each of its variants."""

    keys: pa.Array
    units: np.ndarray
    """One for each key, and then -1."""
    short_text_rules: Rules | None
    """In a corpus of short texts, its language's. The last word then stands for all negations."""

    @classmethod
    def of(cls, keys: pa.Array, variants: pa.Array, short_text_rules: Rules | None) -> "WordIndex":
        units = np.concatenate([np.arange(len(keys)), pc.list_parent_indices(variants), [-1]]).astype(np.int32)
        return cls(pa.concat_arrays([keys, variants.flatten()]), units, short_text_rules)

    def of_terms(self, tokens: pa.Table) -> np.ndarray:
        """Return the unit of each token's term, or -1."""
        term, terms = codes_and_values(tokens["term"])
        return np.append(self.units[integers(pc.index_in(word_keys(terms), self.keys))], np.int32(-1)).take(term)


def word_units(
    tokens: pa.Table, sentences: Sentences, words: WordIndex, connectors: pa.Array, recurring: pa.Table
) -> Units:
    """Find the given words outside boilerplate, each with what links it to the one before."""
    word = words.of_terms(tokens)
    is_boilerplate = find_boilerplate(tokens, sentences, recurring, word >= 0)
    form, forms = codes_and_values(tokens["form"])
    if words.short_text_rules:
        word[negations(forms, words.short_text_rules)[form] & (word < 0)] = words.units.max()
    place = np.flatnonzero((word >= 0) & ~is_boilerplate)
    opens_text = run_starts(tokens["text_hash"].to_numpy().take(place))
    goes_on = ~(opens_text | run_starts(tokens["sentence"].to_numpy().take(place)))

    plain = pc.replace_substring(pc.utf8_lower(forms), "’", "'")
    connector_of_form = integers(pc.index_in(plain, connectors)) + 1
    near, far = (connector_of_form.take(form.take(place - back, mode="clip")) for back in (1, 2))
    gap = np.diff(place, prepend=0) - 1
    is_linked = goes_on & ((gap == 0) | (near > 0) & ((gap == 1) | (gap == 2) & (far > 0)))
    link = (near * (gap > 0) | far * (gap > 1) << CONNECTOR_BITS) * is_linked + np.int32(NOT_LINKED) * ~is_linked
    token = place.astype(np.int32)
    return Units(word.take(place), link, word_kinds(tokens, place), run_numbers(opens_text), token, token, len(tokens))


@dataclass(frozen=True)
class Vocabulary:
    """Tables that turn the tokens of any text into the term ids of one corpus.

    `units` has the words (`round` 0) and then the phrases of each round: `key`, `round`, `pair`, `strength`,
    the `variants` that count as the word, and `term_id`, which is -1 for a unit that is no term. `terms` has
    `term_id`, `key`, `spelling` and `n_texts`. In a corpus of short texts, it also has their `language`, whether
    they are read `by_sentence`, and `is_typed` for the user's own terms. `connectors` has the connector `word`s in
    the order that `pair` refers to. `recurring` has the `fingerprint` of each sentence that many texts hold, and how
    many `texts` do.
    """

    units: pa.Table
    terms: pa.Table
    connectors: pa.Table
    recurring: pa.Table

    TABLES = ("units", "terms", "connectors", "recurring")

    @cached_property
    def _short_text_rules(self) -> Rules | None:
        return rules_for(self.terms["language"][0].as_py()) if has_short_texts(self.terms) else None

    @cached_property
    def _words(self) -> WordIndex:
        words = self.units.filter(pc.field("round") == 0)
        keys, none = words["key"].combine_chunks(), pa.nulls(len(words), pa.list_(pa.string()))
        variants = words["variants"].combine_chunks() if "variants" in words.column_names else none
        return WordIndex.of(keys, variants, self._short_text_rules)

    @cached_property
    def _rounds(self) -> list[Phrases]:
        round_of, pair, strength = (self.units[name].to_numpy() for name in ("round", "pair", "strength"))
        starts = np.flatnonzero(run_starts(round_of))[1:]
        return [Phrases(pair[at], strength[at], int(start)) for start in starts for at in [round_of == round_of[start]]]

    def words_for(self, tokens: pa.Table) -> WordIndex:
        """Return the index of the words, with those of the tokens in the place of their digests."""
        if not has_concealed(self._words.keys):
            return self._words
        return replace(self._words, keys=revealed(self._words.keys, word_keys(codes_and_values(tokens["term"])[1])))

    def encode(self, tokens: pa.Table) -> pa.Table:
        """Return a row per use of a term: text_hash, sentence and term_id. Short texts get a row of `words` too."""
        return self.term_uses(tokens, self.units_in(tokens))

    def units_in(self, tokens: pa.Table) -> Units:
        connectors = self.connectors["word"].combine_chunks()
        units = word_units(tokens, Sentences.of(tokens), self.words_for(tokens), connectors, self.recurring)
        for phrases in self._rounds:
            units = join_phrases(units, phrases)
        return units

    def term_uses(self, tokens: pa.Table, units: Units) -> pa.Table:
        term = self.units["term_id"].to_numpy().take(units.unit)
        uses = tokens.select(["text_hash", "sentence"]).take(units.first_token.compress(term >= 0))
        uses = uses.append_column("term_id", pa.array(term.compress(term >= 0)))
        return with_word_rows(uses, self._word_rows(tokens, rules)) if (rules := self._short_text_rules) else uses

    def _word_rows(self, tokens: pa.Table, rules: Rules) -> pa.Table:
        is_word = self.words_for(tokens).of_terms(tokens) >= 0
        is_boilerplate = find_boilerplate(tokens, Sentences.of(tokens), self.recurring, is_word)
        typed = self.terms["key"].filter(self.terms["is_typed"]).combine_chunks()
        is_typed = np.asarray(pc.is_in(word_keys(codes_and_values(tokens["term"])[1]), typed))
        return word_rows(tokens, is_boilerplate, is_typed, rules, self.terms["by_sentence"][0].as_py())
