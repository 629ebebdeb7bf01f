"""UDPipe, through spacy-udpipe: a model that it downloaded, or a `.udpipe` file. It finds no entities."""

from collections.abc import Iterator
from pathlib import Path

from polytopic.errors import InputError, suggest
from polytopic.text.engines.base import Engine, Token, missing_model, tokens_of_words


def _downloaded(lang: str, name: str) -> Path:
    from spacy_udpipe.utils import LANGUAGES, MODELS_DIR

    names = [known for known in LANGUAGES if known.split("-")[0] == lang]
    if name not in names:
        raise InputError(f"UDPipe has no model {name!r} for {lang!r}. {suggest(name, [*names, './FILE.udpipe'])}")
    path = Path(MODELS_DIR, LANGUAGES[name])
    if not path.is_file():
        download = f'-c "import spacy_udpipe; spacy_udpipe.download({name!r})"'
        raise missing_model(f"The UDPipe model {path.name}, which is for non-commercial use only,", download)
    return path


class Udpipe(Engine):
    PACKAGES = ("spacy-udpipe", "ufal.udpipe")

    def __init__(self, lang: str, model: str | Path | None) -> None:
        path = model if isinstance(model, Path) else _downloaded(lang, model or lang)
        self.files = [path] if path.is_file() else sorted(path.glob("*.udpipe"))
        if len(self.files) != 1:
            raise InputError(f"{path} holds {len(self.files) or 'no'} UDPipe models. Name one .udpipe file.")
        self._lang, self.model = lang, self.files[0].stem

    def load(self) -> None:
        from spacy_udpipe import UDPipeModel

        self._model = UDPipeModel(self._lang, str(self.files[0]))
        if self._model.model is None:
            raise ValueError("it is not in UDPipe's format")

    def read(self, passages: list[str]) -> Iterator[Iterator[Token]]:
        return map(self._tokens, passages)

    def _tokens(self, passage: str) -> Iterator[Token]:
        # A spaCy `Doc` from spacy-udpipe would cost a parse, and have "à le" where the text has "au".
        end = 0
        for sentence in self._model.tokenize(passage):
            self._model.tag(sentence)
            words = [(word.form, word.upostag, word.lemma) for word in sentence.words]
            contractions = {token.idFirst: (token.form, token.idLast) for token in sentence.multiwordTokens}
            first = 1  # Word 0 is the sentence's root.
            while first < len(words):
                form, last = contractions.get(first, (words[first][0], first))
                start = passage.index(form, end)
                yield from tokens_of_words(start, form, words[first : last + 1], first == 1)
                first, end = last + 1, start + len(form)
