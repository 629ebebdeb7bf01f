"""Learn a corpus's vocabulary from its tokens: nouns, names and phrases that are neither rare nor everywhere."""

import math
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import add_up, codes_and_values, run_numbers, run_starts
from polytopic.errors import NoTopicsError
from polytopic.settings import TextSettings
from polytopic.shards import Shards
from polytopic.text.matrices import count_matrix
from polytopic.text.phrases import Phrases, Units, find_phrases, join_phrases, unpack
from polytopic.text.rules import rules_for
from polytopic.text.spelling import commonest_spellings, count_spellings
from polytopic.text.vocabulary import Vocabulary, has_tag, word_units

PHRASE_ROUNDS = 2
# A word is kept wherever it stands if this share of its uses are nouns, which forgives the tagger's slips.
NOUN_SHARE = 0.3


def fewest_texts(n_texts: int) -> int:
    """Return the cut-off of Community Topic, 2(0.02 n)^(1 / ln 10), and at least 2."""
    return max(2, math.ceil(2 * (0.02 * n_texts) ** (1 / math.log(10))))


def _texts_per_item(text: np.ndarray, item: np.ndarray, n_items: int) -> np.ndarray:
    return np.bincount(count_matrix(text, item, n_items).indices, minlength=n_items)


def _count_words(tokens: pa.Table) -> pa.Table:
    """Count each word's uses and texts. The row without a word counts the texts that have any."""
    term, words = codes_and_values(tokens["term"])
    text = run_numbers(run_starts(tokens["text_hash"].to_numpy()))
    # A text without function words is a list of keywords, in which a tagger has no grammar to go by.
    is_prose = np.zeros(len(text) and text[-1] + 1, dtype=bool)
    is_prose[text[(term < 0) & has_tag(tokens, "ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")]] = True

    is_word = term >= 0
    term, text = term[is_word], text[is_word]
    is_noun = has_tag(tokens, "NOUN", "PROPN")[is_word] | ~is_prose[text]
    n = len(words) + 1
    texts = _texts_per_item(text, term, n)
    texts[-1] = run_starts(text).sum()
    counts = {
        "word": pa.concat_arrays([words, pa.nulls(1, words.type)]),
        "texts": texts,
        "uses": np.bincount(term, minlength=n),
        "as_noun": np.bincount(term[is_noun], minlength=n),
        "as_adjective": np.bincount(term[has_tag(tokens, "ADJ")[is_word] & ~is_noun], minlength=n),
    }
    return pa.table(counts)


def _unit_rows(keys: pa.Array, round_: int, phrases: Phrases | None = None) -> pa.Table:
    return pa.table(
        {
            "key": keys,
            "round": np.full(len(keys), round_, dtype=np.int8),
            "pair": phrases.pair if phrases else np.zeros(len(keys), dtype=np.int64),
            "strength": phrases.strength if phrases else np.zeros(len(keys)),
        }
    )


def learn_vocabulary(
    tokens: Shards[pa.Table], lang: str, settings: TextSettings
) -> tuple[Vocabulary, Shards[pa.Table]]:
    """Return the vocabulary, and the shards as `Vocabulary.encode` gives them."""
    counts = add_up(tokens.map(_count_words), ["word"])
    n_texts = counts.filter(pc.field("word").is_null())["texts"][0].as_py()
    min_texts = settings.min_texts or fewest_texts(n_texts)
    counts = counts.drop_null().filter(pc.field("texts") >= min_texts).sort_by("word")
    uses, as_noun, as_adjective = (counts[name].to_numpy() for name in ("uses", "as_noun", "as_adjective"))
    # Adjectives are no terms, but they are parts of phrases.
    eligible = as_noun + as_adjective >= NOUN_SHARE * uses
    words = counts["word"].filter(eligible).combine_chunks()
    is_noun = (as_noun >= NOUN_SHARE * uses)[eligible]

    connectors = pa.array(rules_for(lang).connectors, pa.string())
    units = tokens.map(partial(word_units, words=words, connectors=connectors)).kept()
    rows = _unit_rows(words, 0)
    for round_ in range(1, PHRASE_ROUNDS * settings.phrases + 1):
        phrases = find_phrases(units, is_noun, settings.phrase_threshold, min_texts)
        left, _, right = unpack(phrases.pair)
        keys = pc.binary_join_element_wise(rows["key"].take(left), rows["key"].take(right), " ")
        rows = pa.concat_tables([rows, _unit_rows(keys, round_, phrases)])
        is_noun = np.append(is_noun, np.ones(len(keys), dtype=bool))
        units = units.map(partial(join_phrases, phrases=phrases)).kept()

    # Phrases of the same words are one term, whichever connectors or rounds joined them.
    key_of_unit, keys = codes_and_values(rows["key"])

    def count_terms(shard: tuple[pa.Table, Units]) -> tuple[np.ndarray, pa.Table]:
        texts = _texts_per_item(shard[1].text, key_of_unit[shard[1].unit], len(keys))
        return texts, count_spellings(*shard, key_of_unit)

    texts = np.zeros(len(keys), dtype=np.int64)

    def tally(counted: tuple[np.ndarray, pa.Table]) -> pa.Table:
        np.add(texts, counted[0], out=texts)
        return counted[1]

    votes = add_up(map(tally, tokens.beside(units).map(count_terms)), ["term", "spelling"])
    is_term = (texts >= min_texts) & (texts <= settings.max_share * n_texts)
    is_term[key_of_unit[~is_noun]] = False
    kept = np.flatnonzero(is_term)
    if not len(kept):
        raise NoTopicsError(
            f"No terms: of {n_texts:,} distinct texts with words, no noun is in at least {min_texts} and at most "
            f"{settings.max_share:.0%}. Add more documents, or check their language."
        )
    term_id = np.where(is_term, run_numbers(is_term), -1)
    terms = {
        "term_id": term_id[kept],
        "key": keys.take(kept),
        "spelling": pa.array(commonest_spellings(votes, kept), pa.string()),
        "n_texts": texts[kept],
    }
    vocabulary = Vocabulary(
        rows.append_column("term_id", pa.array(term_id[key_of_unit])).combine_chunks(),
        pa.table(terms),
        pa.table({"word": connectors}),
    )
    return vocabulary, tokens.beside(units).map(lambda shard: vocabulary.term_uses(*shard))
