"""The pipeline's stages, chained in memory."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.arrays import positions_in
from polytopic.errors import InputError
from polytopic.graph.cooccurrence import build_graph
from polytopic.languages import check_language
from polytopic.methods.community import Community
from polytopic.settings import CommunitySettings, FitSettings, TextSettings
from polytopic.settings.engines import EngineChoice, EngineSetting, anchored, engine_for
from polytopic.shards import Shards
from polytopic.store.saved_model import load_tables, save_tables
from polytopic.text.analysis import token_shards
from polytopic.text.engines.models import check_unchanged, identify
from polytopic.text.learn import learn_vocabulary
from polytopic.text.vocabulary import Vocabulary
from polytopic.texts import as_texts, hash_texts
from polytopic.topics.navigation import Topic, Tree
from polytopic.topics.ranking import top_values
from polytopic.topics.result import Topics, topic_of_each
from polytopic.topics.sample import draw_sample
from polytopic.topics.scores import score_texts

Texts = Iterable[str | None]


class TopicModel:
    """Find the topics of raw texts. The result is the same as that of `polytopic run`.

    Parameters
    ----------
    lang : the texts' language: en, fr, de, it, es or hi.
    method : a method's name, or its settings, such as `CommunitySettings(resolution=1.5)`.
    n_topics : how many main topics to find. By default the texts decide.
    random_state : the seed. The same texts, in any order, give the same topics under the same seed.
    text : how texts become terms.
    engine : what finds the words: builtin (the default), spacy, stanza or udpipe, or "spacy:en_core_web_md".
    depth : the deepest level of sub-topics. They are found when first asked for.
    seed_words : for the name of each topic that must be found, words that mark its texts.
    min_similarity : the cosine with a topic, from 0 to 1, that a text must exceed to be given it.
    preset : "paper" gives Community Topic as published.

    Attributes
    ----------
    labels_ : each fitted text's main topic id, or -1 where it has none.
    """

    labels_: np.ndarray
    _vocabulary: Vocabulary
    _main: Topics
    _fitted_with: dict[str, str]
    # Until the hierarchy is asked for, what it will be made from.
    _hierarchy: Tree | tuple[Community, list[pa.Table], np.ndarray]

    def __init__(
        self,
        lang: str = "en",
        method: str | CommunitySettings = "community",
        n_topics: int | None = None,
        random_state: int = 0,
        *,
        text: TextSettings | None = None,
        engine: EngineSetting | None = None,
        depth: int | None = None,
        seed_words: Mapping[str, Sequence[str]] | None = None,
        min_similarity: float | None = None,
        preset: str | None = None,
    ) -> None:
        self.lang = check_language(lang)
        given = {
            "community" if isinstance(method, CommunitySettings) else "method": method,
            "topics": n_topics,
            "seed": random_state,
            "text": text,
            "engine": engine and anchored(engine),
            "depth": depth,
            "seed_words": seed_words,
            "min_similarity": min_similarity,
            "preset": preset,
        }
        self.settings = FitSettings.checked({name: value for name, value in given.items() if value is not None})

    def fit(self, texts: Texts) -> Self:
        column, settings = as_texts(texts), self.settings
        if not len(column):
            raise InputError("There are no documents. Pass at least a few dozen texts.")
        hashes, engine = hash_texts(column), engine_for(settings.engine, self.lang)
        tokens = Shards.of(list(token_shards(column, hashes, self.lang, settings.text, engine)))
        vocabulary, encoded = learn_vocabulary(tokens, self.lang, settings.text)
        uses = Shards.of(kept := list(encoded))
        edges = build_graph(uses, vocabulary.terms, settings.community)
        method = Community(draw_sample(uses, vocabulary.terms, self.lang), edges, settings)
        self._main = method.main_topics(uses)
        self._vocabulary, self._fitted_with, self._hierarchy = vocabulary, identify(engine), (method, kept, hashes)
        self.labels_ = topic_of_each(hashes, pa.concat_tables(uses.map(self._main.assign)), rank=1)
        return self

    def predict(self, texts: Texts, level: int = 1) -> np.ndarray:
        """Return each text's topic id, or -1 where it has none. Levels from 2 give its sub-topic."""
        hashes, uses = self._encode(texts)
        if level == 1:
            return topic_of_each(hashes, pa.concat_tables(uses.map(self._main.assign)), rank=1)
        if not 1 < level <= self.settings.depth:
            raise InputError(
                f"level is {level}, but this model assigns from level 1 to its depth, {self.settings.depth}."
            )
        return topic_of_each(hashes, pa.concat_tables(uses.map(self._tree.topics.assign_subtopics)), level=level)

    def transform(self, texts: Texts) -> np.ndarray:
        """Return texts x main topics shares. A row sums to 1, or to 0 where the text has no topic."""
        vectors = self._vectors(texts)
        return self._main.shares(vectors)

    def top_words(self, n: int = 10, level: int = 1) -> dict[int, list[str]]:
        """Return the best terms, at most 50, of each topic of a level, spelled as in the texts."""
        self._check_fitted()
        if level != 1:
            return {topic.id: topic.words(n) for topic in self.topics(level)}
        words = top_values(self._main.topic_terms, "term", n)
        return {topic_id: words.get(topic_id, []) for topic_id in self._main.main_ids.tolist()}

    def topics(self, level: int = 1) -> list[Topic]:
        """Return the topics of a level: 1 is the main list, 2 and up are sub-topics, and 0 super-topics."""
        return [topic for topic in self._tree.by_id.values() if topic.level == level]

    def topic(self, topic_id: int) -> Topic:
        return self._tree.topic(topic_id)

    def find(self, text: str) -> dict[Topic, float]:
        """Return the topics of a word or passage with its share of each: a main topic, then its sub-topics."""
        return self._tree.find(self._vectors([text]))

    def follow(self, turns: Texts) -> pa.Table:
        """Return, for each turn of a conversation, its topic so far and the drift (0 to 1) since the turn before."""
        return self._tree.follow(self._vectors(turns))

    def evaluate(self, texts: Texts, labels: Iterable[Any] | None = None, top_n: int = 10) -> pa.Table:
        """Score the topics' best `top_n` terms on any texts: topic_id (null for the whole model), metric and value."""
        topics, engine = self._tree.topics, self._fitted_engine()
        return score_texts(self._vocabulary, topics, self.lang, self.settings.text, engine, texts, labels, top_n)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model into a folder, as Parquet and JSON. It holds terms, but none of the texts."""
        parts = self._tree, self._tree.topics, self._vocabulary
        tables = {name: getattr(part, name) for part in parts for name in part.TABLES}
        settings = self.settings.model_dump(mode="json")
        save_tables(Path(path), {"lang": self.lang, "settings": settings, "fitted_with": self._fitted_with}, tables)

    @classmethod
    def from_tables(cls, description: Mapping[str, Any], tables: Mapping[str, pa.Table]) -> Self:
        """Rebuild a model from what `save` writes. Use `polytopic.load`."""
        model = cls(description["lang"])
        model.settings, model._fitted_with = FitSettings.checked(description["settings"]), description["fitted_with"]
        model._vocabulary = Vocabulary(*(tables[name] for name in Vocabulary.TABLES))
        model._main = Topics(*(tables[name] for name in Topics.TABLES))
        model._hierarchy = Tree(model._main, *(tables[name] for name in Tree.TABLES))
        model.labels_ = tables["documents"]["topic_id"].to_numpy().copy()
        return model

    def _check_fitted(self) -> None:
        if not hasattr(self, "labels_"):
            raise InputError("The model has no topics yet. Call fit(texts) first.")

    def _fitted_engine(self) -> EngineChoice | None:
        self._check_fitted()
        engine = engine_for(self.settings.engine, self.lang)
        check_unchanged(engine, self._fitted_with)
        return engine

    @property
    def _tree(self) -> Tree:
        self._check_fitted()
        if not isinstance(self._hierarchy, Tree):
            method, uses, hashes = self._hierarchy
            topics = method.with_hierarchy(self._main)
            documents = pa.table({"document": np.arange(len(hashes)), "text_hash": hashes})
            below = documents.join(pa.concat_tables(map(topics.assign_subtopics, uses)), "text_hash", join_type="inner")
            self._hierarchy = Tree(topics, documents.append_column("topic_id", pa.array(self.labels_)), below)
        return self._hierarchy

    def _encode(self, texts: Texts) -> tuple[np.ndarray, Shards[pa.Table]]:
        engine, column = self._fitted_engine(), as_texts(texts)
        hashes = hash_texts(column)
        return hashes, token_shards(column, hashes, self.lang, self.settings.text, engine).map(self._vocabulary.encode)

    def _vectors(self, texts: Texts) -> sparse.csr_array:
        """Return a row for each text, empty where it has no term."""
        hashes, uses = self._encode(texts)
        with_terms, vectors = zip(*uses.map(self._main.vectors), strict=True)
        rows = sparse.vstack([*vectors, sparse.csr_array((1, vectors[0].shape[1]))], format="csr")
        return rows[positions_in(hashes, np.concatenate(with_terms))]


def load(
    path: str | PathLike[str], engine: EngineSetting | None = None, corpus: str | None = None, lang: str | None = None
) -> TopicModel:
    """Open a model that `TopicModel.save` wrote, or that of a `corpus` and `lang` in a project folder.

    `engine` says where the engine's model is, if that has moved.
    """
    if (Path(path) / "polytopic.toml").exists():
        from polytopic.store.project import Project
        from polytopic.store.published import Published

        description, tables = Published(Project(Path(path).resolve()), corpus, lang).as_saved_model()
    else:
        description, tables = load_tables(Path(path))
    if engine:
        description["settings"]["engine"] = anchored(engine)
    return TopicModel.from_tables(description, tables)
