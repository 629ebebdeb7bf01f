"""spaCy: a pipeline that is installed as a package, or saved in a folder."""

import json
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from polytopic.errors import InputError
from polytopic.text.engines.base import NAME_LABELS, Engine, Token, missing_model

_USUAL_MODELS = {"en": "en_core_web_sm"} | {lang: f"{lang}_core_news_sm" for lang in ("de", "es", "fr", "it")}


def _package_folder(name: str) -> Path:
    if not name.isidentifier():
        raise InputError(f"{name!r} is not the name of a spaCy model. For a folder, write spacy:./{name}")
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise missing_model(f"The spaCy model {name}", "-m spacy download", name)
    return Path(spec.origin).parent


class Spacy(Engine):
    PACKAGES = ("spacy",)

    def __init__(self, lang: str, model: str | Path | None) -> None:
        if model is None and lang not in _USUAL_MODELS:
            raise InputError(
                f"spaCy has no model for {lang!r}. Give that language another engine, as in "
                f'engine = {{ en = "spacy", {lang} = "stanza" }}, or a model of your own: "spacy:./FOLDER".'
            )
        self._source = model or _USUAL_MODELS[lang]
        folder = self._source if isinstance(self._source, Path) else _package_folder(self._source)
        if not (folder / "meta.json").is_file():
            raise InputError(f"{folder} holds no spaCy model. Name the folder that has its meta.json and config.cfg.")
        meta = json.loads((folder / "meta.json").read_bytes())
        name = f"{meta['lang']}_{meta['name']}-{meta['version']}"
        if meta["lang"] not in (lang, "xx"):
            raise InputError(f"The spaCy model {name} is not for {lang!r}. Set the engine for each language.")
        # A package keeps its pipeline one folder down.
        self._folder = folder / name if (folder / name).is_dir() else folder
        self.model, self.files = name, sorted(path for path in self._folder.rglob("*") if path.is_file())

    def load(self) -> None:
        import spacy

        self._pipeline = spacy.load(self._source if isinstance(self._source, str) else self._folder)

    def read(self, passages: list[str]) -> Iterator[list[Token]]:
        for parsed in self._pipeline.pipe(passages, batch_size=16):
            yield list(map(_token, parsed))


def _token(token: Any) -> Token:
    continues_name = token.ent_iob_ == "I" and token.ent_type_ in NAME_LABELS
    return Token(token.idx, token.idx + len(token), token.pos_, token.lemma_, bool(token.is_sent_start), continues_name)
