"""Which language each text in memory goes to, by the rules that the documents stage applies to files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError
from polytopic.languages import supported_languages
from polytopic.texts import as_column, as_texts, hash_texts
from polytopic.topics.sample import RawTexts

Column = Iterable[Any] | None


@dataclass(frozen=True)
class Routed:
    texts: pa.Array
    hashes: np.ndarray
    langs: np.ndarray
    rows: dict[str, np.ndarray]
    """The positions of the texts of each language that is modelled."""
    raw: RawTexts


def _stated(langs: Column, n_texts: int, default: str | None) -> np.ndarray:
    if langs is None:
        return np.full(n_texts, default, object)
    from polytopic.corpus.documents import stated_language

    tags = as_column(langs, n_texts, "langs")
    codes = {tag: stated_language(tag, default) for tag in tags.unique().to_pylist()}
    return np.array([codes[tag] for tag in tags.to_pylist()], object)


def _detected(texts: pa.Array, hashes: np.ndarray, langs: np.ndarray, fitted: Counter[str] | None = None) -> np.ndarray:
    """Fill in the missing languages. Given the counts of a `fitted` corpus, no text's depends on the other texts."""
    from polytopic.corpus.detection import detect_languages
    from polytopic.corpus.documents import TWO_LETTERS, texts_by_language

    usable = np.array([bool(TWO_LETTERS.search(text.as_py())) for text in texts], bool)
    langs = np.where(usable, langs, np.array(None))
    if len(unstated := np.flatnonzero(usable & ~langs.astype(bool))):
        _, first, text = np.unique(hashes[unstated], return_index=True, return_inverse=True)
        found = detect_languages(
            unstated[first].tolist(),
            lambda rows: (texts[row].as_py() for row in rows),
            fitted or texts_by_language(langs, hashes),
            settled=bool(fitted),
        )
        langs[unstated] = np.array(found, object)[text]
    return langs


def _worth_modelling(langs: np.ndarray, hashes: np.ndarray, only: str | None) -> list[str]:
    from polytopic.corpus.documents import strays, texts_by_language

    counts = texts_by_language(langs, hashes)
    allowed = Counter({lang: n for lang, n in counts.items() if lang in ([only] if only else supported_languages())})
    if not allowed:
        found = f"Most are in {counts.most_common(1)[0][0][:20]!r}." if counts else "None has a word."
        raise InputError(
            f"None of the {len(langs):,} texts is in {only or 'a supported language'}. {found} "
            f"If they are in one of {', '.join(supported_languages())}, pass it as lang, and no langs."
        )
    return sorted(allowed.keys() - strays(allowed))


def _routed(texts: pa.Array, hashes: np.ndarray, langs: np.ndarray, modelled: Sequence[str]) -> Routed:
    rows = {lang: np.flatnonzero(langs == lang) for lang in modelled}
    return Routed(texts, hashes, langs, rows, RawTexts.of(texts, hashes))


def route_fitted(texts: Iterable[Any], lang: str | None, langs: Column, ids: Column) -> tuple[Routed, pa.Array]:
    """Return the texts to fit on, and their ids. With `lang` and no `langs`, nothing is detected."""
    column = as_texts(texts)
    if not len(column):
        raise InputError("There are no documents. Pass at least a few dozen texts.")
    hashes, stated, doc_ids = hash_texts(column), _stated(langs, len(column), lang), as_column(ids, len(column), "ids")
    if lang and langs is None:
        return _routed(column, hashes, stated, [lang]), doc_ids
    found = _detected(column, hashes, stated)
    return _routed(column, hashes, found, _worth_modelling(found, hashes, lang)), doc_ids


def route_new(
    texts: Iterable[Any], lang: str | None, langs: Column, modelled: Sequence[str], fitted: pa.Table
) -> Routed:
    """Route texts for a model that was `fitted` on a table of text_hash and lang. A fitted text keeps its language."""
    column = as_texts(texts)
    hashes, found = hash_texts(column), _stated(langs, len(column), None)
    if not (is_stated := found.astype(bool)).all() and fitted["lang"].unique().to_pylist() != [lang]:
        known = fitted["lang"].take(pc.index_in(hashes, fitted["text_hash"].combine_chunks())).to_numpy()
        found = np.where(is_stated, found, known)
    if len(modelled) == 1:
        found[~found.astype(bool)] = modelled[0]
    elif not found.astype(bool).all():
        counts = fitted.filter(pc.field("lang").isin(modelled))["lang"].value_counts().to_pylist()
        found = _detected(column, hashes, found, Counter({row["values"]: row["counts"] for row in counts}))
    return _routed(column, hashes, found, modelled)
