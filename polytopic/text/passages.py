"""Where each sentence of the writer's own words lies in the original text."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import ranges, run_starts
from polytopic.settings import TextSettings
from polytopic.text.context import SIGN_OFFS
from polytopic.text.mail import blank_mail
from polytopic.text.markup import strip_markup
from polytopic.text.rules import Rules, rules_for
from polytopic.text.tokenise import tokenise_plain

_SCHEMA = pa.schema({"doc": pa.int32(), "start": pa.int32(), "stop": pa.int32()})
# Each byte has several positions kept for it, so this bounds the memory.
_BYTES_AT_ONCE = 4_000_000
# UTF-8 never has these bytes, so they can mark a match, its replacement and the end of that.
_MATCH, _REPLACEMENT, _DONE = 0xFD, 0xFE, 0xFF
_IS_SPACE = np.isin(np.arange(256), list(b" \t\n\v\f\r"))


def _bytes(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the bytes of all texts in a row, and the offsets of the texts."""
    offsets = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return np.frombuffer(texts.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


class _Origins:
    """Follows replacements. `position` has, for each byte of the changed texts, where it stood at first."""

    def __init__(self, texts: pa.Array) -> None:
        self._lengths = np.diff(_bytes(texts)[1])
        self.position = np.arange(self._lengths.sum())

    def follow(self, chosen: pa.Array, texts: pa.Array, pattern: str, replacement: str) -> None:
        marks = b"%c\\0%c%s%c" % (_MATCH, _REPLACEMENT, replacement.encode(), _DONE)
        marked, offsets = _bytes(pc.replace_substring_regex(texts, pattern, marks))
        opens, turns, closes = (np.flatnonzero(marked == mark) for mark in (_MATCH, _REPLACEMENT, _DONE))
        if not len(opens):
            return
        n_old, n_new = turns - opens - 1, closes - turns - 1
        is_old, is_new = marked < _MATCH, marked < _MATCH
        is_old[ranges(turns + 1, n_new)] = is_new[ranges(opens + 1, n_old)] = False
        source = np.cumsum(is_old) - 1
        # A replacement repeats the start or the end of its match, on either side of the white space that it puts in.
        place = ranges(np.zeros_like(n_new), n_new)
        new, match = ranges(turns + 1, n_new), np.repeat(np.arange(len(opens)), n_new)
        from_start = opens[match] + 1 + np.minimum(place, n_old[match] - 1)
        from_end = np.maximum(turns[match] - n_new[match] + place, opens[match] + 1)
        differences = np.cumsum(np.append(0, marked[new] != marked[from_start]))
        is_in_prefix = differences[1:] == differences[np.arange(len(new)) - place]
        source[new] = source[np.where(is_in_prefix, from_start, from_end)]

        rows, lengths = np.asarray(chosen), self._lengths.copy()
        lengths[rows] = np.diff(np.append(0, np.cumsum(is_new))[offsets])
        was_chosen, is_chosen = np.repeat(rows, self._lengths), np.repeat(rows, lengths)
        position = np.empty(len(is_chosen), np.intp)
        position[~is_chosen] = self.position[~was_chosen]
        position[is_chosen] = self.position[was_chosen][source[is_new]]
        self.position, self._lengths = position, lengths


def _chunk_spans(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the start and stop of the chunks that `Tokens.chunk` numbers."""
    is_space = _IS_SPACE[data]
    is_edge = np.ones(len(data) + 1, dtype=bool)
    is_edge[1:-1] = is_space[1:] | is_space[:-1]
    is_edge[offsets] = True
    in_chunk = ~is_space | (data == ord("\n"))
    return np.flatnonzero(in_chunk & is_edge[:-1]), np.flatnonzero(in_chunk & is_edge[1:]) + 1


def _sentences(plain: pa.Array, rules: Rules) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each sentence's text, start and stop. Positions count the bytes of all texts in a row."""
    tokens, (data, offsets) = tokenise_plain(plain, rules, with_chunks=True), _bytes(plain)
    chunk, first = np.asarray(tokens.chunk), np.flatnonzero(tokens.starts_sentence)
    chunk_start, chunk_stop = _chunk_spans(data, offsets)
    start, stop = chunk_start[chunk[first]], chunk_stop[chunk[np.append(first[1:], len(chunk))[: len(first)] - 1]]

    # Where no space parts two sentences, look for the tokens in their chunk. A repaired one may not be there.
    inner = 1 + np.flatnonzero(chunk[first[1:]] == chunk[first[1:] - 1])
    forms, written = tokens.forms.cast(pa.binary()).to_pylist() if len(inner) else [], data.tobytes()
    for sentence, token in zip(inner.tolist(), np.searchsorted(chunk, chunk[first[inner]]).tolist(), strict=True):
        at, end = max(start[sentence], start[sentence - 1]), chunk_stop[chunk[token]]
        for form in tokens.form[max(token, first[sentence - 1]) : first[sentence]].tolist():
            if (found := written.find(forms[form], at, min(end, at + len(forms[form]) + 200))) >= 0:
                at = found + len(forms[form])
        stop[sentence - 1] = start[sentence] = at

    # Chunks may start or end with spaces that are not ASCII.
    edges = pa.py_buffer(np.append(np.column_stack([start, stop]), len(data)).astype(np.int64))
    sentences = pa.LargeStringArray.from_buffers(2 * len(start), edges, pa.py_buffer(written))[::2]
    start, stop = (
        stop - pc.binary_length(pc.utf8_ltrim_whitespace(sentences)).to_numpy(),
        start + pc.binary_length(pc.utf8_rtrim_whitespace(sentences)).to_numpy(),
    )
    return tokens.doc[first][start < stop], start[start < stop], stop[start < stop]


def _passages_of(texts: pa.Array, first_doc: int, rules: Rules, settings: TextSettings) -> pa.Table:
    origins, plain = _Origins(texts), texts
    if settings.clean_posts:
        origins.follow(pa.array(np.ones(len(texts), dtype=bool)), texts, *SIGN_OFFS)
        plain = pc.replace_substring_regex(texts, *SIGN_OFFS)
    plain = strip_markup(plain, rules, origins.follow)
    doc, start, stop = _sentences(blank_mail(plain, rules.lang) if settings.drops_mail else plain, rules)
    data, offsets = _bytes(texts)
    characters = np.append(0, np.cumsum(data & 0xC0 != 0x80))
    before = characters[offsets[doc]]
    start, stop = characters[origins.position[start]] - before, characters[origins.position[stop - 1] + 1] - before
    return pa.table([doc + first_doc, start, stop], names=_SCHEMA.names).cast(_SCHEMA)


def passages(texts: pa.Array, lang: str, settings: TextSettings) -> pa.Table:
    """Return a row per sentence that the built-in tokeniser finds, in order: doc, start and stop.

    `doc` is the position of the text, and `text[start:stop]` is the sentence as written, with any markup within it.
    Greetings, signatures and other parts of mail have no rows.
    """
    texts, rules = texts.cast(pa.large_string()).fill_null(""), rules_for(lang, settings.version)
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    batch = np.cumsum(pc.binary_length(texts).to_numpy()) // _BYTES_AT_ONCE
    edges = [*np.flatnonzero(run_starts(batch)).tolist(), len(texts)]
    parts = [_passages_of(texts[start:stop], start, rules, settings) for start, stop in pairwise(edges)]
    return pa.concat_tables([_SCHEMA.empty_table(), *parts]).combine_chunks()
