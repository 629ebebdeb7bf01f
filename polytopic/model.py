"""The pipeline's stages, chained in memory."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import positions_in
from polytopic.errors import InputError
from polytopic.graph.cooccurrence import build_graph
from polytopic.languages import check_language
from polytopic.methods.community import fit_community
from polytopic.settings import CommunitySettings, FitSettings, TextSettings
from polytopic.settings.engines import BUILT_IN, EngineChoice, EngineSetting, anchored, engine_for
from polytopic.shards import Shards
from polytopic.store.saved_model import load_tables, save_tables
from polytopic.text.analysis import token_shards
from polytopic.text.engines.models import check_unchanged, identify
from polytopic.text.learn import learn_vocabulary
from polytopic.text.vocabulary import Vocabulary
from polytopic.texts import as_texts, hash_texts
from polytopic.topics.ranking import top_values
from polytopic.topics.result import Topics
from polytopic.topics.scores import score_texts


class TopicModel:
    """Find the topics of raw texts. The result is the same as that of `polytopic run`.

    Parameters
    ----------
    lang : the texts' language: en, fr, de, it, es or hi.
    method : a method's name, or its settings, such as `CommunitySettings(resolution=1.5)`.
    n_topics : how many topics to find. By default the texts decide.
    random_state : the seed. The same texts, in any order, give the same topics under the same seed.
    text : how texts become terms.
    engine : what finds the words: builtin, spacy, stanza or udpipe, or with a model, "spacy:en_core_web_md".

    Attributes
    ----------
    labels_ : each fitted text's topic id, or -1 where it has no usable word.
    """

    labels_: np.ndarray
    _fitted_with: dict[str, str]

    def __init__(
        self,
        lang: str = "en",
        method: str | CommunitySettings = "community",
        n_topics: int | None = None,
        random_state: int = 0,
        text: TextSettings | None = None,
        engine: EngineSetting = BUILT_IN,
    ) -> None:
        self.lang = check_language(lang)
        chosen = {"community": method} if isinstance(method, CommunitySettings) else {"method": method}
        self.settings = FitSettings.checked(
            {"topics": n_topics, "seed": random_state, "text": text or {}, "engine": anchored(engine), **chosen}
        )
        self._result: tuple[Vocabulary, Topics] | None = None

    @property
    def _fitted(self) -> tuple[Vocabulary, Topics]:
        if self._result is None:
            raise InputError("The model has no topics yet. Call fit(texts) first.")
        return self._result

    def _fitted_engine(self) -> EngineChoice | None:
        engine = engine_for(self.settings.engine, self.lang)
        check_unchanged(engine, self._fitted_with)
        return engine

    def fit(self, texts: Iterable[str | None]) -> Self:
        column = as_texts(texts)
        if not len(column):
            raise InputError("There are no documents. Pass at least a few dozen texts.")
        hashes, engine = hash_texts(column), engine_for(self.settings.engine, self.lang)
        tokens = Shards.of(list(token_shards(column, hashes, self.lang, self.settings.text, engine)))
        vocabulary, uses = learn_vocabulary(tokens, self.lang, self.settings.text)
        uses = Shards.of(list(uses))
        edges = build_graph(uses, len(vocabulary.terms))
        topics = fit_community(uses, vocabulary.terms, edges, self.lang, self.settings)
        self._result, self._fitted_with = (vocabulary, topics), identify(engine)
        self.labels_ = _main_topics(hashes, pa.concat_tables(uses.map(topics.assign)))
        return self

    def _assign(self, texts: Iterable[str | None]) -> tuple[np.ndarray, pa.Table]:
        vocabulary, topics = self._fitted
        column = as_texts(texts)
        hashes, engine = hash_texts(column), self._fitted_engine()
        return hashes, pa.concat_tables(
            token_shards(column, hashes, self.lang, self.settings.text, engine)
            .map(vocabulary.encode)
            .map(topics.assign)
        )

    def predict(self, texts: Iterable[str | None]) -> np.ndarray:
        """Return each text's topic id, or -1 where it has no usable word."""
        return _main_topics(*self._assign(texts))

    def transform(self, texts: Iterable[str | None]) -> np.ndarray:
        """Return texts x topics shares. A row sums to 1, or to 0 where the text has no usable word."""
        hashes, assigned = self._assign(texts)
        distinct, row = np.unique(hashes, return_inverse=True)
        shares = np.zeros((len(distinct), len(self._fitted[1].topics)))
        text = np.searchsorted(distinct, assigned["text_hash"].to_numpy())
        shares[text, assigned["topic_id"].to_numpy()] = assigned["weight"].to_numpy()
        return shares[row]

    def top_words(self, n: int = 10) -> dict[int, list[str]]:
        """Return each topic's best terms, at most 50, spelled as in the texts."""
        return top_values(self._fitted[1].topic_terms, "term", n)

    def evaluate(self, texts: Iterable[str | None], labels: Iterable[Any] | None = None, top_n: int = 10) -> pa.Table:
        """Score the topics' best `top_n` terms on any texts: topic_id (null for the whole model), metric and value."""
        return score_texts(*self._fitted, self.lang, self.settings.text, self._fitted_engine(), texts, labels, top_n)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model into a folder, as Parquet and JSON. It holds terms, but none of the texts."""
        tables = {name: getattr(part, name) for part in self._fitted for name in part.TABLES}
        tables["labels"] = pa.table({"topic_id": self.labels_})
        settings = self.settings.model_dump(mode="json")
        save_tables(Path(path), {"lang": self.lang, "settings": settings, "fitted_with": self._fitted_with}, tables)


def _main_topics(hashes: np.ndarray, assigned: pa.Table) -> np.ndarray:
    main = assigned.filter(pc.field("rank") == 1)
    return np.append(main["topic_id"].to_numpy(), -1)[positions_in(hashes, main["text_hash"].to_numpy())]


def load(path: str | PathLike[str], engine: EngineSetting | None = None) -> TopicModel:
    """Open a model that `TopicModel.save` wrote. `engine` says where its engine's model is, if that has moved."""
    description, tables = load_tables(Path(path))
    model = TopicModel(description["lang"])
    model.settings = FitSettings.checked(description["settings"] | ({"engine": anchored(engine)} if engine else {}))
    model._fitted_with = description["fitted_with"]
    model._result = (
        Vocabulary(*(tables[n] for n in Vocabulary.TABLES)),
        Topics(*(tables[n] for n in Topics.TABLES)),
    )
    model.labels_ = tables["labels"]["topic_id"].to_numpy()
    return model
