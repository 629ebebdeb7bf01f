"""From a token as written to the term that it counts as.

Each step works on all distinct words at once, as the lines of one string.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from indicnlp.normalize.indic_normalize import IndicNormalizerFactory

from polytopic.arrays import integers
from polytopic.text.inflection import Inflections
from polytopic.text.markup import DOMAINS
from polytopic.text.rules import Rules, rules_for
from polytopic.threads import once

LONGEST_TERM = 100
# Invisible characters, and the raised numbers of footnotes.
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}¹²³⁰⁴-⁹](?<!^.{0,2}[¹²³⁰⁴-⁹])", regex.MULTILINE)
# Links, addresses and mentions, decimals and times. Arrow compiles a pattern at each call, and \pL is slow to compile.
_NO_WORD = rf"[@/]|^(?i:www)\.|\.({DOMAINS})$|\.(COM|ORG|EDU|GOV)\b|^\p{{Nd}}+[.,:]\p{{Nd}}|^#[^\d-]?-?\d{{3}}"
# The numbers of orders and tickets are longer than a product's code, or say what they are.
_SERIAL_NUMBER = (
    r"\d{6}|(^|[^o\d-]|[^o]-)\d{5}($|[ -@\[-`])|(\d\D*){8}|^(ord|order|inv|ref|tkt|ticket|case|po|rma|nr?)[-_]?\d{3}"
)
# A product's code belongs to no language.
_CODE = r"[a-z].*\d|\d.*[a-z]"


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


@once
def _inflections(rules: Rules) -> Inflections:
    return Inflections.of(rules, lambda words: fold(words, rules))


def uninflect(folded: pa.Array, rules: Rules) -> pa.Array:
    """Give the singular and plural of a noun, in every case, one spelling."""
    return _inflections(rules).uninflect(folded)


@cache
def _stop_words(rules: Rules) -> pa.Array:
    return pc.replace_substring(pa.array(fold(rules.stop_words, rules), pa.string()), ".", "")


@cache
def _as_written(rules: Rules) -> tuple[pa.Array, pa.Array]:
    """Return the forms that folding would take for another word, and their terms."""
    entries = [entry.split("/") for entry in clean(rules.as_written.split())]
    terms = {form: forms[0].lower() for forms in entries for form in forms}
    return pa.array(list(terms), pa.string()), pa.array(list(terms.values()), pa.string())


@cache
def capital_stop_words(rules: Rules) -> pa.Array:
    """Return the abbreviations that spell a stop word."""
    forms, _ = _as_written(rules)
    return forms.filter(pc.and_(pc.utf8_is_upper(forms), pc.is_in(pc.utf8_lower(forms), _stop_words(rules))))


def _reduced(folded: Sequence[str], rules: Rules) -> Sequence[str]:
    for pattern in rules.reductions:
        folded = _by_line(folded, partial(re.compile(pattern, re.MULTILINE).sub, r"\1"))
    return folded


def _matching(words: pa.Array, pattern: str, among: np.ndarray) -> np.ndarray:
    """Mark the words that match, trying only those marked in `among`."""
    found = among.copy()
    if among.any():
        found[among] = pc.match_substring_regex(words.filter(among), pattern)
    return found


def _only_stop_words(words: pa.Array, rules: Rules) -> np.ndarray:
    """Mark the stop words, and the compounds of nothing else, such as "two-thirds"."""
    rows = np.flatnonzero(pc.match_substring(words, "-"))
    rows = rows[~np.asarray(pc.is_in(words.take(rows), pa.array(rules.invariant.split(), pa.string())))]
    parts = pc.split_pattern(words.take(rows), "-")
    is_content = ~np.asarray(pc.is_in(parts.flatten(), _stop_words(rules)))
    is_stop = np.array(pc.is_in(words, _stop_words(rules)))
    is_stop[rows] |= np.bincount(pc.list_parent_indices(parts), is_content, len(rows)) == 0
    return is_stop


def terms_of(
    forms: pa.Array, folded: Sequence[str], rules: Rules, *, keep_english: bool = False, merge_inflections: bool = True
) -> pa.Array:
    """Return the term of each form, given its folded spelling, or null for stop words, numbers, marks and links."""
    forms = forms.cast(pa.string())
    words = pc.replace_substring(pa.array(_reduced(folded, rules), pa.string()), ".", "")
    length = integers(pc.utf8_length(words))
    usable = (length > 1) & (length <= LONGEST_TERM) & ~_only_stop_words(words, rules)
    usable &= np.asarray(pc.utf8_is_alnum(pc.utf8_slice_codeunits(pc.ascii_ltrim(forms, "#"), 0, 1)))
    # Most forms are nothing but letters, and need no closer look.
    mixed = usable & ~np.asarray(pc.utf8_is_alpha(forms))
    numbers = "|".join([_SERIAL_NUMBER, *(f"^(?:{never})$" for never in rules.never_terms)])
    usable &= ~_matching(forms, _NO_WORD, mixed) & ~_matching(words, numbers, mixed)
    is_native = _matching(words, rf"\p{{{rules.script}}}|{_CODE}", usable)
    bases = uninflect(words.filter(is_native), rules) if merge_inflections else words.filter(is_native)
    terms = pc.replace_with_mask(pa.nulls(len(words), pa.string()), is_native, bases)
    if keep_english and rules.script != "Latin":
        english = terms_of(forms, folded, rules_for("en", rules.version), merge_inflections=merge_inflections)
        terms = pc.if_else(usable & ~is_native, english, terms)

    # "MPs" and "CDs" are too short for the rules of ordinary words.
    is_plural = _matching(forms, "^[A-Z]{2}s$", is_native & (length == len("MPs")) & merge_inflections)
    terms = pc.replace_with_mask(terms, is_plural, pc.utf8_slice_codeunits(words.filter(is_plural), 0, 2))
    if rules.version > 1 and (keep_english or rules.script == "Latin"):
        # The one name that starts with a full stop, which tells it from an ordinary word.
        terms = pc.if_else(pc.is_in(forms, pa.array([".NET", ".Net", ".net"])), ".net", terms)
    written, written_terms = _as_written(rules)
    if not merge_inflections:
        written_terms = pc.replace_substring(pc.utf8_lower(written), ".", "")
    return pc.coalesce(written_terms.take(pc.index_in(pc.ascii_ltrim(forms, "#"), written)), terms)
