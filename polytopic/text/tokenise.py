"""Texts to tokens and sentences.

Arrow splits the texts on white space. Only the distinct chunks reach the regular expression, and
integer arrays spread its result over their uses.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from polytopic.arrays import codes_and_values, integers, ranges, run_numbers, run_starts
from polytopic.text.markup import DOMAINS, repair_chunks, strip_markup
from polytopic.text.rules import Rules
from polytopic.threads import once

_LINE_BREAK = "\u2028"
LINK = (
    r"(?:(?i:(?:https?|ftp)://|mailto:|www\.)|(?=[\w-]++\.\w)[A-Za-z0-9][a-z0-9.-]{0,80}"
    rf"\.(?:(?:{DOMAINS})\b(?![.-]\w|['’@])|[a-z]{{2,10}}(?=/\w)))"
    r"""(?:[^\s<>"]*[^\s<>".,;:!?)\]'’”…।])?"""
)
EMAIL = r"\w[\w.+%-]{0,63}+@\w[\w-]*+(?:\.\w[\w-]*+)*+"
_CLOSING_MARKS = ".!?…।॥|"
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*+"
_LONE_MARKS = r',;()\[\]{}<>="$^`~\\'
# In tokens. Wrapping makes lines of neither length.
_SHORT_LINE, _LONG_LINE = 5, 30


@dataclass(frozen=True)
class Tokens:
    """A row per token. `form` points into `forms`, the distinct tokens as written."""

    forms: pa.Array
    form: np.ndarray
    doc: np.ndarray
    starts_sentence: np.ndarray
    chunk: np.ndarray | None = None
    """On request, the number of each token's chunk. A chunk is a line feed, or what lies between ASCII spaces."""


@once
def _token_pattern(rules: Rules) -> regex.Pattern:
    clitic = rf"(?i:{'|'.join(rules.clitics) or '(?!)'})(?![\p{{L}}\p{{N}}])"
    joiner = "|".join([r"[-‐‑'’&_]", r"(?<=\p{Lu})\.(?=\p{Lu}{2})|\.(?=js\b)", *rules.joiners])
    alternatives = [
        r"\n",
        # Most tokens are plain words and marks, which need not try the rules below.
        rf"\p{{L}}[\p{{L}}\p{{M}}]*+(?=[\n!?{_LONE_MARKS}]|:\n)|[{_LONE_MARKS}%&*+/]|\.(?=\n)",
        r"""[A-Za-z0-9]++(?=[\n;!?()\[\]<>="])""",
        rf"(?=[\w+%-]++[.:@]\S)(?:{LINK}|{EMAIL})",
        r"@\w++(?:[.-]\w++)*+",
        r"(?<!\w):[a-z][a-z_]{1,30}+:(?!\w)",
        r"(?=[\p{L}\p{M}]{1,9}+\.)(?:(?:\p{L}\.){2,9}(?!\p{Ll})|\p{Lu}\.(?=\n)|(?i:\L<abbreviations>)\.)",
        *rules.whole_tokens,
        *([r"(?<![\w.])\.(?i:net)(?!\w)"] if rules.version > 1 else []),
        rf"(?<=[\p{{L}}\p{{N}}.]){clitic}",
        r"\d++(?:[.,:/]\d++)++\p{L}*+",
        rf"\#?{_WORD}(?:(?!{clitic})(?:{joiner}){_WORD})*+(?:(?<=\p{{L}})(?:\+\+|\#)(?!\w))?",
        r"[.!?]++|-++|\|++",
        rf"[^\s\p{{Cc}}\p{{Cf}}\p{{M}}]\p{{M}}*+|{_LINE_BREAK}",
    ]
    # A match takes many tokens, since other threads can run only while one is under way.
    return regex.compile(f"(?:({'|'.join(alternatives)})|.){{1,5000}}", abbreviations=rules.abbreviations.split())


