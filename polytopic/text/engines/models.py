"""From a choice of engine to its model: found, identified, and loaded once. Nothing is ever downloaded."""

import warnings
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from hashlib import file_digest, sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from threading import Lock

from polytopic.errors import InputError
from polytopic.settings.engines import BUILT_IN, EngineChoice
from polytopic.text.engines.base import Engine, Token, python_command
from polytopic.text.engines.spacy import Spacy
from polytopic.text.engines.stanza import Stanza
from polytopic.text.engines.udpipe import Udpipe

Reader = Callable[[list[str]], list[list[Token]]]

_ENGINES: dict[str, type[Engine]] = {"spacy": Spacy, "stanza": Stanza, "udpipe": Udpipe}
# Shards run on several threads, and none of the engines promises to bear that.
_ONE_AT_A_TIME = Lock()


@cache
def _digest(path: Path, *stamp: int) -> bytes:
    with path.open("rb") as file:
        return file_digest(file, "sha256").digest()


def digest_of(files: Iterable[Path]) -> str:
    contents = b"".join(_digest(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
    return sha256(contents).hexdigest()[:16]


def _find(choice: EngineChoice) -> Engine:
    try:
        return _ENGINES[choice.name](choice.lang, choice.model)
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise _damaged(choice, error) from error


def _damaged(choice: EngineChoice, error: Exception) -> InputError:
    return InputError(
        f"{choice.name} cannot load the model {choice.model or choice.lang} ({error}). Download or copy it again."
    )


def identify(choice: EngineChoice | None) -> dict[str, str]:
    """Return all that an engine's tokens depend on, or raise an `InputError` with the command that installs it."""
    if choice is None:
        return {"engine": BUILT_IN, "model": "", "digest": ""}
    with _ONE_AT_A_TIME:
        try:
            versions = ", ".join(f"{package} {version(package)}" for package in _ENGINES[choice.name].PACKAGES)
        except PackageNotFoundError:
            command = python_command(f'-m pip install "polytopic[{choice.name}]"')
            raise InputError(f"The {choice.name} engine is not installed. Install it with: {command}") from None
        engine = _find(choice)
    return {"engine": versions, "model": engine.model, "digest": digest_of(engine.files)}


def check_unchanged(choice: EngineChoice | None, fitted_with: dict[str, str]) -> None:
    """Refuse another model than the one that made a vocabulary, since its terms would not match."""
    now = identify(choice)
    if now == fitted_with:
        return
    change = f"The topics were fitted with {' '.join(fitted_with.values())}, but this is {' '.join(now.values())}."
    if now["digest"] != fitted_with["digest"]:
        raise InputError(f"{change} Fit them again, or name that model: polytopic.load(path, engine=...).")
    warnings.warn(f"{change} A few texts may get another topic.", stacklevel=2)


@lru_cache(maxsize=6)
def _loaded(choice: EngineChoice, digest: str) -> Engine:
    engine = _find(choice)
    try:
        engine.load()
        tags = [token.pos for tokens in engine.read(["A test."]) for token in tokens]
    except MemoryError:
        raise
    except Exception as error:  # Each library has its own errors for a broken file.
        raise _damaged(choice, error) from error
    if not any(tags):
        raise InputError(f"The {choice.name} model {engine.model} tags no parts of speech. Choose one that does.")
    return engine


def reader_for(choice: EngineChoice) -> Reader:
    """Return a function from one text's passages to their tokens, which any thread may call."""
    digest = identify(choice)["digest"]
    with _ONE_AT_A_TIME:
        engine = _loaded(choice, digest)

    def read(passages: list[str]) -> list[list[Token]]:
        with _ONE_AT_A_TIME:
            return [list(tokens) for tokens in engine.read(passages)] if passages else []

    return read
