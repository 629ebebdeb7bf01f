"""A corpus's model in a project's current revision."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError, suggest
from polytopic.languages import check_language, language_code
from polytopic.settings import FitSettings
from polytopic.settings.engines import anchored
from polytopic.store.files import read_stored
from polytopic.store.manifests import current_manifest
from polytopic.store.outputs import BESIDE_TOPICS, JOINT, id_scope
from polytopic.store.project import Project
from polytopic.text.vocabulary import Vocabulary

_TOPIC_STAGES = ("topics", "joint_topics")
_SUBTOPIC_COLUMNS = ["doc_id", "level", "topic_id"]
_NO_DOCUMENTS = pa.schema({"text_hash": pa.uint64(), "lang": pa.string(), "topic_id": pa.int32()}).empty_table()


class Published:
    """Follows the manifest alone. Without a language, it takes all of the joint model's, or else the largest."""

    def __init__(self, project: Project, corpus: str | None, lang: str | None, model: str | None = None) -> None:
        corpora = current_manifest(project)["corpora"]
        if not corpora:
            raise InputError(f"{project.folder} has no results yet. Make them with: polytopic run INPUT --out DIR")
        if corpus is None and len(corpora) > 1:
            raise InputError(f"The project has several corpora. Name one as the corpus: {', '.join(corpora)}.")
        self.project, self.corpus = project, next(iter(corpora)) if corpus is None else corpus
        if self.corpus not in corpora:
            raise InputError(f"The project has no corpus {corpus!r}. {suggest(self.corpus, corpora)}")
        self._entry = corpora[self.corpus]
        self._files = [file for output in self._entry["outputs"] for file in output["files"]]
        self.model, models = (
            model or self._entry["model"],
            sorted({f["model"] for f in self._files if f["table"] == "topics"}),
        )
        if self.model not in models:
            raise InputError(f"{self.corpus} has no model {model!r}. Choose from: {', '.join(models)}.")
        langs = sorted({f["lang"] for f in self._files if (f["table"], f["model"]) == ("topics", self.model)})
        if len(langs) > 1 and not lang:
            langs.sort(key=lambda one: -len(self._documents(one)))
        if lang and language_code(lang) not in langs:
            raise InputError(f"{self.corpus} has no topics in {lang!r}. Choose from: {', '.join(langs)}.")
        self.langs: list[str] = [check_language(lang)] if lang else langs if self.model == JOINT else langs[:1]

    def _parts(self, name: str, lang: str | None, columns: list[str] | None = None) -> Iterator[pa.Table]:
        files = (f for f in self._files if (f["table"], f["lang"]) == (name, lang) and f["model"] in (None, self.model))
        return (read_stored(self.project.data, file, columns) for file in files)

    def _table(self, name: str, lang: str) -> pa.Table:
        return pa.concat_tables(self._parts(name, lang))

    @cached_property
    def _modelled(self) -> pa.Table:
        parts = self._parts("documents", None, ["doc_id", "text_hash", "lang", "status"])
        return pa.concat_tables(parts).filter(pc.field("status") == "ok").drop_columns("status")

    def _documents(self, lang: str) -> pa.Table:
        return self._modelled.filter(pc.field("lang") == lang)

    def _with_main_topic(self, lang: str) -> pa.Table:
        parts = self._parts("document_topics", lang, ["doc_id", "topic_id", "rank"])
        main = pa.concat_tables(part.filter(pc.field("rank") == 1) for part in parts).drop_columns("rank")
        *columns, topic_id = self._documents(lang).join(main, "doc_id").sort_by("doc_id").columns
        return pa.table([*columns, topic_id.fill_null(-1)], ["document", "text_hash", "lang", "topic_id"])

    def as_saved_model(self, with_documents: bool = True) -> tuple[dict[str, Any], dict[str, pa.Table]]:
        """Return what `load_tables` would, had the model been saved. Its documents are by language, then by id."""
        shown = (
            file for output in self._entry["outputs"] if output["stage"] in _TOPIC_STAGES for file in output["files"]
        )
        of_topics = {(file["lang"], file["table"]) for file in shown if file["model"] == self.model}
        names = of_topics | {(lang, name) for lang in self.langs for name in Vocabulary.TABLES}
        tables = {
            f"{lang}-{name}": self._table(name, lang)
            for lang, name in names
            if lang in self.langs and name not in BESIDE_TOPICS
        }
        tables["documents"] = tables["document_subtopics"] = _NO_DOCUMENTS
        if with_documents:
            below = (part for lang in self.langs for part in self._parts("document_subtopics", lang, _SUBTOPIC_COLUMNS))
            tables["documents"] = pa.concat_tables(map(self._with_main_topic, sorted(self.langs)))
            tables["document_subtopics"] = pa.concat_tables(below)
        listed = FitSettings.stored(self._entry["settings"])
        settings = listed.for_method(listed.methods[0] if self.model == JOINT else self.model).model_dump(mode="json")
        settings["engine"] = anchored(listed.engine, self.project.folder)
        engines = {lang: self._entry["engines"][lang] for lang in self.langs}
        return {
            "lang": self.langs[0] if len(self.langs) == 1 else None,
            "settings": settings,
            "fitted_with": engines,
            "next_id": self._entry["next_ids"][id_scope(self.langs[0], self.model)],
        }, tables

    def texts(self, doc_ids: Collection[str], lang: str) -> dict[str, str]:
        wanted = self._documents(lang).filter(pc.field("doc_id").isin(pa.array(doc_ids, pa.string())))
        parts = (wanted.join(texts, "text_hash", join_type="inner") for texts in self._parts("texts", lang))
        return {row["doc_id"]: row["text"] for part in parts for row in part.to_pylist()}
