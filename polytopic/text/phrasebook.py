"""A language's set phrases, as patterns that match them however they are typed."""

import re
import tomllib
import unicodedata

from polytopic.languages import RESOURCES, check_language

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


def _as_typed(character: str) -> str:
    parts = unicodedata.normalize("NFD", character)
    if character not in _TYPED and len(parts) == 2 and parts[0].isascii():
        return f"(?:{character}|{parts[0]}{parts[1]}?)"
    return _TYPED.get(character, character)


def _pattern(phrase: str) -> str:
    """Leave classes and counts, such as [0-9]{1,4}, as they are."""
    return re.sub(r"\[.*?\]|\{.*?\}|(.)", lambda part: _as_typed(part[1]) if part[1] else part[0], phrase)


def read_phrases(name: str, lang: str) -> dict[str, str]:
    """Return a pattern for each list in the file of that name, for `re` and RE2 alike, to match in lower case.

    English phrases occur in every language, so they are always included.
    """
    lists: dict[str, list[str]] = {}
    for code in dict.fromkeys([check_language(lang), "en"]):
        if (path := RESOURCES / code / f"{name}.toml").exists():
            for key, entries in tomllib.loads(path.read_text(encoding="utf-8")).items():
                lists.setdefault(key, []).extend(filter(None, map(str.strip, re.split("[;\n]", entries))))
    # The first phrase that matches wins, so the longest come first.
    return {key: "|".join(map(_pattern, sorted(phrases, key=len, reverse=True))) for key, phrases in lists.items()}
