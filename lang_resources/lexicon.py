"""Which tags a word can have, by a language's `lexicon.toml` and by its treebanks."""

import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from polytopic.arrays import codes_and_values
from polytopic.text.tagger import N_TAGS, UPOS, Lexicon

Entry = tuple[str, int]
# Below this share of a word's uses, a tag is more likely a slip or part of a name.
RARE_TAG = 0.03


def inflected(word: str, endings: dict[str, str]) -> list[str]:
    """Return the word, and the word with its longest listed ending replaced by each of that ending's others."""
    for cut in range(len(word) + 1):
        if word[cut:] in endings:
            return [word, *(word[:cut] + ending for ending in endings[word[cut:]].split())]
    return [word]


def listed_words(path: Path, lemmas: Iterable[Entry] = ()) -> list[Entry]:
    """Return the file's `forms`, and every inflection of its `lemmas` and of those given. The file is optional."""
    lists = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}

    def entries(table: str) -> set[Entry]:
        groups = lists.get(table, {}).items()
        return {(word, UPOS.index(tag)) for tags, words in groups for tag in tags.split("-") for word in words.split()}

    endings = {UPOS.index(tag): table for tag, table in lists.get("endings", {}).items()}
    bases = entries("lemmas") | {(lemma, tag) for lemma, tag in lemmas if tag in endings}
    forms = {(form, tag) for word, tag in bases for form in inflected(word, endings.get(tag, {}))}
    return sorted(entries("forms") | forms)


def lexicon_of(folded: Sequence[str], tags: np.ndarray, uses: np.ndarray) -> Lexicon:
    """Class the words by their tags. An entry with no `uses` comes from a list, and only makes its tag possible."""
    word, words = codes_and_values(pa.array(folded, pa.string()))
    counts = np.zeros((len(words), N_TAGS))
    np.add.at(counts, (word, tags), uses)
    possible = counts > RARE_TAG * counts.sum(axis=1, keepdims=True)
    possible[word[uses == 0], tags[uses == 0]] = True
    votes = counts + possible
    is_clear = votes.max(axis=1) > 0.6 * votes.sum(axis=1)
    usual = np.where(is_clear, votes.argmax(axis=1) + 1, N_TAGS + 1)
    return Lexicon.of(words.to_pylist(), possible @ (1 << np.arange(N_TAGS)) + (usual << N_TAGS))
