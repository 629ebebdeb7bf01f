"""The writer's own words in mail and forms: without headers, contact fields, quoted mail and each message's frame."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from polytopic.text.letter import WORDS, Letter, Span
from polytopic.text.mail_patterns import QUOTE_MARK, REPLY_MARK, MailPatterns, mail_patterns
from polytopic.text.mail_signs import may_be_mail

# How far down a thread to look for a message that says something.
_MOST_MESSAGES = 5
_MOST_HEADERS = 8
_MOST_PASTED_LINES = 2
# In characters.
_LONGEST_FIELD = 300
_LONGEST_LABEL = 40
_NEXT_LINE = 12
_LONGEST_ATTRIBUTION = 400
_QUOTED_LINE = r"\n[ \t]*(?:>|&gt;|\|>)[^\n]*"
_QUOTED_LINES = re.compile(f"{_QUOTED_LINE}(?:{_QUOTED_LINE})*")
# Only in a text that says whom it quotes, since tables and lists start their lines with these too.
_QUOTED_IN_ANY_STYLE = re.compile(rf"(?:^[ \t]*{QUOTE_MARK}[^\n]*\n?)+", re.MULTILINE)
_REPLY_MARKS = re.compile(r"(?:[ \t]*(?:(?:re|fwd?|aw|wg|tr|rv|r|i)[ \xa0]?:|\[[^\]\n]{1,30}\]))*")
_TITLE = re.compile(rf"\s*(?:{REPLY_MARK} *)+([^\n]{{0,150}})\n")
_VALUE = re.compile(r"\s{0,4}[^\n]*")
# Not that of a time or a link.
_COLON = re.compile(r":(?<!\d:)(?!//)")


def _labels(letter: Letter) -> list[re.Match]:
    """Find the labels of headers and forms. Alone, "Phone:" or "Date:" may as well be the writer's own word."""
    found, end = [], 0
    for colon in _COLON.finditer(letter.text):
        start = max(end, colon.start() - _LONGEST_LABEL)
        start = max(start, letter.text.rfind("\n", start, colon.start()))
        label = next(letter.patterns.label.find(letter.lower, start, colon.end() + 2), None)
        end = max(colon.end(), label.end() if label else 0)
        if label:
            before = letter.text[max(label.start() - 4, 0) : label.start()].rstrip(" \t*")[-1:]
            if before in "\n|;" or not letter.text[label.start()].islower():
                found.append(label)
    if not found:
        return []
    first_word = word.start() if (word := WORDS.search(letter.text)) else 0
    is_close = [False, *(b.start() - a.end() < _LONGEST_FIELD for a, b in pairwise(found)), False]
    return [
        label
        for n, label in enumerate(found)
        if is_close[n]
        or is_close[n + 1]
        or (
            label.lastgroup in ("subjects", "bodies")
            and label.start() == first_word
            and letter.text[label.end() :][:1].isspace()
        )
    ]


def _header_blocks(letter: Letter, labels: list[re.Match]) -> Iterator[Span]:
    """Yield an empty span at each "From:" that another header follows, unless it is within a quote."""
    for n, (label, following) in enumerate(pairwise(labels)):
        is_close = following.start() - label.end() < _LONGEST_FIELD
        if label.lastgroup == "senders" and following.lastgroup in ("headers", "subjects") and is_close:
            before = letter.text[max(label.start() - _NEXT_LINE, 0) : label.start()].rpartition("\n")[2]
            # A journey has a "From:", a "To:" and a "Date:" too.
            has_subject = any(other.lastgroup == "subjects" for other in labels[n : n + _MOST_HEADERS])
            is_mail = has_subject or "@" in letter.text[label.end() : following.end() + _LONGEST_LABEL]
            if is_mail and not _QUOTED_IN_ANY_STYLE.match(before.rstrip("*")):
                yield label.start(), label.start()


def _attributions(letter: Letter) -> Iterator[Span]:
    """Yield the lines such as "On 3 May, Anna wrote:". A date, an address or a quote tells them from a story's."""
    end = 0
    for verb in letter.patterns.wrote.finditer(letter.lower):
        start = max(end, verb.start() - _LONGEST_ATTRIBUTION)
        line_start = max(letter.lower.rfind("\n", start, verb.start()) + 1, start)
        # Mail programs wrap this line once.
        wrapped_start = max(letter.lower.rfind("\n", start, max(line_start - 1, 0)) + 1, start)
        dates = [date.start() for date in letter.patterns.dated.finditer(letter.lower, wrapped_start, verb.start())]
        dates = [at for at in dates if at in (line_start, wrapped_start) or letter.text[at].isupper()]
        is_quoted = _QUOTED_IN_ANY_STYLE.search(letter.text, verb.end(), verb.end() + _NEXT_LINE)
        ends_line = not letter.text[verb.end() : verb.end() + 3].split("\n")[0].strip()
        has_address = "@" in letter.text[min([line_start, *dates[-1:]]) : verb.end()]
        if dates and (
            is_quoted or ends_line or has_address or re.search(r"\d:\d\d", letter.text[dates[-1] : verb.end()])
        ):
            yield dates[-1], (end := verb.end())
        elif ends_line and is_quoted and verb.start() - line_start < _LONGEST_ATTRIBUTION / 2:
            yield line_start, (end := verb.end())


