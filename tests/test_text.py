import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import polytopic
from polytopic.text.tagger import UPOS
from support import LANGUAGES


def terms(lang, text):
    return polytopic.terms([text], lang)[0]


def term(lang, word):
    (only,) = terms(lang, word)
    return only


def sentences(lang, text):
    rows = polytopic.analyse([text], lang).to_pylist()
    count = rows[-1]["sentence"] + 1
    return [" ".join(row["form"] for row in rows if row["sentence"] == n) for n in range(count)]


def test_analyse_gives_a_row_per_token_in_the_order_of_the_texts():
    table = polytopic.analyse(["The ovens leak.", None, "", "Bakers knead. Dough rises", "The ovens leak."], "en")
    assert table.column_names == ["doc", "sentence", "form", "pos", "term"]
    assert table["doc"].to_pylist() == [0] * 4 + [3] * 5 + [4] * 4
    assert table["sentence"].to_pylist() == [0] * 7 + [1] * 2 + [0] * 4
    assert table.slice(0, 2).select(["form", "pos", "term"]).to_pydict() == {
        "form": ["The", "ovens"],
        "pos": ["DET", "NOUN"],
        "term": [None, "oven"],
    }


@pytest.mark.parametrize("texts", [[], [""], [None], [" \n\n "]])
def test_no_words_give_no_rows(texts):
    assert len(polytopic.analyse(texts, "en")) == 0
    assert polytopic.terms(texts, "en") == [[] for _ in texts]


@pytest.mark.parametrize(
    ("lang", "text", "nouns"),
    [
        ("en", "The old farmer sold his tractor to a neighbour in Wales.", "farmer tractor neighbour Wales"),
        ("fr", "Le vieux fermier a vendu son tracteur à un voisin de Lyon.", "fermier tracteur voisin Lyon"),
        ("de", "Der alte Bauer hat seinen Traktor in Bremen verkauft.", "Bauer Traktor Bremen"),
        (
            "it",
            "Il contadino ha venduto il suo trattore a un amico di Torino.",
            "contadino trattore amico Torino",
        ),
        ("es", "El granjero vendió su tractor a un vecino de Sevilla.", "granjero tractor vecino Sevilla"),
        ("hi", "किसान ने अपना ट्रैक्टर दिल्ली के व्यापारी को बेचा।", "किसान ट्रैक्टर दिल्ली व्यापारी"),
    ],
)
def test_the_shipped_taggers_find_the_nouns(lang, text, nouns):
    rows = polytopic.analyse([text], lang).to_pylist()
    assert [row["form"] for row in rows if row["pos"] in ("NOUN", "PROPN")] == nouns.split()


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        (
            "en",
            'Acme Inc. paid 3.50 in the U.S. today. "Why?" No idea',
            ["Acme Inc. paid 3.50 in the U.S. today .", '" Why ? "', "No idea"],
        ),
        ("en", "A headline\r\n\r\nA wrapped\nline.", ["A headline", "A wrapped line ."]),
        ("de", "Am 3. Mai gab es z.B. Regen. Schade!", ["Am 3. Mai gab es z.B. Regen .", "Schade !"]),
        ("fr", "Pleut-il aujourd'hui ? C'est sûr.", ["Pleut -il aujourd'hui ?", "C' est sûr ."]),
        ("hi", "डॉ. आए।बारिश हुई | ठीक", ["डॉ. आए ।", "बारिश हुई |", "ठीक"]),
    ],
)
def test_sentences(lang, text, expected):
    assert sentences(lang, text) == expected


def test_hindi_words_stay_whole():
    assert terms("hi", "किसान बिजली विद्यालय स्वास्थ्य") == ["किसान", "बिजली", "विद्यालय", "स्वास्थ्य"]
    assert len({term("hi", word) for word in ("दाल", "दिल", "दल")}) == 3


@pytest.mark.parametrize("text", ["फसल।बारिश", "फसल। बारिश।", "फसल॥बारिश", "फसल|बारिश", "फसल. बारिश.", "फसल:बारिश"])
def test_marks_never_stick_to_a_hindi_word(text):
    assert terms("hi", text) == ["फसल", "बारिश"]


@pytest.mark.parametrize(
    "spellings",
    [
        ("स\u095cक", "स\u0921\u093cक", "सडक"),
        ("शिक्षा", "शिक्\u200dषा", "शिक्\u200cषा"),
        ("हिन्दी", "हिंदी"),
        ("कम्पनी", "कंपनी", "कंपनियों"),
        ("गाँव", "गांव"),
        ("रुपये", "रुपए"),
    ],
)
def test_hindi_spellings_are_one_term(spellings):
    assert len({term("hi", word) for word in spellings}) == 1


@pytest.mark.parametrize(
    ("lang", "text", "words"),
    [
        ("it", "Il ministro e il governo per il lavoro", "ministro governo lavoro"),
        ("es", "El acuerdo con el Estado sobre el trabajo", "acuerdo Estado trabajo"),
        ("en", "The computer and the fire in the system", "computer fire system"),
        ("fr", "Les avions de la compagnie", "avions compagnie"),
        ("hi", "घर में पानी और बिजली", "घर पानी बिजली"),
        ("fr", "L'usine d'acier jusqu'à l'océan", "usine acier océan"),
        ("it", "Nell'ospedale dell'isola un'ambulanza", "ospedale isola ambulanza"),
        ("en", "The baker's oven isn't here", "baker oven"),
        ("fr", "Le théâtre a déjà un éléphant", "théâtre éléphant"),
        ("de", "Käse für Mönche", "Käse Mönche"),
        ("es", "El niño también en el jardín", "niño jardín"),
        ("de", "Thema:Schule", "Thema Schule"),
        ("en", "flour https://shop.example/item?id=7 yeast", "flour yeast"),
        *(("en", f"flour{mark}yeast", "flour yeast") for mark in (",", "/", "...", "—", "\n", "\t", "\xa0")),
    ],
)
def test_only_the_content_words_become_terms(lang, text, words):
    expected = [term(lang, word) for word in words.split()]
    for typed in (text, text.replace("'", "’"), unicodedata.normalize("NFD", text)):
        assert terms(lang, typed) == expected


def test_accents_tell_words_apart():
    assert len({term("es", word) for word in ("campaña", "campana", "caña", "cana")}) == 4


def test_german_inclusive_forms_are_one_word():
    assert {term("de", f"Lehrer{mark}innen") for mark in ":*_"} == {term("de", "Lehrer")}


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("run", ["?" * 50_000, "★" * 50_000, " " + "7." * 25_000, " " + "z" * 50_000], ids=len)
def test_long_runs_of_one_mark_or_letter_are_passed_over(lang, run):
    assert terms(lang, f"kettle{run} teapot") == terms(lang, "kettle teapot")


@pytest.mark.parametrize("lang", LANGUAGES)
@given(texts=st.lists(st.text(max_size=30) | st.text("ab É.'’-#&;\n\u2029।क़्ं\u200d5@", max_size=30), max_size=4))
def test_a_texts_tokens_do_not_depend_on_the_other_texts(lang, texts):
    together = polytopic.analyse(texts, lang).to_pylist()
    alone = [
        row | {"doc": doc} for doc, text in enumerate(texts) for row in polytopic.analyse([text], lang).to_pylist()
    ]
    assert together == alone
    assert all(row["pos"] in UPOS and row["form"].strip() for row in together)


def test_an_unsupported_language_is_refused_with_the_choices():
    with pytest.raises(polytopic.InputError, match=r"'pt'.*de, en, es, fr, hi, it"):
        polytopic.terms(["olá"], "pt")
