from hashlib import sha256

import numpy as np
import pytest

from polytopic.languages import RESOURCES
from polytopic.text.points import unit
from polytopic.text.rules import rules_for
from polytopic.text.word_vectors import DIMENSIONS, WordTable, word_vectors
from support import LANGUAGES

WORDS = {
    "en": "money delivery password broken weather doctor",
    "fr": "argent livraison connexion cassé météo médecin",
    "de": "geld lieferung passwort kaputt wetter arzt",
    "it": "soldi consegna password rotto meteo medico",
    "es": "dinero entrega contraseña roto clima médico",
    "hi": "पैसा डिलीवरी पासवर्ड टूटा मौसम डॉक्टर",
}


def directions(words, lang):
    return unit(word_vectors(words.split(), lang)[0])


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_languages_share_one_space(lang):
    assert (directions(WORDS[lang], lang) @ directions(WORDS["en"], "en").T).argmax(axis=1).tolist() == list(range(6))


@pytest.mark.parametrize(
    ("lang", "unlisted", "listed"),
    [("de", "lieferungspasswort", "passwort"), ("en", "top-up", "top"), ("fr", "rembourserions", "rembourser")],
)
def test_an_unlisted_word_is_near_its_stem_or_pieces(lang, unlisted, listed):
    assert (directions(unlisted, lang) @ directions(listed, lang).T).item() > 0.5


def test_a_word_without_known_pieces_has_no_vector():
    vectors, is_known = word_vectors(["qzxqzx", "refund"], "en")
    assert (vectors.any(axis=1).tolist(), is_known.tolist()) == ([False, True], [False, True])


def test_four_bits_keep_a_vector():
    vectors = np.random.default_rng(0).normal(size=(50, DIMENSIONS)) * np.linspace(0.1, 3, 50)[:, None]
    kept = WordTable.of([f"w{n}" for n in range(50)], vectors, rules_for("en")).vectors(np.arange(50))
    assert (np.linalg.norm(kept - vectors, axis=1) / np.linalg.norm(vectors, axis=1)).max() < 0.2


def test_the_tables_are_small_and_are_those_that_stored_models_know():
    tables = b"".join((RESOURCES / lang / "vectors.npz").read_bytes() for lang in LANGUAGES)
    assert len(tables) < 30_000_000
    # Other vectors would change what stored models predict. They need a new format version, and these kept beside.
    assert sha256(tables).hexdigest()[:16] == "c7430db2bb3f0d85"
