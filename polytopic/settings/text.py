"""Settings of the tokens and terms stages."""

from typing import Any, Literal

from pydantic import Field, field_validator

from polytopic.settings.base import Settings

# Changing any other setting leaves the stored tokens in use.
TOKEN_SETTINGS = {
    "stop_words",
    "protected_terms",
    "synonyms",
    "keep_english",
    "clean_posts",
    "merge_inflections",
    "keep_boilerplate",
    "version",
}


class TextSettings(Settings):
    """How texts become terms."""

    stop_words: tuple[str, ...] = ()
    """Words and phrases that are no terms, in any inflection, besides the language's own list."""
    protected_terms: tuple[str, ...] = ()
    """Words and phrases that are always one term each, shown as typed here."""
    synonyms: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For a term, the words and phrases that count as it."""
    nouns_only: bool = False
    """Take only nouns, as they are spelled, from short texts too, and so find their topics as those of long ones."""
    merge_inflections: bool = True
    """Count the forms of a word as one term: by an engine's lemmas, or else by the language's endings."""
    keep_english: bool = False
    """Keep English words in a language of another script, such as Hindi."""
    clean_posts: bool = False
    """Drop sign-offs such as "-AB", and posts with under 15 characters of words."""
    keep_boilerplate: bool = False
    """Count greetings, sign-offs, headers and quoted mail, and the passages that recur across texts."""
    phrases: bool = True
    """Join names and recurring word pairs into terms of up to four words."""
    phrase_threshold: float = Field(default=0.5, gt=0, le=1)
    """The NPMI above which two neighbouring words are a phrase."""
    min_texts: int | None = Field(default=None, ge=1)
    """The fewest texts that a term must occur in. By default it grows with the corpus."""
    max_share: float = Field(default=0.9, gt=0, le=1)
    """The largest share of the texts that a term may occur in."""
    version: Literal[1, 2] = 2
    """The version of the rules for tokens and terms. A stored model keeps the one that it was fitted with."""

    @property
    def reads_all_words(self) -> bool:
        return self.version > 1 and not self.nouns_only

    @property
    def drops_mail(self) -> bool:
        return self.version > 1 and not self.keep_boilerplate

    @field_validator("stop_words", "protected_terms", mode="before")
    @classmethod
    def _in_order(cls, words: Any) -> Any:
        return sorted(words) if isinstance(words, set | frozenset) else words

    @field_validator("synonyms")
    @classmethod
    def _one_meaning_each(cls, synonyms: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        heads: dict[str, str] = {}
        for head, others in synonyms.items():
            for word in (head, *others):
                if heads.setdefault(word.casefold(), head) != head:
                    raise ValueError(f"{word!r} stands under both {heads[word.casefold()]!r} and {head!r}. Keep one.")
        return synonyms
