"""The frame of a single message: its greeting, pleasantries, sign-off and signature."""

import re
from itertools import islice

from polytopic.text.mail_patterns import WORD, MailPatterns

Span = tuple[int, int]

# In characters, from the start and from the end of a message.
_GREETING_WITHIN = 300
_SIGN_OFF_WITHIN = 1500
# In words.
_LONGEST_NAME = 4
_LONGEST_ADDRESS = 7
_LONGEST_SIGNATURE_LINE = 10
_LONGEST_INLINE_SIGNATURE = 30
_MOST_SIGNATURE_LINES = 15

WORDS = re.compile(WORD)
_NEXT_WORD = re.compile(rf"[ \xa0\t]{{0,4}}(?:[/&] ?)?(@?{WORD})")
_CONTACT = re.compile(r"(?<!\S)(?=\S{0,80}?(?:[@\d]|www\.|://|\w\.[a-z]{2}))\S+")
_LEADING_MARKS = re.compile(r"[\s¡|*_=-]*")
_MARKS = re.compile(r"(?:[ \xa0\t,.!:;।–—~-]|(?<=[:;])\)|(?<=[:;]-)\))*")
_ADDRESS_ENDS = re.compile(r"[ \xa0\t]*(?:[,!:;।.]+|[-–—](?= |\n)|(?=\n)|$)")
_LINE_ENDS = re.compile(r"[ \xa0\t,!:.]*\n")
_LINES = re.compile(r"[^\n]+")
_NAME_ENDS = re.compile(r"[,|/(•;–—]| - ")
_UNKNOWN_SIGN_OFF = re.compile(r"(?<=[.!?] )(\w+)(?: [a-zà-ÿ]+){1,2}, (?=\w)")
_POSTSCRIPT = re.compile(r"\s*p\.? ?p?s\b")
_DELIMITER = re.compile(r"\n-- ?\n")


