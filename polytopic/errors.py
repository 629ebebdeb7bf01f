"""Errors that the user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The input or the settings are at fault. The message says what to do, and quotes no document."""


class NoTopicsError(InputError):
    """The texts are too few, or share too few words, to have topics."""


def suggest(given: str, valid: Iterable[str]) -> str:
    """Return a sentence with the nearest valid choice, or all of them if none is near."""
    choices = sorted(valid)
    if nearest := get_close_matches(given, choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(choices)}."
