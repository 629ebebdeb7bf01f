"""The patterns of a language's mail. Those for `re` match text in lower case."""

import re
from dataclasses import dataclass

from polytopic.text.phrasebook import read_phrases
from polytopic.text.rules import rules_for
from polytopic.threads import once

# To `re`, vowel signs and combining accents are no part of a word.
_LETTER = r"\w\u0300-\u036f\u0900-\u0963"
WORD = rf"[{_LETTER}]+(?:['’-][{_LETTER}]+)*"
_START, _END = rf"(?<![{_LETTER}'’-])", rf"(?![{_LETTER}]|['’-]\w)"
_RULE = "[-_=*]"


@dataclass(frozen=True)
class Signs:
    """Patterns for RE2 that find the texts which are worth a closer look, by where they are sought."""

    lines: list[str]
    head: str
    tail: str
    thread: str


@dataclass(frozen=True)
class MailPatterns:
    """`docs/languages.md` explains the lists."""

    signs: Signs
    stop_words: frozenset[str]
    conjunctions: frozenset[str]
    greeting: re.Pattern
    addressee: re.Pattern
    particle: re.Pattern
    opening: re.Pattern
    introduction: re.Pattern
    not_name: re.Pattern
    sign_off: re.Pattern
    footer: re.Pattern
    label: re.Pattern
    wrote: re.Pattern
    dated: re.Pattern
    separator: re.Pattern


def _signs(phrases: dict[str, str]) -> Signs:
    def any_of(*keys: str) -> str:
        return f"(?i:{'|'.join(phrases[key] for key in keys)})"

    labels = any_of("senders", "headers", "fields", "subjects", "bodies")
    opens_line = rf"{any_of('greetings', 'salutations')}(?:[^a-z]|$)|{labels}[ \xa0*]*:|{any_of('separators')}"
    ending = rf"{any_of('sign_offs', 'footers')}|{any_of('closings')}(?:[^ a-z]| [^a-z]| ?$)"
    return Signs(
        lines=[
            rf"^[\s*¡]*(?:{opens_line}|{any_of('openings')}|\S+(?: \S+){{0,3}},[ \t]*\n)",
            rf"\n[ \t*¡]*(?:{opens_line}|{ending}|>|-- ?\n)",
        ],
        head=rf"(?:^|\s){any_of('introductions')}",
        tail=rf"[\s.!?,।](?:{ending})|,[ \t]*\n[^\n]+\s*$",
        thread=rf"\s{any_of('wrote', 'senders')}[ \xa0]?:|[>)]:|:[ \t]*\n|{_RULE} ?{any_of('separators')}",
    )


@once
def mail_patterns(lang: str) -> MailPatterns:
    phrases = read_phrases("mail", lang)

    def whole(*keys: str) -> str:
        """Match the phrases of these lists as whole words, in a group with the name of their list."""
        return f"{_START}(?:{'|'.join(f'(?P<{key}>{phrases[key]})' for key in keys)}){_END}"

    return MailPatterns(
        signs=_signs(phrases),
        stop_words=frozenset(rules_for(lang).stop_words),
        conjunctions=frozenset(f"{rules_for(lang).conjunctions} {rules_for('en').conjunctions}".split()),
        greeting=re.compile(whole("greetings", "salutations")),
        addressee=re.compile(whole("titles", "addressees")),
        particle=re.compile(phrases["particles"]),
        opening=re.compile(rf"{_START}(?:{phrases['openings']})[ \xa0]*(?:[.!?,:।]+|(?=\n)|$|and )"),
        introduction=re.compile(whole("introductions")),
        not_name=re.compile(phrases["not_names"]),
        sign_off=re.compile(whole("sign_offs", "closings")),
        footer=re.compile(whole("footers")),
        label=re.compile(rf"{whole('senders', 'headers', 'subjects', 'bodies', 'fields')}[ \xa0*]{{0,3}}:(?!//)\**"),
        # Some languages name the writer after the verb.
        wrote=re.compile(rf"(?:{phrases['wrote']}){_END}[^\n:]{{0,100}}:(?!//|\d)"),
        dated=re.compile(rf"{_START}(?:{phrases['dated']}) (?:\S{{2,12}} ){{0,2}}\d"),
        separator=re.compile(
            rf"(?:^|{_RULE}{{2,40}} ?)(?:{phrases['separators']})(?: ?{_RULE}{{2,}}| ?:|[ \t]*$)", re.MULTILINE
        ),
    )
