"""Which stored output each stage of a corpus has, given its documents, settings and code."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from polytopic.corpus.sources import SourceFile, source_files
from polytopic.errors import InputError
from polytopic.languages import RESOURCES, STOP_LISTS, supported_languages
from polytopic.locations import is_remote
from polytopic.settings import FitSettings, ReadSettings, TextSettings
from polytopic.settings.community import GRAPH_SETTINGS
from polytopic.settings.engines import EngineChoice, engine_for
from polytopic.settings.nightly import Edit
from polytopic.settings.text import TOKEN_SETTINGS
from polytopic.store.edit_scopes import Edits, edits_digest
from polytopic.store.files import FORMAT_VERSION, DamagedError, digest, read_json, remove, write_json
from polytopic.store.manifests import STAGED, Entry, current_manifest
from polytopic.store.outputs import JOINT, Output, fingerprint, id_scope
from polytopic.store.pending import pending_documents
from polytopic.store.project import Project
from polytopic.text.encoder import AS_WRITTEN, identify_encoder
from polytopic.text.engines.models import identify

LANGUAGE_STAGES = ("tokens", "terms", "graph", "fit", "topics", "document_topics", "topic_metrics")
# The joint model's stages, and the stage of one language that each stands for.
JOINT_STAGES = {"joint_topics": "topics", "joint_document_topics": "document_topics", "joint_metrics": "topic_metrics"}
_COMPARING = ("topic_alignment", "language_consistency")
_PACKAGE = Path(__file__).parents[1]


def asset_name(stage: str, method: str | None) -> str:
    """Each method has an asset for its topics, which makes its fit too. The other stages' assets serve them all."""
    if stage not in ("fit", "topics"):
        return stage
    return "topics" if method == "community" else f"{method}_topics"


@cache
def code_digest(package: str) -> str:
    """Cover a package, and the modules and settings that all packages share."""
    paths = [*_PACKAGE.glob("*.py"), *_PACKAGE.glob("settings/*.py"), *(_PACKAGE / package).rglob("*")]
    return fingerprint([digest(path) for path in sorted(paths) if path.suffix in (".py", ".sql")])


@cache
def _resources(lang: str) -> list[str]:
    files = (*sorted((RESOURCES / lang).iterdir()), STOP_LISTS / f"{lang}.txt")
    return [*map(digest, files), *map(version, ("PyStemmer", "indic-nlp-library", "regex"))]


def _content(file: SourceFile) -> list[str]:
    """An object's tag follows its content, so it need not be downloaded. A file's time does not."""
    return file.states if is_remote(file.path) else list(map(digest, file.parts))


class Encoding(NamedTuple):
    encoder: str
    prompt: str | None
    text: TextSettings


