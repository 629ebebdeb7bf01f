from itertools import product

import pytest

from polytopic import TextSettings
from polytopic.text.analysis import token_shards
from polytopic.text.learn import learn_vocabulary
from polytopic.texts import as_texts, hash_texts


def terms_in(texts, lang, **settings):
    column, settings = as_texts(texts), TextSettings(phrases=False, max_share=1, **settings)
    terms = learn_vocabulary(token_shards(column, hash_texts(column), lang, settings), lang, settings)[0].terms
    return dict(zip(terms["spelling"].to_pylist(), terms["n_texts"].to_pylist(), strict=True))


def filled(template, words):
    return [f"{template.format(word)} {n}" for word, n in product(words, range(6))]


@pytest.mark.parametrize(
    ("lang", "template", "spellings"),
    [
        ("de", "Die {} für das Konto ist zu hoch.", ["Gebühr", "Gebuehr", "Gebuhr"]),
        ("fr", "Le {} du contrat est en retard.", ["prélèvement", "prelevement"]),
        ("es", "El {} de la tarjeta no funciona.", ["depósito", "deposito"]),
    ],
)
def test_a_word_typed_without_its_accents_is_that_word(lang, template, spellings):
    terms = terms_in(filled(template, spellings), lang)
    assert [n for term, n in terms.items() if term in spellings] == [6 * len(spellings)]


def test_a_word_in_other_company_stays_another_word():
    texts = filled("La {} política del partido empezó en televisión.", ["campaña"])
    texts += filled("La {} de la iglesia sonó según la tradición.", ["campana"])
    assert {"campaña": 6, "campana": 6}.items() <= terms_in(texts, "es").items()


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("en", ["I want to cancel it.", "They cancelled it.", "We are cancelling it."]),
        ("de", ["Ich möchte es kündigen.", "Ich habe es gekündigt.", "Er kündigte es."]),
        ("fr", ["Je veux annuler cela.", "Ils ont annulé cela.", "Vous annulez cela."]),
        ("es", ["Quiero cancelar eso.", "Lo han cancelado.", "Ellos lo cancelaron."]),
        ("it", ["Voglio annullare questo.", "Lo hanno annullato.", "Voi lo annullate."]),
        ("hi", ["मुझे इसे बदलना है।", "वे इसे बदलते हैं।", "वह इसे बदलेगा।"]),
    ],
)
def test_the_forms_of_a_verb_are_one_term(lang, sentences):
    assert 18 in terms_in(filled("{}", sentences), lang).values()
    assert 18 not in terms_in(filled("{}", sentences), lang, merge_inflections=False).values()


def test_nouns_with_one_stem_stay_apart():
    texts = filled("The {} is very large.", ["universe", "university"])
    assert {"universe": 6, "university": 6}.items() <= terms_in(texts, "en").items()


def test_nouns_only_leaves_out_the_verbs():
    assert terms_in(filled("They {} the order.", ["cancelled"]), "en", nouns_only=True) == {"order": 6}


def test_a_stop_word_covers_the_forms_of_its_verb():
    texts = filled("They {} the university.", ["cancel", "cancelled"])
    assert terms_in(texts, "en", stop_words=["cancel", "universe"]) == {"university": 12}
