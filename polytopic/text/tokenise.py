"""Texts to tokens and sentences.

Arrow splits the texts on white space. Only the distinct chunks reach the regular expression, and
integer arrays spread its result over their uses.
"""

import html
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from polytopic.arrays import codes_and_values, ranges, run_starts
from polytopic.text.rules import Rules

PARAGRAPH = "\u2029"
LINK = (
    r"(?:(?:https?|ftp)://|www\.|[a-z0-9][a-z0-9.-]{0,80}\.(?:com|org|net|edu|gov|io|co\.uk|co\.in)\b(?![.-]\w))"
    r"""(?:[^\s<>"]*[^\s<>".,;:!?)\]'’”…।])?"""
)
EMAIL = r"\w[\w.+%-]{0,63}@\w[\w-]*+(?:\.\w[\w-]*+)*+"
_SENTENCE_END = r"^[.!?…।॥|]+$"
# Soft hyphens and joiners stand inside words; variation selectors belong to emoji.
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u00ad\u200c\u200d\u2060\ufeff]*+"


@dataclass(frozen=True)
class Tokens:
    """A row per token. `form` points into `forms`, the distinct tokens as written."""

    forms: pa.Array
    form: np.ndarray
    doc: np.ndarray
    starts_sentence: np.ndarray


@cache
def _token_pattern(rules: Rules) -> regex.Pattern:
    clitic = rf"(?i:{'|'.join(rules.clitics) or '(?!)'})(?![\p{{L}}\p{{N}}])"
    joiner = "|".join([r"[-‐‑'’&_]", r"(?<=\p{Lu})\.(?=\p{Lu}{2})", *rules.joiners])
    alternatives = [
        r"\n",
        r"""\p{L}[\p{L}\p{M}]*+(?=[,;:!?)"]*+\n)""",
        LINK,
        EMAIL,
        r"@\w++",
        r"(?=[\p{L}\p{M}]{1,9}+\.)(?:(?:\p{L}\.){2,9}(?!\p{Ll})|\p{Lu}\.(?=\n)|(?i:\L<abbreviations>)\.)",
        *rules.whole_tokens,
        rf"(?<=[\p{{L}}\p{{N}}.]){clitic}",
        r"\d++(?:[.,:/]\d++)++\p{L}*+",
        rf"\#?{_WORD}(?:(?!{clitic})(?:{joiner}){_WORD})*+(?:(?<=\p{{L}})(?:\+\+|\#)(?!\w))?",
        r"[.!?]++|-++|\|++",
        rf"[^\s\p{{Cc}}\p{{Cf}}\p{{M}}]\p{{M}}*+|{PARAGRAPH}",
    ]
    return regex.compile("|".join(alternatives), abbreviations=rules.abbreviations.split())


def _split_chunks(chunks: pa.Array, rules: Rules) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """Return the distinct pieces of the chunks, all pieces in order, and how many each chunk has."""
    lines = pc.binary_join(pa.LargeListArray.from_arrays([0, len(chunks)], chunks), _large("\n"))[0].as_py()
    # An entity may stand for a line feed, which must not pass for the end of a chunk.
    lines = regex.sub(r"&#?\w{2,8};", lambda entity: html.unescape(entity[0]).replace("\n", " "), lines)
    found = _token_pattern(rules).findall(unicodedata.normalize("NFC", f"\n{lines}\n"))
    pieces, forms = codes_and_values(pa.array(found, pa.string()))
    # The line feed came first, so its code is 0.
    lengths = np.diff(np.flatnonzero(pieces == 0)) - 1
    return forms[1:], pieces[pieces > 0] - 1, lengths[: len(chunks)]


def _large(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def _sentence_ends(forms: pa.Array, pieces: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Mark the pieces that end a sentence. Quotes and brackets stay with the mark that they follow."""
    ends = pc.match_substring_regex(forms, _SENTENCE_END).to_numpy(zero_copy_only=False)[pieces]
    closes = pc.is_in(forms, pa.array(list("\"'’”“»«)]"))).to_numpy(zero_copy_only=False)[pieces]
    closes[(np.cumsum(lengths) - lengths)[lengths > 0]] = False
    for _ in range(2):
        moved = np.flatnonzero(ends[:-1] & closes[1:])
        ends[moved], ends[moved + 1] = False, True
    return ends


def tokenise(texts: pa.Array, rules: Rules) -> Tokens:
    """Split texts into tokens. A sentence ends at its closing mark or at a blank line."""
    marked = pc.replace_substring_regex(texts, r"\n[ \t\r]*\n|\r\r", f" {PARAGRAPH} ")
    split = pc.ascii_split_whitespace(marked)
    chunk, chunks = codes_and_values(split.flatten())
    forms, pieces, lengths = _split_chunks(chunks, rules)

    piece = ranges((np.cumsum(lengths) - lengths)[chunk], lengths[chunk])
    form = pieces[piece]
    tokens_before = np.concatenate([[0], np.cumsum(lengths[chunk])])[split.offsets.to_numpy()]
    doc = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(tokens_before))

    is_break = form == pc.index(forms, PARAGRAPH).as_py()
    starts = run_starts(doc)
    starts[1:] |= (_sentence_ends(forms, pieces, lengths)[piece] | is_break)[:-1]
    return Tokens(forms, form[~is_break], doc[~is_break], starts[~is_break])
