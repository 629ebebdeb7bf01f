"""Distil the word vectors from sentence encoders.

    python -m polytopic.lang_resources.train_vectors PAIRS WORDNET CACHE

PAIRS is a Parquet file of sentences and their translations: lang, text, other_lang and other_text. WORDNET is the
folder of WordNet 3.0's data files. CACHE is a folder for the encoders' vectors, which take nearly all of the time.
docs/vectors.md explains the method.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
import wordfreq
from scipy import sparse
from sentence_transformers import SentenceTransformer

from polytopic.arrays import codes_and_values
from polytopic.languages import RESOURCES, supported_languages
from polytopic.text.points import unit
from polytopic.text.rules import rules_for
from polytopic.text.tokenise import tokenise
from polytopic.text.word_vectors import DIMENSIONS, WordTable, rows_in, stems_of, summing_matrix, words_of_forms

from .vector_sources import common_words, read_pairs, read_wordnet

SENTENCE_TEACHER = "all-MiniLM-L6-v2"
ENGLISH_WORD_TEACHERS = ("all-mpnet-base-v2", "all-MiniLM-L6-v2")
MULTILINGUAL_WORD_TEACHER = "paraphrase-multilingual-mpnet-base-v2"
FEATURES = 512
STEPS, SENTENCES_PER_STEP, LEARNING_RATE = 400, 1024, 0.01
# A word of another language starts from this many English words, out of the commonest.
TRANSLATIONS, TRANSLATION_CANDIDATES = 10, 30_000
# How many sentences it takes for a word's own correction to count as much as what all words share.
RIDGE = 2
# A sum of word vectors can explain about this much of a sentence's vector.
_EXPLAINED = 0.85
_RIDGE_ITERATIONS = 12


def principal_axes(rows: np.ndarray, count: int) -> np.ndarray:
    return np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :count].copy()


def encoded(teacher: str, texts: Sequence[str], cache: Path) -> np.ndarray:
    """Return a teacher's vectors, less their mean and of length 1. Each text is encoded once."""
    path = cache / f"{teacher}.parquet"
    stored = [pq.read_table(path)] if path.exists() else []
    if new := sorted(set(texts).difference(*(table["text"].to_pylist() for table in stored))):
        model = SentenceTransformer(f"sentence-transformers/{teacher}").bfloat16()
        found = model.encode(new, batch_size=256, normalize_embeddings=True, show_progress_bar=True)
        column = pa.FixedSizeListArray.from_arrays(found.astype(np.float16).ravel(), found.shape[1])
        stored.append(pa.table({"text": new, "vector": column}))
        pq.write_table(pa.concat_tables(stored), path)
    table = pa.concat_tables(stored)
    row = {text: position for position, text in enumerate(table["text"].to_pylist())}
    vectors = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    vectors = vectors[[row[text] for text in texts]].astype(np.float32)
    return unit(vectors - vectors.mean(axis=0))


def bags_of_words(texts: list[str], words: list[str], lang: str) -> sparse.csr_array:
    """Return texts x words, with a 1 for each word that the product would look up."""
    rules = rules_for(lang)
    tokens = tokenise(pa.array(texts, pa.large_string()), rules)
    word_of_form, distinct = codes_and_values(words_of_forms(tokens.forms, rules))
    index = WordTable(words, stems_of(words, rules), np.zeros(0), np.zeros(0))
    rows = rows_in(index, distinct.to_pylist(), stems_of(distinct.to_pylist(), rules))
    word = word_of_form[tokens.form]
    cells = tokens.doc[word >= 0], word[word >= 0]
    held = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(texts), len(distinct)))
    return held.sign() @ summing_matrix(rows, len(words))


def fit_shared(
    vectors_of: Callable[[torch.Tensor], torch.Tensor],
    parameters: list[torch.Tensor],
    bags: sparse.csr_array,
    targets: np.ndarray,
) -> np.ndarray:
    """Train what all words share, so that each sentence's sum points at its target. Return every word's vector."""
    optimiser, random = torch.optim.Adam(parameters), np.random.default_rng(0)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / STEPS)
        batch = bags[rows := random.integers(len(targets), size=SENTENCES_PER_STEP)]
        words, positions = map(torch.tensor, np.unique(batch.indices, return_inverse=True))
        offsets = torch.tensor(batch.indptr[:-1]).long()
        sums = torch.nn.functional.embedding_bag(positions, vectors_of(words), offsets, mode="sum")
        optimiser.zero_grad()
        (1 - torch.cosine_similarity(sums, torch.tensor(targets[rows])).mean()).backward()
        optimiser.step()
    with torch.no_grad():
        return vectors_of(torch.arange(bags.shape[1])).numpy()


