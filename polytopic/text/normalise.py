"""From a token as written to the term that it counts as.

Each step works on all distinct words at once, as the lines of one string.
"""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
import regex
from indicnlp.normalize.indic_normalize import IndicNormalizerFactory

from polytopic.text.rules import Rules

LONGEST_TERM = 100
# Invisible characters, and the raised numbers of footnotes.
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}¹²³⁰⁴-⁹](?<!^.{0,2}[¹²³⁰⁴-⁹])", regex.MULTILINE)
# Links, addresses and mentions; long numbers, such as those of orders.
_NEVER_A_TERM = r"[@/]|^www\.|\.(com|org|net|edu|gov|io|co\.uk|co\.in)\b|(\pN.*){5}"


def _by_line(words: Sequence[str], change: Callable[[str], str]) -> list[str]:
    return change("\n".join(words)).split("\n") if words else []


def _clean(lines: str) -> str:
    lines = unicodedata.normalize("NFKC", _INVISIBLE.sub("", f"\n{lines}"))
    return lines.replace("\n#", "\n").replace(" #", " ").replace("’", "'").replace("‐", "-")[1:]


def clean(forms: Sequence[str]) -> list[str]:
    """Return the forms as a reader should see them: no ligatures, invisible characters or hash signs."""
    return _by_line(forms, _clean)


@cache
def _folder(rules: Rules) -> Callable[[str], str]:
    indic = rules.indic_normaliser and IndicNormalizerFactory().get_normalizer(
        rules.lang, remove_nuktas=True, nasals_mode="to_anusvaara_strict"
    )
    spellings = [(regex.compile(pattern, regex.MULTILINE), to) for pattern, to in rules.spellings]

    def fold_lines(lines: str) -> str:
        lines = _clean(lines).casefold()
        if indic:
            lines = indic.normalize(lines)
        for pattern, replacement in spellings:
            lines = pattern.sub(replacement, lines)
        return lines

    return fold_lines


def fold(forms: Sequence[str], rules: Rules) -> list[str]:
    """Give all ordinary spellings of a word, in any letter case, one spelling."""
    return _by_line(forms, _folder(rules))


@cache
def _uninflector(rules: Rules) -> Callable[[str], str]:
    endings = dict(zip(fold([*rules.endings], rules), fold([*rules.endings.values()], rules), strict=True))
    listed = {word: word for word in fold(rules.invariant.split(), rules)}
    for entry in rules.irregular.split():
        base, *others = fold(entry.split("/"), rules)
        listed |= dict.fromkeys([base, *others], base)

    def backwards(words: dict[str, str]) -> list[str]:
        return [word[::-1] for word in words]

    # Reversed, an ending begins its line, which is far quicker to find. The longest one wins.
    word_start = r"(?=[\n-]|.{3})" if rules.compounds else r"(?=[\n-])"
    pattern = regex.compile(
        rf"\n(?:(\L<listed>){word_start}|(\L<endings>)(?=.{{{rules.shortest_stem}}}))",
        listed=backwards(listed),
        endings=backwards(endings),
    )

    def base_ending(match: regex.Match) -> str:
        return "\n" + (listed[match[1][::-1]] if match[1] else endings[match[2][::-1]])[::-1]

    return lambda lines: pattern.sub(base_ending, f"\n{lines[::-1]}\n")[-2:0:-1]


def uninflect(folded: Sequence[str], rules: Rules) -> list[str]:
    """Give the singular and plural of a noun, in every case, one spelling."""
    return _by_line(folded, _uninflector(rules))


@cache
def _stop_words(rules: Rules) -> pa.Array:
    return pa.array(fold(rules.stop_words, rules), pa.string())


def terms_of(folded: Sequence[str], rules: Rules) -> pa.Array:
    """Return the term of each folded word, or null for stop words, numbers, marks and links."""
    words = pc.replace_substring(pa.array(folded, pa.string()), ".", "")
    length = pc.utf8_length(words)
    usable = pc.and_(pc.greater(length, 1), pc.less_equal(length, LONGEST_TERM))
    usable = pc.and_(usable, pc.match_substring_regex(words, rf"^[\pL\pN].*\p{{{rules.script}}}|^\p{{{rules.script}}}"))
    usable = pc.and_not(usable, pc.match_substring_regex(pa.array(folded, pa.string()), _NEVER_A_TERM))
    usable = pc.and_not(usable, pc.is_in(words, pc.replace_substring(_stop_words(rules), ".", "")))
    return pc.if_else(usable, pa.array(uninflect(words.to_pylist(), rules), pa.string()), None)
