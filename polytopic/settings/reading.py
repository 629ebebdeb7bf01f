"""Settings of the documents stage."""

from typing import Any, Literal

from pydantic import Field, field_validator

from polytopic.languages import check_language
from polytopic.locations import location
from polytopic.settings.base import Settings


class ReadSettings(Settings):
    """How a corpus's files become documents."""

    sources: tuple[str, ...] = Field(min_length=1)
    table: str | None = None
    """The table of a DuckDB file, or the sheet of a workbook."""
    lang: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    lang_column: str | None = None
    date_column: str | None = None
    label_column: str | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    carry: tuple[str, ...] = ()
    """Other columns to keep in the warehouse."""

    @field_validator("sources", mode="before")
    @classmethod
    def _without_credentials(cls, sources: Any) -> Any:
        """Before any other check, whose message would quote them."""
        for source in sources if isinstance(sources, list | tuple) else [sources]:
            location(str(source))
        return sources

    @field_validator("carry")
    @classmethod
    def _distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, names)))

    @field_validator("lang")
    @classmethod
    def _supported(cls, lang: str | None) -> str | None:
        return lang if lang is None else check_language(lang)
