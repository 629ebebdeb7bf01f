"""A frozen vocabulary in the words of the texts that a corpus has now. Its term ids stay as they are."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import add_up, codes_and_values, with_columns
from polytopic.settings import TextSettings
from polytopic.shards import Shards
from polytopic.text.concealment import concealed
from polytopic.text.phrases import unpack
from polytopic.text.rules import rules_for
from polytopic.text.short_texts import NEGATION
from polytopic.text.spelling import as_shown, commonest_spellings, count_spellings
from polytopic.text.user_words import user_terms
from polytopic.text.vocabulary import Vocabulary
from polytopic.text.words import word_keys


def _spellings(terms: pa.Table, votes: pa.Table, typed: Collection[str]) -> dict[int, str]:
    """Return the spelling of each term that is in use: its own while a text has that, or else the commonest."""
    written = defaultdict(set)
    for term_id, spelling in zip(votes["term"].to_pylist(), as_shown(votes["spelling"].to_pylist()), strict=True):
        written[term_id].add(spelling.casefold())
    used, before = sorted(written), terms["spelling"].to_pylist()
    return {
        term_id: before[term_id] if before[term_id].casefold() in written[term_id] or before[term_id] in typed else now
        for term_id, now in zip(used, commonest_spellings(votes, np.array(used, int)), strict=True)
    }


def _unit_keys(units: pa.Table, words: Collection[str], used_terms: Collection[int]) -> list[str]:
    """Return the keys of the units, concealed but for the given words and the phrases that are in use."""
    by_digest = {concealed(word): word for word in words}
    left, _, right = unpack(units["pair"].to_numpy())
    plain: list[str | None] = []
    keys = []
    for row, unit in enumerate(units.select(["key", "round", "term_id"]).to_pylist()):
        if unit["round"]:
            first, second = plain[left[row]], plain[right[row]]
            plain.append(first and second and f"{first} {second}")
        else:
            plain.append(by_digest.get(concealed(unit["key"])))
        is_shown = not unit["round"] or unit["term_id"] in used_terms
        keys.append((is_shown and plain[-1]) or concealed(unit["key"]))
    return keys


def _with_variants(units: pa.Table, words: Collection[str]) -> pa.Table:
    """Conceal the variants of each word, but for the given ones."""
    if "variants" not in units.column_names:
        return units
    by_digest = {concealed(word): word for word in words}
    digests = ([concealed(variant) for variant in variants or ()] for variants in units["variants"].to_pylist())
    return with_columns(units, variants=[[by_digest.get(digest, digest) for digest in own] for own in digests])


def reworded(vocabulary: Vocabulary, tokens: Shards[pa.Table], lang: str, settings: TextSettings) -> Vocabulary:
    """Conceal the words and terms that no text holds, and reveal those that have come back."""
    rules, term_of_unit = rules_for(lang), vocabulary.units["term_id"].to_numpy()

    def count(shard: pa.Table) -> tuple[pa.Array, pa.Table]:
        known = vocabulary.words_for(shard).keys
        present = known.filter(pc.is_in(known, word_keys(codes_and_values(shard["term"])[1])))
        votes = count_spellings(shard, vocabulary.units_in(shard), term_of_unit, rules.oblique)
        return present, votes.filter(pc.field("term") >= 0)

    words = {NEGATION}

    def tally(counted: tuple[pa.Array, pa.Table]) -> pa.Table:
        words.update(counted[0].to_pylist())
        return counted[1]

    votes = add_up(map(tally, tokens.map(count)), ["term", "spelling"])
    spellings = _spellings(vocabulary.terms, votes, set(user_terms(settings, rules).values()))
    unit_keys = _unit_keys(vocabulary.units, words, spellings.keys())
    key_of_term = dict(zip(term_of_unit.tolist(), unit_keys, strict=True))
    keys = [key_of_term[term_id] for term_id in range(len(vocabulary.terms))]
    shown = [spellings.get(term_id) or concealed(key) for term_id, key in enumerate(keys)]
    terms = with_columns(vocabulary.terms, key=keys, spelling=shown)
    units = _with_variants(with_columns(vocabulary.units, key=unit_keys), words)
    return replace(vocabulary, units=units, terms=terms)
