"""A stage's Parquet files: written once, and named by a fingerprint of what made them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

import pyarrow as pa
import regex

from polytopic.errors import InputError
from polytopic.shards import Shards
from polytopic.store.files import read_json, read_parquet, write_json, write_parquet

Summary = dict[str, Any]
RECORDS = "_outputs"


def fingerprint(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def escape(name: str) -> str:
    """Percent-encode a name as Hive does, so that it is safe in a path and as a Dagster partition key."""
    return regex.sub(r"[^\p{L}\p{M}\p{N}_-]", lambda mark: "".join(f"%{b:02X}" for b in mark[0].encode()), name)


@dataclass
class Output:
    """The files lie in `TABLE/corpus=…/lang=…/model=…/fingerprint=…/`. A record, written last, lists them."""

    data: Path
    stage: str
    corpus: str
    lang: str | None
    fingerprint: str
    model: str | None = None
    _written: list[dict[str, Any]] = field(default_factory=list)

    @property
    def record_path(self) -> Path:
        return self.data / RECORDS / f"{self.stage}-{self.fingerprint}.json"

    @property
    def is_complete(self) -> bool:
        return self.record_path.exists() and all(
            (path := self.data / file["path"]).exists() and path.stat().st_size == file["bytes"]
            for file in self.record["files"]
        )

    @property
    def record(self) -> dict[str, Any]:
        if not self.record_path.exists():
            where = f"{self.corpus} ({self.lang})" if self.lang else self.corpus
            raise InputError(f"The {self.stage} of {where} are missing or out of date. Materialise them first.")
        return read_json(self.record_path)

    @property
    def summary(self) -> Summary:
        return self.record["summary"]

    def build(self, make: Callable[[], Summary]) -> bool:
        """Call `make`, which writes the tables and sums them up, unless that is done. Return whether it ran."""
        if self.is_complete:
            return False
        summary = make()
        identity = {
            "stage": self.stage,
            "corpus": self.corpus,
            "lang": self.lang,
            "fingerprint": self.fingerprint,
        }
        write_json(self.record_path, identity | {"summary": summary, "files": self._written})
        return True

    def write(self, name: str, table: pa.Table, lang: str | None = None, model: str | None = None) -> None:
        """Add a part to the named table."""
        lang, model = lang or self.lang, model or self.model
        keys = {"table": name, "lang": lang, "model": model}
        part = sum(keys.items() <= file.items() for file in self._written)
        folders = [
            name,
            f"corpus={escape(self.corpus)}",
            lang and f"lang={lang}",
            model and f"model={model}",
            f"fingerprint={self.fingerprint}",
        ]
        path = "/".join([*filter(None, folders), f"part-{part:05}.parquet"])
        write_parquet(self.data / path, table)
        size = (self.data / path).stat().st_size
        self._written.append(keys | {"path": path, "rows": len(table), "bytes": size})

    def shards(self, name: str, lang: str | None = None, columns: list[str] | None = None) -> Shards[pa.Table]:
        wanted = (name, lang or self.lang)
        paths = [self.data / file["path"] for file in self.record["files"] if (file["table"], file["lang"]) == wanted]
        return Shards.of(paths).map(lambda path: read_parquet(path, columns))

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return pa.concat_tables(self.shards(name, columns=columns))
