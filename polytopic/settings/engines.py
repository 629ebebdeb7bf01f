"""Which engine analyses a language: `ENGINE`, `ENGINE:MODEL` or `ENGINE:PATH`, for all languages or for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from polytopic.errors import InputError, suggest
from polytopic.languages import check_language, supported_languages

BUILT_IN = "builtin"
ENGINES = (BUILT_IN, "spacy", "stanza", "udpipe")


@dataclass(frozen=True)
class EngineChoice:
    """An engine for one language. `model` is a name, a path, or None for the makers' usual one."""

    name: str
    lang: str
    model: str | Path | None


def _parse(text: Any, base: Path) -> tuple[str, str | Path | None]:
    name, _, model = str(text).partition(":")
    if name.strip().lower() not in ENGINES:
        raise InputError(f"There is no engine {name!r}. {suggest(name.lower(), ENGINES)}")
    name, model = name.strip().lower(), model.strip()
    if name == BUILT_IN and model:
        raise InputError(f"The {BUILT_IN} engine takes no model. Remove {':' + model!r}.")
    is_path = "/" in model or "\\" in model or model.startswith(".") or model.endswith(".udpipe")
    return name, (base / Path(model).expanduser()).resolve() if is_path else model or None


def _checked(setting: Any) -> Any:
    for text in setting.values() if isinstance(setting, dict) else [setting]:
        _parse(text, Path())
    return {check_language(lang): text for lang, text in setting.items()} if isinstance(setting, dict) else setting


EngineSetting = Annotated[str | dict[str, str], BeforeValidator(_checked)]


def engine_for(setting: EngineSetting, lang: str, base: Path = Path()) -> EngineChoice | None:
    """Return a language's engine, or None for the built-in one. A relative path starts at `base`."""
    setting, lang = _checked(setting), check_language(lang)
    name, model = _parse(setting.get(lang, BUILT_IN) if isinstance(setting, dict) else setting, base)
    return None if name == BUILT_IN else EngineChoice(name, lang, model)


def anchored(setting: EngineSetting, base: Path = Path()) -> EngineSetting:
    """Return the setting with absolute paths, so that it means the same from any folder."""

    def absolute(text: str) -> str:
        name, model = _parse(text, base)
        return f"{name}:{model}" if model else name

    setting = _checked(setting)
    return {lang: absolute(text) for lang, text in setting.items()} if isinstance(setting, dict) else absolute(setting)


def from_options(options: Sequence[str]) -> EngineSetting:
    """Return the setting for `--engine` options, each `LANG=ENGINE`, or `ENGINE` for all other languages."""
    for_all, by_language = BUILT_IN, {}
    for option in options:
        lang, equals, engine = option.partition("=")
        if equals and ":" not in lang:
            by_language[check_language(lang)] = engine
        else:
            for_all = option
    others = dict.fromkeys(supported_languages(), for_all) if for_all != BUILT_IN else {}
    return anchored(others | by_language if by_language else for_all)
