"""Errors that the user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """The input or the settings are at fault. The message says what to do, and quotes no document."""


class NoTopicsError(InputError):
    """The texts are too few, or share too few words, to have topics."""


def check_whole(name: str, value: int, least: int = 0, most: int | None = None) -> int:
    if not isinstance(value, Integral) or value < least or (most is not None and value > most):
        raise InputError(f"{name} is {value!r}. Pass a whole number from {least}{f' to {most}' if most else ''}.")
    return value


def suggest(given: str, valid: Iterable[str]) -> str:
    """Return a sentence with the nearest valid choice, or all of them if none is near."""
    choices = sorted(valid)
    if nearest := get_close_matches(given, choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(choices)}."
