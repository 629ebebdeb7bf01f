"""The project folder and its `polytopic.toml`."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import tomlkit
from filelock import BaseFileLock, FileLock
from pydantic import Field, field_validator

from polytopic.errors import InputError, suggest
from polytopic.locations import Location, exists, is_remote, location
from polytopic.progress import progress
from polytopic.settings import CorpusSettings, Settings
from polytopic.settings.nightly import NightlySettings
from polytopic.shards import Makers
from polytopic.store.cluster import Cluster
from polytopic.store.files import FORMAT_VERSION, check_format, read_json, remembering, replacing, write_json
from polytopic.store.outputs import escape, fingerprint
from polytopic.threads import on_threads

# A folder's name holds 255 bytes, "corpus=" included.
LONGEST_NAME_BYTES = 240
OWNER = "polytopic-owner.json"


class _SettingsFile(Settings):
    format_version: int = FORMAT_VERSION
    storage: str = ""
    cluster: str = ""
    nightly: NightlySettings = Field(default_factory=NightlySettings)
    corpora: dict[str, CorpusSettings] = Field(default_factory=dict)

    @field_validator("storage")
    @classmethod
    def _normalised(cls, storage: str) -> str:
        if storage and not is_remote(place := location(storage)) and not place.is_absolute():
            raise ValueError("Write s3://BUCKET/PREFIX, or the full path of a folder.")
        return storage and str(place)

    @field_validator("cluster")
    @classmethod
    def _is_address(cls, cluster: str) -> str:
        """A refused address is not quoted, since it may hold a secret."""
        address = re.fullmatch(r"((?:tcp|tls)://(?:[\w.-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5}))/?", cluster)
        if cluster and not (address and 0 < int(address[2]) < 2**16):
            raise ValueError("Write the address of a Dask scheduler as tcp://HOST:PORT or tls://HOST:PORT.")
        return address[1] if address else ""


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

    def place(self, name: str) -> Location:
        return location(name, self.folder)

    def name_of(self, place: Location) -> str:
        return "" if place == self.folder else str(place)

    @property
    def storage(self) -> Location:
        """Where the settings want the results."""
        return self.place(self._settings.storage)

    @property
    def marker_path(self) -> Path:
        return self.folder / ".storage.json"

    @property
    def marker(self) -> dict[str, Any]:
        """Empty until it has used a storage.

        It holds the folder's `id`, the results' `home`, whether that `has_results`, and any place they have `left`.
        """
        return read_json(self.marker_path) if self.marker_path.exists() else {}

    def mark(self, **marks: object) -> None:
        if (marked := self.marker | marks) != self.marker:
            write_json(self.marker_path, marked)

    @property
    def home(self) -> Location:
        """Where the results are. A changed setting takes effect when the next run has moved them."""
        if marker := self.marker:
            return self.place(marker["home"])
        return self.folder if any(self.folder.glob("data/_*/*.json")) else Project(self.folder).storage

    @property
    def data(self) -> Location:
        return self.home / "data"

    def copy_of(self, path: Path) -> Location:
        return self.home / path.relative_to(self.folder).as_posix()

    @property
    def identity(self) -> str:
        """A copy of the folder has another, so that it cannot change the original's results."""
        return fingerprint(self.marker.get("id"), str(self.folder))

    def owns(self, place: Location) -> bool:
        return place == self.folder or (exists(place / OWNER) and read_json(place / OWNER)["owner"] == self.identity)

    def check_home(self, has_manifest: bool = True) -> None:
        """An emptied place must not pass for a new project, whose topics would get new ids."""
        if not self.marker or (home := self.home) == self.folder:
            return
        if (self.marker.get("has_results") and not has_manifest) or not exists(home / OWNER):
            raise InputError(
                f"The results are no longer at {home}. Check AWS_ENDPOINT_URL, or restore them. "
                "To start anew there, with new topic ids, run with --take-over."
            )

    def check_owner(self) -> None:
        if not self.owns(self.home):
            self.check_home()
            raise InputError(
                f"{self.home} belongs to another project folder, or to this one before it was moved or copied. "
                "Run with --take-over to go on with those results here, or with another --storage to copy them."
            )

    @property
    def cluster(self) -> Cluster | None:
        return Cluster(self._settings.cluster, self.data) if self._settings.cluster else None

    @property
    def makers(self) -> Makers:
        """What makes the shards of a pass over a corpus."""
        return self.cluster or on_threads

    @property
    def warehouse(self) -> Path:
        return self.folder / "warehouse.duckdb"

    @property
    def lock(self) -> BaseFileLock:
        return FileLock(self.folder / ".lock", is_singleton=True)

    @contextmanager
    def working_on(self, *partition: str | None) -> Iterator[None]:
        """Work beside the steps of other partitions, but not beside anyone who has the project `alone`."""
        self.check_owner()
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
            with remembering(self.data):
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

    def sources_of(self, corpus: str) -> list[Location]:
        return list(map(self.place, self.settings_of(corpus).sources))

    def _as_source(self, path: Location) -> str:
        if is_remote(path):
            return str(path)
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        # Paths inside the folder are kept relative, so that it can be moved.
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

    def with_setting(self, name: str, value: str | None) -> "Project":
        """Return a draft with a setting of the whole project changed. "" removes it, and None leaves it."""
        if value is None or (value := getattr(_SettingsFile.checked({name: value}), name)) == getattr(
            self._settings, name
        ):
            return self
        document = tomlkit.parse(self._toml)
        if value:
            document[name] = value
        else:
            document.pop(name, None)
        return replace(self, draft=tomlkit.dumps(document))

    def with_corpus(
        self,
        corpus: str,
        paths: Sequence[Location],
        options: Mapping[str, Any],
        new_paths: Literal["add", "replace"] | None = None,
    ) -> "Project":
        """Return the project with a corpus added or changed, as a draft. The user's comments stay."""
        sources = list(map(self._as_source, paths))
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
