"""Settings for a project that is run again and again."""

from typing import Any, Literal
from zoneinfo import available_timezones

from pydantic import Field, field_validator

from polytopic.errors import suggest
from polytopic.languages import supported_languages
from polytopic.settings.base import Settings
from polytopic.settings.fit import METHODS

Check = Literal["empty_language", "skipped_documents", "coherence", "churn", "drift", "edits"]


class Edit(Settings):
    """What a user changes about one topic."""

    name: str | None = Field(default=None, min_length=1)
    merge_into: int | None = None
    hide: bool = False


class CheckSettings(Settings):
    """How far a new revision may stray from the last."""

    skipped_documents: float = Field(default=0.2, ge=0)
    """The rise in the share of documents that cannot be used."""
    coherence: float = Field(default=0.05, ge=0)
    """The fall in mean NPMI."""
    churn: float = Field(default=0.25, ge=0)
    """The share of earlier documents whose main topic changes."""
    drift: float = Field(default=0.2, ge=0)
    blocking: tuple[Check, ...] = ("skipped_documents",)
    """The checks that hold a corpus back. The others warn."""


class UpdateSettings(Settings):
    """How one revision of a corpus follows another."""

    keep_earlier: bool = False
    """Keep the documents that have left the sources."""
    max_drop: float = Field(default=0.5, ge=0, le=1)
    """The share of its documents that a corpus may lose in one run."""
    warm_start: bool = True
    """Start from the previous topics. Otherwise they only lend their ids."""
    window_days: int | None = Field(default=None, ge=1, le=100_000)
    """Train on the documents of this many days, up to the newest."""
    frozen: bool = False
    keep_revisions: int = Field(default=10, ge=1)
    trend_period: Literal["day", "week", "month", "quarter", "year"] | None = None
    edits: dict[str, dict[int, Edit]] = Field(default_factory=dict)
    """By "joint", a language for the first method's topics, or METHOD.LANGUAGE, and then by topic id."""
    checks: CheckSettings = Field(default_factory=CheckSettings)

    @field_validator("edits", mode="before")
    @classmethod
    def _with_dotted_scopes(cls, edits: Any) -> Any:
        if not isinstance(edits, dict):
            return edits
        nested = {name: edits[name] for name in METHODS if isinstance(edits.get(name), dict)}
        dotted = {f"{name}.{lang}": of_topics for name in nested for lang, of_topics in nested[name].items()}
        return {scope: of_topics for scope, of_topics in edits.items() if scope not in nested} | dotted

    @field_validator("edits")
    @classmethod
    def _can_be_made(cls, edits: dict[str, dict[int, Edit]]) -> dict[str, dict[int, Edit]]:
        for scope, of_topics in edits.items():
            method, _, lang = scope.rpartition(".")
            scopes = (*supported_languages(), *([] if method else ["joint"]))
            if lang not in scopes or (method and method not in METHODS):
                raise ValueError(
                    f"Edits are listed under a language, METHOD.LANGUAGE or joint, not {scope!r}. "
                    f"{suggest(lang, scopes)}"
                )
            for topic_id, edit in of_topics.items():
                if edit.merge_into is not None and of_topics.get(edit.merge_into, Edit()).merge_into is not None:
                    raise ValueError(
                        f"Topic {topic_id} is merged into {edit.merge_into}, which is itself merged. "
                        "Name a topic that stays."
                    )
        return edits


class NightlySettings(Settings):
    """The `[nightly]` table."""

    schedule: str | None = None
    """A cron expression."""
    timezone: str = "UTC"
    watch_seconds: int | None = Field(default=None, ge=1)
    """How often to look for changed files."""
    retries: int = Field(default=2, ge=0)

    @field_validator("timezone")
    @classmethod
    def _known(cls, timezone: str) -> str:
        if timezone not in available_timezones():
            raise ValueError(f"There is no time zone {timezone!r}. Give one such as 'Europe/Paris'.")
        return timezone
