import shutil

import pytest
from sklearn.metrics import adjusted_mutual_info_score

import polytopic
from polytopic.pipelines.cli import main
from support import GERMAN, demo, planted, query, results, texts_of, write_rows

ROWS = demo("en")


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    assert main(["run", str(write_rows(folder / "p.jsonl", ROWS)), "--out", str(folder)]) == 0
    before = results(folder), query(folder, "FROM revision"), query(folder, "FROM topic_lineage")
    assert main(["compare", "--out", str(folder), "--method", "community,nmf", "--topics", "4,6"]) == 0
    assert (results(folder), query(folder, "FROM revision"), query(folder, "FROM topic_lineage")) == before
    return folder


@pytest.fixture
def out(compared, tmp_path):
    return shutil.copytree(compared, tmp_path / "out")


def test_the_figures_are_those_of_each_model_fitted_alone(compared):
    texts, labels, topic = texts_of(ROWS), [row["label"] for row in ROWS], {}
    rows = query(compared, "SELECT model, topics_asked, n_topics, npmi, unique_share, ami, seconds FROM comparison")
    assert [row[:2] for row in rows] == [("community", 4), ("community", 6), ("nmf", 4), ("nmf", 6)]
    for method, asked, *figures, seconds in rows:
        model = polytopic.TopicModel("en", method, asked, depth=1).fit(texts)
        whole = {row["metric"]: row["value"] for row in model.evaluate(texts).to_pylist() if row["topic_id"] is None}
        ami = adjusted_mutual_info_score(labels, model.labels_)
        assert figures == pytest.approx([asked, whole["npmi"], whole["unique_share"], ami])
        assert seconds > 0
        topic[method, asked] = model.labels_
    pairs = query(
        compared, "SELECT model, topics_asked, other_model, other_topics_asked, ami FROM comparison_agreement"
    )
    assert len(pairs) == 12
    for row in pairs:
        assert row[4] == pytest.approx(adjusted_mutual_info_score(topic[row[:2]], topic[row[2:4]]))


def test_a_new_comparison_replaces_the_last_and_notes_what_cannot_run(out, command):
    status, printed = command("compare", "--out", out, "--methods", "nmf", "--topics", 3, 1500)
    assert status == 0
    assert "label AMI" in printed and "nmf cannot find 1500 topics" in printed
    assert query(out, "SELECT topics_asked, n_topics FROM comparison") == [(3, 3), (1500, None)]
    assert len(list(out.glob("data/comparison/**/*.parquet"))) == 1
    assert "Everything is up to date" in command("run", "--out", out)[1]


def test_it_lasts_until_the_documents_change(out, command):
    assert command("run", "--out", out, "--method", "nmf", "--topics", 6)[0] == 0
    assert query(out, "SELECT count(*) FROM comparison") == [(4,)]
    write_rows(out / "p.jsonl", ROWS[1:])
    assert command("run", "--out", out)[0] == 0
    assert (
        query(out, "SELECT count(*) FROM comparison")
        == query(out, "SELECT count(*) FROM comparison_agreement")
        == [(0,)]
    )
    assert not list(out.glob("data/**/comparison*/*")) + list(out.glob("data/_outputs/comparison*"))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--methods", "nmff"], "'nmf'"),
        (["--topics", "few"], "5,10,auto"),
        (["--topics", 0], "topics"),
        (["--lang", "fr"], "en"),
    ],
)
def test_a_mistake_is_explained(compared, command, options, advice):
    status, printed = command("compare", "--out", compared, *options)
    assert (status, advice in printed) == (2, True)


def test_terms_that_are_out_of_date_or_missing_are_refused(out, command, tmp_path):
    with (out / "polytopic.toml").open("a") as file:
        file.write("\ntext.min_texts = 7\n")
    for folder in (out, tmp_path / "none"):
        status, printed = command("compare", "--out", folder)
        assert (status, "polytopic run" in printed) == (2, True)
    assert not (tmp_path / "none").exists()


def test_comparing_one_language_leaves_the_others_comparison(tmp_path, command):
    def compare(*options):
        assert command("compare", "--out", tmp_path, "--methods", "nmf", *options)[0] == 0
        return query(tmp_path, "SELECT lang, topics_asked FROM comparison ORDER BY 1")

    assert command("run", write_rows(tmp_path / "p.csv", planted() + GERMAN), "--out", tmp_path)[0] == 0
    assert compare("--topics", 3) == [("de", 3), ("en", 3)]
    assert compare("--topics", 2, "--lang", "de") == [("de", 2), ("en", 3)]
