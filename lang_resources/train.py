"""Train the taggers.

    python -m polytopic.lang_resources.train TREEBANKS [LANG ...]

TREEBANKS holds LANG/NAME-train.conllu.gz and LANG/NAME-dev.conllu.gz. Test files are never read.
docs/taggers.md explains the method.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.svm import LinearSVC

from polytopic.arrays import codes_and_values
from polytopic.languages import RESOURCES, supported_languages
from polytopic.text.normalise import fold
from polytopic.text.rules import Rules, rules_for
from polytopic.text.tagger import N_SLOTS, N_TAGS, OFFSETS, Lexicon, Tagger, case_says_little, padded_words
from polytopic.text.tokenise import Tokens, tokenise

from .lexicon import lexicon_of, listed_words
from .treebanks import Sentence, read_treebank, tags_of_tokens, title_case

# Non-commercial, academic-only and LGPL-LR treebanks would restrict the weights' users.
EXCLUDED = ("-nc-", "-acad-", "sequoia-")
REGULARISATION = 0.06
N_PARTS = 5
# How freely each feature's weights may grow in each slot. Columns: the word, its last 1 to 5 letters, its
# first 3, shape, class, usual tag with shape, possible tags with shape, usual tag with last 2 letters.
SCALES = np.array(
    [
        [1.0, 0.7, 0.7, 0.7, 0.7, 0.7, 0.5, 1.0, 0.7, 0.7, 0.7, 0.5],
        [1.0, 0.5, 0.5, 0.5, 0.0, 0.0, 0.0, 0.6, 0.5, 0.6, 0.4, 0.4],
        [1.0, 0.5, 0.5, 0.5, 0.0, 0.0, 0.0, 0.6, 0.5, 0.6, 0.4, 0.4],
        [0.4, 0.2, 0.2, 0.0, 0.0, 0.0, 0.0, 0.3, 0.2, 0.3, 0.0, 0.0],
        [0.4, 0.2, 0.2, 0.0, 0.0, 0.0, 0.0, 0.3, 0.2, 0.3, 0.0, 0.0],
        [0.3, 0.3, 0.3, 0.3, 0.0, 0.0, 0.0, 0.5, 0.3, 0.5, 0.3, 0.0],
    ]
)
# Users' texts also come in capitals, in title case and in lower case: every nth sentence is seen so too.
RECASED: list[tuple[Callable[[str], str], int]] = [(str.lower, 5), (str.upper, 13), (title_case, 14)]


def training_files(folder: Path) -> list[Path]:
    found = [*folder.glob("*-train.conllu*"), *folder.glob("*-dev.conllu*")]
    return sorted(path for path in found if not any(mark in path.name for mark in EXCLUDED))


def with_recased(sentences: list[Sentence]) -> list[Sentence]:
    pairs = [(sentence, sentence.recased(change)) for change, every in RECASED for sentence in sentences[::every]]
    return sentences + [new for old, new in pairs if new != old]


def tagged_tokens(sentences: Sequence[Sentence], rules: Rules) -> tuple[Tokens, np.ndarray]:
    """Tokenise the raw sentences as the product does, so that training sees the tokens that tagging will."""
    tokens = tokenise(pa.array([sentence.text for sentence in sentences], pa.large_string()), rules)
    forms = tokens.forms.take(tokens.form).to_pylist()
    bounds = np.searchsorted(tokens.doc, np.arange(len(sentences) + 1))
    tags = [tags_of_tokens(s, forms[a:b]) for s, a, b in zip(sentences, bounds, bounds[1:], strict=False)]
    return tokens, np.concatenate(tags).astype(int)


def lexicon_from(sentences: list[Sentence], rules: Rules) -> Lexicon:
    listed = listed_words(RESOURCES / rules.lang / "lexicon.toml", {lemma for s in sentences for lemma in s.lemmas})
    uses = Counter(entry for s in sentences for entry in zip(s.words, s.tags, strict=True) if entry[1] < N_TAGS)
    entries = [*uses, *listed]
    folded, tags = fold([word for word, _ in entries], rules), np.array([tag for _, tag in entries], dtype=int)
    return lexicon_of(folded, tags, np.array([*uses.values()] + [0] * len(listed)))


def windows(sentences: list[Sentence], lexicon: Lexicon, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """Return the tagged tokens' features (tokens x slots x features, 0 in an empty slot) and their tags."""
    tokens, tags = tagged_tokens(sentences, rules)
    by_word = lexicon.features(tokens.forms, fold(tokens.forms.to_pylist(), rules)).T
    padded, place = padded_words(tokens.form, tokens.starts_sentence, len(tokens.forms))
    hashes = by_word[padded[place[:, None] + [*OFFSETS, 0]]]
    hashes[~case_says_little(tokens), -1] = 0
    known = (tags >= 0) & (tags < N_TAGS)
    return hashes[known], tags[known]


def fit(hashes: np.ndarray, tags: np.ndarray, lexicon: Lexicon) -> Tagger:
    present = (hashes > 0) & (SCALES > 0)
    row, features = codes_and_values(pa.array(hashes[present]))
    slot = np.broadcast_to(np.arange(N_SLOTS, dtype=np.int32)[:, None], hashes.shape)[present]
    values = np.broadcast_to(SCALES, hashes.shape)[present]
    column, cells = codes_and_values(pa.array(row * N_SLOTS + slot))
    examples = sparse.csr_matrix((values, column, np.append(0, np.cumsum(present.sum(axis=(1, 2))))))
    scales = np.zeros(len(cells))
    scales[column] = values

    model = LinearSVC(C=REGULARISATION, fit_intercept=False, multi_class="crammer_singer", random_state=0, tol=0.1)
    model.fit(examples, tags)
    weights = np.zeros((len(features) * N_SLOTS, N_TAGS))
    weights[np.ix_(cells.to_numpy(), model.classes_)] = (model.coef_ * scales).T
    rounded = np.rint(weights * 127 / np.abs(weights).max()).astype(np.int8).reshape(-1, N_SLOTS, N_TAGS)
    used = np.flatnonzero(np.abs(rounded).max(axis=(1, 2)) > 1)
    used = used[np.argsort(features.to_numpy()[used])]
    return Tagger(lexicon, features.to_numpy()[used], np.concatenate([rounded[used], np.zeros_like(rounded[:1])]))


def train(sentences: list[Sentence], rules: Rules) -> Tagger:
    # Each part sees the lexicon of the other parts, so that training meets unknown words as tagging will.
    bounds = np.linspace(0, len(sentences), min(N_PARTS, len(sentences)) + 1, dtype=int)
    parts = [
        windows(with_recased(sentences[a:b]), lexicon_from(sentences[:a] + sentences[b:], rules), rules)
        for a, b in pairwise(bounds)
    ]
    hashes, tags = map(np.concatenate, zip(*parts, strict=True))
    return fit(hashes, tags, lexicon_from(sentences, rules))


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
