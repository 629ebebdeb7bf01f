"""Options of the `nmf` method."""

from pydantic import Field

from polytopic.settings.base import MethodSettings


class NmfSettings(MethodSettings):
    """Non-negative matrix factorisation."""

    needs_number = True

    iterations: int = Field(default=200, ge=1)
    """The most rounds of coordinate descent."""
