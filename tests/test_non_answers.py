import pyarrow as pa
import pytest

import polytopic
from polytopic.text.non_answers import non_answers
from support import LANGUAGES

NON_ANSWERS = {
    "en": "n/a|N.A.|NA|None!|nothing|No comment|don’t know|dont know|-|...|???|Nothing to add, thanks|asdfgh|test 123",
    "fr": "RAS|R.A.S.|rien a signaler|Rien à ajouter, merci|je ne sais pas|Néant|pas de commentaire|pas d'avis",
    "de": "keine Angabe|k.A.|Weiss nicht|weiß ich nicht|Nein, danke|nichts|faellt mir nichts ein",
    "es": "nada|Ninguno.|no se|NS/NC|sin comentarios|nada que an\u0303adir, gracias",
    "it": "niente|Nessun commento|non lo so|nulla da aggiungere|boh",
    "hi": "कुछ नहीं|कुछ नही।|पता नहीं|कोई टिप्पणी नहीं|kuch nahi|Pata nhi|जी नहीं, धन्यवाद",
}
ANSWERS = {
    "en": "good|too expensive|nothing works|no refund|yes|10|👍|***|thanks|no test|test failed|Asda|none left|I| ",
    "fr": "rien ne marche|trop cher|aucun remboursement|non livré",
    "de": "nichts geht|keine Antwort|gut",
    "es": "nada funciona|no sirve|no se abre",
    "it": "niente rimborso|non funziona",
    "hi": "कुछ नहीं चलता|अच्छा|refund nahi mila",
}


def marked(texts, lang):
    return [text for text, mark in zip(texts, non_answers(pa.array(texts, pa.string()), lang), strict=True) if mark]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_non_answers_are_marked_and_short_answers_are_not(lang):
    wanted, others = (f"{texts[lang]}|{texts['en']}".split("|") for texts in (NON_ANSWERS, ANSWERS))
    assert marked([*others, *wanted, None, "", "no " * 99], lang) == wanted
    assert [text for text in others + wanted if marked([text], lang)] == wanted
    assert marked((others + wanted) * 50, lang) == wanted * 50
    assert marked([], lang) == []


def test_a_non_answer_has_no_terms_from_version_2():
    texts = ["No comment", "A comment"]
    assert polytopic.terms(texts, "en") == [[], ["comment"]]
    assert polytopic.terms(texts, "en", polytopic.TextSettings(version=1)) == [["comment"], ["comment"]]
