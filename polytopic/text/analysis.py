"""The token table: all that can be said of a text without the rest of its corpus."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import coded, codes_and_values, matches, run_numbers, run_starts
from polytopic.settings import TextSettings
from polytopic.settings.engines import BUILT_IN, EngineChoice, EngineSetting, engine_for
from polytopic.shards import Shards
from polytopic.text.context import drop_short_posts, drop_stop_words_in_context, strip_sign_offs, without_terms
from polytopic.text.engines.terms import EngineAnalysis
from polytopic.text.mail import blank_mail
from polytopic.text.markup import strip_markup
from polytopic.text.non_answers import non_answers
from polytopic.text.normalise import LONGEST_TERM, fold, terms_of
from polytopic.text.rules import Rules, rules_for
from polytopic.text.tagger import UPOS, tagger_for
from polytopic.text.tokenise import Tokens, tokenise_plain
from polytopic.text.user_words import apply_user_words
from polytopic.texts import as_texts, hash_texts, shard_rows


def _table(tokens: Tokens, hashes: np.ndarray, tags: np.ndarray, term: np.ndarray, terms: pa.Array) -> pa.Table:
    sentence = run_numbers(tokens.starts_sentence)
    first = np.flatnonzero(run_starts(tokens.doc))
    lengths = np.diff(first, append=len(sentence))
    sentence -= np.repeat(sentence[first], lengths)
    return pa.table(
        {
            "text_hash": np.repeat(hashes[tokens.doc[first]], lengths),
            "sentence": sentence,
            "form": coded(tokens.form, tokens.forms),
            "pos": coded(tags, pa.array(UPOS)),
            "term": coded(term, terms),
        }
    )


def _built_in_table(texts: pa.Array, hashes: np.ndarray, rules: Rules, settings: TextSettings) -> pa.Table:
    tokens = tokenise_plain(texts, rules)
    # What is far too long to be a term costs no more than its start.
    folded = fold(
        pc.utf8_slice_codeunits(tokens.forms, 0, 10 * LONGEST_TERM).to_numpy(zero_copy_only=False).tolist(), rules
    )
    of_forms = terms_of(
        tokens.forms, folded, rules, keep_english=settings.keep_english, merge_inflections=settings.merge_inflections
    )
    term_of_form, distinct_terms = codes_and_values(of_forms)
    tags = tagger_for(rules.lang).tag(tokens, folded)
    return _table(tokens, hashes, tags, term_of_form.take(tokens.form), distinct_terms)


def token_table(
    texts: pa.Array,
    hashes: np.ndarray,
    lang: str,
    settings: TextSettings,
    engine: EngineChoice | None = None,
    join_names: bool = True,
) -> pa.Table:
    """Return a row per token: text_hash, sentence, form, pos and term (null for stop words and marks).

    Greetings, signatures and other parts of mail have no rows.
    With `join_names`, a name that the engine finds is one row, so that it is counted and spelled as one noun.
    """
    rules = rules_for(lang, settings.version)
    plain = strip_markup(strip_sign_offs(texts) if settings.clean_posts else texts, rules)
    plain = blank_mail(plain, lang) if settings.drops_mail else plain
    if engine:
        found = EngineAnalysis(plain, engine, settings)
        table = _table(found.tokens, hashes, found.tags, *codes_and_values(found.terms))
        table = found.with_user_words_and_names(drop_stop_words_in_context(table, rules), join_names)
    else:
        table = _built_in_table(plain, hashes, rules, settings)
        table = apply_user_words(drop_stop_words_in_context(table, rules), settings, rules)
    if settings.version > 1 and (is_non_answer := non_answers(texts, lang)).any():
        table = without_terms(table, np.isin(table["text_hash"].to_numpy(), hashes[is_non_answer]))
    return drop_short_posts(table) if settings.clean_posts else table


def token_shards(
    texts: pa.Array,
    hashes: np.ndarray,
    lang: str,
    settings: TextSettings,
    engine: EngineChoice | None = None,
    join_names: bool = True,
) -> Shards[pa.Table]:
    """Analyse each distinct text once."""
    shards = Shards.of(shard_rows(texts, hashes))
    return shards.map(lambda rows: token_table(texts.take(rows), hashes[rows], lang, settings, engine, join_names))


def _tokens_in_order(
    texts: pa.Array, lang: str, text: TextSettings | None, engine: EngineSetting, columns: list[str]
) -> pa.Table:
    hashes, settings = hash_texts(texts), TextSettings.checked(dict(text or {}))
    tokens = pa.concat_tables(token_shards(texts, hashes, lang, settings, engine_for(engine, lang), join_names=False))
    doc, rows = matches(hashes, tokens["text_hash"].to_numpy())
    return tokens.select(columns).take(rows).add_column(0, "doc", pa.array(doc, pa.int32()))


def analyse(
    texts: Iterable[str | None], lang: str, text: TextSettings | None = None, engine: EngineSetting = BUILT_IN
) -> pa.Table:
    """Return a row per token: doc, sentence, form, pos (UPOS) and term.

    `doc` counts from 0, and `sentence` from 0 within each text. `form` is the token as written. `term` is
    its normalised word, or null for stop words, numbers, links and marks. `text` adds a user's own words.
    `engine` names spaCy, Stanza or UDPipe to find the tokens, as in `TopicModel`.
    """
    words = ["form", "pos", "term"]
    schema = [("doc", pa.int32()), ("sentence", pa.int32()), *((name, pa.string()) for name in words)]
    return _tokens_in_order(as_texts(texts), lang, text, engine, ["sentence", *words]).cast(pa.schema(schema))


def terms(
    texts: Iterable[str | None], lang: str, text: TextSettings | None = None, engine: EngineSetting = BUILT_IN
) -> list[list[str]]:
    """Return each text's normalised words less stop words, before any corpus statistics.

    >>> terms(["The bakers' ovens are hot."], "en")
    [['baker', 'oven', 'hot']]
    """
    column = as_texts(texts)
    tokens = _tokens_in_order(column, lang, text, engine, ["term"]).drop_null()
    offsets = np.searchsorted(tokens["doc"].to_numpy(), np.arange(len(column) + 1))
    return pa.LargeListArray.from_arrays(offsets, tokens["term"].cast(pa.string()).combine_chunks()).to_pylist()
