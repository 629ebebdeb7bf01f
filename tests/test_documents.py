"""Dates, languages, ids and statuses: every row is accounted for."""

from collections import Counter
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polytopic import TopicModel
from polytopic.errors import InputError
from polytopic.pipelines.demo import demo_rows
from polytopic.texts import as_texts
from support import LANGUAGES, THEMES, demo, planted, query, read_back, texts_of, write_rows

PORTUGUESE = "O forno do padeiro está quente e o pão ainda não está pronto."


def dates(folder, values, **options):
    rows = [{"text": "flour yeast", "date": value} for value in values]
    return read_back(write_rows(folder / "a.csv", rows), "date", lang="en", **options)


@pytest.mark.parametrize(
    "value",
    [
        "2025-09-04", "2025/09/04", "2025/9/4", "20250904", "04.09.2025", "4.9.25", "4 Sep 2025", "04-Sep-25", "45904",
        "September 4th, 2025", "jeudi 4 septembre 2025", "4. September 2025", "4 de septiembre de 2025",
        "4 सितंबर 2025", "1756944000", "1756944000000", "2025-09-04T05:30:00+05:30", "2025-09-04 00:00:00 UTC",
        "Wed, 03 Sep 2025 20:00:00 EDT", "Thu Sep 04 2025 02:00:00 GMT+0200 (CEST)", " 2025-09-04T00:00Z ",
    ],
)  # fmt: skip
def test_date_spellings(tmp_path, value):
    assert dates(tmp_path, [value]) == [datetime(2025, 9, 4)]


def test_one_date_settles_the_order_for_the_column(tmp_path):
    assert [day.month for day in dates(tmp_path, ["04/09/2025", "25/09/2025", "01/10/2025"])] == [9, 9, 10]
    assert [day.month for day in dates(tmp_path, ["04/09/2025 1:30 PM", "09/25/2025"])] == [4, 9]
    assert dates(tmp_path, ["04/09/2025"], date_order="month-first") == [datetime(2025, 4, 9)]
    with pytest.raises(InputError, match=r"'date'.*--date-order"):
        dates(tmp_path, ["04/09/2025", "01/10/2025"])
    with pytest.raises(InputError, match="no one order"):
        dates(tmp_path, ["25/09/2025", "09/25/2025"])


def test_what_is_no_date_is_left_empty_and_reported(tmp_path):
    assert dates(tmp_path, ["", "soon", "31/02/2025", "12", "4 May"]) == [None] * 5
    assert read_back(tmp_path / "a.csv", "notes", lang="en") == [
        "Dates not understood and left empty: 4, first in row 3 of a.csv."
    ]


def test_language_spellings(tmp_path):
    tags = {"EN": "en", "en-GB": "en", " French ": "fr", "fr_CA": "fr", "Deutsch": "de", "ger": "de", "spa": "es"}
    tags |= {"हिन्दी": "hi", "italiano": "it", "Portuguese": "pt", "xx": "xx"}
    path = write_rows(tmp_path / "a.csv", [{"Language": tag, "text": "flour yeast"} for tag in tags])
    assert read_back(path, "lang") == list(tags.values())


def test_languages_are_detected(tmp_path):
    rows = [{"text": text} for text in (*texts_of(demo_rows()), PORTUGUESE)]
    assert read_back(write_rows(tmp_path / "a.csv", rows), "lang") == [*(row["lang"] for row in demo_rows()), "pt"]


def test_short_texts_stay_together_and_strays_get_no_topics(tmp_path):
    texts = [*texts_of(planted()), *texts_of(demo("fr"))[:9], PORTUGUESE]
    path = write_rows(tmp_path / "a.csv", [{"text": text} for text in texts])
    assert Counter(read_back(path, "lang", "status")) == {
        ("en", "ok"): 84,
        ("fr", "too few to model"): 9,
        ("pt", "unsupported language"): 1,
    }


@pytest.mark.parametrize("lang", LANGUAGES)
def test_headlines_are_not_taken_for_another_language(tmp_path, lang):
    rows = [{"text": " ".join(text.split()[:4])} for text in texts_of(demo(lang))]
    assert read_back(write_rows(tmp_path / "a.csv", rows), "lang").count(lang) > 0.97 * len(rows)


def test_bare_word_lists_need_no_language(tmp_path):
    assert read_back(write_rows(tmp_path / "a.csv", planted()), "lang", lang_column="") == ["en"] * 84


def test_the_lang_option_fills_gaps_and_never_relabels(tmp_path):
    path = write_rows(tmp_path / "a.csv", [{"lang": tag, "text": f"flour {tag}"} for tag in ("en", "", "fr", "Python")])
    assert read_back(path, "status", lang="English") == ["ok", "ok", "other language", "ok"]
    assert read_back(path, "lang", lang="de", lang_column="") == ["de"] * 4


def test_made_ids_survive_new_and_reordered_rows(tmp_path):
    rows = [{"text": text, "date": f"2025-01-0{n + 1}"} for n, text in enumerate(["flour", "mast", "flour", "comet"])]
    before = read_back(write_rows(tmp_path / "a.csv", rows[:3]), "doc_id", lang="en")
    after = read_back(write_rows(tmp_path / "a.csv", rows[::-1]), "doc_id", "source_row", lang="en")
    assert len(set(before)) == 3
    assert after[:0:-1] == list(zip(before, (5, 4, 3), strict=True))


