"""Options of the `embedding` method."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from polytopic.settings.base import MethodSettings


class EmbeddingSettings(MethodSettings):
    """A sentence encoder, UMAP, HDBSCAN and class-based TF-IDF."""

    encoder: str = Field(default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", min_length=1)
    """The name or folder of a sentence-transformers model."""
    term_share: float = Field(default=0.5, ge=0, lt=1)
    """How much of two texts' similarity comes from their terms. The encoder reads only a text's start."""
    neighbours: int = Field(default=15, ge=2, le=200)
    """How many nearest texts UMAP keeps near each."""
    dimensions: int = Field(default=5, ge=2, le=100)
    """Of UMAP's layout."""
    min_topic_size: int | None = Field(default=None, ge=2)
    """The fewest texts of an HDBSCAN cluster. By default it grows with the corpus."""
    ranking: Literal["weight", "telling"] = "weight"
    """Order a topic's terms by class-based TF-IDF, or by how well they tell its texts from the others."""

    @field_validator("encoder", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value.expanduser().resolve()) if isinstance(value, Path) else value