class Chain:
    """The outputs of one corpus. Each fingerprint covers those of the stage's inputs.

    The stages from the fit on are those of one method, by default the corpus's first.
    """

    def __init__(self, project: Project, corpus: str) -> None:
        self.project = project
        self.corpus = corpus
        self.listed = project.settings_of(corpus)
        if self.listed.frozen and "version" not in self.listed.text.model_fields_set:
            # Stored topics go on reading texts by the rules that they were fitted with.
            text = self.listed.text.model_copy(update={"version": self._published_settings.text.version})
            self.listed = self.listed.model_copy(update={"text": text})
        self.method = self.listed.methods[0]
        self.settings = self.listed.for_method(self.method)
        self.crosslingual = self.settings.crosslingual.anchored(project.folder)
        self._read_settings = self._values(*ReadSettings.model_fields, "keep_earlier")
        # Later stages find the documents through this file, and so never read the sources.
        self.pointer = project.data / STAGED / f"{fingerprint(corpus, self._read_settings)}.json"
        self._of_language: dict[str, dict[str, Output]] = {}
        self._by_method = {self.method: self}

    def under(self, method: str) -> "Chain":
        """Return the chain of another method. It shares what this one has already read."""
        if method not in self._by_method:
            other = self._by_method[method] = copy(self)
            other.method, other.settings, other._of_language = method, self.listed.for_method(method), {}
        return self._by_method[method]

    @property
    def methods(self) -> list["Chain"]:
        return list(map(self.under, self.listed.methods))

    @property
    def is_first(self) -> bool:
        return self.method == self.listed.methods[0]

    @cached_property
    def published(self) -> Entry | None:
        return current_manifest(self.project)["corpora"].get(self.corpus)

    @cached_property
    def last_outputs(self) -> list[Output]:
        return [Output.of(self.project.data, record) for record in (self.published or {}).get("outputs", ())]

    def last(self, stage: str, lang: str | None) -> Output | None:
        """Return a stage's output in the current revision."""
        own = (output for output in self.last_outputs if output.model in (None, JOINT, self.method))
        return next((output for output in own if (output.stage, output.lang) == (stage, lang)), None)

    def _values(self, *names: str) -> dict[str, Any]:
        return self.settings.model_dump(mode="json", include=set(names))

    def _output(self, stage: str, lang: str | None, *made_from: object) -> Output:
        identity = fingerprint(FORMAT_VERSION, stage, self.corpus, lang, made_from, code_digest("store"))
        return Output(self.project.data, stage, self.corpus, lang, identity)

    def earlier_documents(self) -> Output | None:
        """Return the documents last read, even if the run that read them did not finish or was refused."""
        if pending := pending_documents(self.project, self.corpus, self.published):
            return pending
        if (staged := self.staged) and staged.is_complete:
            return Output.of(self.project.data, staged.record)
        return self.last("documents", None)

    def blocks_removal_of(self, share: float) -> bool:
        """Tell whether empty rows for this share of the kept documents would fail a blocking check."""
        checks = self.settings.checks
        return not self.project.forced and "skipped_documents" in checks.blocking and share > checks.skipped_documents

    def documents_of_sources(self) -> tuple[list[SourceFile], Output]:
        """Return the files that the sources hold now, and the output for their contents."""
        files = source_files(self.project.sources_of(self.corpus), self.project.folder)
        contents = [(file.name, file.is_readable and _content(file)) for file in files]
        made_from = (contents, self._read_settings, supported_languages(), self.frozen_languages, code_digest("corpus"))
        recipe = self._output("documents", None, *made_from).fingerprint
        earlier = self.earlier_documents() if self.settings.keep_earlier else None
        if earlier and earlier.plan["recipe"] == recipe:
            withheld = earlier.summary.get("export", {}).get("withheld_share")
            if not withheld or self.blocks_removal_of(withheld):
                return files, replace(earlier, _published=None)
        plan = {"recipe": recipe, "basis": earlier and earlier.fingerprint, "keeps": self.settings.keep_earlier}
        return files, replace(self._output("documents", None, plan), plan=plan)

    def stage(self, documents: Output | None) -> None:
        if documents is None:
            remove(self.pointer)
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

    @property
    def encoding(self) -> Encoding | None:
        """How the method's texts are given to a sentence encoder, if they are. Sentences are encoded as they come."""
        settings = self.settings.encoder_in(self.project.folder)
        if settings.unit == "sentence":
            return None
        if self.method == "embedding":
            return Encoding(settings.embedding.encoder, *AS_WRITTEN)
        if self.method == "community" and settings.encoder and settings.community.refine:
            text = TextSettings(keep_boilerplate=settings.text.keep_boilerplate)
            return Encoding(settings.encoder, settings.encoder_prompt, text)
        return None

    def engine_identity(self, lang: str) -> object:
        try:
            return identify(self.engine(lang))
        except InputError:
            # The tokens stage reports it. Other corpora of the project must still run.
            return "missing"

    @property
    def _last_fits(self) -> dict[str | None, Output]:
        """The method's fits in the current revision that have topics, by language. The joint one is under None."""
        own = (output for output in self.last_outputs if output.model in (self.method, JOINT))
        return {output.lang: output for output in own if "ids" in output.summary}

    @property
    def frozen_languages(self) -> list[str]:
        """Those whose terms must stay as they are, since a stored fit is in them."""
        fits = (output for output in self.last_outputs if self.settings.frozen and "ids" in output.summary)
        return list(dict.fromkeys(fit.lang for fit in fits if fit.lang))

    def frozen_fit(self, lang: str | None) -> Output | None:
        """Return the stored fit that a frozen corpus keeps. Without one, it is fitted once."""
        if not (self.settings.frozen and (last := self._last_fits.get(lang))):
            return None
        # Joint topics cannot stay as they are when a language comes or goes.
        return last if lang or self.languages.keys() == (self.published or {})["engines"].keys() else None

    @cached_property
    def _published_settings(self) -> FitSettings:
        """Read anew, so that an option which a later release has added counts as unchanged."""
        return FitSettings.stored(self.published["settings"]) if self.published else self.listed

    def _check_keep_earlier(self) -> None:
        if self.project.forced or "keep_earlier" in self.listed.model_fields_set:
            return
        earlier = pending_documents(self.project, self.corpus, self.published) or self.last("documents", None)
        if earlier and earlier.plan["keeps"]:
            raise InputError(
                f"{self.project.settings_path} no longer sets keep_earlier for {self.corpus}, whose earlier documents "
                "only this project holds. Pass --keep-earlier to go on keeping them, or --no-keep-earlier to drop them."
            )

    def check_settings(self) -> None:
        """Refuse settings that would lose kept documents, or that the stored topics cannot follow."""
        self._check_keep_earlier()
        first, edits = self.listed.methods[0], self.listed.edits
        before = self._published_settings
        # A method that is new to the list takes over the ids. One that moves up has its own.
        has_moved_up = first in before.methods[1:]
        for lang in sorted(edits.keys() & supported_languages()):
            if has_moved_up or f"{first}.{lang}" in edits:
                raise InputError(
                    f"{self.corpus} has edits under {lang}, and it is not clear whose topics they mean: each method "
                    f"has its own ids. List them under the method too, as in edits.{before.methods[0]}.{lang}."
                )
        if not self.settings.frozen:
            return
        now, then = (
            one.model_dump(mode="json", include=set(FitSettings.model_fields)) for one in (self.listed, before)
        )
        if changed := [name for name in now if now[name] != then[name]]:
            raise InputError(
                f"{self.corpus} is frozen, so {' and '.join(changed)} cannot change. "
                "Undo that, or retrain with --no-frozen (frozen = false)."
            )

    def _replaced_main_model(self) -> str | None:
        """Return the method whose first place this one takes, if it has no topics of its own yet."""
        was = self._published_settings.methods[0]
        return was if self.is_first and was != self.method and not self._last_fits else None

    def _is_left_alone(self, lang: str | None) -> bool:
        """Tell whether the language's own topics take over `current_topics` from joint ones or another language's."""
        if not (self.published and self.is_first and self.languages.keys() == {lang}):
            return False
        return self.published["model"] == JOINT or lang not in self.published["engines"]

    def fit(self, lang: str | None, model: str, *made_from: object) -> Output:
        """Return the fit of a language, or the joint one. It follows the last, unless that has the same inputs."""
        settings = fingerprint(self.settings.of_fit() | ({} if lang else self._values("community")))
        recipe = fingerprint(made_from, settings, *map(code_digest, ("topics", "methods", "graph")))
        last = self.last("fit", lang)
        if last and self.frozen_fit(lang):
            if last.plan.get("worded_for", last.plan["recipe"]) == recipe:
                return replace(last, _published=None)
            frozen = {"recipe": None, "worded_for": recipe, "origin": last.origin}
            return replace(self._output("fit", lang, frozen), model=model, plan=frozen)
        is_left_alone = self._is_left_alone(lang)
        if (
            last
            and not is_left_alone
            and last.plan["recipe"] == recipe
            and (self.settings.warm_start or not last.plan["warm"])
            and (last.whole_copy or not last.plan["basis"])
        ):
            return replace(last, _published=None)
        next_ids = (self.published or {}).get("next_ids", {})
        next_id = next_ids.get(id_scope(lang, model), 0)
        if not lang and len(self.languages) > 1 and None not in self._last_fits:
            # Joint topics take over `current_topics` from one language's, so they count on from its ids.
            # They keep those ids too, unless earlier joint topics have given them another meaning.
            next_id = max(next_ids.values(), default=0)
            last = None if JOINT in next_ids else next(iter(self._last_fits.values()), None)
        is_same = self._published_settings.for_method(self.method).of_fit() == self.settings.of_fit()
        if lang and (replaced := self._replaced_main_model()):
            # As with joint topics, no id in `current_topics` may come to mean another topic.
            next_id, is_same = max(next_id, next_ids.get(id_scope(lang, replaced), 0)), False
            last = None if id_scope(lang, model) in next_ids else self.under(replaced)._last_fits.get(lang)
        basis = last and last.whole_copy
        plan = {
            "recipe": recipe,
            "basis": basis and basis.fingerprint,
            # Topics that were found under other settings would work against the new ones.
            "warm": bool(self.settings.warm_start and basis and is_same),
            "next_id": next_id,
        }
        if is_left_alone:
            # No id that `current_topics` has shown may come to mean another topic.
            plan |= {"next_id": max(next_ids.values()), "left_alone": True}
        return replace(self._output("fit", lang, plan), model=model, plan=plan)

    @cached_property
    def edits(self) -> Edits:
        return Edits(self.listed, self._published_settings.methods[0], (self.published or {}).get("leading_scopes", ()))

    def edits_for(self, lang: str | None) -> dict[str, dict[int, Edit]]:
        """Return the edits that reach the method's topics in a language, or the joint ones."""
        return self.edits.reaching(lang, self.method, is_only_language=len(self.languages) == 1)

    def scopes_that_show(self, scope: str) -> list[str]:
        """Return those of the topics in which the user expects to see a scope's edits: mostly the main model's."""
        if scope not in self.edits.leading:
            return [scope]
        return list(dict.fromkeys(id_scope(lang, self.main_model) for lang in self.languages))

    def of_language(self, lang: str) -> dict[str, Output]:
        if lang in self._of_language:
            return self._of_language[lang]
        digests, settings = self.languages[lang], self.settings
        frozen = next(filter(None, (chain.frozen_fit(lang) for chain in self.methods)), None)
        token_settings = settings.text.model_dump(include=TOKEN_SETTINGS)
        analysis = fingerprint(code_digest("text"), _resources(lang), self.engine_identity(lang), token_settings)
        tokens = replace(self._output("tokens", lang, digests["texts"], analysis), plan={"analysis": analysis})
        window = settings.window_days and (settings.window_days, digests["dates"])
        learnt_from = frozen.origin if frozen else (self._values("text", "unit"), window)
        terms = self._output("terms", lang, tokens.fingerprint, learnt_from)
        outputs = {"tokens": tokens, "terms": terms}
        if self.method == "community":
            graph_settings = settings.community.model_dump(include=GRAPH_SETTINGS)
            outputs["graph"] = self._output("graph", lang, terms.fingerprint, graph_settings, code_digest("graph"))
        if encoding := self.encoding:
            # Not all of the package's code, since encoding a corpus again costs far more than any other stage.
            code = [digest(_PACKAGE / "text" / name) for name in ("encoder.py", "markup.py")]
            read_as = encoding.prompt, encoding.text.drops_mail and (code_digest("text"), _resources(lang))
            plan = {"encoder": identify_encoder(encoding.encoder), "code": fingerprint(code, read_as)}
            outputs["embeddings"] = replace(self._output("embeddings", lang, terms.fingerprint, plan), plan=plan)
            outputs["embeddings"].model = self.method
        inputs_of_fit = [output.fingerprint for output in outputs.values()]
        outputs["fit"] = upstream = self.fit(lang, self.method, inputs_of_fit)
        made_from = {
            "topics": (edits_digest(self.edits_for(lang)), code_digest("topics")),
            "document_topics": (terms.fingerprint, digests["rows"]),
            "topic_metrics": code_digest("metrics"),
        }
        for stage, inputs in made_from.items():
            outputs[stage] = upstream = self._output(stage, lang, upstream.fingerprint, inputs)
            upstream.model = self.method
        return self._of_language.setdefault(lang, outputs)

    @property
    def across_languages(self) -> dict[str, Output]:
        upstream = [self.of_language(lang)["topic_metrics"].fingerprint for lang in self.languages]
        if not self.is_first:
            # The first method's stages have found the translations, and the joint topics start from its topics.
            upstream.append(self.methods[0].across_languages["topic_alignment"].fingerprint)
            return {stage: replace(self._output(stage, None, upstream), model=self.method) for stage in _COMPARING}
        dictionary = Path(self.crosslingual.dictionary or "")
        options = self._values("crosslingual"), dictionary.is_file() and digest(dictionary), code_digest("crosslingual")
        own = [(self.of_language(lang)["fit"].fingerprint, of["rows"]) for lang, of in self.languages.items()]
        fit = self.fit(None, JOINT, own, options)
        made_from = upstream, options, fit.fingerprint, edits_digest(self.edits_for(None))
        stages = ("topic_alignment", *JOINT_STAGES, "language_consistency")
        return {"fit": fit} | {stage: self._output(stage, None, *made_from) for stage in stages}

    @property
    def main_model(self) -> str:
        return JOINT if self.across_languages["joint_topics"].summary else self.method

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
                of_methods = (output for chain in self.methods for output in chain.of_language(lang).values())
                yield from {output.fingerprint: output for output in of_methods}.values()
            for chain in self.methods:
                yield from chain.across_languages.values()
