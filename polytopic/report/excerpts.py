"""A short, masked passage of each typical document, with the places of the topics' terms in it."""

import unicodedata
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from polytopic.report.masking import masked
from polytopic.text.vocabulary import Vocabulary

# In characters. The passage is the most telling one near the start of the text.
LENGTH, _SEARCHED, _LONGEST_CONTACT = 340, 800, 80
_SENTENCE_START = regex.compile(r"(?<=[.!?।] )")
_WORD_PART = regex.compile(r"[\p{L}\p{M}\p{N}]")
_SPAN = pa.struct({"start": pa.int32(), "stop": pa.int32(), "topic_id": pa.int32()})
_SCHEMA = pa.schema(
    {"topic_id": pa.int32(), "rank": pa.int32(), "doc_id": pa.string(), "text": pa.string(), "spans": pa.list_(_SPAN)}
)

# Given texts and their hashes, returns their token table.
Analyse = Callable[[pa.Array, np.ndarray], pa.Table]
Use = tuple[int, int, int]


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + " …"


def _opening(text: str) -> str:
    """Mask more than is kept, so that no cut leaves half of an address or number unrecognised."""
    most = _SEARCHED + _LONGEST_CONTACT
    start = " ".join(text.split(maxsplit=most)[:most])
    safe = masked(unicodedata.normalize("NFC", start[:most]))
    return _cut(safe, max(len(safe) - _LONGEST_CONTACT, 0)) if len(start) > most else safe


def _find_word(text: str, word: str, start: int) -> int:
    while (start := text.find(word, start)) >= 0:
        if not (start and _WORD_PART.match(text, start - 1)) and not _WORD_PART.match(text, start + len(word)):
            break
        start += 1
    return start


def _uses(texts: Sequence[str], analyse: Analyse, vocabulary: Vocabulary, wanted: np.ndarray) -> list[list[Use]]:
    """Return, for each text, the start, stop and id of each use of a wanted term."""
    tokens = analyse(pa.array(texts, pa.large_string()), np.arange(len(texts), dtype=np.uint64))
    units = vocabulary.units_in(tokens)
    term = vocabulary.units["term_id"].to_numpy()[units.unit]
    kept = np.isin(term, wanted)
    forms = tokens["form"].cast(pa.string())
    first, last = units.first_token[kept], units.last_token[kept]
    columns = tokens["text_hash"].take(first), forms.take(first), forms.take(last), last > first, term[kept]
    found: list[list[Use]] = [[] for _ in texts]
    for row, opening, closing, is_phrase, term_id in zip(*(pa.array(c).to_pylist() for c in columns), strict=True):
        text, uses = texts[row], found[row]
        start = _find_word(text, opening, uses[-1][1] if uses else 0)
        end = _find_word(text, closing, start + len(opening)) if is_phrase else start
        if min(start, end) >= 0:
            uses.append((start, end + len(closing), term_id))
    return found


def _passage(text: str, marks: list[Use], topic_id: int) -> dict[str, Any]:
    def own_marks(start: int) -> int:
        return sum(start <= at and stop <= start + LENGTH and topic == topic_id for at, stop, topic in marks)

    starts = [0, *(found.start() for found in _SENTENCE_START.finditer(text, endpos=max(len(text) - LENGTH + 60, 0)))]
    start = max(starts, key=own_marks) if len(text) > LENGTH else 0
    passage, lead = _cut(text[start:], LENGTH), "… " * (start > 0)
    end, shift = start + len(passage.removesuffix(" …")), len(lead) - start
    spans = [(at + shift, stop + shift, topic) for at, stop, topic in marks if start <= at and stop <= end]
    return {"text": lead + passage, "spans": spans}


def excerpts(
    typical: pa.Table,
    texts: Mapping[int, str],
    analyse: Analyse,
    vocabulary: Vocabulary,
    terms_of: Mapping[int, np.ndarray],
    main_topic_of: dict[int, int],
) -> pa.Table:
    """Return topic_id, rank, doc_id, text and spans for the `typical` rows, whose `texts` are given by hash.

    A span is marked with the row's topic if it is one of that topic's terms, else with the term's main topic.
    """
    hashes = pc.unique(typical["text_hash"]).to_pylist()
    if not hashes:
        return _SCHEMA.empty_table()
    openings = [_opening(texts[text_hash]) for text_hash in hashes]
    uses = _uses(openings, analyse, vocabulary, np.concatenate(list(terms_of.values())))
    by_hash = dict(zip(hashes, zip(openings, uses, strict=True), strict=True))

    def rows() -> Iterator[dict[str, Any]]:
        for row in typical.to_pylist():
            text, found = by_hash[row["text_hash"]]
            topic_of = ChainMap(dict.fromkeys(terms_of[row["topic_id"]].tolist(), row["topic_id"]), main_topic_of)
            marks = [(start, stop, topic_of[term]) for start, stop, term in found if term in topic_of]
            yield row | _passage(text, marks, row["topic_id"])

    return pa.Table.from_pylist(list(rows()), _SCHEMA)
