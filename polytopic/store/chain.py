"""Which stored output each stage of a corpus has, given its documents, settings and code."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from polytopic.corpus.sources import SourceFile, source_files
from polytopic.errors import InputError
from polytopic.languages import RESOURCES, STOP_LISTS, supported_languages
from polytopic.settings import FitSettings, ReadSettings
from polytopic.settings.community import GRAPH_SETTINGS
from polytopic.settings.engines import EngineChoice, engine_for
from polytopic.settings.fit import METHODS
from polytopic.settings.text import TOKEN_SETTINGS
from polytopic.store.files import FORMAT_VERSION, DamagedError, digest, read_json, write_json
from polytopic.store.manifests import STAGED, Entry, current_manifest
from polytopic.store.outputs import JOINT, Output, fingerprint
from polytopic.store.project import Project
from polytopic.text.engines.models import identify

LANGUAGE_STAGES = ("tokens", "terms", "graph", "fit", "topics", "document_topics", "topic_metrics")
# The joint model's stages, and the stage of one language that each stands for.
JOINT_STAGES = {"joint_topics": "topics", "joint_document_topics": "document_topics", "joint_metrics": "topic_metrics"}
_PACKAGE = Path(__file__).parents[1]


@cache
def code_digest(package: str) -> str:
    """Cover a package, and the modules and settings that all packages share."""
    paths = [*_PACKAGE.glob("*.py"), *_PACKAGE.glob("settings/*.py"), *(_PACKAGE / package).rglob("*")]
    return fingerprint([digest(path) for path in sorted(paths) if path.suffix in (".py", ".sql")])


@cache
def _resources(lang: str) -> list[str]:
    files = (*sorted((RESOURCES / lang).iterdir()), STOP_LISTS / f"{lang}.txt")
    return [*map(digest, files), *map(version, ("PyStemmer", "indic-nlp-library", "regex"))]


class Chain:
    """The outputs of one corpus. Each fingerprint covers those of the stage's inputs."""

    def __init__(self, project: Project, corpus: str) -> None:
        self.project = project
        self.corpus = corpus
        self.settings = project.settings_of(corpus)
        self.crosslingual = self.settings.crosslingual.anchored(project.folder)
        self._read_settings = self._values(*ReadSettings.model_fields, "keep_earlier")
        # Later stages find the documents through this file, and so never read the sources.
        self.pointer = project.data / STAGED / f"{fingerprint(corpus, self._read_settings)}.json"
        self._of_language: dict[str, dict[str, Output]] = {}

    @cached_property
    def published(self) -> Entry | None:
        return current_manifest(self.project)["corpora"].get(self.corpus)

    @cached_property
    def last_outputs(self) -> list[Output]:
        return [Output.of(self.project.data, record) for record in (self.published or {}).get("outputs", ())]

    def last(self, stage: str, lang: str | None) -> Output | None:
        """Return a stage's output in the current revision."""
        return next((output for output in self.last_outputs if (output.stage, output.lang) == (stage, lang)), None)

    def _values(self, *names: str) -> dict[str, Any]:
        return self.settings.model_dump(mode="json", include=set(names))

    def _output(self, stage: str, lang: str | None, *made_from: object) -> Output:
        identity = fingerprint(FORMAT_VERSION, stage, self.corpus, lang, made_from, code_digest("store"))
        return Output(self.project.data, stage, self.corpus, lang, identity)

    def earlier_documents(self) -> Output | None:
        """Return the documents last read, even if the run that read them did not finish."""
        if (staged := self.staged) and staged.is_complete:
            return Output.of(self.project.data, staged.record)
        return self.last("documents", None)

    def documents_of_sources(self) -> tuple[list[SourceFile], Output]:
        """Return the files that the sources hold now, and the output for their contents."""
        files = source_files(self.project.sources_of(self.corpus), self.project.folder)
        contents = [(file.name, file.is_readable and list(map(digest, file.parts))) for file in files]
        made_from = (contents, self._read_settings, supported_languages(), self.frozen_languages, code_digest("corpus"))
        recipe = self._output("documents", None, *made_from).fingerprint
        earlier = self.earlier_documents() if self.settings.keep_earlier else None
        if earlier and earlier.plan["recipe"] == recipe:
            return files, replace(earlier, _published=None)
        plan = {"recipe": recipe, "basis": earlier and earlier.fingerprint, "keeps": self.settings.keep_earlier}
        return files, replace(self._output("documents", None, plan), plan=plan)

    def stage(self, documents: Output | None) -> None:
        if documents is None:
            self.pointer.unlink(missing_ok=True)
        elif not self.staged or self.staged.fingerprint != documents.fingerprint:
            write_json(self.pointer, {"fingerprint": documents.fingerprint})

    @property
    def staged(self) -> Output | None:
        with suppress(FileNotFoundError, DamagedError):
            return Output(self.project.data, "documents", self.corpus, None, read_json(self.pointer)["fingerprint"])
        return None

    @cached_property
    def documents(self) -> Output:
        if not (staged := self.staged):
            raise InputError(f"The documents of {self.corpus} have not been read. Materialise them first.")
        return staged

    @cached_property
    def languages(self) -> dict[str, dict[str, str]]:
        """The languages that have documents, with digests of their `texts`, `dates` and `rows`."""
        return self.documents.summary["languages"]

    def engine(self, lang: str) -> EngineChoice | None:
        return engine_for(self.settings.engine, lang, self.project.folder)

    def engine_identity(self, lang: str) -> object:
        try:
            return identify(self.engine(lang))
        except InputError:
            # The tokens stage reports it. Other corpora of the project must still run.
            return "missing"

    @cached_property
    def _last_fits(self) -> dict[str | None, Output]:
        """The current revision's fits that have topics, by language. The joint one is under None."""
        return {output.lang: output for output in self.last_outputs if "ids" in output.summary}

    @property
    def frozen_languages(self) -> list[str]:
        return [lang for lang in self._last_fits if lang and self.settings.frozen]

    def frozen_fit(self, lang: str | None) -> Output | None:
        """Return the stored fit that a frozen corpus keeps. Without one, it is fitted once."""
        if not (self.settings.frozen and (last := self._last_fits.get(lang))):
            return None
        # Joint topics cannot stay as they are when a language comes or goes.
        return last if lang or self.languages.keys() == (self.published or {})["engines"].keys() else None

    def check_frozen(self) -> None:
        """Refuse settings that the stored topics of a frozen corpus cannot follow."""
        if not (self.settings.frozen and self.published):
            return
        now, then = self._values(*FitSettings.model_fields), self.published["settings"]
        if changed := [name for name in now if now[name] != then.get(name, now[name])]:
            raise InputError(
                f"{self.corpus} is frozen, so {' and '.join(changed)} cannot change. "
                "Undo that, or retrain with --no-frozen (frozen = false)."
            )

    def fit(self, lang: str | None, model: str, *made_from: object) -> Output:
        """Return the fit of a language, or the joint one. It follows the last, unless that has the same inputs."""
        others = METHODS.keys() - {self.settings.method, "community"}
        settings = fingerprint(self._values(*FitSettings.model_fields.keys() - {"engine", "crosslingual", *others}))
        recipe = fingerprint(made_from, settings, *map(code_digest, ("topics", "methods", "graph")))
        last = self.last("fit", lang)
        if last and self.frozen_fit(lang):
            return replace(last, _published=None)
        if (
            last
            and last.plan["recipe"] == recipe
            and (self.settings.warm_start or not last.plan["warm"])
            and (last.is_complete or last.basis or not last.plan["basis"])
        ):
            return replace(last, _published=None)
        next_ids = (self.published or {}).get("next_ids", {})
        next_id = next_ids.get(lang or JOINT, 0)
        if not lang and len(self.languages) > 1 and None not in self._last_fits:
            # Joint topics take over `current_topics` from one language's, so they count on from its ids.
            # They keep those ids too, unless earlier joint topics have given them another meaning.
            next_id = max(next_ids.values(), default=0)
            last = None if JOINT in next_ids else next(iter(self._last_fits.values()), None)
        basis = last and (last if last.is_complete else last.basis)
        plan = {
            "recipe": recipe,
            "settings": settings,
            "basis": basis and basis.fingerprint,
            # Topics that were found under other settings would work against the new ones.
            "warm": bool(self.settings.warm_start and last and basis and last.plan["settings"] == settings),
            "next_id": next_id,
        }
        return replace(self._output("fit", lang, plan), model=model, plan=plan)

    def edits(self, scope: str) -> object:
        return self._values("edits")["edits"].get(scope)

    def of_language(self, lang: str) -> dict[str, Output]:
        if lang in self._of_language:
            return self._of_language[lang]
        digests, settings, frozen = self.languages[lang], self.settings, self.frozen_fit(lang)
        token_settings = settings.text.model_dump(include=TOKEN_SETTINGS)
        analysis = fingerprint(code_digest("text"), _resources(lang), self.engine_identity(lang), token_settings)
        tokens = replace(self._output("tokens", lang, digests["texts"], analysis), plan={"analysis": analysis})
        window = settings.window_days and (settings.window_days, digests["dates"])
        learnt_from = frozen.fingerprint if frozen else (self._values("text"), window)
        terms = self._output("terms", lang, tokens.fingerprint, learnt_from)
        graph_settings = settings.method == "community" and settings.community.model_dump(include=GRAPH_SETTINGS)
        graph = self._output("graph", lang, terms.fingerprint, graph_settings, code_digest("graph"))
        outputs = {"tokens": tokens, "terms": terms, "graph": graph}
        outputs["fit"] = upstream = self.fit(lang, settings.method, graph.fingerprint)
        made_from = {
            "topics": (self.edits(lang), code_digest("topics")),
            "document_topics": (terms.fingerprint, digests["rows"]),
            "topic_metrics": code_digest("metrics"),
        }
        for stage, inputs in made_from.items():
            outputs[stage] = upstream = self._output(stage, lang, upstream.fingerprint, inputs)
            upstream.model = settings.method
        return self._of_language.setdefault(lang, outputs)

    @property
    def across_languages(self) -> dict[str, Output]:
        upstream = [self.of_language(lang)["topic_metrics"].fingerprint for lang in self.languages]
        dictionary = Path(self.crosslingual.dictionary or "")
        options = self._values("crosslingual"), dictionary.is_file() and digest(dictionary), code_digest("crosslingual")
        own = [(self.of_language(lang)["fit"].fingerprint, of["rows"]) for lang, of in self.languages.items()]
        fit = self.fit(None, JOINT, own, options)
        made_from = upstream, options, fit.fingerprint, self.edits(JOINT)
        stages = ("topic_alignment", *JOINT_STAGES, "language_consistency")
        return {"fit": fit} | {stage: self._output(stage, None, *made_from) for stage in stages}

    @property
    def main_model(self) -> str:
        return JOINT if self.across_languages["joint_topics"].summary else self.settings.method

    @property
    def report_tables(self) -> Output:
        upstream = [output.fingerprint for output in self.results()]
        return self._output("report_tables", None, upstream, self._values("report"), code_digest("report"))

    def outputs(self) -> Iterator[Output]:
        """Yield the outputs, complete or not, of the documents last read. Yield none if there are none."""
        if results := list(self.results()):
            yield from (*results, self.report_tables)

    def results(self) -> Iterator[Output]:
        """Yield those of `outputs` that the report's tables are made from: all the others."""
        if self.staged and self.documents.is_complete:
            yield self.documents
            for lang in self.languages:
                yield from self.of_language(lang).values()
            yield from self.across_languages.values()
