import threading
from types import SimpleNamespace

import numpy as np
import pytest

from polytopic import InputError
from polytopic.text.encoder import LENGTH, encode, identify_encoder, is_same_encoder, quantise, remembered

TEXTS = ["flour yeast", "mast keel anchor", ""]


class Letters:
    """Counts letters, and keeps what it was given."""

    def __init__(self, letters="aeiourst", convert=np.array):
        self.letters, self.convert, self.seen = letters, convert, []

    def encode(self, texts):
        self.seen += texts
        return self.convert([[text.count(letter) for letter in self.letters] for text in texts])


@pytest.mark.parametrize("convert", [list, np.array, lambda rows: list(np.array(rows, np.float16))])
def test_any_object_encodes_and_a_zero_vector_stays_zero(convert):
    vectors = encode(Letters(convert=convert), TEXTS, "en")
    assert vectors.dtype == np.int16
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [LENGTH, LENGTH, 0], atol=2)
    assert encode(Letters(convert=convert), [], "en").shape == (0, 8)


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        ([[1, 2]], r"each of the 2 texts, but their shape is \(1, 2\)"),
        ([1, 2], r"shape is \(2,\)"),
        ([[], []], r"shape is \(2, 0\)"),
        ([[1, 2], [3]], "same length"),
        ([["a"], ["b"]], "numbers"),
        (None, "shape"),
        ([[1, 2], [np.nan, 1]], "NaN or infinity, first in row 1"),
    ],
)
def test_faulty_vectors_are_explained(vectors, message):
    with pytest.raises(InputError, match=message):
        quantise(vectors, 2)
    with pytest.raises(InputError, match=f"encoder's vectors.*{message}"):
        encode(Letters(convert=lambda _: vectors), TEXTS[:2], "en")


def test_what_cannot_encode_is_refused():
    with pytest.raises(InputError, match=r"encode\(texts\)"):
        encode(len, TEXTS, "en")


def test_an_object_is_known_by_its_vectors_whatever_the_rounding():
    identity = identify_encoder(Letters())
    noise = np.random.default_rng(0).normal(1, 0.005, (3, 8))
    assert is_same_encoder(identity, identify_encoder(Letters(convert=lambda rows: rows * noise)))
    for other in (Letters("eaiourst"), Letters("aeiourstß"), "a-name"):
        assert not is_same_encoder(identity, identify_encoder(other))


def test_vectors_are_remembered_for_each_object_and_prompt():
    def vectors(encoder, prompt=None):
        return remembered(encoder, "en", np.arange(2, dtype=np.uint64), lambda _: ["qq", "x"], prompt).tolist()

    # No probe holds these letters.
    first, second = Letters("qx"), SimpleNamespace(encode=Letters("xq").encode)
    assert vectors(first) == vectors(first) == vectors(second)[::-1] == [[LENGTH, 0], [0, LENGTH]]
    assert first.seen.count("qq") == 1
    assert vectors(first, "x ") != vectors(first)


@pytest.mark.parametrize(
    ("prompts", "given", "expected"),
    [
        ({"query": "find: ", "document": ""}, None, "mast"),
        ({"query": "find: ", "document": "text: "}, None, "text: mast"),
        ({"document": "text: ", "Clustering": "group: "}, None, "group: mast"),
        ({"Clustering": "group: "}, "own: ", "own: mast"),
        ({"Clustering": "group: "}, "", "mast"),
    ],
)
def test_the_prompt_is_the_given_one_or_else_the_models(prompts, given, expected):
    encoder = Letters()
    encoder.prompts = prompts
    encode(encoder, ["mast"], "en", given)
    assert encoder.seen == [expected]


@pytest.mark.encoder
def test_tensors_of_any_kind_are_read():
    import torch

    def tensor(rows):
        return torch.tensor(rows, dtype=torch.bfloat16, requires_grad=True)

    for convert in (tensor, lambda rows: list(tensor(rows))):
        assert encode(Letters(convert=convert), TEXTS, "en").tolist() == encode(Letters(), TEXTS, "en").tolist()


@pytest.mark.encoder
def test_a_static_model_encodes_as_an_object_and_from_a_folder(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({"?": 0, "flour": 1, "mast": 2}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    static = StaticEmbedding(tokenizer, np.eye(3, dtype=np.float32))
    model = SentenceTransformer(modules=[static], prompts={"own": "flour "}, default_prompt_name="own")
    model.save(str(tmp_path), create_model_card=False)
    for encoder in (model, tmp_path, str(tmp_path)):
        assert encode(encoder, ["mast", ""], "en", "").tolist() == [[0, 0, LENGTH], [0, 0, 0]]
        assert encode(encoder, ["mast"], "en").tolist() == [[0, 1448, 1448]]


@pytest.mark.encoder
def test_e5_gets_its_prefix_and_only_the_cpu_gets_threads(monkeypatch):
    from sentence_transformers import SentenceTransformer

    name = "intfloat/e5-small-v2"
    model = SentenceTransformer(name)
    expected = model.encode(["query: mast"], normalize_embeddings=True)[0]
    for encoder in (name, model):
        with_prefix, without = (encode(encoder, ["mast"], "en", prompt)[0] @ expected for prompt in (None, ""))
        assert with_prefix > 0.998 * LENGTH > without

    callers = set()
    monkeypatch.setattr(SentenceTransformer, "device", SimpleNamespace(type="mps"))
    model.encode = lambda texts, **_: callers.add(threading.current_thread()) or np.ones((len(texts), 2))
    encode(model, TEXTS, "en")
    assert callers == {threading.current_thread()}
