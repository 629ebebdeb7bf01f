"""What an engine has to provide."""

import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from polytopic.errors import InputError

# The noun-like entities of Community Topic, then the same kinds as models of other languages label them.
NAME_LABELS = frozenset(
    ["EVENT", "FAC", "GPE", "LOC", "ORG", "PERSON", "PRODUCT", "WORK_OF_ART", "PER", "NEL", "NEO", "NEP"]
)


class Token(NamedTuple):
    """The characters from `start` to `end` of a passage."""

    start: int
    end: int
    pos: str
    lemma: str
    starts_sentence: bool
    continues_name: bool = False


class Engine(ABC):
    """Making one finds the model's files, or says how to install them. Only `load` reads them."""

    PACKAGES: ClassVar[tuple[str, ...]]
    """The distributions that it needs and whose versions can change its tokens."""
    model: str
    files: list[Path]

    @abstractmethod
    def __init__(self, lang: str, model: str | Path | None) -> None: ...

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def read(self, passages: list[str]) -> Iterator[Iterable[Token]]:
        """Yield the tokens of each passage of one text."""


def python_command(*arguments: str) -> str:
    """Return a command for the interpreter that is running, which may not be the one on the PATH."""
    return " ".join([shlex.quote(sys.executable), *arguments])


def missing_model(what: str, *arguments: str) -> InputError:
    return InputError(f"{what} is not installed. Download it with: {python_command(*arguments)}")


def tokens_of_words(start: int, form: str, words: Sequence[tuple[str, str, str]], opens: bool) -> Iterator[Token]:
    """Turn a written token's words, each a form, a tag and a lemma, into tokens.

    "dog's" is two tokens. French "au" stands for "à le", which the text does not hold, so it stays one.
    """
    if "".join(word[0] for word in words) != form:
        _, pos, lemma = next((word for word in words if word[1] in ("NOUN", "PROPN", "VERB")), words[0])
        words = [(form, pos, lemma)]
    for place, (written, pos, lemma) in enumerate(words):
        yield Token(start, start := start + len(written), pos, lemma, opens and not place)
