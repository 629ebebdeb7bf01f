"""The pipeline's stages, chained in memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError, NoTopicsError
from polytopic.graph.cooccurrence import build_graph
from polytopic.methods.by_sentence import FindsTopics
from polytopic.methods.run import method_for
from polytopic.progress import progress
from polytopic.settings import FitSettings
from polytopic.settings.engines import EngineChoice, engine_for
from polytopic.shards import Shards
from polytopic.text.analysis import token_shards
from polytopic.text.engines.models import check_unchanged, identify
from polytopic.text.learn import learn_vocabulary
from polytopic.text.vocabulary import Vocabulary
from polytopic.topics.lineage import Previous
from polytopic.topics.result import Topics
from polytopic.topics.sample import RawTexts, Sample, draw_sample


@dataclass(frozen=True)
class Reader:
    """What turns the texts of one language into a model's terms."""

    lang: str
    vocabulary: Vocabulary
    fitted_with: dict[str, str]

    def engine(self, settings: FitSettings) -> EngineChoice | None:
        engine = engine_for(settings.engine, self.lang)
        check_unchanged(engine, self.fitted_with)
        return engine

    def uses(self, texts: pa.Array, hashes: np.ndarray, settings: FitSettings) -> Shards[pa.Table]:
        return token_shards(texts, hashes, self.lang, settings.text, self.engine(settings)).map(self.vocabulary.encode)


@dataclass(frozen=True)
class _Language:
    reader: Reader
    uses: list[pa.Table]
    method: FindsTopics
    main: Topics
    sample: Sample


def _fit_language(
    texts: pa.Array, hashes: np.ndarray, raw: RawTexts, lang: str, settings: FitSettings, start: Previous | None
) -> _Language:
    engine = engine_for(settings.engine, lang)
    tokens = Shards.of(list(token_shards(texts, hashes, lang, settings.text, engine)))
    vocabulary, encoded = learn_vocabulary(tokens, lang, settings.text, settings.unit, bool(raw.vectors_identity))
    uses = Shards.of(kept := list(encoded))
    sample = draw_sample(uses, vocabulary.terms, lang, raw)
    method = method_for(sample, lambda: build_graph(uses, vocabulary.terms, settings.community), settings, start)
    return _Language(Reader(lang, vocabulary, identify(engine)), kept, method, method.main_topics(uses), sample)


def at_rows(texts: pa.Array, rows: np.ndarray) -> pa.Array:
    return texts if len(rows) == len(texts) else texts.take(rows)


class Fit:
    """The main topics of each language: its own if there is one language, and otherwise the joint ones."""

    def __init__(
        self,
        texts: pa.Array,
        hashes: np.ndarray,
        raw: RawTexts,
        rows: Mapping[str, np.ndarray],
        ids: pa.Array,
        settings: FitSettings,
        starts: Mapping[str, Previous],
    ) -> None:
        self._languages: dict[str, _Language] = {}
        failed: dict[str, NoTopicsError] = {}
        for lang, own in rows.items():
            try:
                self._languages[lang] = _fit_language(
                    at_rows(texts, own), hashes[own], raw, lang, settings, starts.get(lang)
                )
            except NoTopicsError as reason:
                failed[lang] = reason
        if not self._languages:
            raise NoTopicsError(" ".join(f"({lang}) " * (len(failed) > 1) + str(why) for lang, why in failed.items()))
        for lang, why in failed.items():
            progress.warning("The %s texts have no topics. %s", lang, why)
        self.readers = {lang: language.reader for lang, language in self._languages.items()}
        self.samples = {lang: language.sample for lang, language in self._languages.items()}
        self.uses = {lang: language.uses for lang, language in self._languages.items()}
        self.main = {lang: language.main for lang, language in self._languages.items()}
        if len(self.main) > 1:
            documents = pa.table({"doc_id": ids, "text_hash": hashes, "length": pc.utf8_length(texts)})
            self._join({lang: _distinct(documents.take(rows[lang]), lang) for lang in self.main}, settings)

    def _join(self, documents: Mapping[str, pa.Table], settings: FitSettings) -> None:
        from polytopic.crosslingual.documents import Language, draw_parallel, translated_pairs
        from polytopic.crosslingual.joint import Joint
        from polytopic.crosslingual.words import pair_words

        languages = {
            lang: Language(
                lang, own.reader.vocabulary.terms, Shards.of(own.uses), own.main, documents[lang], own.sample.raw
            )
            for lang, own in self._languages.items()
        }
        parallel = draw_parallel(languages, translated_pairs(languages))
        pairs = pair_words(parallel, settings.crosslingual.anchored(Path()), settings.text)
        self._joint = Joint(parallel, self.main, pairs, settings)
        self.main = self._joint.main_topics

    def with_hierarchy(self) -> dict[str, Topics]:
        own = {lang: language.method.with_hierarchy(language.main) for lang, language in self._languages.items()}
        return self._joint.with_hierarchy(own) if len(own) > 1 else own


def _distinct(documents: pa.Table, lang: str) -> pa.Table:
    """Drop repeated rows, and refuse two texts under one id."""
    distinct = documents.group_by(documents.column_names, use_threads=False).aggregate([])
    for repeated in distinct["doc_id"].drop_null().value_counts().to_pylist():
        if repeated["counts"] > 1:
            raise InputError(
                f"The id {repeated['values'][:100]!r} has two different texts in {lang}. "
                "Make the ids unique within each language, or pass none."
            )
    return distinct
