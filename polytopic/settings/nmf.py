"""Options of the `nmf` method."""

from pydantic import Field

from polytopic.settings.weighted import WeightedSettings


class NmfSettings(WeightedSettings):
    """Non-negative matrix factorisation."""

    iterations: int = Field(default=200, ge=1)
    """The most rounds of coordinate descent."""
