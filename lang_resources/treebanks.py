"""Read CoNLL-U treebanks as raw sentences with the tag of each character."""

import gzip
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import regex

from polytopic.text.tagger import UPOS


@dataclass(frozen=True)
class Sentence:
    """`words` are the written tokens, without spaces.

    A contraction has the tag of its first part, but *John's* is two words. `lemmas` pairs each lemma with its tag.
    """

    text: str
    words: list[str]
    tags: list[int]
    lemmas: Sequence[tuple[str, int]] = ()

    def recased(self, change: Callable[[str], str]) -> "Sentence":
        text = change(self.text)
        letters = iter("".join(text.split()))
        return replace(self, text=text, words=["".join(islice(letters, len(change(word)))) for word in self.words])


def title_case(text: str) -> str:
    """Capitalise each word, and the word after an elision, but no clitic: *L'Usine*, *Baker's*, *NATO*."""
    return regex.sub(r"(?<![\w'’])\w|(?<=['’])\w(?=\w\w)", lambda letter: letter[0].upper(), text)


def read_treebank(path: Path) -> Iterator[Sentence]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        blocks = unicodedata.normalize("NFC", file.read()).strip().split("\n\n")
    for block in blocks:
        rows = [line.split("\t") for line in block.splitlines() if not line.startswith("#")]
        text, words, tags, covered = "", [], [], 0
        for n, row in enumerate(rows):
            first, _, last = row[0].partition("-")
            if not first.isdigit() or int(first) <= covered:
                continue
            covered = int(last or first)
            text += row[1] + ("" if "SpaceAfter=No" in row[9] else " ")
            head = rows[n + 1] if last else row
            rest = row[1].removeprefix(head[1])
            parts = [(head[1], head[3]), (rest, rows[n + 2][3])] if rest.startswith(("'", "’")) else [(row[1], head[3])]
            words += ["".join(word.split()) for word, _ in parts]
            tags += [UPOS.index(tag) for _, tag in parts]
        lemmas = [(row[2], UPOS.index(row[3])) for row in rows if row[0].isdigit() and row[2] != "_"]
        yield Sentence(text.strip(), words, tags, lemmas)


def tags_of_tokens(sentence: Sentence, forms: Sequence[str]) -> list[int]:
    """Return the treebank's tag for each of another tokeniser's tokens, or -1 where the two texts differ.

    A token that spans several of the treebank's, such as *search-engine*, takes the tag of the last.
    """
    if "".join(forms) != "".join(sentence.words):
        return [-1] * len(forms)
    by_character = np.repeat(sentence.tags, [len(word) for word in sentence.words])
    tags, start = [], 0
    for form in forms:
        last_letter = max((i for i, character in enumerate(form) if character.isalnum()), default=0)
        tags.append(int(by_character[start + last_letter]))
        start += len(form)
    return tags
