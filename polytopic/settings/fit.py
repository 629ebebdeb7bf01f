"""All that a fit depends on, besides the texts and their language."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from polytopic.errors import InputError, suggest
from polytopic.settings.base import MethodSettings, Settings
from polytopic.settings.community import CommunitySettings
from polytopic.settings.crosslingual import CrosslingualSettings
from polytopic.settings.embedding import EmbeddingSettings
from polytopic.settings.engines import BUILT_IN, EngineSetting
from polytopic.settings.gibbs import GibbsSettings
from polytopic.settings.implications import ImplicationsSettings
from polytopic.settings.ita import ItaSettings
from polytopic.settings.lda import LdaSettings
from polytopic.settings.lsi import LsiSettings
from polytopic.settings.nmf import NmfSettings
from polytopic.settings.text import TextSettings

# Community Topic as its paper recommends it.
_PAPER: dict[str, Any] = {
    "engine": "spacy",
    "text": {"merge_inflections": False, "keep_boilerplate": True, "version": 1},
    "community": {"refine": False, "edges_per_term": 0, "ranking": "internal_weighted_degree"},
}


class FitSettings(Settings):
    method: str | tuple[str, ...] = "community"
    """A corpus of a project may list several. The first is its main one."""
    preset: Literal["paper"] | None = None
    """Other defaults. What is set beside a preset still holds."""
    topics: int | None = Field(default=None, ge=1, le=2000)
    seed: int = 0
    depth: int = Field(default=2, ge=1)
    """The deepest level of sub-topics. 1 is the main topics alone."""
    seed_words: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For the name of a topic that must be found, words that mark its texts."""
    min_similarity: float = Field(default=0, ge=0, lt=1)
    """The cosine with a topic that a text must exceed to have a share of it."""
    unit: Literal["document", "sentence"] = "document"
    """What topics are found among. A document's shares are then those of its sentences."""
    encoder: str | None = Field(default=None, min_length=1)
    """The name or folder of a sentence encoder, whose vectors of short texts replace the built-in ones."""
    encoder_prompt: str | None = None
    """What is put before each text for the encoder. By default it is what the model expects."""
    engine: EngineSetting = BUILT_IN
    text: TextSettings = Field(default_factory=TextSettings)
    crosslingual: CrosslingualSettings = Field(default_factory=CrosslingualSettings)

    # A line here makes a method: `methods/NAME.py` is then its file.
    community: CommunitySettings = Field(default_factory=CommunitySettings)
    nmf: NmfSettings = Field(default_factory=NmfSettings)
    lda: LdaSettings = Field(default_factory=LdaSettings)
    gibbs: GibbsSettings = Field(default_factory=GibbsSettings)
    lsi: LsiSettings = Field(default_factory=LsiSettings)
    ita: ItaSettings = Field(default_factory=ItaSettings)
    implications: ImplicationsSettings = Field(default_factory=ImplicationsSettings)
    embedding: EmbeddingSettings = Field(default_factory=EmbeddingSettings)

    @field_validator("method", mode="before")
    @classmethod
    def _methods(cls, given: Any) -> str | tuple[str, ...]:
        names = method_names(given)
        return names if len(names) > 1 else names[0]

    @field_validator("encoder", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value.expanduser().resolve()) if isinstance(value, Path) else value

    @classmethod
    def stored(cls, values: dict[str, Any]) -> Self:
        """Read the settings of a stored model. Format 1 names no version of the rules for text, and had the first."""
        return cls.checked(values | {"text": {"version": 1} | values.get("text", {})})

    def encoder_in(self, folder: Path) -> Self:
        """Return the settings with an encoder's relative path starting at `folder`."""
        path = folder / Path(self.encoder or "").expanduser()
        return self.model_copy(update={"encoder": str(path)}) if self.encoder and path.is_dir() else self

    @property
    def methods(self) -> tuple[str, ...]:
        return (self.method,) if isinstance(self.method, str) else self.method

    def for_method(self, name: str) -> Self:
        """Return the settings with that method alone."""
        return self.model_copy(update={"method": name} | ({} if name == "community" else {"seed_words": {}}))

    def of_fit(self) -> dict[str, Any]:
        """Return what the first method's fit depends on, besides its terms."""
        unused = METHODS.keys() - {self.methods[0]} | {"engine", "crosslingual"}
        return self.model_dump(mode="json", include=FitSettings.model_fields.keys() - unused)

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.get("preset") != "paper":
            return values
        values = _PAPER | values
        for name in ("text", "community"):
            given = values[name].model_dump(exclude_unset=True) if isinstance(values[name], Settings) else values[name]
            values[name] = _PAPER[name] | given if isinstance(given, dict) else given
        return values

    @model_validator(mode="after")
    def _sentences_can_be_read(self) -> Self:
        if self.unit == "sentence" and self.engine != BUILT_IN:
            raise ValueError('unit = "sentence" goes by the built-in sentences. Remove the engine or preset.')
        if self.unit == "sentence" and not self.text.reads_all_words:
            raise ValueError('unit = "sentence" needs all words. Remove text.nouns_only and text.version.')
        return self

    @model_validator(mode="after")
    def _seeds_can_hold(self) -> "FitSettings":
        if self.seed_words and "community" not in self.methods:
            raise ValueError("Only the community method follows seed_words. Use it, or remove them.")
        if self.seed_words and self.community.iterative:
            raise ValueError("community.iterative gives up topics, so it cannot keep seed_words. Remove one of them.")
        if self.seed_words and not self.community.refine:
            raise ValueError("seed_words work through the texts, so they need community.refine = true.")
        if self.seed_words and self.topics and self.topics < len(self.seed_words):
            raise ValueError(f"seed_words names {len(self.seed_words)} topics, but topics is {self.topics}. Raise it.")
        by_words: dict[frozenset[str], str] = {}
        for name, words in self.seed_words.items():
            if words and (other := by_words.setdefault(frozenset(map(str.casefold, words)), name)) != name:
                raise ValueError(f"{other!r} and {name!r} have the same seed words. Give one a word of its own.")
        return self


METHODS: dict[str, type[MethodSettings]] = {
    name: field.default_factory
    for name, field in FitSettings.model_fields.items()
    if isinstance(field.default_factory, type) and issubclass(field.default_factory, MethodSettings)
}


def method_names(given: Any) -> tuple[str, ...]:
    """Read a name or a list of them. Commas divide names too."""
    parts = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(part, str) for part in parts):
        raise InputError("Expected a method's name or, in Python, one method's options, such as LdaSettings().")
    names = tuple(dict.fromkeys(name for part in parts for name in part.lower().replace(",", " ").split()))
    for name in names or [""]:
        if name not in METHODS:
            raise InputError(f"There is no method {name[:50]!r}. {suggest(name, METHODS)}")
    return names
