"""Learn a corpus's vocabulary from its tokens: the words and phrases that are neither rare nor everywhere."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import add_up, codes_and_values, run_numbers
from polytopic.errors import NoTopicsError
from polytopic.frequent import add_up_frequent
from polytopic.settings import TextSettings
from polytopic.shards import Shards
from polytopic.text.boilerplate import NO_SENTENCES, Sentences, count_sentences, recurring_sentences
from polytopic.text.context import without_terms
from polytopic.text.phrases import Phrases, Units, find_phrases, join_phrases, unpack
from polytopic.text.rules import Rules, rules_for
from polytopic.text.short_texts import NEGATION, SHORT_SHARE
from polytopic.text.spelling import commonest_spellings, count_spellings
from polytopic.text.thinning import most_rows, outsize_texts, rows_of, surplus
from polytopic.text.user_words import user_terms
from polytopic.text.variants import inflected_words, retyped_words
from polytopic.text.vocabulary import Vocabulary, WordIndex, word_units
from polytopic.text.words import Words, choose_words, count_words, texts_per_item, with_variants_added, word_keys

PHRASE_ROUNDS = 2
RARER = 5


def fewest_texts(n_texts: int) -> int:
    """Return the cut-off of Community Topic, 2(0.02 n)^(1 / ln 10), and at least 2."""
    return max(2, math.ceil(2 * (0.02 * n_texts) ** (1 / math.log(10))))


def _is_in(keys: pa.Array | pa.ChunkedArray, wanted: dict[str, str]) -> np.ndarray:
    return np.asarray(pc.is_in(keys, pa.array(list(wanted), pa.string())))


def _unit_rows(keys: pa.Array, round_: int, phrases: Phrases | None = None) -> pa.Table:
    return pa.table(
        {
            "key": keys,
            "round": np.full(len(keys), round_, dtype=np.int8),
            "pair": phrases.pair if phrases else np.zeros(len(keys), dtype=np.int64),
            "strength": phrases.strength if phrases else np.zeros(len(keys)),
        }
    )


def _variants(
    tokens: Shards[pa.Table], counts: pa.Table, wanted: dict[str, str], rules: Rules, merge_verbs: bool
) -> dict[str, str]:
    """Return the word that each variant counts as. The user's own terms stay as they are."""
    counts = counts.filter(~_is_in(counts["word"], wanted)).sort_by("word")
    retyped = retyped_words(tokens, counts)
    inflected = inflected_words(with_variants_added(counts, retyped), rules) if merge_verbs else {}
    return {variant: inflected.get(word, word) for variant, word in retyped.items()} | inflected


def _with_negation(words: Words) -> Words:
    """Add a last word that stands for all negations. It is a part of phrases, and no term."""
    keys = pa.concat_arrays([words.key, pa.array([NEGATION], words.key.type)])
    variants = pa.concat_arrays([words.variants, pa.nulls(1, words.variants.type)])
    return Words(keys, np.append(words.is_term, False), variants)


def _learn_phrases(
    units: Shards[Units], words: Words, wanted: dict[str, str], rules: Rules, settings: TextSettings, min_texts: int
) -> tuple[pa.Table, np.ndarray, Shards[Units]]:
    """Return the rows of all units, which of them can be terms, and the shards with their phrases joined."""
    rows, may_be_term = _unit_rows(words.key, 0), words.is_term
    negation = pc.index(words.key, NEGATION).as_py()
    for round_ in range(1, PHRASE_ROUNDS * settings.phrases + 1):
        may_join = ~_is_in(rows["key"], wanted)
        phrases = find_phrases(units, may_be_term, may_join, rules, settings.phrase_threshold, min_texts, negation)
        left, _, right = unpack(phrases.pair)
        keys = pc.binary_join_element_wise(rows["key"].take(left), rows["key"].take(right), " ")
        rows = pa.concat_tables([rows, _unit_rows(keys, round_, phrases)])
        may_be_term = np.append(may_be_term, np.ones(len(keys), dtype=bool))
        units = units.map(partial(join_phrases, phrases=phrases)).kept()
    variants = pa.concat_arrays([words.variants, pa.nulls(len(rows) - len(words.key), words.variants.type)])
    return rows.append_column("variants", variants), may_be_term, units


def _count_keys(
    shards: Shards[tuple[pa.Table, Units]], key_of_unit: np.ndarray, n_keys: int, rules: Rules
) -> tuple[np.ndarray, pa.Table]:
    """Return how many texts hold each key, and the votes for its spellings."""
    texts = np.zeros(n_keys, dtype=np.int64)

    def count(shard: tuple[pa.Table, Units]) -> tuple[np.ndarray, pa.Table]:
        votes = count_spellings(*shard, key_of_unit, rules.oblique)
        return texts_per_item(shard[1].text, key_of_unit[shard[1].unit], n_keys), votes

    def tally(counted: tuple[np.ndarray, pa.Table]) -> pa.Table:
        np.add(texts, counted[0], out=texts)
        return counted[1]

    return texts, add_up(map(tally, shards.map(count)), ["term", "spelling"])


