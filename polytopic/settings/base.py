"""What all settings share: they are frozen, and a mistake gets one clear message."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from polytopic.errors import InputError, suggest


@contextmanager
def _first_fault() -> Iterator[None]:
    """Turn pydantic's report into an `InputError` that names the first faulty setting."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        place, given = ".".join(map(str, fault["loc"])), fault["input"]
        reason = fault.get("ctx", {}).get("error") or f"{fault['msg']}, but it is {given!r}."
        if fault["type"] == "literal_error":
            choices = re.findall("'(.*?)'", fault["ctx"]["expected"])
            reason = f"There is no choice {given!r}. {suggest(str(given), choices)}"
        elif fault["type"] == "tuple_type":
            reason = f"Expected several values but got one. Write a list: [{given!r}]."
        raise InputError(f"{place}: {reason}" if place else str(reason)) from None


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

    def __init__(self, /, **values: Any) -> None:
        with _first_fault():
            super().__init__(**values)

    # Otherwise pydantic builds nested settings through __init__ too, and a fault loses its full name.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        """Build the settings from values that are not yet known to have the right types."""
        with _first_fault():
            return cls.model_validate(values)


class IterationSettings(Settings):
    """Iterative refinement: set the outliers aside and refit with fewer topics, until the result is steady."""

    index: Literal["ari", "van_dongen", "nvi"] = "ari"
    """What compares the results of successive steps."""
    tolerance: float = Field(default=0.02, ge=0, le=1)
    """Stop once the index changes by less than this."""
    fewer: int = Field(default=1, ge=1)
    """How many topics each step gives up."""
    share: float = Field(default=0.1, gt=0, lt=1)
    """The largest share of its texts that a step sets aside, for a method that has no outliers of its own."""
    max_steps: int = Field(default=10, ge=1, le=100)
    """The most refits."""


class MethodSettings(Settings):
    """The options of a topic method."""

    needs_number: ClassVar[bool] = False
    """Whether the method must be told how many topics to find. A sweep then chooses, unless the user does."""

    # Not stored while it is off, so that it changes nothing for a frozen corpus.
    iterative: IterationSettings | None = Field(default=None, exclude_if=lambda value: value is None)
    """True, or the options of iterative refinement."""

    @field_validator("iterative", mode="before")
    @classmethod
    def _on_or_off(cls, value: Any) -> Any:
        return ({} if value else None) if isinstance(value, bool) else value

    def for_trials(self) -> Self:
        """Return cheaper options that find much the same topics, for the sweep."""
        return self
