"""The frame of a single message: its greeting, pleasantries, sign-off and signature."""

import re
from itertools import islice

from polytopic.text.mail_patterns import WORD, MailPatterns

Span = tuple[int, int]

# In characters, from the start and from the end of a message.
_GREETING_WITHIN = 300
_SIGN_OFF_WITHIN = 1500
_SIGNATURE_WITHIN = 200
_NOTICE_WITHIN = 300
_LONGEST_NAMING = 40
# In words.
_LONGEST_NAME = 4
_LONGEST_ADDRESS = 7
_LONGEST_SIGNATURE_LINE = 10
_LONGEST_INLINE_SIGNATURE = 30
_MOST_SIGNATURE_LINES = 15

WORDS = re.compile(WORD)
_NEXT_WORD = re.compile(rf"[ \xa0\t]{{0,4}}(?:[/&] ?)?(@?{WORD})")
# A number, an address, or pronouns such as "(she/her)".
_CONTACT = re.compile(r"[@\d]|www\.|://|\w\.[a-z]{2}|^\(\w+/\w+\)")
_LEADING_MARKS = re.compile(r"[\s¡|*_=-]*")
_MARKS = re.compile(r"(?:[ \xa0\t,.!:;।–—~/-]|(?<=[:;])\)|(?<=[:;]-)\))*")
_ADDRESS_ENDS = re.compile(r"[ \xa0\t]*(?:[,!:;।.]+|[-–—](?= |\n)|(?=\n)|$)")
_LINE_ENDS = re.compile(r"[ \xa0\t,!:.]*\n")
# Its group is a line that has a word.
_LINES = re.compile(r"([^\w\n]*+\w[^\n]*)\n*|[^\n]*\n*")
_PARAGRAPH = re.compile(r"[^\n]*(?:\n[^\n]+)*")
_NAME_ENDS = re.compile(r"[,|/(•;–—]| - ")
_UNKNOWN_SIGN_OFF = re.compile(r"(?<=[.!?] )(\w+)(?: [a-zà-ÿ]+){1,2}, (?=\w)")
_POSTSCRIPT = re.compile(r"\s*p\.? ?p?s\b")
_DELIMITER = re.compile(r"\n-- ?\n")


