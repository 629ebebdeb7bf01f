"""Options of the `gibbs` method."""

from typing import Self

from pydantic import Field

from polytopic.settings.weighted import MixtureSettings


class GibbsSettings(MixtureSettings):
    """Latent Dirichlet allocation by collapsed Gibbs sampling. `alpha` is by default learned for each topic."""

    iterations: int | None = Field(default=None, ge=1)
    """By default 100, or 500 from a random start."""

    def for_trials(self) -> Self:
        return self.model_copy(update={"iterations": 20, "start": "lsi"})
