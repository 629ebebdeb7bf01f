"""Options of the `community` method."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from polytopic.settings.base import MethodSettings

# Changing any other option leaves the stored graph in use.
GRAPH_SETTINGS = {"window", "weights", "threshold", "edges_per_term"}
WIDEST_WINDOW = 50


class CommunitySettings(MethodSettings):
    """How the term graph is built and divided."""

    resolution: float = Field(default=1.0, gt=0, le=100)
    """Higher gives more and smaller topics."""
    refine: bool = True
    """Let the texts sharpen and merge the graph's communities. Otherwise each community is a topic."""
    window: int | Literal["sentence"] = "sentence"
    """Terms co-occur in a sentence, or in a sliding window of this many terms."""
    weights: Literal["npmi", "count"] = "npmi"
    """An edge's weight: the terms' NPMI, or how many windows hold both."""
    threshold: float = Field(default=0, ge=0)
    """The weight that an edge must exceed."""
    edges_per_term: int = Field(default=20, ge=0)
    """How many of its strongest edges a term keeps. 0 keeps all."""
    algorithm: Literal["leiden", "louvain", "walktrap"] = "leiden"
    quality: Literal["modularity", "cpm", "rb_configuration", "rber", "significance", "surprise"] = "modularity"
    """What Leiden maximises. Modularity is igraph's; the others are leidenalg's."""
    overlap: bool = False
    """Split each term into one persona for each group of its neighbours, so that communities can share it."""
    ranking: Literal[
        "telling",
        "degree",
        "weighted_degree",
        "internal_degree",
        "internal_weighted_degree",
        "embeddedness",
        "weighted_embeddedness",
    ] = "telling"
    """How a topic's terms are ordered: by the texts, or by one of six measures of the graph."""

    @field_validator("window", mode="before")
    @classmethod
    def _a_window(cls, window: Any) -> Any:
        if window != "sentence" and window not in range(2, WIDEST_WINDOW + 1):
            raise ValueError(f'Expected "sentence" or a number of terms from 2 to {WIDEST_WINDOW}, not {window!r}.')
        return window

    @model_validator(mode="after")
    def _quality_needs_leiden(self) -> Self:
        if self.quality != "modularity" and self.algorithm != "leiden":
            raise ValueError(f'Only Leiden can maximise {self.quality}. Set algorithm = "leiden", or remove quality.')
        return self
