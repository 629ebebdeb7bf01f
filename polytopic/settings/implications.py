"""Options of the `implications` method."""

from typing import Any, Literal

from pydantic import Field, model_validator

from polytopic.settings.base import MethodSettings

# The paper sets no bounds. These keep to the commonest terms, and allow longer premises.
_PAPER = {"distance": "closure", "terms": 100, "grades": 1, "max_premise": 3, "partial": False, "max_topics": 20}


class ImplicationsSettings(MethodSettings):
    """Which rules are mined, and how they are clustered."""

    preset: Literal["paper"] | None = None
    """Other defaults. What is set beside a preset still holds."""
    terms: int = Field(default=2000, ge=2, le=5000)
    """How many of the commonest terms the rules are about."""
    grades: int = Field(default=1, ge=1, le=4)
    """1 is the binary context. With more, rules also tell whether a term occurs at least 2, 4 and 8 times."""
    min_support: int = Field(default=3, ge=1)
    """The fewest texts that a rule holds in. It is raised where the basis would be too large."""
    max_premise: int = Field(default=2, ge=0)
    """The most terms in a premise. 0 is no limit."""
    max_rules: int = Field(default=1000, ge=2, le=2000)
    """How many rules are clustered."""
    partial: bool = True
    """Add rules that have exceptions, for the texts that no exact rule is about."""
    distance: Literal["neighbourhood", "closure"] = "neighbourhood"
    """Compare rules by the terms of the texts around them, or by their closures alone."""
    max_topics: int = Field(default=30, ge=2, le=200)
    """The largest number that the silhouette may choose."""

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, values: Any) -> Any:
        return _PAPER | values if isinstance(values, dict) and values.get("preset") == "paper" else values
