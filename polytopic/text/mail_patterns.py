"""The patterns of a language's mail, which match text in lower case."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from polytopic.languages import RESOURCES, check_language
from polytopic.text.phrasebook import Phrasebook, read_phrases
from polytopic.text.rules import read_words, rules_for
from polytopic.threads import once

# To `re`, vowel signs and combining accents are no part of a word.
_LETTER = r"\w\u0300-\u036f\u0900-\u0963"
WORD = rf"[{_LETTER}]+(?:['’-][{_LETTER}]+)*"
_START, _END = rf"(?<![{_LETTER}'’-])", rf"(?![{_LETTER}]|['’-]\w)"
RULE = "[-_=*#]"
QUOTE_MARK = r"(?:\w{0,6}>|&gt;|[|:#}\]%$+*=])"
REPLY_MARK = "(?:re|fwd?|aw|wg|tr|rv) ?:"
LABELS = ("senders", "headers", "subjects", "bodies", "fields")
# In characters: enough to tell "original message" from "originally".
_RARE_BEGINNING = 9
_WORDS_TO_REMEMBER = 50_000


def _starts_like(beginnings: set[str]) -> str:
    """Return a lookahead for the beginnings by their first letter, which spares `re` from trying every phrase."""
    rests: dict[str, list[str]] = {}
    for beginning in sorted(beginnings):
        rests.setdefault(beginning[:1], []).append(beginning[1:].replace(" ", "[ \xa0]+"))
    choices = (f"{first}(?:{'|'.join(rest)})" for first, rest in rests.items())
    return f"(?={'|'.join(choices)})"


class Phrases:
    """Finds whole phrases of some lists. A match's `lastgroup` is the key of its list."""

    def __init__(self, phrasebook: Phrasebook, *keys: str, then: str = "") -> None:
        groups = "|".join(f"(?P<{key}>{phrasebook.any_of(key)})" for key in keys)
        self.match = re.compile(f"{_START}(?:{groups}){_END}{then}").match
        # `re` searches far quicker for a pattern that starts with a character than with a lookbehind.
        self._before = re.compile(f"[^a-z]{_starts_like(phrasebook.beginnings(*keys))}")

    def find(self, text: str, start: int, stop: int) -> Iterator[re.Match]:
        end = start
        for before in self._before.finditer(f" {text[start:stop]}"):
            if (at := start + before.start()) >= end and (found := self.match(text, at, stop)):
                end = found.end()
                yield found


@dataclass(frozen=True)
class MailPatterns:
    """`docs/languages.md` explains the lists."""

    is_stop_word: Callable[[str], bool]
    is_filler: Callable[[str], bool]
    """Tells a title, an addressee or a particle, which may stand within a name."""
    is_no_name: Callable[[str], bool]
    first_names: frozenset[str]
    conjunctions: frozenset[str]
    separator_beginnings: set[str]
    footer_beginnings: set[str]
    greeting: Phrases
    introduction: Phrases
    sign_off: Phrases
    footer: Phrases
    label: Phrases
    addressee: re.Pattern
    particle: re.Pattern
    opening: re.Pattern
    before_name: re.Pattern
    after_name: re.Pattern
    notice: re.Pattern
    wrote: re.Pattern
    dated: re.Pattern
    separator: re.Pattern


@cache
def first_names(lang: str) -> frozenset[str]:
    """Return common first names in lower case. The English list has those of all languages in Latin letters."""
    paths = (RESOURCES / code / "first_names.txt" for code in (check_language(lang), "en"))
    return frozenset(name for path in paths if path.exists() for name in read_words(path))


@once
def mail_patterns(lang: str) -> MailPatterns:
    phrases, stop_words = read_phrases("mail", lang), frozenset(rules_for(lang).stop_words)
    any_of = phrases.any_of

    def is_stop_word(word: str) -> bool:
        word = word.lower().replace("’", "'")
        return word in stop_words or word.rpartition("'")[0] in stop_words

    def is_one_of(*keys: str) -> Callable[[str], bool]:
        pattern = re.compile(any_of(*keys))
        return lru_cache(_WORDS_TO_REMEMBER)(lambda word: bool(pattern.fullmatch(word.lower())))

    return MailPatterns(
        is_stop_word=lru_cache(_WORDS_TO_REMEMBER)(is_stop_word),
        is_filler=is_one_of("particles", "titles", "addressees"),
        is_no_name=is_one_of("not_names"),
        conjunctions=frozenset(f"{rules_for(lang).conjunctions} {rules_for('en').conjunctions}".split()),
        first_names=first_names(lang),
        separator_beginnings=phrases.beginnings("separators", length=_RARE_BEGINNING),
        footer_beginnings=phrases.beginnings("footers", length=_RARE_BEGINNING),
        greeting=Phrases(phrases, "greetings", "salutations"),
        introduction=Phrases(phrases, "introductions"),
        sign_off=Phrases(phrases, "sign_offs", "closings"),
        footer=Phrases(phrases, "footers"),
        label=Phrases(phrases, *LABELS, then=r"[ \xa0*]{0,3}:(?!//)\**"),
        addressee=re.compile(f"(?P<titles>{any_of('titles')})|{any_of('addressees')}"),
        particle=re.compile(any_of("particles")),
        opening=re.compile(
            rf"{_START}(?:{any_of('openings')}[ \xa0]*(?:[.!?,:।]+|(?=\n)|$|and )|{any_of('lead_ins')}{_END})"
        ),
        before_name=re.compile(f"{any_of('before_names')}{_END}"),
        after_name=re.compile(f"[ \xa0]+{any_of('after_names')}{_END}"),
        notice=re.compile(any_of("notices")),
        # Some languages name the writer after the verb.
        wrote=re.compile(rf"{any_of('wrote')}{_END}[^\n:]{{0,100}}:(?!//|\d)"),
        dated=re.compile(rf"{_START}{any_of('dated')} (?:\S{{2,12}} ){{0,2}}\d"),
        separator=re.compile(
            rf"(?:^|{RULE}{{2,40}} ?){any_of('separators')}(?: ?{RULE}{{2,}}| ?:|[ \t]*$)", re.MULTILINE
        ),
    )
