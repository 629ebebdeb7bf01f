"""Options for a corpus in several languages."""

from pathlib import Path
from typing import Any, Self

from pydantic import field_validator

from polytopic.settings.base import Settings


class CrosslingualSettings(Settings):
    """What links the languages, besides translated documents and spelling."""

    dictionary: str | None = None
    """A table with a column for each language, headed by its code, and a row for each word."""
    encoder: str | None = None
    """The name or folder of a multilingual sentence-transformers model."""

    @field_validator("dictionary", "encoder", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    def anchored(self, base: Path) -> Self:
        """Return the settings with relative paths starting at `base`."""
        paths = {name: base / Path(value).expanduser() for name, value in self if value}
        return self.model_copy(update={n: str(path) for n, path in paths.items() if n == "dictionary" or path.is_dir()})
