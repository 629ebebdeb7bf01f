import numpy as np
import pytest

import polytopic
from polytopic.lang_resources.lexicon import listed_words
from polytopic.lang_resources.train import tagged_tokens, train, training_files
from polytopic.lang_resources.treebanks import read_treebank, title_case
from polytopic.languages import RESOURCES, supported_languages
from polytopic.text.normalise import fold
from polytopic.text.rules import rules_for
from polytopic.text.tagger import UPOS, tagger_for


def write_treebank(path, sentences):
    blocks = [
        "".join(f"{n}\t{form}\t_\t{tag}\t_\t_\t_\t_\t_\t_\n" for n, (form, tag) in enumerate(words, 1))
        for words in ([word.split("/") for word in sentence.split()] for sentence in sentences)
    ]
    path.write_text("\n".join(blocks), encoding="utf-8")
    return list(read_treebank(path))


def test_a_trained_tagger_uses_context(tmp_path):
    words = ["walk", "drink", "cook", "plan", "talk", "fish"]
    sentences = [f"they/PRON {a}/VERB the/DET {b}/NOUN ./PUNCT" for a in words for b in words]
    treebank, rules = write_treebank(tmp_path / "a-train.conllu", sentences), rules_for("en")
    tagger = train(treebank, rules)
    tokens, _ = tagged_tokens(write_treebank(tmp_path / "b.conllu", ["they/X zorb/X the/X zorb/X ./X"]), rules)
    tags = tagger.tag(tokens, fold(tokens.forms.to_pylist(), rules))
    assert [UPOS[tag] for tag in tags] == ["PRON", "VERB", "DET", "NOUN", "PUNCT"]


def test_test_files_and_restricted_treebanks_are_never_trained_on(tmp_path):
    for name in ("a-train", "a-dev", "a-test", "b-nc-train", "c-acad-train", "sample-full"):
        (tmp_path / f"{name}.conllu.gz").touch()
    assert [path.name for path in training_files(tmp_path)] == ["a-dev.conllu.gz", "a-train.conllu.gz"]


def tags_of(tagger, text, lang, tmp_path):
    rules = rules_for(lang)
    tokens, _ = tagged_tokens(write_treebank(tmp_path / "b.conllu", [f"{text.replace(' ', '/X ')}/X"]), rules)
    return [UPOS[tag] for tag in tagger.tag(tokens, fold(tokens.forms.to_pylist(), rules))]


def test_a_word_that_only_the_lists_know_gets_their_tag(tmp_path):
    nouns = ["abbey", "bishop", "canyon", "dynasty", "enzyme", "fossil", "glacier", "helmet", "lagoon", "museum"]
    adjectives = ["abrupt", "bleak", "crisp", "dense", "eager", "fierce", "grim", "humid", "lush", "naive"]
    pairs = zip(nouns, adjectives, strict=True)
    sentences = [f"so/ADV {word}" for noun, adjective in pairs for word in (f"{noun}/NOUN", f"{adjective}/ADJ")]
    tagger = train(write_treebank(tmp_path / "a-train.conllu", sentences), rules_for("en"))
    found = [tags_of(tagger, f"so {word}", "en", tmp_path)[1] for word in ("whales", "wicked", "tombs", "vivid")]
    assert found == ["NOUN", "ADJ", "NOUN", "ADJ"]


def test_one_sentence_and_no_lists_are_enough_to_train(tmp_path, monkeypatch):
    monkeypatch.setattr("polytopic.lang_resources.train.RESOURCES", tmp_path)
    tagger = train(write_treebank(tmp_path / "a-train.conllu", ["we/PRON bake/VERB bread/NOUN"]), rules_for("en"))
    assert tags_of(tagger, "we bake bread", "en", tmp_path) == ["PRON", "VERB", "NOUN"]


def test_lemmas_are_inflected_by_their_longest_ending(tmp_path):
    path = tmp_path / "lexicon.toml"
    path.write_text('endings.NOUN = {"" = "s", y = "ies"}\nlemmas.NOUN-VERB = "fly"\nforms.NOUN = "mice"')
    found = listed_words(path, [("cat", UPOS.index("NOUN")), ("the", UPOS.index("DET"))])
    expected = "cat/NOUN cats/NOUN flies/NOUN fly/NOUN fly/VERB mice/NOUN"
    assert [f"{word}/{UPOS[tag]}" for word, tag in found] == expected.split()


def test_a_clitic_has_its_own_tag_and_a_contraction_that_of_its_first_part(tmp_path):
    rows = ["1-2 Ann's _", "1 Ann PROPN", "2 's PART", "3 cats NOUN", "4-5 don't _", "4 do AUX", "5 n't PART"]
    path = tmp_path / "a.conllu"
    path.write_text("".join("{}\t{}\t_\t{}\t_\t_\t_\t_\t_\t_\n".format(*row.split()) for row in rows))
    (sentence,) = read_treebank(path)
    assert sentence.text == "Ann's cats don't"
    assert [UPOS[tag] for tag in tagged_tokens([sentence], rules_for("en"))[1]] == ["PROPN", "PART", "NOUN", "AUX"]


# Model-written. A star marks each noun.
SENTENCES = {
    "en": "The *government announced higher *taxes on imported *cars after a long *debate",
    "fr": "Le *gouvernement annonce une *hausse des *impôts après un long *débat",
    "de": "Die *Regierung plant nach einer langen *Debatte höhere *Steuern für teure *Autos",
    "it": "Il *governo annuncia nuove *tasse sulle *automobili dopo un lungo *dibattito",
    "es": "El *gobierno anuncia nuevos *impuestos sobre los *coches tras un largo *debate",
    "hi": "*सरकार ने लंबी *बहस के बाद महंगी *गाड़ियों पर नया *शुल्क लगाया",
}


@pytest.mark.parametrize("recase", [str, str.lower, str.upper, title_case])
@pytest.mark.parametrize("lang", SENTENCES)
def test_the_shipped_taggers_find_nouns_in_any_letter_case(lang, recase):
    tags = polytopic.analyse([recase(SENTENCES[lang].replace("*", ""))], lang)["pos"].to_pylist()
    found = {word for word, tag in zip(SENTENCES[lang].split(), tags, strict=True) if tag in ("NOUN", "PROPN")}
    nouns = {word for word in SENTENCES[lang].split() if word[0] == "*"}
    assert nouns <= found
    # Without letter case to go by, one word too many is within the taggers' measured precision.
    assert len(found - nouns) <= (recase is not str)


def test_a_sentence_gets_the_same_tags_wherever_it_stands():
    sentences = [f"{recase(SENTENCES['en'].replace('*', ''))}." for recase in (str, str.lower, str.upper)]
    alone = [tag for sentence in sentences for tag in polytopic.analyse([sentence], "en")["pos"].to_pylist()]
    assert polytopic.analyse(["\n\n".join(sentences * 300)], "en")["pos"].to_pylist() == alone * 300


@pytest.mark.parametrize("lang", supported_languages())
def test_the_weights_are_small_and_know_every_listed_word(lang):
    assert (RESOURCES / lang / "tagger.npz").stat().st_size <= 3_000_000
    words = fold([word for word, _ in listed_words(RESOURCES / lang / "lexicon.toml")], rules_for(lang))
    lexicon = tagger_for(lang).lexicon
    assert np.isin(lexicon.of(words, np.zeros(len(words))).words, lexicon.words).all(), "Retrain the tagger."
