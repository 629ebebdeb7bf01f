"""Options of the `lda` method."""

from typing import Self

from pydantic import Field

from polytopic.settings.weighted import MixtureSettings


class LdaSettings(MixtureSettings):
    """Latent Dirichlet allocation by variational Bayes. `alpha` is by default 1 over the number of topics."""

    passes: int | None = Field(default=None, ge=1)
    """By default 3, or 30 from a random start."""

    def for_trials(self) -> Self:
        return self.model_copy(update={"passes": 1, "start": "lsi"})
