"""A language's rules and word lists, as its files state them."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from polytopic.languages import RESOURCES, STOP_LISTS, check_language


@dataclass(frozen=True, eq=False)
class Rules:
    """The contents of `rules.toml` and the word lists. `docs/languages.md` explains each key."""

    lang: str
    version: int
    stop_words: list[str]
    connectors: list[str]
    script: str
    stemmer: str | None = None
    indic_normaliser: bool = False
    repairs: list[list[str]] = field(default_factory=list)
    conjunctions: str = ""
    abbreviations: str = ""
    whole_tokens: list[str] = field(default_factory=list)
    clitics: list[str] = field(default_factory=list)
    joiners: list[str] = field(default_factory=list)
    spellings: list[list[str]] = field(default_factory=list)
    reductions: list[str] = field(default_factory=list)
    never_terms: list[str] = field(default_factory=list)
    stop_pairs: str = ""
    oblique: str | None = None
    as_written: str = ""
    adjectives_follow: bool = False
    negations: str = ""
    negation_follows: bool = False
    verb_affixes: list[str] = field(default_factory=list)
    shortest_stem: int = 3
    compounds: bool = False
    endings: str = ""
    invariant: str = ""
    irregular: str = ""
    paradigms: dict[str, str] = field(default_factory=dict)


def read_words(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


def rules_for(lang: str, version: int = 2) -> Rules:
    """Return a language's rules, in the version that `TextSettings.version` names."""
    return _read_rules(lang, version)


@cache
def _read_rules(lang: str, version: int) -> Rules:
    if (code := check_language(lang)) != lang:
        return _read_rules(code, version)
    folder = RESOURCES / lang
    return Rules(
        lang=lang,
        version=version,
        stop_words=read_words(STOP_LISTS / f"{lang}.txt"),
        connectors=read_words(folder / "connectors.txt"),
        **tomllib.loads((folder / "rules.toml").read_text(encoding="utf-8")),
    )
