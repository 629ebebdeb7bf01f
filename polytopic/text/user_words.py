"""A user's stop words, protected terms and synonyms, found in tokens however either was typed."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import coded, codes_and_values, run_numbers, run_starts
from polytopic.settings import TextSettings
from polytopic.text.normalise import clean, fold, terms_of, uninflect
from polytopic.text.rules import Rules, rules_for
from polytopic.text.tokenise import tokenise
from polytopic.text.word_vectors import stems_of


@dataclass(frozen=True)
class _Word:
    form: str
    folded: str
    base: str
    term: str | None


@dataclass(frozen=True)
class _Entry:
    words: list[_Word]
    term: str | None
    """What the words count as together. None makes them stop words."""
    protected: bool = False

    def accepts(self, word: _Word, token: _Word) -> bool:
        if self.term and not any(word.term for word in self.words) and not self.written.islower():
            # Only its capitals tell "The Who" from the stop words.
            return token.form == word.form
        # A protected "Windows" is no plural of "window", but "cards" is one of a protected "card".
        return not self.protected or token.folded == word.folded or len(token.folded) > len(word.folded)

    @property
    def written(self) -> str:
        return " ".join(word.form for word in self.words)


def _described(forms: pa.Array, rules: Rules) -> list[_Word]:
    folded = fold(forms.to_pylist(), rules)
    columns = uninflect(pa.array(folded, pa.string()), rules), terms_of(forms, folded, rules, keep_english=True)
    return list(map(_Word, forms.to_pylist(), folded, *(column.to_pylist() for column in columns)))


def _entries(settings: TextSettings, rules: Rules) -> tuple[list[_Entry], dict[str, str]]:
    """Return the entries, of which earlier ones win, and the spelling of each of their terms."""
    rules = rules_for(rules.lang, settings.version)
    synonyms = [(typed, head) for head, others in settings.synonyms.items() for typed in (head, *others)]
    typed = list(dict.fromkeys([*settings.protected_terms, *settings.stop_words, *dict(synonyms)]))
    tokens = tokenise(pa.array(typed, pa.large_string()), rules)
    described, words = _described(tokens.forms, rules), defaultdict[str, list[_Word]](list)
    for entry, form in zip(tokens.doc.tolist(), tokens.form.tolist(), strict=True):
        words[typed[entry]].append(described[form])

    def term(entry: str) -> str:
        if entry in settings.protected_terms:
            return " ".join(word.folded for word in words[entry])
        return " ".join(word.term or word.folded for word in words[entry])

    entries = [_Entry(words[entry], term(head), entry in settings.protected_terms) for entry, head in synonyms]
    entries += [_Entry(words[entry], term(entry), protected=True) for entry in settings.protected_terms]
    entries += [_Entry(words[entry], None) for entry in settings.stop_words]
    shown = [" ".join(entry.split()) for entry in (*settings.protected_terms, *settings.synonyms)]
    spellings = dict(zip(map(term, (*settings.protected_terms, *settings.synonyms)), clean(shown), strict=True))
    return sorted((entry for entry in entries if entry.words), key=lambda entry: -len(entry.words)), spellings


def user_terms(settings: TextSettings, rules: Rules) -> dict[str, str]:
    """Return the protected terms and the synonyms' heads, each with its spelling."""
    return _entries(settings, rules)[1] if settings.protected_terms or settings.synonyms else {}


def _is_inflected_stop_word(tokens: pa.Table, entries: list[_Entry], rules: Rules) -> np.ndarray:
    """Mark the verbs and adjectives that have the stem of a stop word. The endings of nouns do not cover them."""
    stopped = [entry.words[0].folded for entry in entries if entry.term is None and len(entry.words) == 1]
    form, forms = codes_and_values(tokens["form"])
    stems = stems_of(fold(forms.to_pylist(), rules), rules) if stopped else [""] * len(forms)
    has_stem = np.asarray(pc.is_in(pa.array(stems, pa.string()), pa.array(stems_of(stopped, rules), pa.string())))
    tag, tags = codes_and_values(tokens["pos"])
    return has_stem[form] & np.isin(tags.to_pylist(), ["VERB", "ADJ"])[tag]


def apply_user_words(tokens: pa.Table, settings: TextSettings, rules: Rules) -> pa.Table:
    """Change the `term` column. Of several words that are one term, the first has it."""
    if not (settings.stop_words or settings.protected_terms or settings.synonyms):
        return tokens
    entries, _ = _entries(settings, rules)
    form, forms = codes_and_values(tokens["form"])
    bases = uninflect(pa.array(fold(forms.to_pylist(), rules), pa.string()), rules)
    wanted = pa.array([word.base for entry in entries for word in entry.words], pa.string())
    is_wanted = pc.is_in(bases, wanted).to_numpy(zero_copy_only=False)
    by_base = defaultdict[str, list[tuple[int, _Word]]](list)
    for code, word in zip(np.flatnonzero(is_wanted).tolist(), _described(forms.filter(is_wanted), rules), strict=True):
        by_base[word.base].append((code, word))
    places = np.flatnonzero(is_wanted[form])
    places = places[np.argsort(form[places], kind="stable")]
    bounds = np.searchsorted(form[places], np.arange(len(forms) + 1))

    term, terms = codes_and_values(tokens["term"])
    term, added = term.copy(), list[str]()
    sentence = run_numbers(run_starts(tokens["text_hash"].to_numpy(), tokens["sentence"].to_numpy()))
    is_free = np.ones(len(form), dtype=bool)
    for entry in entries:
        codes = [[code for code, token in by_base[word.base] if entry.accepts(word, token)] for word in entry.words]
        if not all(codes):
            continue
        first = np.concatenate([places[bounds[code] : bounds[code + 1]] for code in codes[0]])
        first = first[first + len(codes) <= len(form)]
        for n, accepted in enumerate(codes):
            at = first + n
            first = first[np.isin(form[at], accepted) & is_free[at] & (sentence[at] == sentence[first])]
        covered = first[:, None] + np.arange(len(codes))
        is_free[covered], term[covered] = False, -1
        if entry.term:
            term[first] = len(terms) + len(added)
            added.append(entry.term)
    if settings.reads_all_words and settings.merge_inflections:
        term[is_free & _is_inflected_stop_word(tokens, entries, rules)] = -1
    code_of, distinct = codes_and_values(pa.concat_arrays([terms, pa.array(added, terms.type)]))
    column = coded(np.append(code_of, -1)[term].astype(np.int32), distinct)
    return tokens.set_column(tokens.column_names.index("term"), "term", column)
