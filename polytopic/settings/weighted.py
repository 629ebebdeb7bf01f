"""Options of the methods whose topics are weights on all terms."""

from typing import Literal

from pydantic import Field

from polytopic.settings.base import MethodSettings


class WeightedSettings(MethodSettings):
    needs_number = True

    ranking: Literal["telling", "weight"] = "telling"
    """Order a topic's terms by how well they tell its texts from the others, or by the method's own weights."""


class MixtureSettings(WeightedSettings):
    """What both ways to fit latent Dirichlet allocation share."""

    start: Literal["lsi", "random"] = "lsi"
    alpha: float | None = Field(default=None, ge=0.001, le=1000)
    """The Dirichlet prior on a text's topics."""
    eta: float = Field(default=0.1, ge=0.001, le=1000)
    """The Dirichlet prior on a topic's terms."""
