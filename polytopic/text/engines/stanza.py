"""Stanza: a package in its download folder, or the default package of another such folder."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from polytopic.errors import InputError, suggest
from polytopic.text.engines.base import NAME_LABELS, Engine, Token, missing_model, tokens_of_words

_PROCESSORS = ("tokenize", "mwt", "pos", "lemma", "ner")


class Stanza(Engine):
    PACKAGES = ("stanza",)

    def __init__(self, lang: str, model: str | Path | None) -> None:
        from stanza.resources import common

        self._lang = lang
        self._folder = model if isinstance(model, Path) else Path(common.DEFAULT_MODEL_DIR)
        self.model = model if isinstance(model, str) else "default"
        where = f", model_dir={model.as_posix()!r}" if isinstance(model, Path) else f", package={self.model!r}"
        download = f'-c "import stanza; stanza.download({lang!r}{where})"'
        missing = missing_model(f"Stanza's {self.model!r} package for {lang!r} in {self._folder}", download)

        index = self._folder / "resources.json"
        resources = json.loads(index.read_bytes()) if index.is_file() else {}
        if lang not in resources:
            raise missing
        packages = resources[lang]["packages"]
        if self.model not in packages:
            raise InputError(f"Stanza has no package {self.model!r} for {lang!r}. {suggest(self.model, packages)}")
        self._processors = {name: self.model for name in _PROCESSORS if name in packages[self.model]}
        needed = common.maintain_processor_list(resources, lang, None, self._processors)
        needed = common.flatten_processor_list(common.add_dependencies(resources, lang, needed))
        self.files = sorted({self._folder / lang / part / f"{name}.pt" for part, name in needed if name != "identity"})
        if not all(path.is_file() for path in self.files):
            raise missing

    def load(self) -> None:
        import stanza

        self._pipeline = stanza.Pipeline(
            self._lang,
            str(self._folder),
            package=None,
            processors=self._processors,
            download_method=None,
            device="cpu",
            logging_level="ERROR",
        )

    def read(self, passages: list[str]) -> Iterator[Iterator[Token]]:
        import torch

        # Sums split over threads round differently, which could change a tag.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return map(_tokens, self._pipeline.bulk_process(passages))
        finally:
            torch.set_num_threads(threads)


def _tokens(passage: Any) -> Iterator[Token]:
    for sentence in passage.sentences:
        for place, token in enumerate(sentence.tokens):
            # Stanza replaces the text of a very long token, and keeps its place.
            form = passage.text[token.start_char : token.end_char]
            words = [(word.text, word.upos, word.lemma) for word in token.words]
            position, _, label = (token.ner or "O").partition("-")
            for part in tokens_of_words(token.start_char, form, words, not place):
                inside = position in "IE" or part.start > token.start_char
                yield part._replace(continues_name=inside and label in NAME_LABELS)
