"""An engine's lemmas and names as terms, by the same rules and settings as the built-in ones."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values
from polytopic.settings import TextSettings
from polytopic.settings.engines import EngineChoice
from polytopic.text.engines.models import reader_for
from polytopic.text.engines.tokens import Word, read_text
from polytopic.text.normalise import fold, terms_of
from polytopic.text.rules import rules_for
from polytopic.text.tagger import UPOS
from polytopic.text.tokenise import Tokens
from polytopic.text.user_words import apply_user_words, user_terms


def _strings(values: list[str] | list[str | None]) -> pa.Array:
    return pa.array(values, pa.string())


def _with(table: pa.Table, name: str, column: pa.Array | pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, pc.dictionary_encode(column))


def _as_one_word(words: list[Word]) -> Word:
    form = "".join(word.space_before + word.form for word in words)
    lemma = "".join(word.space_before + word.lemma for word in words)
    return words[0]._replace(form=form.lstrip(), lemma=lemma.lstrip())


class EngineAnalysis:
    """What an engine found in some plain texts: `tokens`, their `tags` as positions in `UPOS`, and their `terms`."""

    def __init__(self, texts: pa.Array, engine: EngineChoice, settings: TextSettings) -> None:
        self._rules, self._settings = rules_for(engine.lang, settings.version), settings
        read, words, self._names, lengths = reader_for(engine), list[Word](), list[slice](), []
        for text in texts.to_pylist():
            found, names = read_text(text, self._rules, read)
            self._names += (slice(len(words) + name.start, len(words) + name.stop) for name in names)
            words += found
            lengths.append(len(found))

        self._words = words if settings.merge_inflections else [word._replace(lemma=word.form) for word in words]
        form, forms = codes_and_values(_strings([word.form for word in words]))
        doc = np.repeat(np.arange(len(texts), dtype=np.int32), lengths)
        self.tokens = Tokens(forms, form, doc, np.array([word.starts_sentence for word in words], dtype=bool))
        self.tags = np.array([UPOS.index(word.pos) for word in words], dtype=np.int8)
        self.terms = self._terms(self._words)

    def _terms(self, words: list[Word]) -> pa.Array:
        """Return each word's folded lemma, or null if either its form or its lemma can be no term."""

        def of(column: list[str]) -> pa.Array:
            codes, distinct = codes_and_values(_strings(column))
            folded, keep_english = fold(distinct.to_pylist(), self._rules), self._settings.keep_english
            terms = terms_of(distinct, folded, self._rules, keep_english=keep_english, merge_inflections=False)
            return terms.take(codes)

        return pc.if_else(of([word.form for word in words]).is_valid(), of([word.lemma for word in words]), None)

    def with_user_words_and_names(self, table: pa.Table, join_rows: bool) -> pa.Table:
        """Finish these tokens' table. A name's first row has its term and, with `join_rows`, stands for them all."""
        forms, before = table["form"], table["term"].to_pylist()
        # A user's words are found among the lemmas and, which counts for more, among the forms.
        for column in (_strings([word.lemma for word in self._words]), forms):
            table = apply_user_words(_with(table, "form", column), self._settings, self._rules)

        terms, reserved = table["term"].to_pylist(), user_terms(self._settings, self._rules).keys()
        written, tags, stays = forms.to_pylist(), table["pos"].to_pylist(), np.ones(len(table), dtype=bool)
        joined = [_as_one_word(self._words[name]) for name in self._names]
        for name, word, term in zip(self._names, joined, self._terms(joined).to_pylist(), strict=True):
            holds_users_word = terms[name] != before[name] or not reserved.isdisjoint(terms[name])
            if term and any(terms[name]) and not holds_users_word:
                terms[name] = [term, *[None] * (name.stop - name.start - 1)]
                if join_rows:
                    written[name.start], tags[name.start], stays[name.start + 1 : name.stop] = word.form, "PROPN", False

        pos = pc.index_in(_strings(tags), pa.array(UPOS)).cast(pa.int8())
        table = _with(_with(table, "form", _strings(written)), "term", _strings(terms))
        table = table.set_column(table.column_names.index("pos"), "pos", pa.DictionaryArray.from_arrays(pos, UPOS))
        return table if stays.all() else table.filter(stays)