def learn_vocabulary(
    whole: Shards[pa.Table], lang: str, settings: TextSettings, unit: str = "document", all_short: bool = False
) -> tuple[Vocabulary, Shards[pa.Table]]:
    """Return the vocabulary, and the shards as `Vocabulary.encode` gives them.

    With `all_short`, and where the `unit` is the sentence, texts of any length are read as short ones.
    """
    by_sentence = unit == "sentence"
    rules, most = rules_for(lang), most_rows(whole)
    tokens = whole.map(lambda shard: without_terms(shard, surplus(shard, most))).kept()
    typed = user_terms(settings, rules)
    wanted = dict(zip(word_keys(pa.array(list(typed), pa.string())).to_pylist(), typed.values(), strict=True))
    counts = add_up(tokens.map(partial(count_words, all_short=all_short or by_sentence)), ["word"])
    totals, counts = counts.filter(pc.field("word").is_null()).to_pylist()[0], counts.drop_null()
    n_texts, is_plain = totals["texts"], not settings.reads_all_words
    is_short = not is_plain and totals["short_texts"] >= SHORT_SHARE * n_texts
    min_texts = settings.min_texts or fewest_texts(n_texts)
    # Rarer nouns are too few to place in the graph, but they help to place their texts.
    floor = settings.min_texts or min(min_texts, max(RARER, min_texts // RARER))
    counts_as = {} if is_plain else _variants(tokens, counts, wanted, rules, is_short and settings.merge_inflections)
    words = choose_words(counts, floor, list(wanted), counts_as, is_short)
    words = _with_negation(words) if is_short else words
    index = WordIndex.of(words.key, words.variants, rules if is_short else None)

    sentences, recurring = tokens.map(Sentences.of).kept(), NO_SENTENCES
    if not settings.keep_boilerplate:
        # Among sentences, one that many write is a theme, and a signature could spoil no topic but its own.
        fewest = max(min_texts, n_texts // 2) if by_sentence else min_texts
        recurring = recurring_sentences(add_up_frequent(sentences.map(count_sentences)), fewest, settings.version)
    connectors = pa.array(rules.connectors, pa.string())

    def units_of(shard: tuple[pa.Table, Sentences]) -> Units:
        n_tokens = len(shard[0]) - int(np.count_nonzero(surplus(shard[0], most)))
        return replace(word_units(*shard, index, connectors, recurring), n_tokens=n_tokens)

    units = tokens.beside(sentences).map(units_of).kept()
    rows, may_be_term, units = _learn_phrases(units, words, wanted, rules, settings, min_texts)

    # Phrases of the same words are one term, whichever connectors or rounds joined them.
    key_of_unit, keys = codes_and_values(rows["key"])
    texts, votes = _count_keys(tokens.beside(units), key_of_unit, len(keys), rules)
    is_term = (texts >= floor) & (texts <= settings.max_share * n_texts) | _is_in(keys, wanted) & (texts > 0)
    is_term[key_of_unit[~may_be_term]] = False
    kept = np.flatnonzero(is_term)
    if not len(kept):
        raise NoTopicsError(
            f"No terms: of {n_texts:,} distinct texts with words, no {'word' if is_short else 'noun'} is in at least "
            f"{floor} and at most {settings.max_share:.0%}. Add more documents, or check their language."
        )
    term_id = np.where(is_term, run_numbers(is_term), -1)
    spellings = map(wanted.get, keys.take(kept).to_pylist(), commonest_spellings(votes, kept))
    terms = {
        "term_id": term_id[kept],
        "key": keys.take(kept),
        "spelling": pa.array(spellings, pa.string()),
        "n_texts": texts[kept],
        "in_graph": texts[kept] >= min_texts,
    }
    if is_short:
        terms |= {"language": pa.repeat(lang, len(kept)), "by_sentence": pa.repeat(by_sentence, len(kept))}
        terms["is_typed"] = _is_in(keys.take(kept), wanted)
    vocabulary = Vocabulary(
        rows.append_column("term_id", pa.array(term_id[key_of_unit])).combine_chunks(),
        pa.table(terms),
        pa.table({"word": connectors}),
        recurring,
    )

    def completed(pair: tuple[pa.Table, pa.Table]) -> pa.Table:
        """Encode the whole of the texts that were only sampled."""
        shard, uses = pair
        if not len(hashes := outsize_texts(shard, most)):
            return uses
        both = [uses.filter(~pc.field("text_hash").isin(hashes)), vocabulary.encode(rows_of(shard, hashes))]
        return rows_of(pa.concat_tables(both).combine_chunks())

    return vocabulary, whole.beside(tokens.beside(units).map(lambda shard: vocabulary.term_uses(*shard))).map(completed)