def _without_fields(letter: Letter, labels: list[re.Match], start: int, stop: int) -> tuple[list[Span], list[Span]]:
    """Return a message's subjects, and the stretches of text between its fields."""
    labels = labels[bisect_left(labels, start, key=re.Match.start) : bisect_left(labels, stop, key=re.Match.start)]
    subjects, stretches = [], []
    for label, limit in zip(labels, [*(label.start() for label in labels[1:]), stop], strict=False):
        value = _VALUE.match(letter.text, label.end(), max(limit, label.end()))
        end = value.end() if value else label.end()
        is_short = end - label.end() < _LONGEST_FIELD
        if label.lastgroup == "bodies":
            end = label.end()
        elif label.lastgroup == "subjects":
            marks = _REPLY_MARKS.match(letter.lower, label.end(), end)
            subjects += letter.body(marks.end() if marks else label.end(), end)
        elif not (
            is_short
            and (letter.is_contact(label.end(), end) or len(letter.text[label.end() : end].split()) <= _words_in(label))
        ):
            continue
        stretches.append((start, label.start()))
        start, letter.is_mail = end, True
    return subjects, [*stretches, (start, stop)]


def _words_in(label: re.Match) -> int:
    """Return how many words a field may have if they are not capitalised. A date written out has most."""
    return 3 if label.lastgroup == "fields" else 9


def _message(letter: Letter, labels: list[re.Match], start: int, stop: int) -> tuple[list[Span], list[Span]]:
    """Return a message's subjects and its body."""
    subjects, stretches = _without_fields(letter, labels, start, stop)
    stretches = [stretch for stretch in stretches if WORDS.search(letter.text, *stretch)]
    # Fields such as "Phone:" also stand among the lines of a signature, which go on after them.
    body: list[Span] = []
    for n, stretch in enumerate(stretches):
        if not (
            n and body and WORDS.search(letter.text, body[-1][1], stretches[n - 1][1]) and letter.is_contact(*stretch)
        ):
            body += letter.body(*stretch)
    return subjects, body


def _without(spans: list[Span], start: int, stop: int) -> list[Span]:
    edges = [start]
    for first, last in sorted(spans):
        if edges[-1] <= first < stop:
            edges += [first, min(last, stop)]
    return list(zip(edges[::2], [*edges[1::2], stop], strict=True))


def _is_answered(letter: Letter, quotes: list[Span], attributions: list[Span], stop: int) -> bool:
    """Tell whether the writer goes on below a quote, which makes the quote part of what the text is about."""
    below = _without(quotes + attributions, quotes[0][0], stop)
    # Plain tests rule out the gaps between quotes, which are most of them.
    below = [span for span in below if letter.has_content([span])]
    bodies = (span for start, end in below for span in letter.body(max(start - 1, 0), end))
    return any(letter.has_content([span]) and not letter.is_contact(*span) for span in bodies)


def _unquoted(letter: Letter) -> Letter:
    """Return the letter with spaces for one level of quoting marks."""
    return Letter(re.sub(r"(?m)^[ \t]*(?:>|&gt;)", lambda mark: " " * len(mark[0]), letter.text), letter.patterns)


def _quotes(letter: Letter, attributions: list[Span], start: int) -> list[Span]:
    """Return each run of quoted lines."""
    # The line feed in front lets the first line match, and moves each match on by the line feed that it starts with.
    runs = _QUOTED_LINES.finditer(f"\n{letter.text}", start)
    quotes = [(run.start(), min(run.end(), len(letter.text))) for run in runs]
    if not quotes and attributions:
        below = attributions[0][1]
        if _QUOTED_IN_ANY_STYLE.search(letter.text, below, below + _NEXT_LINE):
            return [quote.span() for quote in _QUOTED_IN_ANY_STYLE.finditer(letter.text, below)]
    return quotes


