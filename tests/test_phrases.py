import random
import re
import unicodedata

import numpy as np
import pytest
from gensim.models.phrases import Phrases

import polytopic
from polytopic.settings import TextSettings
from polytopic.text.analysis import token_shards
from polytopic.text.learn import fewest_texts, learn_vocabulary
from polytopic.text.rules import rules_for
from polytopic.text.words import NOUN
from polytopic.texts import as_texts, hash_texts
from support import demo, planted, texts_of

FILLERS = [f"{a}{b}{c}ak" for a in "bdfgklm" for b in "aeiou" for c in "rnt"]


def learn(texts, lang="en", **settings):
    column = as_texts(texts)
    tokens = token_shards(column, hash_texts(column), lang, TextSettings(**settings))
    return learn_vocabulary(tokens, lang, TextSettings(**settings))[0]


@pytest.mark.parametrize("lang", ["en", "fr", "de", "it", "es"])
def test_both_rounds_find_the_phrases_and_scores_that_gensim_finds(lang, monkeypatch):
    # gensim knows neither nouns nor names.
    monkeypatch.setattr("polytopic.text.words.NOUN_SHARE", 0)
    monkeypatch.setattr("polytopic.text.vocabulary.word_kinds", lambda tokens, place: np.full(len(place), NOUN))
    connectors = rules_for(lang).connectors
    phrases = ["vork zulp", f"wimk {connectors[0]} yarb", f"jolk {connectors[0]} {connectors[-1]} xand"]
    chance = random.Random(0)
    sentences = []
    for _ in range(400):
        words = chance.choices(FILLERS, k=12)
        words[3] = chance.choice(phrases)
        sentences.append(" ".join(words).split())
    # Of these two overlapping pairs the left is the stronger, so gensim and we join the same one.
    sentences += [[*chance.choices(FILLERS, k=3), "vork", "zulp", "quolb"] for _ in range(60)]

    vocabulary = learn([" ".join(words) for words in sentences], lang, min_texts=1, phrase_threshold=0.35)
    for round_, delimiter in enumerate("_+", 1):
        oracle = Phrases(sentences, threshold=0.35, scoring="npmi", connector_words=connectors, delimiter=delimiter)
        expected = {
            " ".join(word for word in re.split("[_+]", phrase) if word not in connectors): score
            for phrase, score in oracle.export_phrases().items()
        }
        ours = {row["key"]: row["strength"] for row in vocabulary.units.to_pylist() if row["round"] == round_}
        assert expected
        assert ours == pytest.approx(expected)
        sentences = list(oracle[sentences])


def test_a_name_is_one_term_and_wins_over_the_word_before_it():
    chance = random.Random(0)
    texts = [
        f"The {a} was sent by {'mayor ' * (n % 2)}New Zealand to the {b} of the Bank of England."
        if n < 40
        else f"The {a} was in the {b}."
        for n in range(200)
        for a, b in [chance.sample(FILLERS, 2)]
    ]
    spellings = learn(texts).terms["spelling"].to_pylist()
    assert {"New Zealand", "Bank of England"} <= set(spellings)
    assert not {"Zealand", "mayor New", "England"} & set(spellings)


def test_phrases_do_not_swallow_a_small_vocabulary():
    assert sorted(learn(texts_of(planted())).terms["spelling"].to_pylist()) == sorted(
        {word for text in texts_of(planted()) for word in text.rstrip(".").split()}
    )


def test_the_cut_offs_drop_rare_terms_and_those_that_are_everywhere():
    assert [fewest_texts(n) for n in (1, 84, 2225, 18846)] == [2, 3, 11, 27]
    texts = [
        f"{text} festival {'lantern' * (n < 3)} {'banner' * (n < 2)}" for n, text in enumerate(texts_of(planted()))
    ]
    keys = learn(texts).terms["key"].to_pylist()
    assert "lantern" in keys
    assert not {"banner", "festival"} & set(keys)


def test_verbs_and_adjectives_of_long_texts_are_no_terms():
    texts = [
        f"{text} They arrived early and it seemed important." if n % 3 else text
        for n, text in enumerate(texts_of(demo("en")))
    ]
    keys = set(
        learn([" ".join(texts[n : n + 3]) for n in range(0, len(texts), 3)], keep_boilerplate=True, max_share=1)
        .terms["key"]
        .to_pylist()
    )
    assert "train" in keys
    assert not {"arrived", "seemed", "important"} & keys


