"""One language's model in a project's current revision."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError, suggest
from polytopic.settings.engines import anchored
from polytopic.store.files import read_parquet
from polytopic.store.project import Project
from polytopic.store.revisions import current_manifest
from polytopic.text.vocabulary import Vocabulary
from polytopic.topics.result import Topics


class Published:
    """Follows the manifest alone. Without a language, it takes the one with most documents."""

    def __init__(self, project: Project, corpus: str | None, lang: str | None) -> None:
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
        sizes = Counter({o["lang"]: n for o in self._entry["outputs"] if (n := o["summary"].get("assigned"))})
        self.lang = lang or sizes.most_common(1)[0][0]
        if self.lang not in sizes:
            raise InputError(f"{self.corpus} has no topics in {lang!r}. Choose from: {', '.join(sizes)}.")

    def _paths(self, name: str) -> list:
        files = (file for file in self._files if file["table"] == name and file["lang"] in (None, self.lang))
        return [self.project.data / file["path"] for file in files]

    def _table(self, name: str) -> pa.Table:
        return pa.concat_tables(map(read_parquet, self._paths(name)))

    def _documents(self) -> pa.Table:
        modelled = (pc.field("lang") == self.lang) & (pc.field("status") == "ok")
        return self._table("documents").filter(modelled).select(["doc_id", "text_hash"])

    def as_saved_model(self) -> tuple[dict[str, Any], dict[str, pa.Table]]:
        """Return what `load_tables` would, had the model been saved. Its documents are in order of their ids."""
        tables = {name: self._table(name) for name in (*Vocabulary.TABLES, *Topics.TABLES, "document_subtopics")}
        main = self._table("document_topics").filter(pc.field("rank") == 1).select(["doc_id", "topic_id"])
        doc_id, text_hash, topic_id = self._documents().join(main, "doc_id").sort_by("doc_id").columns
        tables["documents"] = pa.table({"document": doc_id, "text_hash": text_hash, "topic_id": topic_id.fill_null(-1)})
        settings = self._entry["settings"] | {
            "engine": anchored(self._entry["settings"]["engine"], self.project.folder)
        }
        return {"lang": self.lang, "settings": settings, "fitted_with": self._entry["engines"][self.lang]}, tables

    def texts(self, doc_ids: Collection[str]) -> dict[str, str]:
        wanted = self._documents().filter(pc.field("doc_id").isin(pa.array(doc_ids, pa.string())))
        parts = (wanted.join(read_parquet(path), "text_hash", join_type="inner") for path in self._paths("texts"))
        return {row["doc_id"]: row["text"] for part in parts for row in part.to_pylist()}