def _separators(letter: Letter, start: int) -> list[Span]:
    """Return the lines such as "-----Original Message-----". Plain search rules out most texts."""
    if not letter.holds_any(letter.patterns.separator_beginnings, start, len(letter.text)):
        return []
    return [found.span() for found in letter.patterns.separator.finditer(letter.lower, start)]


def _is_pasted(letter: Letter, start: int, quote: Span) -> bool:
    """Tell whether the writer's sentence runs into a quote, as "I get this error:" or "The app shows" do."""
    above = letter.text[start : quote[0]].rstrip()
    words = above.rpartition("\n")[2].split()
    is_unfinished = len(words) > 2 and words[-1].isalpha() and words[-1].islower()
    return above.endswith(":") or (is_unfinished and letter.text.count("\n", *quote) <= _MOST_PASTED_LINES)


def _is_next_subject(letter: Letter, labels: list[re.Match], start: int, stop: int) -> bool:
    """Tell whether a span is only a title that the headers below it repeat, and so no message of its own."""
    for label in labels:
        if label.lastgroup == "subjects" and label.start() > stop:
            subject = letter.text[label.end() : label.end() + _LONGEST_FIELD].partition("\n")[0]
            return subject.strip() == letter.text[start:stop].strip()
    return False


def _own_spans(letter: Letter, start: int = 0, depth: int = 0) -> list[Span]:
    """Return the first message from `start` that says something, and the subjects down to it."""
    stop, labels = len(letter.text), _labels(letter)
    attributions = [span for span in _attributions(letter) if span[0] >= start] if ":" in letter.text else []
    quotes, separators = _quotes(letter, attributions, start), _separators(letter, start)
    if not (labels or attributions or quotes or separators):
        return letter.body(start, stop)

    # The message's own headers come before its first word.
    first_word = found.start() if (found := WORDS.search(letter.text, start)) else stop
    in_headers = any(label.start() == first_word and label.lastgroup != "bodies" for label in labels)
    headers = [span for span in _header_blocks(letter, labels) if span[0] > first_word]
    if headers and in_headers and not letter.has_content(_message(letter, labels, start, headers[0][0])[1]):
        headers = headers[1:]
    end, resumes = min([*separators, *headers], default=(stop, stop))
    quotes = [quote for quote in quotes if quote[0] < end]

    is_pasted = quotes and not attributions and _is_pasted(letter, start, quotes[0])
    is_answered = bool(quotes) and _is_answered(letter, quotes, attributions, end)
    if is_answered and not (in_headers or letter.patterns.greeting.match(letter.lower, first_word)):
        # A post in a discussion has no frame of one writer's, and who takes part in it says what it is about.
        return [(start, stop)]
    if is_pasted or is_answered:
        parts = [_message(letter, labels, *span) for span in _without(attributions, start, end)]
        return [span for subjects, body in parts for span in subjects + body]

    end, resumes = min([(end, resumes), *attributions, *((first, first) for first, _ in quotes[:1])])
    letter.is_mail |= end < stop
    subjects, body = _message(letter, labels, start, end)
    if end == stop or depth == _MOST_MESSAGES:
        return subjects + body
    if letter.has_content(body) and not _is_next_subject(letter, labels, start, end):
        return subjects + body
    return subjects + body + _own_spans(_unquoted(letter), resumes, depth + 1)


def _blanked(text: str, patterns: MailPatterns) -> str:
    letter = Letter(text, patterns)
    # A first line such as "Re: Lost card" is a subject without its label.
    title = _TITLE.match(letter.lower)
    own = [title.span(1), *_own_spans(letter, title.end())] if title else _own_spans(letter)
    for spans in (own, letter.pleasantries):
        if any(WORDS.search(text, *span) for span in spans):
            return _blank_between(text, spans)
    return text


def _blank_between(text: str, spans: list[Span]) -> str:
    pieces, end = [], 0
    for start, stop in [*sorted(spans), (len(text), len(text))]:
        if start > end:
            gap = text[end:start]
            n_bytes = len(gap.encode())
            # A blank line ends the sentence before the gap.
            pieces.append(gap if gap.isspace() else "\n\n".ljust(n_bytes)[:n_bytes])
        pieces.append(text[max(start, end) : stop])
        end = max(end, start, stop)
    return "".join(pieces)


def blank_mail(texts: pa.Array, lang: str) -> pa.Array:
    """Overwrite with white space what is not the writer's own words, in texts without markup.

    Every byte that stays keeps its position, and no text loses all of its words.
    """
    chosen = may_be_mail(texts, lang)
    if not chosen.any():
        return texts
    patterns = mail_patterns(lang)
    changed = [_blanked(text, patterns) for text in texts.filter(chosen).to_pylist()]
    return pc.replace_with_mask(texts, chosen, pa.array(changed, texts.type))
