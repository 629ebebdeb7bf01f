"""Options of the `lsi` method."""

from pydantic import Field, model_validator

from polytopic.settings.weighted import WeightedSettings


class LsiSettings(WeightedSettings):
    """Latent semantic indexing."""

    cluster: bool = True
    """Whether the topics are clusters of texts in the latent space. Otherwise they are its axes."""
    dimensions: int | None = Field(default=None, ge=2, le=4000)
    """Of the space in which texts are clustered. By default twice the number of topics."""

    @model_validator(mode="after")
    def _dimensions_can_hold(self) -> "LsiSettings":
        if self.dimensions and not self.cluster:
            raise ValueError("With cluster = false each dimension is a topic. Set topics in place of dimensions.")
        return self
