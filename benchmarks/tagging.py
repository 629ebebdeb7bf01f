"""Score the taggers from raw text on the test treebanks, beside spaCy's. docs/taggers.md defines the measures."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import spacy

import polytopic
from common import parser, print_table
from polytopic.lang_resources.treebanks import Sentence, read_treebank, title_case
from polytopic.languages import supported_languages
from polytopic.text.tagger import UPOS

Tagged = list[tuple[str, str]]
Span = tuple[int, int]
NOUNS = {"NOUN", "PROPN"}
CASES = {"Lower case": str.lower, "Capitals": str.upper, "Title case": title_case}


def tag_with_polytopic(lang: str, texts: list[str]) -> list[Tagged]:
    tagged: list[Tagged] = [[] for _ in texts]
    for token in polytopic.analyse(texts, lang).to_pylist():
        tagged[token["doc"]].append((token["form"], token["pos"]))
    return tagged


def tag_with_spacy(model: spacy.Language, texts: list[str]) -> list[Tagged]:
    return [[(token.text, token.pos_) for token in doc] for doc in model.pipe(texts)]


def spans(text: str, tokens: Iterable[tuple[str, str]]) -> dict[Span, str]:
    """Give each token's tag by its place in the text without spaces. A token that is not there is left out."""
    text, found, end = "".join(text.split()), {}, 0
    for form, tag in tokens:
        if (form := "".join(form.split())) and (start := text.find(form, end)) >= 0:
            end = start + len(form)
            found[start, end] = tag
    return found


def scores(sentences: list[Sentence], tag: Callable[[list[str]], list[Tagged]]) -> dict[str, float]:
    """Return noun F1 over the treebank's words, and over tokens whose bounds must match too."""
    by_word, exact = np.zeros(3), np.zeros(3)
    for sentence, tokens in zip(sentences, tag([sentence.text for sentence in sentences]), strict=True):
        text = "".join(sentence.words)
        gold = spans(text, zip(sentence.words, (UPOS[tag] for tag in sentence.tags), strict=True))
        true = {span for span, tag in gold.items() if tag in NOUNS}
        found = {span for span, tag in spans(text, tokens).items() if tag in NOUNS}
        letters = {place for span in found for place in range(*span) if text[place].isalnum()}
        covered = {span for span in gold if span in found or not letters.isdisjoint(range(*span))}
        by_word += len(true & covered), len(true), len(covered)
        exact += len(true & found), len(true), len(found)
    return {name: 2 * right / (n + m) for name, (right, n, m) in {"F1": by_word, "Exact": exact}.items()}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--spacy", nargs="*", default=[], help="names or folders of spaCy models")
    options.add_argument("--files", default="*-test.conllu.gz", help="which files of each language to score")
    arguments = options.parse_args()
    models = {model.lang: model for model in map(partial(spacy.load, exclude=["ner"]), arguments.spacy)}
    rows = []
    for lang in supported_languages():
        taggers = {"polytopic": partial(tag_with_polytopic, lang)}
        if lang in models:
            taggers[f"spaCy {models[lang].meta['name']}"] = partial(tag_with_spacy, models[lang])
        for file in sorted((arguments.material.folder / "data" / "treebanks" / lang).glob(arguments.files)):
            sentences = list(read_treebank(file))
            for name, tag in taggers.items():
                row = {"Treebank": f"{lang} {file.name.split('-')[0]}", "Tagger": name, **scores(sentences, tag)}
                for case, change in CASES.items():
                    row[case] = scores([sentence.recased(change) for sentence in sentences], tag)["F1"]
                rows.append(row)
    print_table(rows)


if __name__ == "__main__":
    main()
