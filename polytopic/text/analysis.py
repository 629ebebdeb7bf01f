"""The token table: all that can be said of a text without the rest of its corpus."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from polytopic.arrays import codes_and_values, ranges, run_numbers, run_starts
from polytopic.settings import TextSettings
from polytopic.shards import Shards
from polytopic.text.context import drop_short_posts, drop_shouted_stop_words, strip_sign_offs
from polytopic.text.normalise import fold, terms_of
from polytopic.text.rules import rules_for
from polytopic.text.tagger import UPOS, tagger_for
from polytopic.text.tokenise import tokenise
from polytopic.text.user_words import apply_user_words
from polytopic.texts import as_texts, hash_texts, shard_rows


def token_table(texts: pa.Array, hashes: np.ndarray, lang: str, settings: TextSettings) -> pa.Table:
    """Return a row per token: text_hash, sentence, form, pos and term (null for stop words and marks)."""
    rules = rules_for(lang)
    tokens = tokenise(strip_sign_offs(texts) if settings.clean_posts else texts, rules)
    folded = fold(tokens.forms.to_pylist(), rules)
    of_forms = terms_of(tokens.forms, folded, rules, keep_english=settings.keep_english)
    term_of_form, distinct_terms = codes_and_values(of_forms)
    term = term_of_form[tokens.form]

    sentence = run_numbers(tokens.starts_sentence)
    first = np.flatnonzero(run_starts(tokens.doc))
    sentence -= np.repeat(sentence[first], np.diff(first, append=len(sentence)))
    table = pa.table(
        {
            "text_hash": hashes[tokens.doc],
            "sentence": sentence,
            "form": pa.DictionaryArray.from_arrays(tokens.form, tokens.forms),
            "pos": pa.DictionaryArray.from_arrays(tagger_for(lang).tag(tokens, folded), UPOS),
            "term": pa.DictionaryArray.from_arrays(term, distinct_terms, mask=term < 0),
        }
    )
    table = apply_user_words(drop_shouted_stop_words(table, rules), settings, rules)
    return drop_short_posts(table) if settings.clean_posts else table


def token_shards(texts: pa.Array, hashes: np.ndarray, lang: str, settings: TextSettings) -> Shards[pa.Table]:
    """Analyse each distinct text once."""
    shards = Shards.of(shard_rows(texts, hashes))
    return shards.map(lambda rows: token_table(texts.take(rows), hashes[rows], lang, settings))


def _tokens_in_order(texts: pa.Array, lang: str, text: TextSettings | None, columns: list[str]) -> pa.Table:
    hashes = hash_texts(texts)
    tokens = pa.concat_tables(token_shards(texts, hashes, lang, TextSettings.checked(dict(text or {}))))
    ordered = tokens["text_hash"].to_numpy()
    first = np.searchsorted(ordered, hashes)
    lengths = np.searchsorted(ordered, hashes, side="right") - first
    doc = pa.array(np.repeat(np.arange(len(texts), dtype=np.int32), lengths))
    return tokens.select(columns).take(ranges(first, lengths)).add_column(0, "doc", doc)


def analyse(texts: Iterable[str | None], lang: str, text: TextSettings | None = None) -> pa.Table:
    """Return a row per token: doc, sentence, form, pos (UPOS) and term.

    `doc` counts from 0, and `sentence` from 0 within each text. `form` is the token as written. `term` is
    its normalised word, or null for stop words, numbers, links and marks. `text` adds a user's own words.
    """
    words = ["form", "pos", "term"]
    schema = [("doc", pa.int32()), ("sentence", pa.int32()), *((name, pa.string()) for name in words)]
    return _tokens_in_order(as_texts(texts), lang, text, ["sentence", *words]).cast(pa.schema(schema))


def terms(texts: Iterable[str | None], lang: str, text: TextSettings | None = None) -> list[list[str]]:
    """Return each text's normalised words less stop words, before any corpus statistics.

    >>> terms(["The bakers' ovens are hot."], "en")
    [['baker', 'oven', 'hot']]
    """
    column = as_texts(texts)
    tokens = _tokens_in_order(column, lang, text, ["term"]).drop_null()
    offsets = np.searchsorted(tokens["doc"].to_numpy(), np.arange(len(column) + 1))
    return pa.LargeListArray.from_arrays(offsets, tokens["term"].cast(pa.string()).combine_chunks()).to_pylist()
