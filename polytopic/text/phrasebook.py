"""A language's set phrases, as patterns that match them however they are typed."""

import re
import tomllib
import unicodedata
from functools import cache, cached_property

import pyarrow as pa

from polytopic.languages import RESOURCES, check_language

_NOTHING = r"[^\s\S]"
# What people type for a character, besides leaving out its accent.
_TYPED = {
    "ä": "(?:ä|ae|a\u0308?)",
    "ö": "(?:ö|oe|o\u0308?)",
    "ü": "(?:ü|ue|u\u0308?)",
    "ß": "(?:ß|ss)",
    "'": "(?:['’` ]?)",
    "-": "[- ]?",
    " ": "(?:[ \xa0]+)",
    ".": r"\.",
    "\u093c": "\u093c?",
    "ँ": "[ँं]?",
    "ं": "[ँं]?",
    "(": "(?:",
    # Any words within one sentence.
    "…": r"[^.!?\n]*",
}
# In more text than this nearly every phrase may occur, so it does not pay to look.
_MOST_BYTES_TO_SAMPLE = 8000
# In characters: enough to tell "i hope" from "i have".
_BEGINNING = 6
# The letters that are typed in one way only.
_LETTERS = "a-z\u0903-\u093b\u093d-\u0963"
_PLAIN = re.compile(rf"(?:[ {_LETTERS}](?![?*{{]))*")
_APOSTROPHES = ["'", "’", "`", " ", ""]
_NOT_LETTERS = re.compile(f"[^{_LETTERS}]+")
_CHARACTER = re.compile(r"\[.*?\]|\{.*?\}|([^a-z|)?])")


def _as_typed(character: str) -> str:
    parts = unicodedata.normalize("NFD", character)
    if character not in _TYPED and len(parts) == 2 and parts[0].isascii():
        return f"(?:{character}|{parts[0]}{parts[1]}?)"
    return _TYPED.get(character, character)


@cache
def _pattern(phrase: str) -> str:
    """Leave classes and counts, such as [0-9]{1,4}, as they are."""
    return _CHARACTER.sub(lambda part: _as_typed(part[1]) if part[1] else part[0], phrase)


def _first_group(phrase: str) -> tuple[list[str], str]:
    """Split "(a|b)?c" into the choices "a", "b" and "", and the rest "c"."""
    choices, start, depth = [], 1, 0
    for mark in re.finditer("[(|)]", phrase):
        if depth == 1 and mark[0] != "(":
            choices.append(phrase[start : mark.start()])
            start = mark.end()
        depth += {"(": 1, "|": 0, ")": -1}[mark[0]]
        if not depth:
            break
    rest = phrase[start:]
    if rest.startswith("?"):
        return [*choices, ""], rest[1:]
    return choices, rest


def _beginnings(phrase: str, length: int = _BEGINNING, before: str = "") -> list[str]:
    """Return strings of which every match of the phrase starts with one. "(i )?hope" gives "i hope" and "hope"."""
    plain = found[0] if (found := _PLAIN.match(phrase)) else ""
    before, phrase = before + plain, phrase[len(plain) :]
    if len(before) < length and phrase.startswith("'"):
        return [start for typed in _APOSTROPHES for start in _beginnings(phrase[1:], length, before + typed)]
    if len(before) < length and phrase.startswith("("):
        choices, rest = _first_group(phrase)
        if not rest.startswith(("*", "+", "{")):
            return [start for choice in choices for start in _beginnings(choice + rest, length, before)]
    return [before[:length]]


class Phrasebook:
    """Lists of phrases by their keys. Their patterns are for `re` and RE2 alike, and match in lower case."""

    def __init__(self, lists: dict[str, list[str]]) -> None:
        self._lists = lists

    def any_of(self, *keys: str) -> str:
        """Return a pattern for the phrases of these lists. The first that matches wins, so the longest come first."""
        phrases = (phrase for key in keys for phrase in sorted(self._lists.get(key, []), key=len, reverse=True))
        return f"(?:{'|'.join(map(_pattern, phrases)) or _NOTHING})"

    def beginnings(self, *keys: str, length: int = _BEGINNING) -> set[str]:
        """Return strings of which every phrase of these lists starts with one."""
        phrases = (phrase for key in keys for phrase in self._lists.get(key, []))
        return {start for phrase in phrases for start in _beginnings(phrase, length)}

    @cached_property
    def _by_beginning(self) -> list[tuple[str, str, str]]:
        return [
            (f" {start}", key, phrase)
            for key, phrases in self._lists.items()
            for phrase in phrases
            for start in dict.fromkeys(_beginnings(phrase))
            if not _NOT_LETTERS.search(start.replace(" ", ""))
        ]

    def narrowed_to(self, texts: pa.Array) -> "Phrasebook":
        """Leave out phrases that start at no word of the texts.

        Arrow compiles a pattern anew at each call, which for all phrases takes far longer than to search a few texts.
        """
        if texts.nbytes > _MOST_BYTES_TO_SAMPLE:
            return self
        words = _NOT_LETTERS.sub(" ", f" {' '.join(filter(None, texts.to_pylist()))} ".casefold())
        lists: dict[str, list[str]] = {}
        for key, phrase in dict.fromkeys((key, phrase) for start, key, phrase in self._by_beginning if start in words):
            lists.setdefault(key, []).append(phrase)
        return Phrasebook(lists)


@cache
def read_phrases(name: str, lang: str) -> Phrasebook:
    """Read the file of that name. English phrases occur in every language, so they are always included."""
    lists: dict[str, list[str]] = {}
    for code in dict.fromkeys([check_language(lang), "en"]):
        if (path := RESOURCES / code / f"{name}.toml").exists():
            for key, entries in tomllib.loads(path.read_text(encoding="utf-8")).items():
                lists.setdefault(key, []).extend(filter(None, map(str.strip, re.split("[;\n]", entries))))
    return Phrasebook(lists)