class Letter:
    """A text, with the means to find the writer's own words in any span of it."""

    def __init__(self, text: str, patterns: MailPatterns) -> None:
        self.text, self.patterns = text, patterns
        # The one letter whose lower case is longer would shift all positions.
        self.lower = text.replace("İ", "I").lower()
        self.is_mail = False
        """Whether anything has been found that makes a name on the last line a signature."""
        self.pleasantries: list[Span] = []
        """What has been left out, but is better than nothing."""
        self._found_signature = False

    def _words(self, start: int, stop: int) -> list[str]:
        return WORDS.findall(_CONTACT.sub(" ", self.text[start:stop]))

    def _is_stop_word(self, word: str) -> bool:
        word = word.lower().replace("’", "'")
        return word in self.patterns.stop_words or word.rpartition("'")[0] in self.patterns.stop_words

    def has_content(self, spans: list[Span]) -> bool:
        words = (word[0] for span in spans for word in WORDS.finditer(self.text, *span))
        return any(len(word) > 1 and word[0].isalpha() and not self._is_stop_word(word) for word in words)

    def _is_filler(self, word: str) -> bool:
        return bool(self.patterns.particle.fullmatch(word.lower()) or self.patterns.addressee.fullmatch(word.lower()))

    def is_name(self, words: list[str], most_uncapitalised: int = 0) -> bool:
        """Tell whether words can be a name: all capitalised, or else few and none of them a stop word."""
        own = [word for word in words if not self._is_filler(word)]
        if len(own) > _LONGEST_NAME or any(self.patterns.not_name.fullmatch(word.lower()) for word in own):
            return False
        # "Will" and "May" are names too, but only title case shows it.
        if all(
            word[0].isupper() and not (len(word) > 1 and word.isupper() and self._is_stop_word(word)) for word in own
        ):
            return True
        is_caseless = not any(word[0].isupper() or word[0].islower() for word in own)
        most = _LONGEST_NAME - 1 if is_caseless and most_uncapitalised else most_uncapitalised
        return len(own) <= most and not any(map(self._is_stop_word, own))

    def is_contact(self, start: int, stop: int) -> bool:
        """Tell whether a span holds only names, titles, numbers and addresses."""
        words = self._words(start, stop)
        others = [word for word in words if not (word[0].isupper() or self._is_filler(word))]
        is_shouted = self.text[start:stop].isupper() and any(map(self._is_stop_word, words))
        return not is_shouted and len(words) <= _LONGEST_INLINE_SIGNATURE and len(others) <= len(words) // 5

    def _following_words(self, start: int, stop: int) -> list[Span]:
        """Return the words up to the next mark. The full stop of a title or an initial is none."""
        found: list[Span] = []
        while len(found) <= _LONGEST_ADDRESS and (word := _NEXT_WORD.match(self.lower, start, stop)):
            title = self.patterns.addressee.fullmatch(word[1])
            is_short_form = len(word[1]) == 1 or bool(title and title.lastgroup == "titles" and len(word[1]) <= 4)
            start = word.end() + (is_short_form and self.lower.startswith(".", word.end(), stop))
            found.append(word.span(1))
        return found

    def _after_greeting(self, start: int, stop: int) -> int:
        """Return where the greeting at `start` ends, or `start` if there is none."""
        greeting = self.patterns.greeting.match(self.lower, start, stop)
        after = greeting.end() if greeting else start
        is_certain = bool(greeting and greeting.lastgroup == "greetings")
        spans = self._following_words(after, stop)
        words, end = [self.text[slice(*span)] for span in spans], spans[-1][1] if spans else after
        ends, line = _ADDRESS_ENDS.match(self.lower, end, stop), _LINE_ENDS.match(self.lower, end, stop)
        if not greeting:
            # A name and a comma address someone if the line ends there, or a pleasantry follows.
            if not (ends and ends[0].strip() == "," and words and self.is_name(words) and words[0][0].isupper()):
                return start
            if self.patterns.sign_off.match(self.lower, start, stop):
                return start
            at = _skip(_MARKS, self.lower, end, stop)
            is_polite = self.patterns.opening.match(self.lower, at) or self.patterns.introduction.match(self.lower, at)
            return ends.end() if line or is_polite else start
        if ends and (words or is_certain):
            has_comma = "," in ends[0]
            names_team = bool(words and self.patterns.addressee.fullmatch(words[-1].lower()))
            most = (
                3
                if line and (has_comma or is_certain)
                else 2
                if names_team
                else int(has_comma and not self.text[start].isupper())
            )
            if self.is_name(words, most):
                return ends.end() if words else self._after_addressee(ends.end(), stop)
        return self._after_unmarked_address(spans, after if is_certain else start)

    def _after_addressee(self, start: int, stop: int) -> int:
        """Pass over whoever is named after the comma, as in "Hello, Anna!" and "Hola, equipo:"."""
        spans = self._following_words(start, stop)
        words = [self.text[slice(*span)] for span in spans]
        if spans and (ends := _ADDRESS_ENDS.match(self.lower, spans[-1][1], stop)) and self.is_name(words):
            is_set_off = _LINE_ENDS.match(self.lower, spans[-1][1], stop) or ends[0].strip() in ("!", ",")
            if is_set_off and not self.patterns.greeting.match(self.lower, spans[0][0], stop):
                return ends.end()
        return start

    def _after_unmarked_address(self, spans: list[Span], end: int) -> int:
        """Pass over "Mr Evans" or "Anna" where no mark follows, but not over the first word of the message."""
        words = [self.text[slice(*span)] for span in spans]
        follows_title = False
        for span, word, following in zip(spans, words, [*words[1:], ""], strict=False):
            addressee = self.patterns.addressee.fullmatch(word.lower())
            opens_message = following[:1].isupper() and not following[1:].isupper()
            is_name = word.istitle() and not self._is_stop_word(word) and (follows_title or opens_message)
            if not (is_name or (addressee and (addressee.lastgroup == "titles" or opens_message or span == spans[0]))):
                break
            end, follows_title = span[1], bool(addressee and addressee.lastgroup == "titles")
        return end

    def _after_introduction(self, start: int, stop: int) -> int:
        """Return where "my name is Anna Lee and" ends, or `start` if no name follows."""
        if not (introduction := self.patterns.introduction.match(self.lower, start, stop)):
            return start
        spans = self._following_words(introduction.end(), stop)
        words = [self.text[slice(*span)] for span in spans]
        # "de" and "von" are stop words, but a capitalised word shows that the name goes on.
        ends = (
            word.lower() in self.patterns.conjunctions
            or (
                self._is_stop_word(word) and not (self._is_filler(word) and (after.istitle() or self._is_filler(after)))
            )
            for word, after in zip(words[1:], [*words[2:], ""], strict=False)
        )
        length = next((n for n, is_end in enumerate(ends, 1) if is_end), len(words))
        while length > 1 and words[0][0].isupper() and words[length - 1][0].islower():
            length -= 1
        name = words[:length]
        if not name or self._is_filler(name[-1]) or not self.is_name(name, 2 * (length == 2 or not name[0].islower())):
            return start
        if length < len(words) and self.patterns.particle.fullmatch(words[length].lower()):
            length += 1
        return _skip(_MARKS, self.lower, spans[length - 1][1], stop)

    def _body_start(self, start: int, stop: int) -> int:
        first = _skip(_LEADING_MARKS, self.lower, start, stop)
        while (at := _skip(_LEADING_MARKS, self.lower, start, stop)) < min(stop, first + 2 * _GREETING_WITHIN):
            if opening := self.patterns.opening.match(self.lower, at, stop):
                self.pleasantries.append(opening.span())
                end = opening.end()
            elif (end := self._after_introduction(at, stop)) == at and (
                at == first or self.patterns.greeting.match(self.lower, at, stop)
            ):
                end = self._after_greeting(at, stop)
            if end == at:
                break
            start, self.is_mail = end, True
        return start

    def _is_turn(self, start: int, stop: int) -> bool:
        """Tell whether a line is a turn in a chat, such as "Customer: it fails"."""
        colon = self.text.find(": ", start, stop)
        said = self._words(colon, stop) if colon >= 0 else []
        return any(map(self._is_stop_word, said)) and any(word.islower() and not self._is_filler(word) for word in said)

    def _signature_end(self, lines: list[Span], stop: int) -> int:
        """Return where the first of the lines starts that is prose, and so no part of a signature."""
        for start, end in lines:
            is_short = len(self._words(start, end)) <= _LONGEST_SIGNATURE_LINE
            is_sentence = self.text[start:end].rstrip()[-1] in ".?!।" or not is_short
            is_prose = self._is_turn(start, end) or (is_sentence and not self.is_contact(start, end))
            if is_prose or _POSTSCRIPT.match(self.lower, start, end):
                return start
        return stop

    def _lines(self, start: int, stop: int) -> list[Span]:
        return [line.span() for line in _LINES.finditer(self.text, start, stop) if WORDS.search(line[0])]

    def _is_title(self, start: int, stop: int) -> bool:
        """Tell whether a span can be a job or a firm, such as "Senior software engineer": it has no grammar."""
        words = self._words(start, stop)
        has_grammar = any(self._is_stop_word(word) and not (word.istitle() or self._is_filler(word)) for word in words)
        is_label = len(words) <= _LONGEST_SIGNATURE_LINE and not has_grammar and not (words and words[0][0].islower())
        is_said = ": " in self.text[start:stop] or self.text.endswith((".", "!", "?"), start, stop)
        return (is_label and not is_said) or self.is_contact(start, stop)

    def _is_signed(self, line: Span, most_uncapitalised: int) -> bool:
        """Tell whether a line starts with a name, and holds at most a title and contact details besides."""
        name_end = found.start() if (found := _NAME_ENDS.search(self.text, line[0] + 1, line[1])) else line[1]
        words = self._words(line[0], name_end)
        if "?" in self.text[slice(*line)] or any(self.patterns.not_name.fullmatch(word.lower()) for word in words):
            return False
        if self._is_turn(*line):
            return False
        if self.is_name(words, most_uncapitalised):
            return self._is_title(name_end, line[1])
        return all(word[0].isupper() for word in words[:2]) and self._is_title(*line)

    def _after_sign_off(self, sign_off: re.Match, start: int, stop: int) -> int | None:
        """Return where a sign-off's signature ends, or None if the phrase is part of the message."""
        before = self.text[max(start, sign_off.start() - 4) : sign_off.start()].rstrip(" \t\xa0¡")[-1:]
        is_certain, opens_line = sign_off.lastgroup == "sign_offs", before in ("", "\n")
        opens_sentence = opens_line or before in ".!?।)" or self.text[sign_off.start()].isupper()
        after = _skip(_MARKS, self.lower, sign_off.end(), stop)
        lines = self._lines(after, stop)
        if not lines:
            return stop if opens_sentence or is_certain or before == "," else None
        is_below = "\n" in self.text[after : lines[0][0] + 1]
        is_set_off = is_below or bool(self.text[sign_off.start() : after].rstrip()[-1] in ",-–—")
        if not (opens_sentence or is_set_off):
            return None
        most = 3 if is_certain and is_set_off else 2 if is_below else int(is_set_off and opens_sentence)
        if self._is_signed(lines[0], most):
            return self._signature_end(lines[1:], stop)
        return self._signature_end(lines, stop) if is_certain and opens_line and is_below else None

    def _before_bare_signature(self, start: int, stop: int) -> int:
        """Find a name near the end with no known sign-off: on a line of its own, or after a few words and a comma."""
        lines = self._lines(start, stop)
        for n in range(max(1, len(lines) - _MOST_SIGNATURE_LINES), len(lines)):
            before = self.text[slice(*lines[n - 1])].rstrip()
            is_closed = n > 1 and before.endswith(",") and len(before.split()) <= _LONGEST_NAME + 1
            is_apart = self.is_mail and (before[-1] in ".!?।" or lines[n][0] - lines[n - 1][1] > 1)
            if not (is_closed or is_apart) or before.endswith(":") or self.text[lines[n][1] - 1] in ".!:,":
                continue
            is_signed = self._words(*lines[n]) and self._is_signed(lines[n], 0)
            if is_signed and all(self._is_title(*line) for line in lines[n + 1 :]):
                return lines[n - is_closed][0]
        if self.is_mail and lines and self.text[lines[-1][1] - 1] not in ".!":
            for found in _UNKNOWN_SIGN_OFF.finditer(self.text, *lines[-1]):
                if found[1].istitle() and self.text[found.end()].isupper() and self._is_signed((found.end(), stop), 0):
                    return found.start()
        return stop

    def _before_footer(self, start: int, stop: int) -> int:
        """Find a disclaimer, "Sent from my iPhone" or the two hyphens that mail programs put above a signature."""
        for footer in self.patterns.footer.finditer(self.lower, start, stop):
            before = self.text[max(start, footer.start() - 4) : footer.start()].rstrip(" \t")[-1:]
            if not before.isalpha() or self.text[footer.start()].isupper() or footer.end() == stop:
                stop, self.is_mail = footer.start(), True
                break
        if (delimiter := _DELIMITER.search(self.text, start, stop)) and self.has_content([(0, delimiter.start())]):
            return delimiter.start()
        return stop

    def _without_sign_offs(self, start: int, stop: int) -> list[Span]:
        """Work back from the end, since a sign-off counts only if nothing but a signature follows it."""
        afterwards: list[Span] = []
        near = max(start, stop - _SIGN_OFF_WITHIN)
        for sign_off in reversed(list(self.patterns.sign_off.finditer(self.lower, near, stop))):
            if (end := self._after_sign_off(sign_off, start, stop)) is not None:
                self._found_signature |= bool(WORDS.search(self.text, sign_off.end(), end))
                afterwards.insert(0, (end, stop))
                self.pleasantries.append(sign_off.span())
                stop = sign_off.start()
        return [(start, stop), *afterwards]

    def _without_ending(self, start: int, stop: int) -> list[Span]:
        """Return the body, and any prose after its signature."""
        near, self._found_signature = max(start, stop - _SIGN_OFF_WITHIN), False
        # A ruled line above a quoted mail is no part of the message.
        stop = near + len(self.text[near : self._before_footer(near, stop)].rstrip(" \t\n_=-"))
        (_, stop), *afterwards = self._without_sign_offs(start, stop)
        if not self._found_signature and (end := self._before_bare_signature(near, stop)) < stop:
            return [*self._without_sign_offs(start, end), *afterwards]
        return [(start, stop), *afterwards]

    def _without_introductions(self, start: int, stop: int) -> list[Span]:
        spans = []
        for found in islice(
            self.patterns.introduction.finditer(self.lower, start, min(stop, start + _GREETING_WITHIN)), 2
        ):
            if found.start() >= start and (end := self._after_introduction(found.start(), stop)) > found.start():
                spans.append((start, found.start()))
                start = end
        return [*spans, (start, stop)]

    def body(self, start: int, stop: int) -> list[Span]:
        """Return the parts of a message that lie within its frame. A title above the greeting is one of them."""
        spans: list[Span] = []
        start = self._body_start(start, stop)
        for line in self._lines(start, min(stop, start + _GREETING_WITHIN))[1:3]:
            at = _skip(_LEADING_MARKS, self.lower, *line)
            if self.patterns.greeting.match(self.lower, at, stop) and self._after_greeting(at, stop) > at:
                spans, start = [(start, at)], self._body_start(at, stop)
                break
        first, *afterwards = self._without_ending(start, stop)
        spans += [*self._without_introductions(*first), *afterwards]
        return [self._trimmed(*span) for span in spans if WORDS.search(self.text, *span)]

    def _trimmed(self, start: int, stop: int) -> Span:
        part = self.text[start:stop]
        return stop - len(part.lstrip()), start + len(part.rstrip())


def _skip(marks: re.Pattern, text: str, start: int, stop: int) -> int:
    return found.end() if (found := marks.match(text, start, stop)) else start
