"""Train the taggers.

    python -m polytopic.lang_resources.train TREEBANKS [LANG ...]

TREEBANKS holds LANG/NAME-train.conllu.gz and LANG/NAME-dev.conllu.gz. Test files are never read.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.svm import LinearSVC

from polytopic.languages import RESOURCES, supported_languages
from polytopic.text.normalise import fold
from polytopic.text.rules import Rules, rules_for
from polytopic.text.tagger import N_SLOTS, OFFSETS, UPOS, Tagger, padded_words, word_features
from polytopic.text.tokenise import Tokens, tokenise

from .treebanks import Sentence, read_treebank, tags_of_tokens

# Non-commercial, academic-only and LGPL-LR treebanks would restrict the weights' users.
EXCLUDED = ("-nc-", "-acad-", "sequoia-")
REGULARISATION = 0.05
# Users' texts also come in capitals, in title case and in lower case: every nth sentence is seen so too.
RECASED: list[tuple[Callable[[str], str], int]] = [(str.lower, 8), (str.upper, 20), (str.title, 40)]


def training_files(folder: Path) -> list[Path]:
    found = [*folder.glob("*-train.conllu*"), *folder.glob("*-dev.conllu*")]
    return sorted(path for path in found if not any(mark in path.name for mark in EXCLUDED))


def with_recased(sentences: list[Sentence]) -> list[Sentence]:
    return sentences + [
        Sentence(" ".join(words), words, sentence.tags)
        for recase, every in RECASED
        for sentence in sentences[::every]
        if (words := [recase(word) for word in sentence.words]) != sentence.words
    ]


def tagged_tokens(sentences: Sequence[Sentence], rules: Rules) -> tuple[Tokens, np.ndarray]:
    """Tokenise the raw sentences as the product does, so that training sees the tokens that tagging will."""
    tokens = tokenise(pa.array([sentence.text for sentence in sentences], pa.large_string()), rules)
    forms = tokens.forms.take(tokens.form).to_pylist()
    bounds = np.searchsorted(tokens.doc, np.arange(len(sentences) + 1))
    tags = [tags_of_tokens(s, forms[a:b]) for s, a, b in zip(sentences, bounds, bounds[1:], strict=False)]
    return tokens, np.concatenate(tags).astype(int)


def train(sentences: list[Sentence], rules: Rules) -> Tagger:
    tokens, tags = tagged_tokens(with_recased(sentences), rules)
    hashes = word_features(tokens.forms, fold(tokens.forms.to_pylist(), rules))
    features, columns = np.unique(hashes.T, return_inverse=True)
    by_word = sparse.csr_matrix((np.ones(columns.size), columns.ravel(), np.arange(0, columns.size + 1, len(hashes))))
    padded, place = padded_words(tokens)
    slots = [by_word[padded[place + offset]] for offset in OFFSETS]
    slots.append(slots[0].multiply(tokens.starts_sentence[:, None]))
    # The word itself says more than its neighbours, so its weights are held back less.
    scales = np.array([1.0, 0.6, 0.6, 0.3, 0.3, 0.5])
    examples = sparse.hstack([slot * scale for slot, scale in zip(slots, scales, strict=True)], format="csr")
    examples.eliminate_zeros()

    model = LinearSVC(C=REGULARISATION, fit_intercept=False, multi_class="crammer_singer", random_state=0, tol=0.05)
    model.fit(examples[tags >= 0], tags[tags >= 0])
    weights = np.zeros((len(features), N_SLOTS, len(UPOS)))
    weights[:, :, model.classes_] = model.coef_.reshape(-1, N_SLOTS, len(features)).T * scales[:, None]
    rounded = np.rint(weights * 127 / np.abs(weights).max()).astype(np.int8)
    used = np.abs(rounded).max(axis=(1, 2)) > 1
    return Tagger(features[used], np.concatenate([rounded[used], np.zeros_like(rounded[:1])]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("treebanks", type=Path)
    parser.add_argument("languages", nargs="*", default=supported_languages())
    arguments = parser.parse_args()
    for lang in arguments.languages:
        files = training_files(arguments.treebanks / lang)
        if not files:
            parser.error(f"{arguments.treebanks / lang} holds no usable NAME-train.conllu file.")
        target = RESOURCES / lang / "tagger.npz"
        train([sentence for file in files for sentence in read_treebank(file)], rules_for(lang)).save(target)
        print(f"{lang}: {target.stat().st_size / 1e6:.2f} MB from {', '.join(file.name for file in files)}")


if __name__ == "__main__":
    main()
