"""Which languages there are, and where their files lie."""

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


def check_language(lang: str) -> str:
    if lang not in supported_languages():
        raise InputError(f"The language {lang!r} is not supported. Choose from: {', '.join(supported_languages())}.")
    return lang
