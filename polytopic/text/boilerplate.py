"""Signatures, disclaimers and quoted replies: sentences that recur across texts which differ otherwise."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values, positions_in, ranges, run_numbers, run_starts
from polytopic.text.tokenise import ends_sentence
from polytopic.text.words import texts_per_item

FEWEST_TEXTS = 5
# In tokens. Writers hit on the same short sentence by themselves, above all on the one that states their business.
SHORTEST_PASSAGE, SHORTEST_OPENING = 9, 14
# In tokens: "Good day to you, Mr John Evans,".
LONGEST_ADDRESS = 9
# A text keeps whatever is less than this many times as common as its most particular sentence.
COMMONER = 2
NO_SENTENCES = pa.schema([("fingerprint", pa.uint64()), ("texts", pa.int64())]).empty_table()
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _hash_words(words: pa.Array) -> np.ndarray:
    joined = pc.binary_join_element_wise(words.cast(pa.string()), "", " ")
    lengths = pc.binary_length(joined).to_numpy()
    letters = np.frombuffer(joined.buffers()[2] or b"", np.uint8, lengths.sum())
    powers = np.cumprod(np.full(lengths.max(initial=0), _MULTIPLIER))
    hashes = np.add.reduceat(letters * powers[ranges(np.zeros_like(lengths), lengths)], np.cumsum(lengths) - lengths)
    return hashes ^ hashes >> np.uint64(29)


@dataclass(frozen=True)
class Sentences:
    """A shard's sentences that have terms. Those with the same terms in the same order have one `fingerprint`."""

    fingerprint: np.ndarray
    text: np.ndarray
    first_token: np.ndarray
    n_tokens: np.ndarray
    n_terms: np.ndarray

    @staticmethod
    def of(tokens: pa.Table) -> "Sentences":
        text_hash = tokens["text_hash"].to_numpy()
        first = np.flatnonzero(run_starts(text_hash, tokens["sentence"].to_numpy()))
        term, terms = codes_and_values(tokens["term"])
        place = np.flatnonzero(term >= 0)
        first_term = np.searchsorted(place, first)
        n_terms = np.diff(first_term, append=len(place))
        kept = n_terms > 0
        word = _hash_words(terms).take(term.take(place))
        before = np.roll(word, 1)
        before[first_term[kept]] = 0
        fingerprint = np.add.reduceat(word * (before * _MULTIPLIER | np.uint64(1)), first_term[kept])
        n_tokens = np.diff(first, append=len(term))
        text = run_numbers(run_starts(text_hash[first[kept]]))
        return Sentences(fingerprint, text, first[kept], n_tokens[kept], n_terms[kept])


def count_sentences(sentences: Sentences) -> pa.Table:
    """Count the texts that hold each sentence."""
    distinct, sentence = np.unique(sentences.fingerprint, return_inverse=True)
    return pa.table({"fingerprint": distinct, "texts": texts_per_item(sentences.text, sentence, len(distinct))})


def recurring_sentences(counts: pa.Table, min_texts: int, version: int) -> pa.Table:
    """Keep the counts that can make a sentence boilerplate. From version 2 of the rules, a column says which apply."""
    kept = counts.filter(pc.field("texts") >= max(min_texts, FEWEST_TEXTS)).sort_by("fingerprint").combine_chunks()
    return kept.append_column("version", pa.array(np.full(len(kept), version, np.int8))) if version > 1 else kept


def _only_name_someone(tokens: pa.Table, sentences: Sentences) -> np.ndarray:
    """Mark the short sentences that end in a comma, as a greeting does, or whose terms are names."""
    rows = np.flatnonzero(sentences.n_tokens <= LONGEST_ADDRESS)
    first, lengths = sentences.first_token[rows], sentences.n_tokens[rows]
    short = tokens.select(["form", "pos", "term"]).take(ranges(first, lengths))
    forms, ends = short["form"].cast(pa.string()), np.cumsum(lengths)
    is_capital = pc.utf8_is_upper(pc.utf8_slice_codeunits(forms, 0, 1))
    is_name = pc.or_(is_capital, pc.equal(short["pos"].cast(pa.string()), "PROPN"))
    is_other_term = np.asarray(pc.and_not(short["term"].is_valid(), is_name))
    n_other_terms = np.bincount(np.repeat(np.arange(len(rows)), lengths), is_other_term, len(rows))
    marked = np.zeros(len(sentences.text), dtype=bool)
    marked[rows] = (n_other_terms == 0) | np.asarray(pc.equal(forms, ","))[ends - 1]
    return marked


def find_boilerplate(tokens: pa.Table, sentences: Sentences, recurring: pa.Table, is_word: np.ndarray) -> np.ndarray:
    """Mark the tokens of recurring passages. `is_word` marks those that the vocabulary knows."""
    found = positions_in(sentences.fingerprint, recurring["fingerprint"].to_numpy())
    marked = np.zeros(len(tokens), dtype=bool)
    if (found < 0).all():
        return marked
    texts = np.append(recurring["texts"].to_numpy(), 1)[found]
    # A greeting by name is particular too, but is not what a text is about.
    has_words = np.logical_or.reduceat(is_word, sentences.first_token)
    substance = has_words.astype(np.int8) + (has_words & (sentences.n_terms > 1))
    if "version" in recurring.column_names:
        substance[_only_name_someone(tokens, sentences)] = 0
    opens = run_starts(sentences.text)
    first = np.flatnonzero(opens)
    is_body = substance == np.maximum.reduceat(substance, first)[sentences.text]
    rarest = np.minimum.reduceat(np.where(is_body, texts, texts.max()), first)
    recurs = (texts >= COMMONER * rarest[sentences.text]) & (~opens | (sentences.n_tokens >= SHORTEST_OPENING))

    rows = np.flatnonzero(recurs)
    passage = run_numbers(run_starts(recurs, sentences.text)[rows])
    last = tokens["form"].take(sentences.first_token[rows] + sentences.n_tokens[rows] - 1).cast(pa.string())
    # The lines of a signature are short, but have no closing mark.
    is_line = ~ends_sentence(last) & (sentences.n_terms[rows] > 1)
    is_long = np.bincount(passage, sentences.n_tokens[rows]) >= SHORTEST_PASSAGE
    rows = rows[(is_long | (np.bincount(passage, is_line) > 0))[passage]]
    marked[ranges(sentences.first_token[rows], sentences.n_tokens[rows])] = True
    return marked