def with_residuals(vectors: np.ndarray, bags: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """Correct each word by ridge regression on the sentences that hold it, solved by conjugate gradients."""
    lengths = np.linalg.norm(bags @ vectors, axis=1)
    vectors, lengths = vectors / np.median(lengths), lengths / np.median(lengths)
    design = sparse.csr_array(sparse.diags_array(1 / np.maximum(lengths, 0.3)) @ bags)
    transposed, diagonal = design.T.tocsr(), (design.power(2).sum(axis=0) + RIDGE)[:, None]
    residual = transposed @ (_EXPLAINED * targets - design @ vectors)
    direction = residual / diagonal
    progress = (residual * direction).sum(axis=0)
    for _ in range(_RIDGE_ITERATIONS):
        change = transposed @ (design @ direction) + RIDGE * direction
        step = progress / (direction * change).sum(axis=0)
        vectors, residual = vectors + step * direction, residual - step * change
        before, progress = progress, (residual**2 / diagonal).sum(axis=0)
        direction = residual / diagonal + progress / before * direction
    return vectors


def weight_network(n_inputs: int, n_outputs: int) -> torch.nn.Module:
    return torch.nn.Sequential(torch.nn.Linear(n_inputs, 64), torch.nn.GELU(), torch.nn.Linear(64, n_outputs))


def surface_features(written: list[str], lang: str) -> torch.Tensor:
    """Return each word's frequency and length, both near 0 for an ordinary word."""
    return torch.tensor([[wordfreq.zipf_frequency(word, lang) - 4, len(word) / 5 - 1.4] for word in written])


def english_vectors(written: list[str], bags: sparse.csr_array, targets: np.ndarray, cache: Path) -> np.ndarray:
    """A word's vector is a linear map of what the teachers give for it alone, times a learnt weight."""
    alone = unit(np.hstack([encoded(teacher, written, cache) for teacher in ENGLISH_WORD_TEACHERS]))
    features = torch.tensor(alone @ principal_axes(alone, FEATURES))
    inputs = torch.cat([4 * features, surface_features(written, "en")], dim=1)
    linear, weight = (0.01 * torch.randn(FEATURES, DIMENSIONS)).requires_grad_(), weight_network(inputs.shape[1], 1)

    def vectors_of(words: torch.Tensor) -> torch.Tensor:
        return features[words] @ linear * weight(inputs[words]).exp()

    return with_residuals(fit_shared(vectors_of, [linear, *weight.parameters()], bags, targets), bags, targets)


def translated(alone: torch.Tensor, english_alone: torch.Tensor, english: torch.Tensor) -> torch.Tensor:
    """Return the mean vector of the English words nearest to each word, and as a last column the best cosine."""
    parts = []
    for words in alone.split(2000):
        cosines, rows = (words @ english_alone[:TRANSLATION_CANDIDATES].T).topk(TRANSLATIONS)
        # Of equally near words, the commoner is the likelier translation.
        shares = torch.softmax(20 * cosines - 0.3 * (rows + 100).log(), dim=1)
        parts.append(torch.cat([(shares[:, :, None] * english[rows]).sum(dim=1), cosines[:, :1]], dim=1))
    return torch.cat(parts)


def foreign_vectors(
    alone: np.ndarray,
    surface: torch.Tensor,
    english_alone: np.ndarray,
    english: np.ndarray,
    bags: sparse.csr_array,
    targets: np.ndarray,
) -> np.ndarray:
    """A word's vector is a weighted sum of its likely translations' and a linear map of the multilingual teacher's."""
    axes = principal_axes(english_alone, FEATURES // 2)
    features, of_english = (torch.tensor(unit(rows @ axes)) for rows in (alone, english_alone))
    known = torch.tensor(english[: len(of_english)], dtype=torch.float32)
    mapped = features @ torch.linalg.solve(of_english.T @ of_english + torch.eye(axes.shape[1]), of_english.T @ known)
    translations, nearness = translated(features, of_english, known).split([DIMENSIONS, 1], dim=1)
    inputs = torch.cat([4 * features, surface, 3 * nearness - 2, translations.norm(dim=1, keepdim=True)], dim=1)
    correction, weights = torch.zeros(axes.shape[1], DIMENSIONS, requires_grad=True), weight_network(inputs.shape[1], 2)

    def vectors_of(words: torch.Tensor) -> torch.Tensor:
        weight = weights(inputs[words]).exp()
        return weight[:, :1] * translations[words] + weight[:, 1:] * (mapped[words] + features[words] @ correction / 10)

    return with_residuals(fit_shared(vectors_of, [correction, *weights.parameters()], bags, targets), bags, targets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("pairs", "wordnet", "cache"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    (cache := arguments.cache).mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    sentences = read_pairs(arguments.pairs) + [("en", text, text) for text in read_wordnet(arguments.wordnet)]
    targets = encoded(SENTENCE_TEACHER, [english for _, _, english in sentences], cache)
    targets = unit(targets @ principal_axes(targets, DIMENSIONS))

    for lang in sorted(supported_languages(), key=lambda lang: lang != "en"):
        spellings = common_words(lang)
        words, written = list(spellings), list(spellings.values())
        rows = [row for row, sentence in enumerate(sentences) if sentence[0] == lang]
        bags = bags_of_words([sentences[row][1] for row in rows], words, lang)
        if lang == "en":
            vectors = english = english_vectors(written, bags, targets[rows], cache)
            english_alone = encoded(MULTILINGUAL_WORD_TEACHER, written[:TRANSLATION_CANDIDATES], cache)
        else:
            alone, surface = encoded(MULTILINGUAL_WORD_TEACHER, written, cache), surface_features(written, lang)
            vectors = foreign_vectors(alone, surface, english_alone, english, bags, targets[rows])
        # The median word weighs 1 in every language.
        table = WordTable.of(words, vectors / np.median(np.linalg.norm(vectors, axis=1)), rules_for(lang))
        table.save(target := RESOURCES / lang / "vectors.npz")
        print(f"{lang}: {len(words):,} words from {len(rows):,} sentences, {target.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
