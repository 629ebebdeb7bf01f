"""`TopicModel`: the topics of texts in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import matches, positions_in, rows_at
from polytopic.errors import InputError, check_whole
from polytopic.fitting import Fit, Reader, at_rows
from polytopic.languages import check_language
from polytopic.methods.iterative import TEXTS, steps_by_document
from polytopic.own_vectors import check_same_source, with_encoder, with_vectors
from polytopic.report.notebook import Page, chart_height, html_table
from polytopic.routing import Column, Routed, route_fitted, route_new
from polytopic.settings import FitSettings, TextSettings
from polytopic.settings.base import MethodSettings
from polytopic.settings.embedding import EmbeddingSettings
from polytopic.settings.engines import EngineSetting, anchored
from polytopic.settings.fit import METHODS
from polytopic.shards import Shards
from polytopic.store.saved_model import load_tables, save_tables
from polytopic.text.encoder import Encoder, Encodes
from polytopic.text.vocabulary import Vocabulary
from polytopic.topics.lineage import Previous, with_lasting_ids
from polytopic.topics.merged import side_by_side
from polytopic.topics.navigation import Topic, Tree
from polytopic.topics.passages import passage_topics
from polytopic.topics.ranking import top_values
from polytopic.topics.result import Topics, topic_of_each
from polytopic.topics.sample import Batch, RawTexts, stacked
from polytopic.topics.scores import score_texts

Texts = Iterable[str | None]


class TopicModel:
    """Find the topics of raw texts. The result is the same as that of `polytopic run`.

    Parameters
    ----------
    lang : the texts' language: en, fr, de, it, es or hi. By default each text's is detected, and texts in several
        languages get joint topics.
    method : a method's name, or its settings, such as `CommunitySettings(resolution=1.5)`.
    n_topics : how many main topics to find. By default the texts decide.
    random_state : the seed. The same texts, in any order, give the same topics under the same seed.
    text : how texts become terms.
    engine : what finds the words: builtin (the default), spacy, stanza or udpipe, or "spacy:en_core_web_md".
    depth : the deepest level of sub-topics. They are found when first asked for.
    seed_words : for the name of each topic that must be found, words that mark its texts.
    min_similarity : the cosine with a topic, from 0 to 1, that a text must exceed to be given it.
    preset : "paper" gives Community Topic as published.
    dictionary : the path of a table of words, with a column for each language, that helps to link them.
    encoder : a sentence encoder whose vectors of short texts replace the built-in ones: the name or folder of a
        sentence-transformers model, or an object with `encode(texts)`. One given by name or folder also helps to
        link languages, and is the `embedding` method's unless its settings name one.
    encoder_prompt : what is put before each text for the encoder. By default it is what the model expects.
    unit : "document", or "sentence" to find topics among sentences. A text's shares are then those of its sentences.

    Attributes
    ----------
    labels_ : each fitted text's main topic id, or -1 where it has none.
    topic_ids_ : the main topics' ids, in the order of the columns of `transform`.
    languages_ : the languages that have topics, the one with most texts first.
    """

    labels_: np.ndarray
    _readers: dict[str, Reader]
    _main: dict[str, Topics]
    # The models before this one used the ids below it.
    _next_id: int
    # Of the fitted texts: document, text_hash, lang and topic_id.
    _documents: pa.Table
    # For the report: where the fitted texts use their terms. A loaded model has none.
    _uses: dict[str, list[pa.Table]]
    _raw: RawTexts | None
    # Until the hierarchy is asked for, the fit that will make it.
    _hierarchy: Fit | tuple[dict[str, Topics], Tree]

    def __init__(
        self,
        lang: str | None = None,
        method: str | MethodSettings = "community",
        n_topics: int | None = None,
        random_state: int = 0,
        *,
        text: TextSettings | None = None,
        engine: EngineSetting | None = None,
        depth: int | None = None,
        seed_words: Mapping[str, Sequence[str]] | None = None,
        min_similarity: float | None = None,
        preset: str | None = None,
        dictionary: str | Path | None = None,
        encoder: Encoder | None = None,
        encoder_prompt: str | None = None,
        unit: str = "document",
    ) -> None:
        self._encoder = None if isinstance(encoder, str | Path) else encoder
        encoder = encoder if self._encoder is None else None
        if not isinstance(lang, str | None):
            raise InputError("lang must be one language, such as 'en', or None for several. Pass the texts to fit.")
        self.lang = None if lang in (None, "auto") else check_language(str(lang))
        options = {name: method for name, kind in METHODS.items() if isinstance(method, kind)}
        given = options | {
            "method": next(iter(options), method),
            "topics": n_topics,
            "seed": random_state,
            "text": text,
            "engine": engine and anchored(engine),
            "depth": depth,
            "seed_words": seed_words,
            "min_similarity": min_similarity,
            "preset": preset,
            "unit": unit,
            "encoder": encoder or None,
            "encoder_prompt": encoder_prompt,
            "crosslingual": {"dictionary": dictionary, "encoder": encoder},
        }
        self.settings = FitSettings.checked({name: value for name, value in given.items() if value is not None})
        if encoder and self.settings.method == "embedding":
            own = {"encoder": encoder} | self.settings.embedding.model_dump(exclude_unset=True)
            self.settings = self.settings.model_copy(update={"embedding": EmbeddingSettings.checked(own)})
        if len(self.settings.methods) > 1:
            raise InputError("A TopicModel has one method. Make one for each, or list them in a project's settings.")

    def fit(
        self,
        texts: Texts,
        *,
        langs: Column = None,
        ids: Column = None,
        previous: "TopicModel | None" = None,
        vectors: Any = None,
    ) -> Self:
        """Find the topics. `langs` states each text's language, and one of the `ids` marks a text's translations.

        Topics that continue those of a `previous` model keep their ids, and new ones get ids that it never used.
        `vectors`, texts x dimensions, are your own for the texts, in place of the built-in ones or an encoder's.
        """
        if not isinstance(previous, TopicModel | None):
            raise InputError("previous must be a fitted TopicModel. Open a saved one with polytopic.load(path).")
        before = previous._as_previous() if previous else {}
        is_warm = previous and previous.settings == self.settings and len(before) == 1
        routed, doc_ids = route_fitted(texts, self.lang, langs, ids)
        routed = self._with_own_vectors(routed, vectors)
        fit = Fit(
            routed.texts, routed.hashes, routed.raw, routed.rows, doc_ids, self.settings, before if is_warm else {}
        )
        lasting, next_id = None, previous._unused_id if previous else 0
        if previous:
            lasting = fit.main = with_lasting_ids(fit.with_hierarchy(), fit.samples, before, next_id)[0]
        labels = np.full(len(routed.hashes), -1, np.int32)
        for lang, uses in fit.uses.items():
            assigned = pa.concat_tables(Shards.of(uses).map(partial(fit.main[lang].assign, raw=routed.raw)))
            labels[routed.rows[lang]] = topic_of_each(routed.hashes[routed.rows[lang]], assigned, rank=1)
        order = sorted(fit.readers, key=lambda lang: -len(routed.rows[lang]))
        self._readers, self._main = ({lang: parts[lang] for lang in order} for parts in (fit.readers, fit.main))  # type: ignore[assignment]
        documents = {"document": np.arange(len(labels)), "text_hash": routed.hashes, "topic_id": labels.copy()}
        self._documents = pa.table(documents | {"lang": pa.array(routed.langs, pa.string())})
        self._hierarchy, self.labels_, self._next_id = fit, labels, next_id
        self._uses, self._raw = fit.uses, routed.raw if any(topics.scoring for topics in fit.main.values()) else None
        if lasting:
            self._hierarchy = self._with_documents(lasting, fit)
        return self

    def _with_own_vectors(self, routed: Routed, vectors: Any) -> Routed:
        if vectors is None and self._encoder is None:
            return routed
        settings = self.settings
        if settings.method != "community" or not settings.community.refine or not settings.text.reads_all_words:
            raise InputError(
                "Only the community method, with refine on and without nouns_only, takes vectors or an encoder object. "
                "Use that, or leave them out."
            )
        if vectors is None:
            return replace(routed, raw=with_encoder(routed.raw, self._encoder))  # type: ignore[arg-type]
        if settings.unit == "sentence":
            raise InputError('With unit="sentence", a vector for each text is of no use. Pass an encoder instead.')
        return replace(routed, raw=with_vectors(routed.raw, routed.hashes, vectors))

    @property
    def topic_ids_(self) -> np.ndarray:
        self._check_fitted()
        return np.unique(np.concatenate([topics.main_ids for topics in self._main.values()]))

    @property
    def _unused_id(self) -> int:
        return max(self._next_id, int(self._tree.topics.ids.max()) + 1)

    def _as_previous(self) -> dict[str, Previous]:
        return {
            lang: Previous(topics, self._documents.filter(pc.field("lang") == lang)["text_hash"].to_numpy())
            for lang, topics in self._trees[0].items()
        }

    @property
    def languages_(self) -> list[str]:
        self._check_fitted()
        return list(self._readers)

    def predict(self, texts: Texts, level: int = 1, *, langs: Column = None, vectors: Any = None) -> np.ndarray:
        """Return each text's topic id, or -1 where it has none. Levels from 2 give its sub-topic.

        A model that was fitted on your own `vectors` needs those of new texts too.
        """
        routed = self._route(texts, langs, vectors)
        if check_whole("level", level, 1) > self.settings.depth:
            raise InputError(f"level is {level}, but this model's depth is {self.settings.depth}. Fit with more depth.")
        labels = np.full(len(routed.hashes), -1, np.int32)
        for lang, rows, uses in self._encode(routed):
            assign = self._main[lang].assign if level == 1 else self._trees[0][lang].assign_subtopics
            where = {"rank": 1} if level == 1 else {"level": level}
            labels[rows] = topic_of_each(
                routed.hashes[rows], pa.concat_tables(uses.map(partial(assign, raw=routed.raw))), **where
            )
        return labels

    def transform(self, texts: Texts, *, langs: Column = None, vectors: Any = None) -> np.ndarray:
        """Return texts x main topics shares. A row sums to 1, or to 0 where the text has no topic."""
        routed = self._route(texts, langs, vectors)
        shares = np.zeros((len(routed.hashes), len(self.topic_ids_)))
        for lang, rows, uses in self._encode(routed):
            assigned = pa.concat_tables(uses.map(partial(self._main[lang].assign, raw=routed.raw)))
            text, row = matches(routed.hashes[rows], assigned["text_hash"].to_numpy())
            column = np.searchsorted(self.topic_ids_, assigned["topic_id"].to_numpy()[row])
            shares[rows[text], column] = assigned["weight"].to_numpy()[row]
        return shares

    def passage_topics(self, texts: Texts, *, langs: Column = None) -> pa.Table:
        """Return document (a position in `texts`), start, stop and topic_id for each sentence that has a topic."""
        if self.settings.unit != "sentence":
            raise InputError('Only a model of sentences knows where its topics lie. Fit one with unit="sentence".')
        routed, parts = self._route(texts, langs), []
        for lang, rows, uses in self._encode(routed):
            of_shard = partial(passage_topics, self._main[lang], raw=routed.raw, lang=lang, settings=self.settings.text)
            found = pa.concat_tables(uses.map(of_shard))
            text, row = matches(routed.hashes[rows], found["text_hash"].to_numpy())
            parts.append(found.take(row).set_column(0, "document", pa.array(rows[text])))
        return pa.concat_tables(parts).sort_by([("document", "ascending"), ("start", "ascending")])

    def top_words(self, n: int = 10, level: int = 1, lang: str | None = None) -> dict[int, list[str]]:
        """Return the best terms, at most 50, of each topic of a level, spelled as in the texts.

        With `lang`, they are that language's, for the topics that it has. Otherwise a joint topic has the terms of
        the first of `languages_` that has it.
        """
        check_whole("level", level)
        langs = self.languages_ if lang is None else [self._modelled(lang)]
        topics = side_by_side([(self._main if level == 1 else self._trees[0])[one] for one in langs])
        words = top_values(topics.topic_terms, "term", check_whole("n", n))
        ids = topics.ids[topics.topics["level"].to_numpy() == level]
        return {topic_id: words.get(topic_id, []) for topic_id in ids.tolist()}

    def topics(self, level: int = 1) -> list[Topic]:
        """Return the topics of a level: 1 is the main list, 2 and up are sub-topics, and 0 super-topics."""
        check_whole("level", level)
        return [topic for topic in self._tree.by_id.values() if topic.level == level]

    def tables(self) -> dict[str, pa.Table]:
        """Return what the method gives beyond topics, by name: its figures, its sweep, its rules or its steps."""
        self._check_fitted()
        extras = self._main[self.languages_[0]].extras
        own = {name: table for name, table in extras.items() if name != TEXTS}
        return own | steps_by_document(extras, self._documents, "document")

    def topic(self, topic_id: int) -> Topic:
        return self._tree.topic(topic_id)

    def find(self, text: str, lang: str | None = None) -> dict[Topic, float]:
        """Return the topics of a word or passage with its share of each: a main topic, then its sub-topics.

        A word is too short to tell its language by, so without `lang` the others are tried if it has no topic.
        """
        langs = [self._modelled(lang)] if lang else [None, *self.languages_]
        return next(filter(None, (self._tree.find(self._batch([text], [one])) for one in langs)), {})

    def follow(self, turns: Texts, *, langs: Column = None) -> pa.Table:
        """Return, for each turn of a conversation, its topic so far and the drift (0 to 1) since the turn before."""
        return self._tree.follow(self._batch(turns, langs))

    def evaluate(self, texts: Texts, labels: Column = None, top_n: int = 10, lang: str | None = None) -> pa.Table:
        """Score the topics' best `top_n` terms on any texts: topic_id (null for the whole model), metric and value.

        Joint topics are scored in one language at a time: pass its texts and `lang`.
        """
        if lang is None and len(self.languages_) > 1:
            raise InputError(f"The model has {', '.join(self.languages_)}. Pass the texts of one, and name it as lang.")
        reader = self._readers[self._modelled(lang or self.languages_[0])]
        topics, engine = self._trees[0][reader.lang], reader.engine(self.settings)
        routed = self._route(texts, None)
        known = reader.vocabulary, topics, reader.lang, self.settings.text, engine
        return score_texts(*known, routed.texts, labels, top_n, routed.raw)

    def report(
        self, texts: Texts | None = None, *, labels: Column = None, dates: Column = None, title: str = "the texts"
    ) -> Page:
        """Return the HTML report, to `save` or to show in a notebook. Given the fitted `texts`, it quotes some.

        `labels` and `dates` have a value for each fitted text, in the order of `labels_`.
        """
        return Page(self._page(title, texts, labels, dates))

    def chart(
        self,
        name: str,
        topic: int | None = None,
        *,
        texts: Texts | None = None,
        dates: Column = None,
        lang: str | None = None,
    ) -> Page:
        """Return one chart of the report.

        Of all topics: topics, map, network, hierarchy, documents, terms or trends.
        Of one `topic`: words, cloud, graph or typical.
        """
        self._check_fitted()
        height = chart_height(name, topic, dates is not None, texts is not None or bool(self._uses))
        only = {
            "chart": name,
            "topic": None if topic is None else self.topic(topic).id,
            "lang": lang and self._modelled(lang),
        }
        return Page(self._page("the texts", texts, None, dates, only), height)

    def _page(self, title: str, texts: Column, labels: Column, dates: Column, only: dict | None = None) -> str:
        from polytopic.model_report import Fitted, model_page

        topics, tree = self._trees
        raw = self._raw
        if raw is None and texts is not None:
            texts, raw = (routed := self._route(texts, None)).texts, routed.raw
        fitted = Fitted(self.settings, self._readers, topics, tree, self._uses, raw)
        return model_page(fitted, title, texts, labels, dates, only)

    def _repr_html_(self) -> str | None:
        if not hasattr(self, "labels_"):
            return None
        rows = [(str(topic.id), topic.name, topic.n_documents, ", ".join(topic.words())) for topic in self.topics()]
        return html_table(("Topic", "Name", "Documents", "Top words"), rows)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model into a folder, as Parquet and JSON. It holds terms, but none of the texts."""
        tables = {name: getattr(self._tree, name) for name in Tree.TABLES}
        for lang, reader in self._readers.items():
            parts = self._trees[0][lang].tables() | {
                name: getattr(reader.vocabulary, name) for name in Vocabulary.TABLES
            }
            tables |= {f"{lang}-{name}": table for name, table in parts.items()}
        fitted_with = {lang: reader.fitted_with for lang, reader in self._readers.items()}
        settings = self.settings.model_dump(mode="json")
        save_tables(
            Path(path),
            {"lang": self.lang, "settings": settings, "fitted_with": fitted_with, "next_id": self._next_id},
            tables,
        )

    @classmethod
    def from_tables(cls, description: Mapping[str, Any], tables: Mapping[str, pa.Table]) -> Self:
        """Rebuild a model from what `save` writes. Use `polytopic.load`."""
        model = cls(description["lang"])
        model.settings, model._readers, model._main = FitSettings.stored(description["settings"]), {}, {}
        for lang, fitted_with in description["fitted_with"].items():
            own = {
                name.removeprefix(f"{lang}-"): table for name, table in tables.items() if name.startswith(f"{lang}-")
            }
            model._readers[lang] = Reader(lang, Vocabulary(*map(own.pop, Vocabulary.TABLES)), fitted_with)
            model._main[lang] = Topics.from_tables(own)
        tree = Tree(side_by_side(list(model._main.values())), *(tables[name] for name in Tree.TABLES))
        model._documents, model._hierarchy = tree.documents, (model._main, tree)
        model._next_id, model._uses, model._raw = description["next_id"], {}, None
        model.labels_ = tree.documents["topic_id"].to_numpy().copy()
        return model

    def _check_fitted(self) -> None:
        if not hasattr(self, "labels_"):
            raise InputError("The model has no topics yet. Call fit(texts) first.")

    def _modelled(self, lang: str) -> str:
        if (code := check_language(lang)) not in self.languages_:
            raise InputError(f"The model has no topics in {lang!r}. Choose from: {', '.join(self.languages_)}.")
        return code

    def _with_documents(self, found: Mapping[str, Topics], fit: Fit) -> tuple[dict[str, Topics], Tree]:
        topics, below = {lang: found[lang] for lang in self._readers}, []
        for lang, tree in topics.items():
            documents = self._documents.filter(pc.field("lang") == lang).select(["document", "text_hash"])
            assigned = pa.concat_tables(tree.assign_subtopics(uses, fit.samples[lang].raw) for uses in fit.uses[lang])
            below.append(documents.join(assigned, "text_hash", join_type="inner"))
        return topics, Tree(side_by_side(list(topics.values())), self._documents, pa.concat_tables(below))

    @property
    def _trees(self) -> tuple[dict[str, Topics], Tree]:
        """The topics of all levels, in each language and as one."""
        self._check_fitted()
        if isinstance(fit := self._hierarchy, Fit):
            self._hierarchy = self._with_documents(fit.with_hierarchy(), fit)
        assert not isinstance(self._hierarchy, Fit)
        return self._hierarchy

    @property
    def _tree(self) -> Tree:
        return self._trees[1]

    def _route(self, texts: Texts, langs: Column, vectors: Any = None) -> Routed:
        self._check_fitted()
        routed = self._with_own_vectors(route_new(texts, self.lang, langs, self.languages_, self._documents), vectors)
        if vectors is None and self._raw and self._raw.stored_vectors:
            # The fitted texts' vectors are still at hand.
            routed = replace(routed, raw=replace(self._raw, read=routed.raw.read))
        if len(self._main) == 1:
            scoring = self._main[self.languages_[0]].scoring
            check_same_source(routed.raw, scoring.scorer.users_vectors() if scoring else None)
        return routed

    def _encode(self, routed: Routed) -> Iterator[tuple[str, np.ndarray, Shards[pa.Table]]]:
        for lang, rows in routed.rows.items():
            yield lang, rows, self._readers[lang].uses(at_rows(routed.texts, rows), routed.hashes[rows], self.settings)

    def _batch(self, texts: Texts, langs: Column) -> Batch:
        """Return a row for each text, over all languages' terms side by side. It is empty where it has no term."""
        routed, blocks, weights = self._route(texts, langs), [], []
        words = sentences = None
        for lang, rows, uses in self._encode(routed):
            own = stacked(list(uses.map(self._main[lang].batch)))
            position = np.full(len(routed.hashes), -1)
            position[rows] = positions_in(routed.hashes[rows], own.hashes)
            blocks.append(rows_at(own.counts, position))
            weights.append(own.term_weights)
            if len(routed.rows) == 1:
                words = None if own.words is None else own.words.take(pa.array(position, mask=position < 0))
                sentences = None if own.sentences is None else own.sentences.read_as_words(routed.raw)
        counts = sparse.hstack(blocks, format="csr")
        return Batch(routed.hashes, counts, np.concatenate(weights), routed.raw, words=words, sentences=sentences)


def load(
    path: str | PathLike[str],
    engine: EngineSetting | None = None,
    corpus: str | None = None,
    lang: str | None = None,
    model: str | None = None,
    encoder: Encodes | None = None,
) -> TopicModel:
    """Open a model that `TopicModel.save` wrote, or that of a `corpus` in a project folder.

    There, `model` is by default the main one, and `lang` takes one language's part of it.
    `engine` says where the engine's model is, if that has moved. `encoder` is the object that it was fitted with.
    """
    if (Path(path) / "polytopic.toml").exists():
        from polytopic.store.project import Project
        from polytopic.store.published import Published

        description, tables = Published(Project(Path(path).resolve()), corpus, lang, model).as_saved_model()
    else:
        description, tables = load_tables(Path(path))
        if corpus or lang or model:
            raise InputError(f"{path} is one saved model. Leave out corpus, lang and model, which are for a project.")
    if engine:
        description["settings"]["engine"] = anchored(engine)
    loaded = TopicModel.from_tables(description, tables)
    loaded._encoder = encoder
    return loaded