def test_two_texts_under_one_id_are_refused(tmp_path):
    rows = [*planted(), {"id": "bak02", "lang": "EN", "text": "mast"}]
    with pytest.raises(InputError, match=r"'bak02'.*row 3 of a\.csv") as refusal:
        read_back(write_rows(tmp_path / "a.csv", rows), "status")
    assert "row 86 of a.csv" in str(refusal.value)


def test_every_row_reaches_the_warehouse(tmp_path, command):
    odd = {"e1": None, "e2": "", "e3": "   ", "e4": "the of and", "e5": "?", "w1": "null", "NA": "flour yeast dough"}
    odd |= {"bak01": planted()[0]["text"], "copy": planted()[0]["text"]}
    rows = planted()[:10] + [{"id": key, "lang": "en", "text": text} for key, text in odd.items()] + planted()[10:]
    column = 'it\'s "क्षेत्र" | ..'
    source = write_rows(tmp_path / "p.parquet", [row | {column: row["id"][0], "n": 1} for row in rows])
    status, printed = command("run", source, "--out", tmp_path, "--carry", column, "--carry", "n")
    assert status == 0
    assert "93 documents (86 with a topic, 1 duplicate, 3 empty, 1 no similar topic, 1 no usable word, " in printed
    assert " 1 non-answer)" in printed
    topics = dict(query(tmp_path, "SELECT doc_id, topic_id FROM current_topics"))
    assert [topics[key] for key in odd] == [None] * 6 + [topics["bak02"]] * 3
    assert len({(key[:3], topic) for key, topic in topics.items() if key[:3] in THEMES}) == 3
    assert query(tmp_path, "SELECT count(*) FROM current_topics WHERE extra[?] = 'b'", column) == [(28,)]
    assert query(tmp_path, "SELECT DISTINCT extra['n'] FROM documents") == [("1",)]
    sql = "SELECT topic_id, list(term ORDER BY rank) FROM topic_terms WHERE model = 'community' GROUP BY 1"
    assert dict(query(tmp_path, sql)) == TopicModel("en").fit(texts_of(rows)).top_words(50)


@pytest.mark.parametrize("out", [".", "results"])
def test_a_folder_may_hold_its_own_project(tmp_path, command, out):
    folder = tmp_path / "tickets"
    for count in (56, 84):
        write_rows(folder / "data" / f"{count}.csv", planted()[56 * (count > 56) : count])
        assert command("run", folder, "--out", folder / out)[0] == 0
        assert query(folder / out, "SELECT corpus, count(*) FROM documents GROUP BY 1") == [("tickets", count)]


@pytest.mark.parametrize("texts", [["the and of"] * 30, ["kettle"] * 30, " ".join(THEMES.values()).split() * 5])
def test_a_corpus_with_no_topics_ends_with_the_reason(tmp_path, command, texts):
    source = write_rows(tmp_path / "p.csv", [{"text": text} for text in texts])
    status, printed = command("run", source, "--out", tmp_path / "out")
    assert status == 2 and f"no topics in the {len(texts)} documents" in printed


@pytest.mark.parametrize(
    "column",
    [
        list, iter, np.array, pa.array, pl.Series, pd.Series,
        lambda texts: pa.chunked_array([texts[:1], texts[1:]]),
        lambda texts: pd.Series(texts, dtype="category", index=[5, 3, 1]),
        lambda texts: pd.Series(texts, dtype="string"),
        lambda texts: pl.Series(texts, dtype=pl.Categorical),
    ],
)  # fmt: skip
def test_columns_of_every_library(column):
    assert as_texts(column(["café", None, "घर"])).to_pylist() == ["café", "", "घर"]


@pytest.mark.parametrize("texts", ["one", [1, 2], ["a", 2], pd.DataFrame({"text": ["a"]}), pa.table({"text": ["a"]})])
def test_what_is_no_column_of_texts_is_refused(texts):
    with pytest.raises(InputError):
        as_texts(texts)


@given(st.lists(st.text(st.characters(exclude_categories=())), max_size=5))
def test_any_unicode_gets_a_label(texts):
    labels = TopicModel("en").fit([*texts_of(planted()), *texts, "flour yeast \ud83d"]).labels_
    assert len(labels) == 85 + len(texts)
    assert labels[-1] == labels[0]


@pytest.mark.parametrize(
    "value",
    [
        "2025-09-02 16:30:00 Europe/Paris", "2025-09-02T16:30+02:00[Europe/Paris]", "2025-09-02 16:30:00 +0200 CEST",
        "Di., 02.09.2025 14.30 Uhr", "mar. 2 sept. 2025 à 14h30", "2 de septiembre de 2025 a las 14:30",
        "2 settembre 2025 alle 14:30", "2 सितम्बर 2025 14:30", "1756823400000000", "1756823400000",
    ],
)  # fmt: skip
def test_times_as_exports_write_them(tmp_path, value):
    assert dates(tmp_path, [value]) == [datetime(2025, 9, 2, 14, 30)]


def test_dates_with_spaces_follow_the_order_of_the_column(tmp_path):
    values = ["04 09 2025", "25 09 2025", "4 fevrier 2025", "Mar 4 2025"]
    assert [day.month for day in dates(tmp_path, values)] == [9, 9, 2, 3]
