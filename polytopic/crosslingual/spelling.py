"""Names, cognates and loanwords: terms of two languages that are written or sound alike."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist, cpdist
from scipy import sparse

LEAST_ALIKE = 0.7
_VOWELS = {"AA": "a", "II": "i", "UU": "u", "AI": "a", "AU": "o", "R": "ri"}
_CONSONANTS = {"c": "C", "ch": "C", "sh": "S", "ss": "S", "ph": "f", "ny": "n", "ng": "n"}
# Spellings of one sound, and endings, that differ by rule between the European languages. They apply to
# many words at once, one on each line.
_WRITTEN = [
    ("ph", "f"), ("th", "t"), ("y", "i"), (r"(?:c?[tcz]+)ion(?:es|en|[eis])?\b", "sion"), (r"\bes(?=[ptc])", "s"),
    (r"(?:dad|ta+e?t|t[aei])\b", "t"), ("ch|qu?|k", "c"), ("z", "c"), ("ou", "u"), (r"(.)\1", r"\1"),
    (r"(?<=\w{4})(?:[aeio]s?|s)\b", ""),
]  # fmt: skip
# Hindi takes its loanwords by their English sound. C is the sound of "church" and S that of "ship".
_SPOKEN = [
    ("ph", "f"), ("chr", "kr"), ("sch", "sk"), ("t?ch|t(?=ure)", "C"), ("sh|(?:ss?|t)i(?=on|al)", "S"),
    ("c(?=[eiy])", "s"), ("ck?|q", "k"), ("x", "ks"), ("igh", "ai"), (r"d?ge\b|g(?=[ey]|i[no])", "j"),
    (r"(?<=\w[^aeiou\W])e\b", ""), ("ee|ea", "i"), ("oo", "u"), ("(?<=[aeo])w(?![aeiou])", "u"), ("w", "v"),
]  # fmt: skip
_BLURRED = [("(?<=[bdgjkt])h", ""), ("y", "i"), ("z", "j"), ("n(?=[pb])", "m"), (r"(.)\1", r"\1")]
# Hindi writes z where English spells s, and its j and z are one letter but for a dot.
_SKELETON = [(r"\b[aeiou]+", "A"), ("[aeiou]", ""), (r"(?<=\w)j", "s"), (r"(.)\1", r"\1")]


def _rewritten(lines: str, rules: Sequence[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        lines = re.sub(pattern, replacement, lines)
    return lines


@cache
def _devanagari() -> dict[int, str]:
    """Read each sign's sound from its Unicode name. @ is a consonant's own vowel, and < removes it."""
    sounds = {}
    for point in range(0x900, 0x964):
        _, *kind, sound = unicodedata.name(chr(point)).split()
        if "VOWEL" in kind:
            sounds[point] = "<" + _VOWELS.get(sound, sound.lower())
        elif "LETTER" in kind and (sound in _VOWELS or len(sound) == 1):
            sounds[point] = _VOWELS.get(sound, sound.lower())
        elif "LETTER" in kind:
            sounds[point] = _CONSONANTS.get(consonant := sound[:-1].lower(), consonant) + "@"
        else:
            sounds[point] = {"VIRAMA": "<", "ANUSVARA": "n", "CANDRABINDU": "n"}.get(sound, "")
    return sounds


def _plain(words: Sequence[str]) -> str:
    lines = unicodedata.normalize("NFKD", "\n".join(" ".join(word.split()) for word in words).casefold())
    return re.sub("[\u0300-\u036f'’.-]", "", lines)


def _in_devanagari(words: Sequence[str]) -> bool:
    return 2 * sum("\u0900" <= word[:1] <= "\u097f" for word in words) > len(words)


def sounds(words: Sequence[str]) -> list[str]:
    """Return roughly how each word sounds, in Latin letters, whichever script it is in."""
    lines = _rewritten(_plain(words), _SPOKEN).translate(_devanagari())
    return _rewritten(lines, [(r"@?<|@(?![\w@])", ""), ("@", "a"), *_BLURRED]).split("\n")


def _sharing(keys: Sequence[str], other_keys: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the positions on both sides of each key that both have."""
    places: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, side_keys in enumerate((keys, other_keys)):
        for position, key in enumerate(side_keys):
            places[key][side].append(position)
    return [(np.array(left), np.array(right)) for key, (left, right) in places.items() if key and left and right]


def _written_alike(words: Sequence[str], others: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    left, right = (np.array(_rewritten(_plain(side), _WRITTEN).split("\n"), object) for side in (words, others))
    found = []
    for rows, columns in _sharing(*([word[:2] for word in side] for side in (left, right))):
        alike = cdist(left[rows], right[columns], scorer=Indel.normalized_similarity, score_cutoff=LEAST_ALIKE)
        row, column = np.nonzero(alike)
        # Short words are a letter apart by chance.
        shorter = np.minimum(np.array([*map(len, left[rows])])[row], np.array([*map(len, right[columns])])[column])
        score = alike[row, column]
        found.append((rows[row], columns[column], score * ((score == 1) | (shorter * score > 4))))
    return found


def _sounding_alike(words: Sequence[str], others: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Consonants must agree. Vowels, which English spells freely, only count towards the score."""
    left, right = (np.array(sounds(side), object) for side in (words, others))
    skeletons = [_rewritten("\n".join(side), _SKELETON).split("\n") for side in (left, right)]
    found = []
    for rows, columns in _sharing(*skeletons):
        row, column = np.repeat(rows, len(columns)), np.tile(columns, len(rows))
        alike = cpdist(left[row], right[column], scorer=Indel.normalized_similarity)
        found.append((row, column, 1 - (1 - alike) * 2.5 / max(len(skeletons[0][rows[0]]), 1)))
    return found


def spelled_alike(words: Sequence[str], others: Sequence[str]) -> sparse.csr_array:
    """Return words x others similarities, from `LEAST_ALIKE` to 1."""
    compare = _written_alike if _in_devanagari(words) == _in_devanagari(others) else _sounding_alike
    nothing = (np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    row, column, score = map(np.concatenate, zip(nothing, *compare(words, others), strict=True))
    kept = score >= LEAST_ALIKE
    return sparse.csr_array((score[kept], (row[kept], column[kept])), (len(words), len(others)))
