"""The project folder and its `polytopic.toml`."""

import logging
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import tomlkit
from filelock import BaseFileLock, FileLock
from pydantic import Field

from polytopic.errors import InputError, suggest
from polytopic.settings import CorpusSettings, Settings
from polytopic.settings.nightly import NightlySettings
from polytopic.shards import Makers, on_threads
from polytopic.store.files import FORMAT_VERSION, check_format, replacing
from polytopic.store.outputs import escape, fingerprint

progress = logging.getLogger("polytopic.progress")
# A folder's name holds 255 bytes, "corpus=" included.
LONGEST_NAME_BYTES = 240


class _SettingsFile(Settings):
    format_version: int = FORMAT_VERSION
    nightly: NightlySettings = Field(default_factory=NightlySettings)
    corpora: dict[str, CorpusSettings] = Field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    """`draft` stands in for the settings file until it is saved, so that a refused run changes nothing."""

    folder: Path
    draft: str | None = None
    forced: bool = False
    """Whether the user accepts a large loss of documents and failed checks."""

    @property
    def settings_path(self) -> Path:
        return self.folder / "polytopic.toml"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def makers(self) -> Makers:
        """What makes the shards of a pass over a corpus."""
        return on_threads

    @property
    def warehouse(self) -> Path:
        return self.folder / "warehouse.duckdb"

    @property
    def lock(self) -> BaseFileLock:
        return FileLock(self.folder / ".lock", is_singleton=True)

    @contextmanager
    def working_on(self, *partition: str | None) -> Iterator[None]:
        """Work beside the steps of other partitions, but not beside anyone who has the project `alone`."""
        with ExitStack() as stack:
            with self.lock:
                stack.enter_context(FileLock(self.folder / ".locks" / fingerprint(*partition), is_singleton=True))
            yield

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Let no other step start, and wait for those under way."""
        try:
            held = self.lock.acquire(timeout=1)
        except TimeoutError:
            progress.info("Waiting for another run in %s to finish.", self.folder)
            held = self.lock.acquire()
        with held:
            for path in self.folder.glob(".locks/*"):
                with FileLock(path, is_singleton=True):
                    pass
            yield

    @cached_property
    def _toml(self) -> str:
        if self.draft is None and self.settings_path.exists():
            return self.settings_path.read_text(encoding="utf-8-sig")
        return self.draft or f"format_version = {FORMAT_VERSION}\n"

    @cached_property
    def _settings(self) -> _SettingsFile:
        try:
            values = tomllib.loads(self._toml)
            check_format(values.get("format_version", FORMAT_VERSION), self.settings_path)
            settings = _SettingsFile.checked(values)
        except (tomllib.TOMLDecodeError, UnicodeError, InputError) as error:
            raise InputError(f"In {self.settings_path}: {error}") from None
        for name in settings.corpora:
            if not 0 < len(escape(name).encode()) <= LONGEST_NAME_BYTES:
                raise InputError(f"The corpus name {name!r} is empty or too long. Choose another with --corpus.")
        return settings

    @property
    def corpora(self) -> dict[str, CorpusSettings]:
        return self._settings.corpora

    @property
    def nightly(self) -> NightlySettings:
        return self._settings.nightly

    def settings_of(self, corpus: str) -> CorpusSettings:
        if corpus not in self.corpora:
            hint = suggest(corpus, self.corpora) if self.corpora else "Add one with: polytopic run INPUT --out DIR"
            raise InputError(f"{self.settings_path} lists no corpus {corpus!r}. {hint}")
        return self.corpora[corpus]

    def sources_of(self, corpus: str) -> list[Path]:
        return [self.folder / source for source in self.settings_of(corpus).sources]

    def with_corpus(
        self,
        corpus: str,
        paths: Sequence[Path],
        options: Mapping[str, Any],
        new_paths: Literal["add", "replace"] | None = None,
    ) -> "Project":
        """Return the project with a corpus added or changed, as a draft. The user's comments stay."""
        # Paths inside the folder are kept relative, so that it can be moved.
        sources = [
            (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()
            for path in (path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in paths)
        ]
        known = self.corpora[corpus].sources if corpus in self.corpora else ()
        if known and not new_paths and not set(sources) <= set(known):
            raise InputError(
                f"The corpus {corpus!r} already reads {', '.join(known)}. Pass --add to read the new path too, "
                "--replace to read it instead, or --corpus NAME to make it another corpus."
            )
        changes = {"sources": sources if new_paths == "replace" else list(dict.fromkeys([*known, *sources]))}
        changes |= options
        CorpusSettings.checked(changes)
        document = tomlkit.parse(self._toml)
        document.setdefault("corpora", tomlkit.table(is_super_table=True)).setdefault(corpus, {}).update(changes)
        return replace(self, draft=tomlkit.dumps(document))

    @property
    def has_unsaved_changes(self) -> bool:
        return self.draft is not None and self.draft != Project(self.folder)._toml

    def save_draft(self) -> None:
        if self.has_unsaved_changes:
            with replacing(self.settings_path) as path:
                path.write_text(self._toml, encoding="utf-8")
