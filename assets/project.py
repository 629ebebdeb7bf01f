"""The resource through which assets reach the project folder."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from polytopic.store.chain import Chain
from polytopic.store.project import Project


@dataclass(frozen=True)
class ProjectResource:
    """Reads `polytopic.toml` anew for each step, unless the command line has a draft of it."""

    folder: Path
    draft: str | None = None

    def open(self) -> Project:
        return Project(self.folder, self.draft)

    def chain(self, corpus_key: str) -> Chain:
        return Chain(self.open(), unquote(corpus_key))
