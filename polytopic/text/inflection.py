"""One spelling for the singular and plural of a noun, in every case, from a language's tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import integers
from polytopic.text.rules import Rules

# A listed word is found after a hyphen too, so each word is given one in front.
_START = "-"
_SHORTEST_MODIFIER, _SHORTEST_HEAD = 2, 4
_NEVER = np.iinfo(np.int32).max


def _listed(rules: Rules) -> Iterator[str]:
    yield from rules.irregular.split()
    for paradigm, words in rules.paradigms.items():
        endings = paradigm.split("/")
        for word in words.split():
            yield "/".join(word.removesuffix(endings[0]) + ending for ending in endings)


@dataclass(frozen=True)
class Inflections:
    """Every tail of every known ending, with its base form and the shortest word that it applies to."""

    tails: pa.Array
    bases: pa.Array
    shortest: np.ndarray

    @staticmethod
    def of(rules: Rules, fold: Callable[[list[str]], list[str]]) -> "Inflections":
        known: dict[str, tuple[str, int]] = {}
        for entry in fold(rules.endings.split()):
            for ending in (forms := entry.split("/")):
                removed = len(ending) - len(commonprefix([ending, forms[0]]))  # noqa: RUF071 (letters, not paths)
                known[ending] = forms[0], len(_START) + removed + rules.shortest_stem
        for entries, ends_compounds in ((list(_listed(rules)), rules.compounds), (rules.invariant.split(), False)):
            for entry in fold(entries):
                for word in (forms := entry.split("/")):
                    known[_START + word] = _START + forms[0], 0
                    if ends_compounds and len(word) >= _SHORTEST_HEAD:
                        known[word] = forms[0], len(_START) + _SHORTEST_MODIFIER + len(word)
        tails = {ending[n:]: ("", _NEVER) for ending in known for n in range(len(ending))} | known
        bases, shortest = zip(*tails.values(), strict=True) if tails else ((), ())
        return Inflections(pa.array(list(tails), pa.string()), pa.array(bases, pa.string()), np.array(shortest))

    def uninflect(self, words: pa.Array) -> pa.Array:
        """Replace each word's longest known ending by its base form."""
        words = pc.binary_join_element_wise(_START, words, "")
        length = integers(pc.utf8_length(words))
        rule, size = np.full(len(words), -1), np.zeros(len(words), dtype=np.int32)
        # Most words drop out after a few letters, since no ending has their tail.
        rows, n = np.arange(len(words)), 0
        while len(rows := rows[length[rows] > n]):
            n += 1
            tail = integers(pc.index_in(pc.utf8_slice_codeunits(words.take(rows), -n), self.tails))
            rows, tail = rows[tail >= 0], tail[tail >= 0]
            applies = length[rows] >= self.shortest[tail]
            rule[rows[applies]], size[rows[applies]] = tail[applies], n
        parts, order = [words], np.arange(len(words))
        for n in np.unique(size[size > 0]).tolist():
            rows = np.flatnonzero(size == n)
            order[rows] = sum(map(len, parts)) + np.arange(len(rows))
            stems = pc.utf8_slice_codeunits(words.take(rows), 0, -n)
            parts.append(pc.binary_join_element_wise(stems, self.bases.take(rule[rows]), ""))
        return pc.utf8_slice_codeunits(pa.concat_arrays(parts).take(order), len(_START))
