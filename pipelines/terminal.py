"""Printing. File names, column names and terms are the user's, and must not steer the terminal."""

import logging
import re
from typing import TextIO

# Control characters but for the line break, and those that change the direction of writing.
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(*lines: str, file: TextIO | None = None) -> None:
    print(*map(printable, lines), sep="\n", file=file)


class PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))
