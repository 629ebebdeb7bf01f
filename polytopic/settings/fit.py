"""Settings of the graph and topics stages."""

from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from polytopic.errors import suggest
from polytopic.settings.base import Settings
from polytopic.settings.engines import BUILT_IN, EngineSetting
from polytopic.settings.text import TextSettings

MethodName = Literal["community"]


class CommunitySettings(Settings):
    """Options of the `community` method."""

    resolution: float = Field(default=1.0, gt=0, le=100)
    """Leiden's resolution: higher gives more and smaller topics."""
    rounds: int = Field(default=10, ge=0)
    """The most times that texts move to their nearest topic."""


class FitSettings(Settings):
    """All that a fit depends on, besides the texts and their language."""

    method: MethodName = "community"
    topics: int | None = Field(default=None, ge=1)
    seed: int = 0
    engine: EngineSetting = BUILT_IN
    text: TextSettings = Field(default_factory=TextSettings)
    community: CommunitySettings = Field(default_factory=CommunitySettings)

    @field_validator("method", mode="before")
    @classmethod
    def _known(cls, method: Any) -> Any:
        if method not in get_args(MethodName):
            raise ValueError(f"There is no method {method!r}. {suggest(str(method), get_args(MethodName))}")
        return method
