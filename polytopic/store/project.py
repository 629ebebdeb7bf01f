"""The project folder and its `polytopic.toml`."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import tomlkit
from filelock import BaseFileLock, FileLock
from pydantic import Field

from polytopic.errors import InputError, suggest
from polytopic.settings import CorpusSettings, Settings
from polytopic.store.files import FORMAT_VERSION, check_format, replacing
from polytopic.store.outputs import escape

# A folder's name holds 255 bytes, "corpus=" included.
LONGEST_NAME_BYTES = 240


class _SettingsFile(Settings):
    format_version: int = FORMAT_VERSION
    corpora: dict[str, CorpusSettings] = Field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    """`draft` stands in for the settings file until it is saved, so that a refused run changes nothing."""

    folder: Path
    draft: str | None = None

    @property
    def settings_path(self) -> Path:
        return self.folder / "polytopic.toml"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def warehouse(self) -> Path:
        return self.folder / "warehouse.duckdb"

    @property
    def lock(self) -> BaseFileLock:
        return FileLock(self.folder / ".lock", is_singleton=True)

    @cached_property
    def _toml(self) -> str:
        if self.draft is None and self.settings_path.exists():
            return self.settings_path.read_text(encoding="utf-8-sig")
        return self.draft or f"format_version = {FORMAT_VERSION}\n"

    @cached_property
    def corpora(self) -> dict[str, CorpusSettings]:
        try:
            values = tomllib.loads(self._toml)
            check_format(values.get("format_version", FORMAT_VERSION), self.settings_path)
            corpora = _SettingsFile.checked(values).corpora
        except (tomllib.TOMLDecodeError, UnicodeError, InputError) as error:
            raise InputError(f"In {self.settings_path}: {error}") from None
        for name in corpora:
            if not 0 < len(escape(name).encode()) <= LONGEST_NAME_BYTES:
                raise InputError(f"The corpus name {name!r} is empty or too long. Choose another with --corpus.")
        return corpora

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
        return Project(self.folder, tomlkit.dumps(document))

    def save_draft(self) -> None:
        if self.draft is not None and self.draft != Project(self.folder)._toml:
            with replacing(self.settings_path) as path:
                path.write_text(self.draft, encoding="utf-8")
