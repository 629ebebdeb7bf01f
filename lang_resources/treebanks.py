"""Read CoNLL-U treebanks as raw sentences with the tag of each character."""

import gzip
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from polytopic.text.tagger import UPOS


@dataclass(frozen=True)
class Sentence:
    """`words` are the written tokens, without spaces. A contraction has the tag of its first part."""

    text: str
    words: list[str]
    tags: list[int]


def read_treebank(path: Path) -> Iterator[Sentence]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        blocks = unicodedata.normalize("NFC", file.read()).strip().split("\n\n")
    for block in blocks:
        rows = [line.split("\t") for line in block.splitlines() if not line.startswith("#")]
        text, words, tags, covered = "", [], [], 0
        for row, following in zip(rows, [*rows[1:], rows[-1]], strict=True):
            last = row[0].split("-")[-1]
            if not last.isdigit() or int(last) <= covered:
                continue
            covered = int(last)
            text += row[1] + ("" if "SpaceAfter=No" in row[9] else " ")
            words.append("".join(row[1].split()))
            tags.append(UPOS.index((following if "-" in row[0] else row)[3]))
        yield Sentence(text.strip(), words, tags)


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
