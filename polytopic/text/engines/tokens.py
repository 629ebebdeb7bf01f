"""Texts to an engine's tokens and names, under the rules that hold whichever engine reads them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from polytopic.text.engines.base import Token
from polytopic.text.engines.models import Reader
from polytopic.text.markup import repair_chunks
from polytopic.text.rules import Rules
from polytopic.text.tagger import UPOS
from polytopic.text.tokenise import EMAIL, LINK

# Far below spaCy's limit of a million characters, at which its parser takes about 10 GB.
LONGEST_PASSAGE = 10_000
_PARAGRAPH_BREAK = regex.compile(r"\n[ \t]*\n")
# Engines cut these into pieces that would pass for words: links, addresses, mentions, hashtags and codes.
_WHOLE = regex.compile(rf"(?<!\w)(?:{LINK}|{EMAIL}|[@#]\w++|(?=[\w-]{{0,100}}\d)\w++(?:-\w++)*+)")
_NEVER_ENDS_A_NAME = ("ADP", "CCONJ", "DET", "PART", "PUNCT", "SYM")


class Word(NamedTuple):
    form: str
    pos: str
    lemma: str
    starts_sentence: bool
    space_before: str


def passages_of(text: str, rules: Rules) -> Iterator[str]:
    """Yield the paragraphs with plain spaces. A long one is cut after a sentence, or failing that a word."""
    for paragraph in _PARAGRAPH_BREAK.split(text):
        repaired = repair_chunks("\n".join(paragraph.split()), rules)
        paragraph, start = regex.sub(r"[\s\p{Cc}]+", " ", repaired).strip(), 0
        while start < len(paragraph):
            passage = paragraph[start : start + LONGEST_PASSAGE]
            if start + LONGEST_PASSAGE < len(paragraph):
                cut = regex.search(r"(?r)[.!?।॥] ", passage) or regex.search(r"(?r) ", passage)
                passage = passage[: cut.end()] if cut else passage
            start += len(passage)
            yield from filter(None, [passage.strip()])


def _kept_whole(passage: str, tokens: list[Token]) -> list[Token]:
    """Join the tokens that share a link or a code. A token without a lemma is its own."""
    inside = {place for whole in _WHOLE.finditer(passage) for place in range(whole.start() + 1, whole.end())}
    kept: list[Token] = []
    for token in tokens:
        if token.lemma in (None, "", "_"):
            token = token._replace(lemma=passage[token.start : token.end])
        if kept and token.start in inside:
            pos = token.pos if token.pos in ("NOUN", "PROPN") else kept[-1].pos
            kept[-1] = kept[-1]._replace(end=token.end, pos=pos, lemma=kept[-1].lemma + token.lemma)
        else:
            kept.append(token)
    return kept


def _names(tokens: list[Token]) -> Iterator[range]:
    """Yield the entities of several tokens, less the article or the mark that a model includes."""
    starts = [i for i, token in enumerate(tokens) if not i or token.starts_sentence or not token.continues_name]
    for start, end in pairwise([*starts, len(tokens)]):
        inner = [i for i in range(start, end) if tokens[i].pos not in _NEVER_ENDS_A_NAME]
        if len(inner) > 1:
            yield range(inner[0], inner[-1] + 1)


def read_text(text: str, rules: Rules, read: Reader) -> tuple[list[Word], list[range]]:
    """Return a text's words and where its names stand. Texts share no batch, since that could change a tag."""
    words: list[Word] = []
    names: list[range] = []
    passages = list(passages_of(text, rules))
    for passage, tokens in zip(passages, read(passages), strict=True):
        tokens = _kept_whole(passage, tokens)
        names += (range(len(words) + name.start, len(words) + name.stop) for name in _names(tokens))
        end = 0
        for token in tokens:
            form, pos = passage[token.start : token.end], token.pos if token.pos in UPOS else "X"
            words.append(Word(form, pos, token.lemma, token.starts_sentence or not end, passage[end : token.start]))
            end = token.end
    return words, names
