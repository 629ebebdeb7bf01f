"""Typed settings, as `polytopic.toml` holds them."""

from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from polytopic.errors import InputError, suggest
from polytopic.languages import check_language

MethodName = Literal["community"]


class Settings(BaseModel):
    """Frozen values that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"There is no setting {key!r}. {suggest(key, cls.model_fields)}")
        return values

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        """Build the settings, or raise an `InputError` that names the first faulty one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            reason = fault.get("ctx", {}).get("error") or f"{fault['msg']}, but it is {fault['input']!r}."
            raise InputError(f"{place}: {reason}" if place else str(reason)) from None


class TextSettings(Settings):
    """How texts become terms."""

    phrases: bool = True
    """Join names and recurring word pairs into terms of up to four words."""
    phrase_threshold: float = Field(default=0.5, gt=0, le=1)
    """The NPMI above which two neighbouring words are a phrase."""
    min_texts: int | None = Field(default=None, ge=1)
    """The fewest texts that a term must occur in. By default it grows with the corpus."""
    max_share: float = Field(default=0.9, gt=0, le=1)
    """The largest share of the texts that a term may occur in."""


class CommunitySettings(Settings):
    """Options of the `community` method."""

    resolution: float = Field(default=1.0, gt=0, le=100)
    """Leiden's resolution: higher gives more and smaller topics."""
    rounds: int = Field(default=10, ge=0)
    """The most times that texts move to their nearest topic."""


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


class FitSettings(Settings):
    """All that a fit depends on, besides the texts and their language."""

    method: MethodName = "community"
    topics: int | None = Field(default=None, ge=1)
    seed: int = 0
    text: TextSettings = Field(default_factory=TextSettings)
    community: CommunitySettings = Field(default_factory=CommunitySettings)

    @field_validator("method", mode="before")
    @classmethod
    def _known(cls, method: Any) -> Any:
        if method not in get_args(MethodName):
            raise ValueError(f"There is no method {method!r}. {suggest(str(method), get_args(MethodName))}")
        return method


class CorpusSettings(ReadSettings, FitSettings):
    """One `[corpora.NAME]` table."""
