"""The terms of a corpus, and how to find them in tokens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values, integers, run_numbers, run_starts
from polytopic.text.boilerplate import Sentences, find_boilerplate
from polytopic.text.concealment import has_concealed, revealed
from polytopic.text.phrases import CONNECTOR_BITS, NOT_LINKED, Phrases, Units, join_phrases
from polytopic.text.words import word_keys, word_kinds


def word_units(
    tokens: pa.Table, sentences: Sentences, words: pa.Array, connectors: pa.Array, recurring: pa.Table
) -> Units:
    """Find the given words outside boilerplate, each with what links it to the one before."""
    term, terms = codes_and_values(tokens["term"])
    word = np.append(integers(pc.index_in(word_keys(terms), words)), np.int32(-1)).take(term)
    is_word = word >= 0
    place = np.flatnonzero(is_word & ~find_boilerplate(tokens, sentences, recurring, is_word))
    opens_text = run_starts(tokens["text_hash"].to_numpy().take(place))
    goes_on = ~(opens_text | run_starts(tokens["sentence"].to_numpy().take(place)))

    form, forms = codes_and_values(tokens["form"])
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

    `units` has the words (`round` 0) and then the phrases of each round: `key`, `round`, `pair`, `strength`
    and `term_id`, which is -1 for a unit that is no term. `terms` has `term_id`, `key`, `spelling` and
    `n_texts`. `connectors` has the connector `word`s in the order that `pair` refers to. `recurring` has the
    `fingerprint` of each sentence that many texts hold, and how many `texts` do.
    """

    units: pa.Table
    terms: pa.Table
    connectors: pa.Table
    recurring: pa.Table

    TABLES = ("units", "terms", "connectors", "recurring")

    @cached_property
    def _words(self) -> pa.Array:
        return self.units.filter(pc.field("round") == 0)["key"].combine_chunks()

    @cached_property
    def _rounds(self) -> list[Phrases]:
        round_of, pair, strength = (self.units[name].to_numpy() for name in ("round", "pair", "strength"))
        starts = np.flatnonzero(run_starts(round_of))[1:]
        return [Phrases(pair[at], strength[at], int(start)) for start in starts for at in [round_of == round_of[start]]]

    def words_for(self, tokens: pa.Table) -> pa.Array:
        """Return the keys of the words, with those of the tokens in the place of their digests."""
        if not has_concealed(self._words):
            return self._words
        return revealed(self._words, word_keys(codes_and_values(tokens["term"])[1]))

    def encode(self, tokens: pa.Table) -> pa.Table:
        """Return a row per use of a term: text_hash, sentence and term_id."""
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
        return uses.append_column("term_id", pa.array(term.compress(term >= 0)))
