"""Settings of the documents stage."""

from pydantic import Field, field_validator

from polytopic.languages import check_language
from polytopic.settings.base import Settings


class ReadSettings(Settings):
    """How a corpus's files become documents."""

    sources: tuple[str, ...] = Field(min_length=1)
    lang: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    lang_column: str | None = None
    date_column: str | None = None
    label_column: str | None = None

    @field_validator("lang")
    @classmethod
    def _supported(cls, lang: str | None) -> str | None:
        return lang if lang is None else check_language(lang)