def _split_chunks(chunks: pa.Array, rules: Rules) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """Return the distinct pieces of the chunks, all pieces in order, and how many each chunk has."""
    # Half of them are plain words, which are one piece.
    is_plain = np.asarray(pc.ascii_is_alpha(chunks)) & (integers(pc.binary_length(chunks)) > 1)
    others = chunks.filter(~is_plain)
    lines = pc.binary_join(pa.LargeListArray.from_arrays([0, len(others)], others), _large("\n"))[0].as_py()
    matches = _token_pattern(rules).finditer(repair_chunks(f"\n{lines}\n", rules), concurrent=True)
    found = [pa.array(match.captures(1), pa.string()) for match in matches]
    plain = chunks.filter(is_plain).cast(pa.string())
    pieces, forms = codes_and_values(pa.concat_arrays([*found, plain]))
    # The line feed came first, so its code is 0.
    feeds = np.flatnonzero(pieces == 0)[: len(others) + 1]
    first, lengths = np.empty(len(chunks), np.intp), np.ones(len(chunks), np.int32)
    first[is_plain], first[~is_plain] = np.arange(len(pieces) - len(plain), len(pieces)), feeds[:-1] + 1
    lengths[~is_plain] = np.diff(feeds) - 1
    return forms[1:], pieces.take(ranges(first, lengths)) - 1, lengths


def _large(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def ends_sentence(forms: pa.Array) -> np.ndarray:
    return np.asarray(pc.equal(pc.binary_length(pc.utf8_ltrim(forms, _CLOSING_MARKS)), 0))


def _sentence_ends(forms: pa.Array, pieces: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Mark the pieces that end a sentence. Quotes and brackets stay with the mark that they follow."""
    ends = ends_sentence(forms)[pieces]
    closes = pc.is_in(forms, pa.array(list("\"'’”“»«)]"))).to_numpy(zero_copy_only=False)[pieces]
    closes[(np.cumsum(lengths) - lengths)[lengths > 0]] = False
    for _ in range(2):
        moved = np.flatnonzero(ends[:-1] & closes[1:])
        ends[moved], ends[moved + 1] = False, True
    return ends


def _ending_breaks(forms: pa.Array, form: np.ndarray, breaks: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Mark the line breaks that end a sentence: those that are not there to wrap a paragraph."""
    previous = np.append(-1, breaks[:-1])
    first = np.flatnonzero(np.append(starts, True))
    text = np.searchsorted(first, breaks, side="right")
    length = breaks - np.maximum(previous + 1, first[text - 1])
    next_length = np.minimum(np.append(breaks[1:], len(form)), first[text]) - breaks - 1
    before, after = (form.take(breaks + step, mode="clip") for step in (-1, 1))
    goes_on = np.asarray(pc.utf8_is_lower(pc.utf8_slice_codeunits(forms.take(after), 0, 1)))
    introduces = np.asarray(pc.equal(forms.take(before), ":"))
    next_is_label = (next_length <= _SHORT_LINE) & ~ends_sentence(forms.take(form[breaks + next_length]))
    return (length == 0) | ~goes_on & ((length <= _SHORT_LINE) | (length >= _LONG_LINE) | introduces | next_is_label)


def tokenise(texts: pa.Array, rules: Rules) -> Tokens:
    """Split texts into tokens, once their markup is removed."""
    return tokenise_plain(strip_markup(texts, rules), rules)


def tokenise_plain(texts: pa.Array, rules: Rules, with_chunks: bool = False) -> Tokens:
    """Split texts into tokens. A sentence ends at its closing mark, a blank line or a line that stands alone."""
    split = pc.ascii_split_whitespace(pc.replace_substring(texts, "\n", f" {_LINE_BREAK} "))
    chunk, chunks = codes_and_values(split.flatten())
    forms, pieces, lengths = _split_chunks(chunks, rules)

    # A piece's lowest bit says whether it ends a sentence.
    marked = 2 * pieces + _sentence_ends(forms, pieces, lengths)
    by_chunk = pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), marked).take(chunk)
    marked, tokens_before = by_chunk.values.to_numpy(), by_chunk.offsets.to_numpy()[split.offsets.to_numpy()]
    form, ends = marked >> 1, (marked & 1).astype(bool)
    doc = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(tokens_before))

    is_token = form != pc.index(forms, _LINE_BREAK).as_py()
    breaks = np.flatnonzero(~is_token)
    starts = run_starts(doc)
    ends[breaks] = _ending_breaks(forms, form, breaks, starts)
    starts[1:] |= ends[:-1]
    # A sentence that would start at a line break starts after it. Of several in a row, the last always ends one.
    passed_on = breaks[starts[breaks]] + 1
    starts[passed_on[passed_on < len(starts)]] = True
    tokens = Tokens(forms, form[is_token], doc[is_token], starts[is_token])
    if not with_chunks:
        return tokens
    number = run_numbers(integers(pc.binary_length(chunks))[chunk] > 0)
    return replace(tokens, chunk=np.repeat(number, lengths[chunk])[is_token])
