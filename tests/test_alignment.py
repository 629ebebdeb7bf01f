import random
import sys

import numpy as np
import pytest

from polytopic import InputError, TopicModel
from polytopic.crosslingual.spelling import spelled_alike
from support import demo, invented_words, planted, query, texts_of, write_rows

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The planted themes, in German words that look nothing like the English ones.
GERMAN = {
    "bak": "Mehl Hefe Teig Backofen Rinde Sahne Honig Gebäck",
    "sai": "Segel Tau Hafen Steuer Boot Rumpf Ebbe Leuchtturm",
    "ast": "Stern Umlaufbahn Mond Fernrohr Milchstraße Weltall Finsternis Sonne",
}
ENGLISH = {
    "bak": "flour yeast dough oven crust cream honey pastry",
    "sai": "sail rope harbour rudder boat hull tide lighthouse",
    "ast": "star orbit moon telescope galaxy universe eclipse sun",
}
WORDS = [
    {"English": english.upper(), "de": german}
    for theme in ENGLISH
    for english, german in zip(ENGLISH[theme].split(), GERMAN[theme].split(), strict=True)
]


def unlike(**options):
    rows = planted(ENGLISH) + planted(GERMAN, "de")
    return TopicModel(**options).fit(texts_of(rows), langs=[row["lang"] for row in rows]).labels_.reshape(2, -1)


@pytest.mark.parametrize(
    ("words", "others"),
    [
        ("information university photograph", "información universidad fotografía"),
        ("culture quality president", "Kultur Qualität Präsident"),
        ("cricket match film station London Facebook", "क्रिकेट मैच फ़िल्म स्टेशन लंदन फेसबुक"),
    ],
)
def test_cognates_and_loanwords_are_alike_and_other_words_are_not(words, others):
    words, others = words.split(), others.split()
    assert np.array_equal(spelled_alike(words, others).toarray() > 0, np.eye(len(words)))
    assert np.array_equal(spelled_alike(others, words).toarray() > 0, np.eye(len(words)))


def test_odd_spellings_keep_their_places():
    assert spelled_alike(["a\nb", "", "...", "C++", "Kosovo"], ["Kosovo", "-"]).nonzero() == ([4], [0])


def test_without_evidence_nothing_is_matched():
    english, german = unlike()
    assert len({*english, *german}) == 6


@pytest.mark.parametrize("name", ["words.csv", "words.jsonl"])
def test_a_dictionary_links_the_languages(tmp_path, name):
    english, german = unlike(dictionary=write_rows(tmp_path / name, WORDS))
    assert np.array_equal(english, german)
    assert len(set(english)) == 3


def test_a_changed_dictionary_is_read_again(tmp_path, command):
    rows = [row | {"id": row["lang"] + row["id"]} for row in planted(ENGLISH) + planted(GERMAN, "de")]
    write_rows(tmp_path / "c.jsonl", rows)
    (tmp_path / "polytopic.toml").write_text('[corpora.c]\nsources = ["c.jsonl"]\ncrosslingual.dictionary = "w.csv"')
    status, printed = command("run", "--out", tmp_path)
    assert (status, "w.csv is not a file" in printed) == (2, True)
    for words, evidence in ((WORDS[:1], "none"), (WORDS, "dictionary")):
        write_rows(tmp_path / "w.csv", words)
        assert command("run", "--out", tmp_path)[0] == 0
        assert query(tmp_path, "SELECT DISTINCT evidence FROM topic_alignment WHERE model != 'joint'") == [(evidence,)]


def test_a_dictionary_without_a_header_is_refused(tmp_path):
    (tmp_path / "words.tsv").write_text("flour\tMehl\nyeast\tHefe\n")
    with pytest.raises(InputError, match="names two languages"):
        unlike(dictionary=tmp_path / "words.tsv")


def test_topics_match_by_spelling_without_ids(tmp_path, command):
    rows = [row | {"id": row["lang"] + row["id"]} for lang in ("en", "fr", "hi") for row in demo(lang)]
    project = tmp_path / "p"
    assert command("run", write_rows(tmp_path / "c.jsonl", rows), "--out", project)[0] == 0
    labels = """WITH named AS (
            SELECT lang, topic_id, mode(label) AS label FROM document_topics JOIN documents USING (lang, doc_id)
            WHERE model = 'community' AND rank = 1 GROUP BY ALL
        )
        SELECT one.label = other.label FROM topic_alignment AS a JOIN named AS one USING (lang, topic_id)
        JOIN named AS other ON other.lang = a.other_lang AND other.topic_id = a.other_topic_id
        WHERE model = 'community' AND evidence = 'spelling'"""
    right = [same for (same,) in query(project, labels)]
    assert all(right)
    # Of 36. French and Hindi share few words.
    assert len(right) >= 24


def test_translations_of_one_length_are_known_by_their_names():
    names, chance = invented_words(12), random.Random(0)
    named = [" ".join(chance.sample(names, 2)) for _ in range(84)]
    rows = [
        row | {"text": f"{row['text']} {name}.".ljust(120)}
        for themes, lang in ((ENGLISH, "en"), (GERMAN, "de"))
        for row, name in zip(planted(themes, lang), named, strict=True)
    ]
    model = TopicModel(n_topics=3).fit(texts_of(rows), langs=[r["lang"] for r in rows], ids=[r["id"] for r in rows])
    assert np.array_equal(*model.labels_.reshape(2, -1))


def test_a_missing_encoder_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"polytopic\[encoder\]"):
        unlike(encoder=ENCODER)


@pytest.mark.encoder
def test_an_encoder_links_the_languages():
    rows = demo("fr") + demo("hi")
    plain, encoded = (TopicModel(encoder=encoder).fit(texts_of(rows)) for encoder in (None, ENCODER))
    assert len(plain.top_words()) > len(encoded.top_words()) == 6
    assert np.equal(*encoded.labels_.reshape(2, -1)).mean() > 0.95


@pytest.mark.encoder
def test_a_folder_without_an_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded"):
        unlike(encoder=tmp_path)
