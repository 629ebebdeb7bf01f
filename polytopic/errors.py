"""Errors that the user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """The input or the settings are at fault. The message says what to do, and quotes no document's text.

    `quotes` are the parts of it that come from the documents, such as an id or a cell, and must not be stored.
    """

    def __init__(self, message: str, quotes: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.quotes = list(quotes)
        self.in_full = message

    def withhold_quotes(self) -> None:
        """Make it fit to be stored. Only `in_full`, which is for the terminal, keeps the quotes."""
        message = str(self)
        for quote in sorted(filter(None, self.quotes), key=len, reverse=True):
            message = message.replace(quote, "(withheld)")
        # A library's own error may quote anything.
        self.args, self.__cause__, self.__context__ = (message,), None, None

    @classmethod
    def joined(cls, errors: Iterable["InputError"]) -> "InputError":
        messages = {error.in_full: str(error) for error in errors}
        joined = cls("\n".join(messages.values()))
        joined.in_full = "\n".join(messages)
        return joined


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
