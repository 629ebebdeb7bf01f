"""A stage's Parquet files: written once, and named by a fingerprint of what made them."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any

import pyarrow as pa
import regex

from polytopic.errors import InputError
from polytopic.locations import Location
from polytopic.shards import Shards
from polytopic.store.files import (
    DamagedError,
    File,
    copy,
    digest,
    is_intact,
    read_json,
    read_stored,
    write_json,
    write_parquet,
)

Summary = dict[str, Any]
RECORDS = "_outputs"
JOINT = "joint"
PART_ROWS = 250_000
HIDDEN_TOPICS, HIDDEN_TEXTS = "hidden_topics", "hidden_texts"
# What a stage of topics stores besides the tables of a `Topics`.
BESIDE_TOPICS = ("topic_relations", "topic_alignment", HIDDEN_TOPICS, HIDDEN_TEXTS)
_IDENTITY = ("stage", "corpus", "lang", "fingerprint", "model", "plan")


def fingerprint(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def parts_of(n_rows: int) -> list[slice]:
    """Divide a table with a row for each document, so that it can be read a part at a time."""
    return [slice(start, start + PART_ROWS) for start in range(0, n_rows, PART_ROWS)]


def escape(name: str) -> str:
    """Percent-encode a name as Hive does, so that it is safe in a path and as a Dagster partition key."""
    return regex.sub(r"[^\p{L}\p{M}\p{N}_-]", lambda mark: "".join(f"%{b:02X}" for b in mark[0].encode()), name)


def id_scope(lang: str | None, model: str | None) -> str:
    """Topic ids count by method and language, or for all languages together."""
    if not lang or model == JOINT:
        return JOINT
    return lang if model == "community" else f"{model}.{lang}"


@dataclass
class Output:
    """The files lie in `TABLE/corpus=…/lang=…/model=…/fingerprint=…/`. A record, written last, lists them."""

    data: Location
    stage: str
    corpus: str
    lang: str | None
    fingerprint: str
    model: str | None = None
    plan: dict[str, Any] = field(default_factory=dict)
    """What the next revision needs to know of how this was made."""
    written: list[File] = field(default_factory=list)
    _published: dict[str, Any] | None = None
    _first_part: int = 0

    @classmethod
    def of(cls, data: Location, record: dict[str, Any]) -> "Output":
        """Return the output that a manifest's record describes."""
        return cls(data, **{name: record[name] for name in _IDENTITY}, _published=record)

    @property
    def scope(self) -> str:
        return id_scope(self.lang, self.model)

    def has(self, name: str) -> bool:
        return any(file["table"] == name for file in self.record["files"])

    def as_fitted(self, name: str) -> str:
        """Name the table that has these rows as they would be without the user's merges and hidden topics."""
        return f"fitted_{name}" if self.has(f"fitted_{name}") else name

    @property
    def place(self) -> str:
        within = ", ".join(filter(None, (self.lang, self.method)))
        return f"{self.corpus} ({within})" if within else self.corpus

    @property
    def method(self) -> str | None:
        """The method, where a message should name it."""
        return None if self.model in ("community", JOINT) else self.model

    @property
    def basis(self) -> "Output | None":
        """The output of the same stage that this one follows, if that is still whole."""
        if not self.plan.get("basis"):
            return None
        basis = Output(self.data, self.stage, self.corpus, self.lang, self.plan["basis"], self.model)
        return basis if basis.is_complete else None

    @property
    def spare(self) -> "Output":
        """A second copy, for an output that follows from a revision which is not kept, such as a fit."""
        return replace(self, fingerprint=fingerprint(self.fingerprint, "spare"), written=[], _published=None)

    @property
    def whole_copy(self) -> "Output | None":
        return next((one for one in (self, self.spare) if one.is_complete), None)

    @property
    def origin(self) -> str:
        """A frozen fit is stored anew as the corpus's words come and go, and this names it throughout."""
        return self.plan.get("origin", self.fingerprint)

    @property
    def record_path(self) -> Location:
        return self.data / RECORDS / f"{self.stage}-{self.fingerprint}.json"

    @property
    def is_complete(self) -> bool:
        try:
            return all(is_intact(self.data, file) for file in read_json(self.record_path)["files"])
        except (FileNotFoundError, DamagedError):
            return False

    @property
    def record(self) -> dict[str, Any]:
        try:
            return self._published or read_json(self.record_path)
        except FileNotFoundError:
            raise InputError(
                f"The {self.stage} of {self.place} are missing or out of date. Materialise them first."
            ) from None

    @property
    def summary(self) -> Summary:
        return self.record["summary"]

    def build(self, make: Callable[[], Summary]) -> bool:
        """Call `make`, which writes the tables and sums them up, unless that is done. Return whether it ran."""
        if self.is_complete:
            return False
        summary = make()
        identity = {name: getattr(self, name) for name in _IDENTITY}
        write_json(self.record_path, identity | {"summary": summary, "files": self.written})
        return True

    def _add(
        self, name: str, lang: str | None, model: str | None, rows: int, write: Callable[[Location], None]
    ) -> None:
        keys = {"table": name, "lang": lang, "model": model}
        part = self._first_part + sum(keys.items() <= file.items() for file in self.written)
        folders = [
            name,
            f"corpus={escape(self.corpus)}",
            lang and f"lang={lang}",
            model and f"model={model}",
            f"fingerprint={self.fingerprint}",
        ]
        path = "/".join([*filter(None, folders), f"part-{part:05}.parquet"])
        write(self.data / path)
        self.written.append(keys | {"path": path, "rows": rows, "digest": digest(self.data / path)})

    def write(self, name: str, table: pa.Table, lang: str | None = None, model: str | None = None) -> None:
        """Add a part to the named table."""
        self._add(name, lang or self.lang, model or self.model, len(table), lambda path: write_parquet(path, table))

    def copy(self, file: File) -> None:
        """Add another output's part."""
        source = self.data / file["path"]
        self._add(file["table"], file["lang"], file["model"], file["rows"], lambda path: copy(source, path))

    def copy_all(self, other: "Output") -> Summary:
        for file in other.record["files"]:
            self.copy(file)
        return other.summary

    def write_shards(self, shards: Shards[Any]) -> None:
        """Add parts, each written where it is made. A shard maps names to tables, or to files to copy."""
        taken = Counter(file["table"] for file in self.written if file["lang"] == self.lang)

        def write(numbered: tuple[int, Mapping[str, pa.Table | File]]) -> list[File]:
            own = replace(self, written=[])
            for name, part in numbered[1].items():
                own._first_part = taken[name] + numbered[0]
                own.copy(part) if isinstance(part, dict) else own.write(name, part)
            return own.written

        self.written += [file for files in shards.numbered().map(write) for file in files]

    def shards(self, name: str, lang: str | None = None, columns: list[str] | None = None) -> Shards[pa.Table]:
        files = [file for file in self.record["files"] if (file["table"], file["lang"]) == (name, lang or self.lang)]
        return Shards.of(files).map(lambda file: read_stored(self.data, file, columns))

    def tables(self, lang: str | None = None) -> dict[str, pa.Table]:
        """Return all of a language's tables, by name."""
        names = dict.fromkeys(file["table"] for file in self.record["files"] if file["lang"] == (lang or self.lang))
        return {name: self.table(name, lang=lang) for name in names}

    def table(self, name: str, columns: list[str] | None = None, lang: str | None = None) -> pa.Table:
        return pa.concat_tables(self.shards(name, lang, columns))
