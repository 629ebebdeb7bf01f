import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import polytopic
from polytopic import TextSettings
from polytopic.text.passages import passages
from support import LANGUAGES, demo, texts_of


def sentences(texts, lang="en", **settings):
    found = [[] for _ in texts]
    for row in passages(pa.array(texts, pa.string()), lang, TextSettings(**settings)).to_pylist():
        found[row["doc"]].append(texts[row["doc"]][row["start"] : row["stop"]])
    return found


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "  Dr. Lee 🍞 came.\xa0She left!Really?  ", ["Dr. Lee 🍞 came.", "She left!", "Really?"]),
        ("en", 'He said "no." Then\r\n\r\nRye\r\nSalt', ['He said "no."', "Then", "Rye", "Salt"]),
        (
            "en",
            "<h1>Café</h1><p class='p'>Fish &amp; <b>chips</b>. Good.</p>",
            ["Café", "Fish &amp; <b>chips</b>.", "Good."],
        ),
        ("en", r"The flour is old.\nYeast died._x000D_Oven", ["The flour is old.", "Yeast died.", "Oven"]),
        (
            "en",
            "The dough is ri-\nsing. Cafe\u0301 cafÃ©.Done",
            ["The dough is ri-\nsing.", "Cafe\u0301 cafÃ©.", "Done"],
        ),
        (
            "en",
            "Dear Zoë,<br>It broke. Fix it.<br>Regards,<br>Ann<br>On 4 May, Zoë wrote:<br>It broke.",
            ["It broke.", "Fix it."],
        ),
        ("hi", "फसल अच्छी है।बारिश हुई। धन्यवाद, राहुल", ["फसल अच्छी है।", "बारिश हुई।"]),
    ],
)
def test_passages_are_the_sentences_as_written(lang, text, expected):
    assert sentences([None, text, "", "<p>", text], lang) == [[], expected, [], [], expected]


def test_settings_decide_what_is_left_out():
    assert sentences(["Hi Tom,\nIt broke."], keep_boilerplate=True) == [["Hi Tom,", "It broke."]]
    assert sentences(["^JD It works. -Anna"], clean_posts=True) == [["It works."]]
    assert sentences([]) == []
    assert sentences([""]) == [[]]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_passages_are_the_tokenisers_sentences_in_batches_of_any_size(lang, monkeypatch):
    monkeypatch.setattr("polytopic.text.passages._BYTES_AT_ONCE", 2000)
    texts = texts_of(demo(lang))
    found = [sentence for text in sentences(texts, lang) for sentence in text]
    whole, parts = polytopic.analyse(texts, lang), polytopic.analyse(found, lang)
    assert parts["form"] == whole["form"]
    assert set(parts["sentence"].to_pylist()) == {0}
    assert len(found) == whole.group_by(["doc", "sentence"]).aggregate([]).num_rows


PIECES = "rye|É|.|!|।| |\n|\r\n|\xa0|\u2028|\u200b|<p>|<b>|&amp;|&#46;|\\n|-\n|Hi Tom,|Thanks|#RyeBread|e\u0301|\0"


@given(st.lists(st.lists(st.sampled_from(PIECES.split("|")), max_size=12).map("".join), max_size=3))
def test_passages_are_in_order_trimmed_and_within_their_texts(texts):
    last = (0, 0)
    for row in passages(pa.array(texts, pa.string()), "en", TextSettings()).to_pylist():
        text = texts[row["doc"]]
        assert last <= (row["doc"], row["start"]) < (row["doc"], row["stop"]) <= (row["doc"], len(text))
        assert not text[row["start"]].isspace()
        assert not text[row["stop"] - 1].isspace()
        last = row["doc"], row["stop"]
