"""Settings of the tokens and terms stages."""

from pydantic import Field

from polytopic.settings.base import Settings


class TextSettings(Settings):
    """How texts become terms."""

    phrases: bool = True
    """Join names and recurring word pairs into terms of up to four words."""
    phrase_threshold: float = Field(default=0.5, gt=0, le=1)
    """The NPMI above which two neighbouring words are a phrase."""
    min_texts: int | None = Field(default=None, ge=1)
    """The fewest texts that a term must occur in. By default it grows with the corpus."""
    max_share: float = Field(default=0.9, gt=0, le=1)
    """The largest share of the texts that a term may occur in."""
