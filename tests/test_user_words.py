import pytest

import polytopic
from polytopic import TextSettings
from support import demo, planted, query, write_rows


def terms(lang, text, **settings):
    return polytopic.terms([text], lang, TextSettings(**settings))[0]


def test_stop_words_match_however_they_were_typed():
    typed = ["\ufeffZeitung", "GRÜSSE", "Bu\u0308ro\r\n", "", "rote Ampel"]
    text = "Zeitung ZEITUNG Zeitungen Grüße Büro Fahrrad, rote Ampeln, Ampel"
    assert terms("de", text, stop_words=typed) == terms("de", "Fahrrad Ampel")


def test_protected_terms_survive_stop_lists_and_uninflecting():
    protected = ["Windows", "The Who", "will", "credit card", "12345"]
    text = "WINDOWS window. The Who, the who. A will. Credit cards. No credit. Card 12345"
    assert terms("en", text, protected_terms=protected, stop_words=["will", "credit"]) == [
        "windows", "window", "the who", "will", "credit card", "card", "12345",
    ]  # fmt: skip
    assert terms("hi", "नया iPhone", protected_terms=["iphone"]) == ["नया", "iphone"]


def test_synonyms_count_as_their_head():
    synonyms = {"laptops": ["notebook", "portable computer"]}
    assert terms("en", "Notebooks, a laptop, portable computers, a computer", synonyms=synonyms) == [
        "laptop", "laptop", "laptop", "computer",
    ]  # fmt: skip


def test_the_rows_of_analyse_stay_as_written():
    table = polytopic.analyse(["A credit card"], "en", TextSettings(protected_terms=["credit card"]))
    assert table.select(["form", "term"]).to_pydict() == {
        "form": ["A", "credit", "card"],
        "term": [None, "credit card", None],
    }


@pytest.mark.parametrize(
    ("values", "message"),
    [({"stop_words": "oven"}, "Write a list"), ({"synonyms": {"pc": ["box"], "crate": ["Box"]}}, "under both")],
)
def test_a_slip_in_the_settings_is_explained(values, message):
    with pytest.raises(polytopic.InputError, match=message):
        polytopic.TopicModel(text=values)


def test_a_model_shows_and_keeps_the_users_words(tmp_path):
    rows = demo("en")
    texts = [f"They knead gently and {row['text']}" if row["label"] == "cooking" else row["text"] for row in rows]
    settings = TextSettings(stop_words=["butter"], protected_terms=["knead gently"], synonyms={"Rail Car": ["train"]})
    model = polytopic.TopicModel("en", text=settings).fit(texts)
    shown = {word for words in model.top_words(20).values() for word in words}
    assert {"knead gently", "Rail Car"} <= shown
    assert not {"butter", "train", "trains"} & shown
    model.save(tmp_path)
    loaded = polytopic.load(tmp_path)
    assert loaded.predict(texts).tolist() == model.labels_.tolist()
    assert loaded.predict(["trains"]) == loaded.predict(["rail cars"]) != -1


def test_a_projects_settings_apply_and_redo_only_the_stages_that_they_change(tmp_path, command):
    project = tmp_path / "project"
    assert command("run", write_rows(tmp_path / "p.csv", planted()), "--out", project)[0] == 0
    first = (project / "polytopic.toml").read_text(encoding="utf-8")

    def tokens_after(table):
        (project / "polytopic.toml").write_text(f"{first}\n[corpora.p.text]\n{table}", encoding="utf-8")
        assert command("run", "--out", project)[0] == 0
        return {path.relative_to(project): path.stat().st_mtime_ns for path in project.glob("data/tokens/**/*.parquet")}

    words = 'stop_words = ["Flour"]\nsynonyms = { "shooting star" = ["meteor"] }\n'
    tokens = tokens_after(words)
    shown = {term for (term,) in query(project, "SELECT term FROM topic_terms")}
    assert "shooting star" in shown
    assert not {"flour", "meteor"} & shown
    assert tokens_after(f"{words}phrases = false") == tokens != {}