class Letter:
    """A text, with the means to find the writer's own words in any span of it."""

    def __init__(self, text: str, patterns: MailPatterns) -> None:
        self.text, self.patterns = text, patterns
        self._is_stop_word, self._is_filler = patterns.is_stop_word, patterns.is_filler
        # The one letter whose lower case is longer would shift all positions.
        self.lower = text.replace("İ", "I").lower()
        self.is_mail = False
        """Whether anything has been found that makes a name on the last line a signature."""
        self.pleasantries: list[Span] = []
        """What has been left out, but is better than nothing."""
        self._found_signature = False

    def _words(self, start: int, stop: int) -> list[str]:
        """Return the words of a span, less contact details."""
        words = []
        for chunk in self.text[start:stop].split():
            if chunk.isalpha():
                words.append(chunk)
            elif not _CONTACT.search(chunk):
                words += WORDS.findall(chunk)
        return words

    def holds_any(self, strings: set[str], start: int, stop: int) -> bool:
        """Search for plain strings, which rules out most spans sooner than a pattern can."""
        return any(map(self.lower[start:stop].__contains__, strings))

    def has_content(self, spans: list[Span]) -> bool:
        words = (word[0] for span in spans for word in WORDS.finditer(self.text, *span))
        return any(len(word) > 1 and word[0].isalpha() and not self._is_stop_word(word) for word in words)

    def is_name(self, words: list[str], most_uncapitalised: int = 0) -> bool:
        """Tell whether words can be a name: all capitalised, or else few and none of them a stop word."""
        own = [word for word in words if not self._is_filler(word)]
        if len(own) > _LONGEST_NAME or any(map(self.patterns.is_no_name, own)):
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
        if stop - start > _SIGN_OFF_WITHIN or len(words := self._words(start, stop)) > _LONGEST_INLINE_SIGNATURE:
            return False
        others = [word for word in words if not (word[0].isupper() or self._is_filler(word))]
        is_shouted = self.text[start:stop].isupper() and any(map(self._is_stop_word, words))
        return not is_shouted and len(others) <= len(words) // 5

    def _is_person(self, words: list[str], end: int, stop: int) -> bool:
        """Tell "Kim Lee" from "Google Pay": it starts with a first name or a title, or signs the text after `end`."""
        if not (words and self.is_name(words, 1) and not words[0][0].islower()):
            return False
        addressee = self.patterns.addressee.fullmatch(words[0].lower())
        if words[0].lower() in self.patterns.first_names or (addressee and addressee.lastgroup == "titles"):
            return True
        ending = self.text[max(end, stop - _SIGNATURE_WITHIN) : stop]
        lines = (line.strip(" -") for line in re.split("[\n,]", ending)[1:])
        return len(words) > 1 and any(line in (words[0], " ".join(words)) for line in lines)

    def _following_words(self, start: int, stop: int) -> list[Span]:
        """Return the words up to the next mark. The full stop of a title or an initial is none."""
        found: list[Span] = []
        while len(found) <= _LONGEST_ADDRESS and (word := _NEXT_WORD.match(self.lower, start, stop)):
            title = self.patterns.addressee.fullmatch(word[1])
            is_short_form = len(word[1]) == 1 or bool(title and title.lastgroup == "titles" and len(word[1]) <= 4)
            start = word.end() + (is_short_form and self.lower.startswith(".", word.end(), stop))
            found.append(word.span(1))
        return found

    def _after_name(self, start: int, stop: int) -> int:
        """Return where a name and its comma end, as in "Tom, my card", or `start` if no one is addressed so."""
        if self.text[start].islower() or self.text.find(",", start, start + _SIGNATURE_WITHIN) < 0:
            return start
        if not (spans := self._following_words(start, stop)):
            return start
        words, end = [self.text[slice(*span)] for span in spans], spans[-1][1]
        comma = _ADDRESS_ENDS.match(self.lower, end, stop)
        if not (comma and comma[0].strip() == ","):
            return start
        at = _skip(_MARKS, self.lower, end, stop)
        if self.is_name(words) and words[0][0].isupper():
            is_polite = self.patterns.opening.match(self.lower, at) or self.patterns.introduction.match(self.lower, at)
            if is_polite or _LINE_ENDS.match(self.lower, end, stop):
                return comma.end()
        # In "Tom, Ann and I" and "Tom, 34, said" no one is addressed.
        following = word[0] if (word := WORDS.match(self.text, at, stop)) else "0"
        goes_on = following[0].isalpha() and (not following.istitle() or self._is_stop_word(following))
        is_first_name = words[0].lower() in self.patterns.first_names and all(map(self._is_filler, words[1:]))
        return comma.end() if is_first_name and goes_on else start

    def _after_thanks(self, thanks: re.Match, stop: int) -> int:
        """Return where a first line such as "Thanks, Tom." ends, or where it starts if no message follows."""
        at = thanks.end() + self.lower.startswith(",", thanks.end())
        spans = self._following_words(at, stop)
        words = [self.text[slice(*span)] for span in spans]
        if thanks.lastgroup == "closings" and words and self.is_name(words):
            line = _LINE_ENDS.match(self.lower, spans[-1][1], stop)
            if line and self._is_person(words, stop, stop) and not self.is_contact(line.end(), stop):
                self.pleasantries.append(thanks.span())
                return line.end()
        return thanks.start()

    def _after_greeting(self, start: int, stop: int) -> int:
        """Return where the greeting at `start` ends, or `start` if there is none."""
        if not (greeting := self.patterns.greeting.match(self.lower, start, stop)):
            thanks = self.patterns.sign_off.match(self.lower, start, stop)
            return self._after_thanks(thanks, stop) if thanks else self._after_name(start, stop)
        after, is_certain = greeting.end(), greeting.lastgroup == "greetings"
        spans = self._following_words(after, stop)
        words, end = [self.text[slice(*span)] for span in spans], spans[-1][1] if spans else after
        ends, line = _ADDRESS_ENDS.match(self.lower, end, stop), _LINE_ENDS.match(self.lower, end, stop)
        if ends and (words or is_certain):
            has_comma = "," in ends[0]
            names_team = bool(words and self.patterns.addressee.fullmatch(words[-1].lower()))
            if line and (has_comma or is_certain):
                most_uncapitalised = 3
            elif names_team:
                most_uncapitalised = 2
            else:
                most_uncapitalised = int(has_comma and not self.text[start].isupper())
            if self.is_name(words, most_uncapitalised):
                return ends.end() if words else self._after_addressee(ends.end(), stop)
        return self._after_unmarked_address(spans, after if is_certain else start)

    def _after_addressee(self, start: int, stop: int) -> int:
        """Pass over whoever is named after the comma, as in "Hello, Anna!" and "Hola, equipo:"."""
        spans = self._following_words(start, stop)
        words = [self.text[slice(*span)] for span in spans]
        if spans and (ends := _ADDRESS_ENDS.match(self.lower, spans[-1][1], stop)) and self.is_name(words):
            mark, is_known = ends[0].strip(), self._is_filler(words[-1]) or self._is_person(words, stop, stop)
            is_set_off = _LINE_ENDS.match(self.lower, spans[-1][1], stop) or mark == "!" or (mark == "," and is_known)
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
        elif length < len(words) and name[0].upper() == name[0].lower():
            # Without capitals, only what follows tells a name from "my name on the bill".
            return start
        return _skip(_MARKS, self.lower, spans[length - 1][1], stop)

    def _after_self_naming(self, start: int, stop: int) -> int:
        """Return where "this is Kim Lee" or "Kim Lee here" ends, or `start` if no person is named so."""
        before = self.patterns.before_name.match(self.lower, start, stop)
        if not (before or self.patterns.after_name.search(self.lower, start, min(stop, start + _LONGEST_NAMING))):
            return start
        words: list[str] = []
        for first, end in self._following_words(before.end() if before else start, stop)[:_LONGEST_NAME]:
            words.append(self.text[first:end])
            after = self.patterns.after_name.match(self.lower, end, stop)
            mark = _ADDRESS_ENDS.match(self.lower, after.end() if after else end, stop)
            joined = _NEXT_WORD.match(self.lower, end, stop) if words[0].istitle() else None
            ending = mark or (joined if joined and joined[1] in self.patterns.conjunctions else None)
            if (before or after) and ending and not self._is_filler(words[-1]) and self._is_person(words, end, stop):
                return ending.end()
        return start

    def _body_start(self, start: int, stop: int) -> int:
        """Pass over greetings, pleasantries and introductions, in any order."""
        first = _skip(_LEADING_MARKS, self.lower, start, stop)
        while (at := _skip(_LEADING_MARKS, self.lower, start, stop)) < min(stop, first + 2 * _GREETING_WITHIN):
            if opening := self.patterns.opening.match(self.lower, at, stop):
                self.pleasantries.append(opening.span())
                end = opening.end()
            else:
                end = self._after_introduction(at, stop)
            if end == at and (at == first or self.patterns.greeting.match(self.lower, at, stop)):
                end = self._after_greeting(at, stop)
            if end == at:
                end = self._after_self_naming(at, stop)
            if end == at:
                break
            start, self.is_mail = end, True
        return start

    def _is_turn(self, start: int, stop: int) -> bool:
        """Tell whether a line is a turn in a chat, such as "Customer: it fails"."""
        colon = self.text.find(": ", start, stop)
        said = self._words(colon, stop) if colon >= 0 else []
        return any(map(self._is_stop_word, said)) and any(word.islower() and not self._is_filler(word) for word in said)

    def _is_prose(self, start: int, stop: int) -> bool:
        """Tell whether a line is a sentence or a turn in a chat, by its length, its last mark or its grammar."""
        words = self._words(start, stop)
        grammar = [word for word in words if word.islower() and self._is_stop_word(word) and not self._is_filler(word)]
        has_full_stop = self.text[start:stop].rstrip()[-1] in ".?!।"
        is_sentence = has_full_stop or len(words) > _LONGEST_SIGNATURE_LINE or len(grammar) > 1
        return self._is_turn(start, stop) or (is_sentence and not self.is_contact(start, stop))

    def _signature_end(self, lines: list[Span], stop: int) -> int:
        """Return where the first of the lines starts that is prose of the writer's, and not a legal notice."""
        for start, end in lines:
            if _POSTSCRIPT.match(self.lower, start, end):
                return start
            if self._is_prose(start, end):
                paragraph_end = _skip(_PARAGRAPH, self.lower, start, min(stop, start + _NOTICE_WITHIN))
                return stop if self.patterns.notice.search(self.lower, start, paragraph_end) else start
        return stop

    def _lines(self, start: int, stop: int) -> list[Span]:
        """Return the lines that have a word."""
        return [line.span(1) for line in _LINES.finditer(self.text, start, stop) if line.lastindex]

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
        if "?" in self.text[slice(*line)] or any(map(self.patterns.is_no_name, words)):
            return False
        if self._is_turn(*line):
            return False
        if self.is_name(words, most_uncapitalised):
            return self._is_title(name_end, line[1])
        return all(word[0].isupper() for word in words[:2]) and self._is_title(*line)

    def _after_sign_off(self, sign_off: re.Match, start: int, stop: int) -> int | None:
        """Return where a sign-off's signature ends, or None if the phrase is part of the message."""
        before = self.text[max(start, sign_off.start() - 4) : sign_off.start()].rstrip(" \t\xa0¡")[-1:]
        is_certain, opens_line = sign_off.lastgroup == "sign_offs", before in ("", "\n", "/")
        opens_sentence = opens_line or before in ".!?।)" or self.text[sign_off.start()].isupper()
        after = _skip(_MARKS, self.lower, sign_off.end(), stop)
        lines = self._lines(after, stop)
        if not lines:
            return stop if opens_sentence or is_certain or before == "," else None
        is_below = "\n" in self.text[after : lines[0][0] + 1]
        is_set_off = is_below or bool(self.text[sign_off.start() : after].rstrip()[-1] in ",-–—")
        if not (opens_sentence or is_set_off):
            return None
        # The surer the sign-off, the more words in lower case may pass for a name.
        if is_certain and is_set_off:
            most_uncapitalised = 3
        elif is_below:
            most_uncapitalised = 2
        else:
            most_uncapitalised = int(is_set_off and opens_sentence)
        if self._is_signed(lines[0], most_uncapitalised):
            return self._signature_end(lines[1:], stop)
        return self._signature_end(lines, stop) if is_certain and opens_line and is_below else None

    def _is_version(self, words: list[str], line: Span) -> bool:
        """Tell whether a line is a single word and a number, such as "Windows 11", and no first name."""
        has_number = any(map(str.isdigit, self.text[slice(*line)]))
        return len(words) == 1 and has_number and words[0].lower() not in self.patterns.first_names

    def _before_bare_signature(self, start: int, stop: int) -> int:
        """Find a name near the end with no known sign-off: on a line of its own, or after a few words and a comma."""
        lines = self._lines(start, stop)
        for n in range(max(1, len(lines) - _MOST_SIGNATURE_LINES), len(lines)):
            before = self.text[slice(*lines[n - 1])].rstrip()
            is_closed = n > 1 and before.endswith(",") and len(before.split()) <= _LONGEST_NAME + 1
            is_apart = self.is_mail and (before[-1] in ".!?।" or lines[n][0] - lines[n - 1][1] > 1)
            if not (is_closed or is_apart) or before.endswith(":") or self.text[lines[n][1] - 1] in ".!:,":
                continue
            words = self._words(*lines[n])
            is_signed = words and self._is_signed(lines[n], 0) and (is_closed or not self._is_version(words, lines[n]))
            if is_signed and all(self._is_title(*line) for line in lines[n + 1 :]):
                return lines[n - is_closed][0]
        if self.is_mail and lines and self.text[lines[-1][1] - 1] not in ".!":
            for found in _UNKNOWN_SIGN_OFF.finditer(self.text, *lines[-1]):
                if found[1].istitle() and self.text[found.end()].isupper() and self._is_signed((found.end(), stop), 0):
                    return found.start()
        return stop

    def _is_within_sentence(self, footer: re.Match, start: int, stop: int) -> bool:
        """Tell whether a footer's words are the writer's, as in "it was sent from my iPhone and never came"."""
        if self.text[footer.start()].isupper() or footer.end() == stop:
            return False
        before = self.text[max(start, footer.start() - 4) : footer.start()]
        # A sentence may be wrapped just before them.
        goes_on = self.text[footer.start()].islower() and _NEXT_WORD.match(self.lower, footer.end(), stop)
        return before.rstrip(" \t\n" if goes_on else " \t")[-1:].isalpha()

    def _before_footer(self, start: int, stop: int) -> int:
        """Find a disclaimer, "Sent from my iPhone" or the two hyphens that mail programs put above a signature."""
        if self.holds_any(self.patterns.footer_beginnings, start, stop):
            for footer in self.patterns.footer.find(self.lower, start, stop):
                if not self._is_within_sentence(footer, start, stop):
                    stop, self.is_mail = footer.start(), True
                    break
        if (delimiter := _DELIMITER.search(self.text, start, stop)) and self.has_content([(0, delimiter.start())]):
            # Mail programs put a space after the hyphens. People who draw a line do not, and may write on below it.
            word = WORDS.search(self.text, delimiter.end(), stop)
            writes_on = word and " " not in delimiter[0] and self._is_stop_word(word[0]) and len(word[0]) > 1
            if not (writes_on and not self.is_contact(delimiter.end(), stop)):
                return delimiter.start()
        return stop

    def _without_sign_offs(self, start: int, stop: int) -> list[Span]:
        """Work back from the end, since a sign-off counts only if nothing but a signature follows it."""
        afterwards: list[Span] = []
        near = max(start, stop - _SIGN_OFF_WITHIN)
        for sign_off in reversed(list(self.patterns.sign_off.find(self.lower, near, stop))):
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
        for found in islice(self.patterns.introduction.find(self.lower, start, min(stop, start + _GREETING_WITHIN)), 2):
            if found.start() >= start and (end := self._after_introduction(found.start(), stop)) > found.start():
                spans.append((start, found.start()))
                start = end
        return [*spans, (start, stop)]

    def body(self, start: int, stop: int) -> list[Span]:
        """Return the parts of a message that lie within its frame. A title above the greeting is one of them."""
        spans: list[Span] = []
        start = self._body_start(start, stop)
        # The greeting may stand below a title of one or two lines.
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
