"""The language of texts that state none.

CLD2 is fast, but on a few words it often gives up, says English, or picks an obscure language. Those texts get a
second opinion from langid, which chooses among the corpus's languages and leans towards its common ones.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cache
from math import log
from sys import intern
from typing import Any

import pycld2
import regex

from polytopic.languages import language_code, supported_languages

_UNKNOWN = "und"
_EXCERPT_CHARACTERS = 1000
_SHORT_CHARACTERS = 300
_RARE_SHARE = 0.02
_MOSTLY = 0.9
# langid counts overlapping n-grams as independent evidence, so a prior needs more weight to stand against it.
_PRIOR_WEIGHT = 3
# CLD2 refuses control characters; addresses and handles are in no language.
_NOISE = regex.compile(r"[\p{Cc}\p{Noncharacter_Code_Point}]|https?://\S+|@\w+")


def _excerpt(text: str) -> str:
    # The start alone may be a mail's header.
    size, middle = _EXCERPT_CHARACTERS, len(text) // 2
    return _NOISE.sub(" ", text if len(text) <= 2 * size else f"{text[middle : middle + size]} {text[:size]}")


def _first_opinion(text: str) -> str:
    reliable, _, ((_, code, *_), *_) = pycld2.detect(_excerpt(text))
    return language_code(code) or code if reliable else _UNKNOWN


@cache
def _langid() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def _second_opinion(counts: Counter[str]) -> Callable[[str], str]:
    identifier = copy(_langid())
    identifier.set_languages({*counts, *supported_languages()} & {*identifier.labels})
    prior = {lang: _PRIOR_WEIGHT * log(counts[lang] + 0.1) for lang in identifier.labels}

    def choose(text: str) -> str:
        scores = dict(identifier.rank(_excerpt(text)[:_SHORT_CHARACTERS]))
        return max(prior, key=lambda lang: scores[lang] + prior[lang])

    return choose


def detect_languages(
    rows: Sequence[int], read: Callable[[Sequence[int]], Iterator[str]], stated: Counter[str], settled: bool = False
) -> list[str]:
    """Return a code for each row's text. `stated` counts the corpus's other texts by language.

    If those counts are `settled`, these texts do not add to them.
    """
    found, is_short = [], bytearray()
    for text in read(rows):
        found.append(intern(_first_opinion(text)))
        is_short.append(len(text) < _SHORT_CHARACTERS)
    counts = stated if settled else stated + Counter(lang for lang in found if lang != _UNKNOWN)
    total = counts.total()
    doubtful = [
        n
        for n, (lang, short) in enumerate(zip(found, is_short, strict=True))
        if lang == _UNKNOWN
        or (short and counts[lang] < max(_RARE_SHARE * total, 3))
        or (short and lang not in supported_languages() and counts[lang] < total / 2)
        or (lang == "en" and counts[lang] < _MOSTLY * total)
    ]
    if doubtful:
        choose = _second_opinion(counts)
        for n, text in zip(doubtful, read([rows[n] for n in doubtful]), strict=True):
            found[n] = choose(text)
    return found
