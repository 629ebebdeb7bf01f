"""Which texts may be mail. Arrow decides that for all at once, so that Python need read only a few."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.text.mail_patterns import LABELS, QUOTE_MARK, REPLY_MARK, RULE, WORD, first_names
from polytopic.text.phrasebook import Phrasebook, read_phrases
from polytopic.text.searching import Searcher

# In bytes.
_HEAD = 250
_TAIL = 400
_TO_THE_END = 2**40
_FIRST_WORD = re.compile(WORD)
# Unquoted lines, of which the last has a run of five words that is no title or address.
_UNQUOTED = r"[^\s>|&:#}\]%$+*=-][^\n]*"
_PROSE = rf"\n\s*(?:{_UNQUOTED}\n\s*)*{_UNQUOTED}(?: [^\s!-@A-Z]\S*){{5}}"


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.array(pc.match_substring_regex(texts, pattern))


def _cut(texts: pa.Array, start: int, stop: int) -> pa.Array:
    """Slice by bytes, since to count characters is slow. RE2 passes over a character that is cut in two."""
    return pc.binary_slice(texts.view(pa.large_binary()), start, stop).view(pa.large_string())


def _opens_line(phrases: Phrasebook) -> str:
    greeting, label = phrases.any_of("greetings", "salutations"), phrases.any_of(*LABELS)
    return rf"(?:(?i:{greeting})(?:[^a-z]|$)|(?i:{label}[ \xa0*]*:|{phrases.any_of('separators')}))"


def _ending(phrases: Phrasebook) -> str:
    certain, closing = phrases.any_of("sign_offs", "footers"), phrases.any_of("closings")
    return rf"(?:(?i:{certain})|(?i:{closing})(?:[^ a-z]| [^a-z]| ?$))"


def _by_ends(texts: pa.Array, phrases: Phrasebook) -> np.ndarray:
    """Find a greeting or an introduction at the start, or a sign-off at the end."""
    opening = rf"^[\s*¡#-]*(?:{_opens_line(phrases)}|(?i:{phrases.any_of('openings', 'lead_ins')}))"
    named = rf"^\s*(?i:{phrases.any_of('before_names')}) [^ -@a-z]"
    head = rf"{opening}|{named}|(?:^|\s)(?i:{phrases.any_of('introductions')})"
    marked = _matches(_cut(texts, 0, _HEAD), head)
    return marked | _matches(_cut(texts, -_TAIL, _TO_THE_END), rf"[\s.!?,।]{_ending(phrases)}")


def _by_first_name(texts: pa.Array, searcher: Searcher, lang: str) -> np.ndarray:
    """Find a start such as "Tom, my card"."""
    marked = searcher.holding({r"^\s*[^\s!-@a-z][^\s,]+(?: [^\s!-@a-z][^\s,]*)?, ": ","})
    if marked.any():
        heads = pc.utf8_slice_codeunits(texts.filter(marked), 0, _HEAD).to_pylist()
        words = (_FIRST_WORD.search(head.lower()) for head in heads)
        marked[marked] = [word is not None and word[0] in first_names(lang) for word in words]
    return marked


def _by_lines(texts: pa.Array, phrases: Phrasebook) -> np.ndarray:
    """Find a line of a mail's frame, a quote, or a first or last line that may be a name."""
    marked = _matches(texts, rf"\n[ \t*¡#-]*(?:{_opens_line(phrases)}|{_ending(phrases)}|>|-- ?\n)")
    marked |= _matches(texts, r"^[\s*¡]*\S+(?: \S+){0,3},[ \t]*\n")
    return marked | _matches(_cut(texts, -_TAIL, _TO_THE_END), r",[ \t]*\n[^\n]+\s*$")


def _by_thread(texts: pa.Array, phrases: Phrasebook) -> np.ndarray:
    """Find the start of an earlier mail, which may stand within a line."""
    said, separator = phrases.any_of("wrote", "senders"), phrases.any_of("separators")
    return _matches(texts, rf"(?i)\s{said}[ \xa0]?:|[>)]:|:[ \t]*\n|{RULE} ?{separator}")


def _are_posts(texts: pa.Array, phrases: Phrasebook) -> np.ndarray:
    """Find texts that plainly answer below a quote, and have no greeting, headers, footer or earlier mail."""
    marked = _matches(texts, rf"\n[ \t]*\|?>[^\n]*{_PROSE}")
    # Other marks start a quote only below the line that says whom it quotes.
    other_quote = rf"{phrases.any_of('wrote')}:\n+(?:[ \t]*{QUOTE_MARK}[^\n]*\n+)*[ \t]*{QUOTE_MARK}[^\n]*"
    marked[~marked] = _matches(texts.filter(~marked), other_quote + _PROSE)
    if marked.any():
        texts = texts.filter(marked)
        opening = rf"^(?i:\s*{REPLY_MARK}[^\n]*\n)?[\s*¡]*{_opens_line(phrases)}"
        line = rf"{phrases.any_of('senders')}[ \xa0*]*:|{phrases.any_of('separators', 'footers')}"
        marked[marked] = ~(_matches(texts, opening) | _matches(texts, rf"(?i)\n(?:[ \t]|{RULE})*(?:{line})"))
    return marked


def may_be_mail(texts: pa.Array, lang: str) -> np.ndarray:
    """Mark the texts that show a sign of mail. A post in a discussion stays whole, and so is not marked."""
    texts = (texts.fill_null("") if texts.null_count else texts).cast(pa.large_string())
    phrases, searcher = read_phrases("mail", lang).narrowed_to(texts), Searcher(texts)
    marked = _by_ends(texts, phrases) | _by_first_name(texts, searcher, lang)

    # A pattern with a fixed first character is found quickly, so these choose the texts for the slower ones.
    has_lines = searcher.holding({r"\n": "\n"})
    if (undecided := has_lines & ~marked).any():
        chosen = texts.filter(undecided)
        marked[undecided] = _by_lines(chosen, phrases.narrowed_to(chosen))
    may_quote = searcher.holding({"@": "@", r":(?: ?\d|[ \t]*\n)": ":", "--": "-"})
    if (may_quote := may_quote & ~marked).any():
        chosen = texts.filter(may_quote)
        marked[may_quote] = _by_thread(chosen, phrases.narrowed_to(chosen))
    if (may_be_post := marked & has_lines).any():
        chosen = texts.filter(may_be_post)
        marked[may_be_post] = ~_are_posts(chosen, phrases.narrowed_to(chosen))
    return marked