@pytest.mark.parametrize(
    ("lang", "common", "rare"),
    [
        ("hi", "हिन्दी", "हिंदी"),
        ("hi", "डॉक्टर", "डॉक्टरों"),
        ("de", "Straße", "STRASSE"),
        ("en", "NASA", "Nasa"),
        ("fr", "forêts", "forêt"),
        ("it", "università", "UNIVERSITÀ"),
        ("es", "montaña", "montañas"),
    ],
)
def test_a_term_is_shown_in_its_commonest_spelling(lang, common, rare):
    texts = [f"{n}, {word}" for n, word in enumerate([common] * 6 + [rare] * 4)]
    assert learn(texts, lang, max_share=1).terms["spelling"].to_pylist() == [common]


@pytest.mark.parametrize(("lang", "direct", "oblique"), [("hi", "किसान", "किसानों"), ("de", "Kinder", "Kindern")])
def test_an_oblique_case_gives_way_to_the_direct_one(lang, direct, oblique):
    texts = [f"{n}, {word}" for n, word in enumerate([oblique] * 6 + [direct] * 4)]
    assert learn(texts, lang, max_share=1).terms["spelling"].to_pylist() == [direct]


def test_no_top_ten_holds_a_phrase_and_its_own_word():
    rows = demo("en")
    chance = np.random.default_rng(0)
    extra = ["They lit the Wood Oven.", "They lit the oven.", "They lit the wood."]
    texts = [f"{row['text']} {chance.choice(extra)}" if row["label"] == "cooking" else row["text"] for row in rows]
    model = polytopic.TopicModel("en").fit(texts)
    assert {"Wood Oven", "oven", "wood"} <= set(learn(texts).terms["spelling"].to_pylist())
    (words,) = (words for words in model.top_words(50).values() if "butter" in words)
    assert "Wood Oven" not in words or not {"oven", "wood"} & set(words)
    assert {"Wood Oven", "oven"} & set(words)


def test_titles_lists_and_clauses_are_no_phrases():
    chance = random.Random(0)
    middles = [
        "leader Michael Howard", "Michael Howard", "Kostas Kenteris and Katerina Thanou", "Katerina Thanou",
        "the Securities and Exchange Commission", "a printer that is ten years old", "Kostas Kenteris",
    ]  # fmt: skip
    texts = [
        f"The {a} was sent by {middles[n % len(middles)]} to the {b}." if n < 140 else f"The {a} was in the {b}."
        for n in range(600)
        for a, b in [chance.sample(FILLERS, 2)]
    ]
    phrases = {spelling for spelling in learn(texts).terms["spelling"].to_pylist() if " " in spelling}
    assert phrases == {"Michael Howard", "Kostas Kenteris", "Katerina Thanou", "Securities and Exchange Commission"}


def test_a_hyphen_makes_no_second_term():
    texts = [f"{n}, {word}" for n, word in enumerate(["e-mail"] * 6 + ["emails"] * 4)]
    assert learn(texts, max_share=1).terms.select(["spelling", "n_texts"]).to_pylist() == [
        {"spelling": "e-mail", "n_texts": 10}
    ]


@pytest.mark.parametrize(
    ("lang", "words"),
    [
        ("fr", "forêt hôpital garçon"),
        ("de", "Brücke Gemüse Straße"),
        ("it", "università caffè"),
        ("es", "montaña educación"),
        ("hi", "किसान बिजली विद्यालय स्वास्थ्य डॉक्टर"),
    ],
)
def test_words_are_shown_as_written_and_composed(lang, words):
    texts = [f"{n}, {unicodedata.normalize('NFD', word)}" for word in words.split() for n in range(3)]
    assert sorted(learn(texts, lang).terms["spelling"].to_pylist()) == sorted(words.split())


def test_one_huge_text_changes_no_phrase_or_spelling_and_is_encoded_whole():
    texts = [f"The credit card is in the {filler}. It is with the bank." for filler in FILLERS]
    texts = [text.replace("credit card", "parcel") if n % 5 else text for n, text in enumerate(texts)]
    column = as_texts([*texts, "It is a CARD, as it is on the CREDIT, and it was not so. " * 20_000])
    tokens = token_shards(column, hash_texts(column), "en", TextSettings())
    vocabulary, uses = learn_vocabulary(tokens, "en", TextSettings(keep_boilerplate=True, min_texts=1))
    assert "credit card" in vocabulary.terms["spelling"].to_pylist()
    assert list(uses) == list(tokens.map(vocabulary.encode))
    assert sum(map(len, uses)) > 40_000
