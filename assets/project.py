"""The resource through which assets reach the project folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import dagster as dg

from polytopic.errors import InputError
from polytopic.store.chain import Chain
from polytopic.store.project import Project
from polytopic.store.storage import is_settled, move_to_storage

RETRY_SECONDS = 2


@dataclass(frozen=True)
class ProjectResource:
    """Reads `polytopic.toml` anew for each step, unless the command line has a draft of it."""

    folder: Path
    draft: str | None = None
    forced: bool = False

    def open(self) -> Project:
        return Project(self.folder, self.draft, self.forced)

    @contextmanager
    def retrying(self) -> Iterator[None]:
        """A fault of the disk or the network may pass. One of the input does not, and is not tried again."""
        try:
            yield
        except InputError as error:
            # Dagster stores what is raised.
            error.withhold_quotes()
            raise
        except OSError as error:
            if dg.AssetExecutionContext.get().retry_number >= (retries := self.open().nightly.retries):
                raise
            raise dg.RetryRequested(retries, RETRY_SECONDS) from error

    @contextmanager
    def working_on(self, corpus_key: str, lang: str | None = None) -> Iterator[Chain]:
        """Yield the corpus's outputs, safe from any other run that would write or delete them."""
        with self.retrying():
            if not is_settled(project := self.open()):
                move_to_storage(project)
            with project.working_on(corpus_key, lang):
                yield Chain(self.open(), unquote(corpus_key))
