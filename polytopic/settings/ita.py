"""Options of the `ita` method."""

from typing import Literal, Self

from pydantic import Field

from polytopic.settings.weighted import WeightedSettings


class ItaSettings(WeightedSettings):
    """Independent topic analysis."""

    matrix: Literal["tfidf", "counts"] = "tfidf"
    """What is decomposed. The paper takes counts."""
    classify: Literal["tfidf", "word2vec"] = "tfidf"
    """The vectors whose cosine gives a text its topic."""
    vector_size: int = Field(default=600, ge=2, le=2000)
    window: int = Field(default=10, ge=1, le=1000)
    epochs: int = Field(default=5, ge=1)
    """These three are word2vec's."""
    whiten: bool = True
    """Whether to give all directions among the word vectors the same variance. The paper does not."""

    def for_trials(self) -> Self:
        return self.model_copy(update={"classify": "tfidf"})
