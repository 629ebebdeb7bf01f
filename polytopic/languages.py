"""Which languages there are, and where their files lie."""

import re
import unicodedata
from functools import cache
from importlib.resources import files
from pathlib import Path

from polytopic.errors import InputError

RESOURCES = Path(str(files("polytopic.lang_resources")))
STOP_LISTS = Path(str(files("polytopic.stopwords")))


@cache
def supported_languages() -> tuple[str, ...]:
    """Return the codes of the languages that have a folder of resources."""
    return tuple(sorted(rules.parent.name for rules in RESOURCES.glob("*/rules.toml")))


@cache
def _codes_by_name() -> dict[str, str]:
    from babel import Locale, localedata
    from babel.core import get_global

    codes: dict[str, str] = {alias: code.split("_")[0] for alias, code in get_global("language_aliases").items()}
    for lang in filter(localedata.exists, supported_languages()):
        names = Locale(lang).languages
        codes |= {name.casefold(): str(code) for code, name in names.items() if "_" not in str(code)}
    return codes | {str(code): str(code) for code in Locale("en").languages} | {"हिंदी": "hi"}


@cache
def language_code(tag: str) -> str | None:
    """Return the code for `EN`, `en-GB`, `eng`, `French` or `Deutsch`, or None if the tag names no language."""
    name = unicodedata.normalize("NFKC", tag).casefold().strip()
    first = re.split(r"[-_.,( ]", name)[0]
    return first if first in supported_languages() else _codes_by_name().get(name) or _codes_by_name().get(first)


def check_language(tag: str) -> str:
    lang = language_code(str(tag))
    if lang is None or lang not in supported_languages():
        raise InputError(f"The language {tag!r} is not supported. Choose from: {', '.join(supported_languages())}.")
    return lang
