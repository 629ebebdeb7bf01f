"""Which stored output each stage of a corpus has, given its documents, settings and code."""

from collections.abc import Iterator
from functools import cache, cached_property
from hashlib import file_digest
from pathlib import Path
from typing import Any

from polytopic.corpus.sources import SourceFile, source_files
from polytopic.errors import InputError
from polytopic.languages import RESOURCES, STOP_LISTS, supported_languages
from polytopic.settings import FitSettings, ReadSettings
from polytopic.settings.community import GRAPH_SETTINGS
from polytopic.settings.engines import EngineChoice, engine_for
from polytopic.settings.text import TOKEN_SETTINGS
from polytopic.store.files import FORMAT_VERSION, read_json, write_json
from polytopic.store.outputs import Output, fingerprint
from polytopic.store.project import Project
from polytopic.text.engines.models import identify

LANGUAGE_STAGES = ("tokens", "terms", "graph", "topics", "document_topics", "topic_metrics")
# The joint model's stages, and the stage of one language that each stands for.
JOINT_STAGES = {"joint_topics": "topics", "joint_document_topics": "document_topics", "joint_metrics": "topic_metrics"}
STAGED = "_staged"
_PACKAGE = Path(__file__).parents[1]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@cache
def _code(package: str) -> list[str]:
    return [_digest(path) for path in sorted((_PACKAGE / package).rglob("*.py"))]


@cache
def _resources(lang: str) -> list[str]:
    return [_digest(path) for path in (*sorted((RESOURCES / lang).iterdir()), STOP_LISTS / f"{lang}.txt")]


class Chain:
    """The outputs of one corpus. Each fingerprint covers those of the stage's inputs."""

    def __init__(self, project: Project, corpus: str) -> None:
        self.project = project
        self.corpus = corpus
        self.settings = project.settings_of(corpus)
        self.crosslingual = self.settings.crosslingual.anchored(project.folder)
        self._read_settings = self._values(*ReadSettings.model_fields)
        # Later stages find the documents through this file, and so never read the sources.
        self.pointer = project.data / STAGED / f"{fingerprint(corpus, self._read_settings)}.json"

    def _values(self, *names: str) -> dict[str, Any]:
        return self.settings.model_dump(mode="json", include=set(names))

    def _output(self, stage: str, lang: str | None, *made_from: object) -> Output:
        identity = fingerprint(FORMAT_VERSION, stage, self.corpus, lang, made_from)
        return Output(self.project.data, stage, self.corpus, lang, identity)

    def documents_of_sources(self) -> tuple[list[SourceFile], Output]:
        """Return the files that the sources hold now, and the output for their contents."""
        files = source_files(self.project.sources_of(self.corpus), self.project.folder)
        contents = [(file.name, file.is_readable and list(map(_digest, file.parts))) for file in files]
        made_from = (contents, self._read_settings, supported_languages(), _code("corpus"))
        return files, self._output("documents", None, *made_from)

    def stage(self, documents: Output) -> None:
        content = {"fingerprint": documents.fingerprint}
        if not self.pointer.exists() or read_json(self.pointer) != content:
            write_json(self.pointer, content)

    @cached_property
    def documents(self) -> Output:
        if not self.pointer.exists():
            raise InputError(f"The documents of {self.corpus} have not been read. Materialise them first.")
        return Output(self.project.data, "documents", self.corpus, None, read_json(self.pointer)["fingerprint"])

    @cached_property
    def languages(self) -> dict[str, dict[str, str]]:
        """The languages that have documents, with digests of their `texts` and of their `rows`."""
        return self.documents.summary["languages"]

    def engine(self, lang: str) -> EngineChoice | None:
        return engine_for(self.settings.engine, lang, self.project.folder)

    def engine_identity(self, lang: str) -> object:
        try:
            return identify(self.engine(lang))
        except InputError:
            # The tokens stage reports it. Other corpora of the project must still run.
            return "missing"

    def of_language(self, lang: str) -> dict[str, Output]:
        digests, outputs = self.languages[lang], {}
        made_from = {
            "tokens": (
                _code("text"),
                _resources(lang),
                self.engine_identity(lang),
                self.settings.text.model_dump(include=TOKEN_SETTINGS),
            ),
            "terms": self._values("text"),
            "graph": (self.settings.community.model_dump(include=GRAPH_SETTINGS), _code("graph")),
            "topics": (
                self._values(*FitSettings.model_fields.keys() - {"engine", "crosslingual"}),
                _code("topics"),
                _code("methods"),
            ),
            "document_topics": digests["rows"],
            "topic_metrics": _code("metrics"),
        }
        upstream = digests["texts"]
        for stage in LANGUAGE_STAGES:
            outputs[stage] = self._output(stage, lang, upstream, made_from[stage])
            upstream = outputs[stage].fingerprint
        for stage in LANGUAGE_STAGES[LANGUAGE_STAGES.index("topics") :]:
            outputs[stage].model = self.settings.method
        return outputs

    @property
    def across_languages(self) -> dict[str, Output]:
        upstream = [self.of_language(lang)["topic_metrics"].fingerprint for lang in self.languages]
        dictionary = Path(self.crosslingual.dictionary or "")
        options = self._values("crosslingual"), dictionary.is_file() and _digest(dictionary)
        stages = ("topic_alignment", *JOINT_STAGES, "language_consistency")
        return {stage: self._output(stage, None, upstream, options, _code("crosslingual")) for stage in stages}

    @property
    def main_model(self) -> str:
        return "joint" if self.across_languages["joint_topics"].summary else self.settings.method

    def outputs(self) -> Iterator[Output]:
        """Yield the outputs, complete or not, of the documents last read. Yield none if there are none."""
        if self.pointer.exists() and self.documents.is_complete:
            yield self.documents
            for lang in self.languages:
                yield from self.of_language(lang).values()
            yield from self.across_languages.values()
