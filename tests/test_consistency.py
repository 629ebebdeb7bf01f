import random
from itertools import combinations
from types import SimpleNamespace

import dagster as dg
import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from polytopic.crosslingual.intervals import distance, gap, jackknifed, share
from polytopic.crosslingual.outliers import language_warnings
from polytopic.metrics.agreement import agreement
from polytopic.pipelines.cli import main
from support import demo, query, write_rows


def checks(project):
    with dg.DagsterInstance.from_config(str(project / ".dagster")) as instance:
        logs = (entry for run in instance.get_runs() for entry in instance.all_logs(run.run_id))
        events = [entry.dagster_event for entry in logs if entry.dagster_event]
    found = [event.event_specific_data for event in events if event.event_type_value == "ASSET_CHECK_EVALUATION"]
    return [check for check in found if check.check_name == "languages_in_line"]


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """Italian is shuffled against its ids, French lacks football, and German has two texts swapped."""
    folder, italian, german = tmp_path_factory.mktemp("faulty"), demo("it"), demo("de")
    ids = random.Random(0).sample([row["id"] for row in italian], len(italian))
    german[0]["text"], german[-1]["text"] = german[-1]["text"], german[0]["text"]
    rows = demo("en") + german + [row for row in demo("fr") if row["label"] != "football"]
    rows += [row | {"id": new} for row, new in zip(italian, ids, strict=True)]
    assert main(["run", str(write_rows(folder / "c.jsonl", rows)), "--out", str(folder / "p")]) == 0
    return folder / "p"


def test_planted_faults_are_warned_of(faulty, command):
    assert query(faulty, "SELECT lang, problem FROM language_warnings") == [("fr", "missing topic"), ("it", "ids")]
    (check,) = checks(faulty)
    assert (check.passed, check.severity) == (False, dg.AssetCheckSeverity.WARN)
    _, printed = command("run", "--out", faulty)
    assert "do not look like translations: de-it, en-it, fr-it." in printed
    assert "fr is out of line" in printed


def test_planted_faults_show_in_the_views(faulty):
    ((lang, name),) = query(faulty, "SELECT lang, name FROM topic_prevalence WHERE abs(z) > 3")
    assert (lang, "Tor" in name) == ("fr", True)
    unmatched = "SELECT name FROM aligned_topics WHERE model = 'community' AND lang = 'en' AND other_name IS NULL"
    assert ["goals" in name for (name,) in query(faulty, unmatched)] == [True]
    split = "SELECT DISTINCT doc_id, lang FROM split_translations WHERE model = 'community'"
    assert set(query(faulty, split)) == {(demo("de")[end]["id"], "de") for end in (0, -1)}
    reading = "SELECT languages, reading FROM language_agreement WHERE model = 'joint' AND metric = 'prevalence_gap'"
    assert dict(query(faulty, reading))["en-it"] == "within chance"


def test_agreement_is_scikit_learns_and_only_on_translations(faulty):
    both = """SELECT max(topic_id) FILTER (lang = 'de'), max(topic_id) FILTER (lang = 'en')
        FROM document_topics WHERE rank = 1 AND model = 'community' GROUP BY doc_id"""
    topics = list(zip(*query(faulty, both), strict=True))
    sql = "SELECT metric, value FROM language_consistency WHERE model = 'community' AND lang = 'de' AND other_lang = ?"
    figures, colliding = dict(query(faulty, sql, "en")), dict(query(faulty, sql, "it"))
    assert figures["ami"] == pytest.approx(adjusted_mutual_info_score(*topics))
    assert figures["ari"] == pytest.approx(adjusted_rand_score(*topics))
    assert figures["same_topic_share"] == 238 / 240
    assert (colliding["shared_ids"], colliding["translated_documents"], "ami" in colliding) == (240, 0, False)
    outside = "FROM language_consistency WHERE NOT isfinite(value) OR value NOT BETWEEN low AND high"
    assert not query(faulty, outside)


def test_sound_languages_pass_and_a_topic_of_one_is_listed(tmp_path, command):
    rows = demo("hi") + [row for lang in ("en", "es") for row in demo(lang) if row["label"] != "cooking"]
    project = tmp_path / "p"
    assert command("run", write_rows(tmp_path / "c.jsonl", rows), "--out", project)[0] == 0
    assert [check.passed for check in checks(project)] == [True]
    alone = query(project, "SELECT model, lang, n_documents FROM single_language_topics ORDER BY ALL")
    assert alone == [("community", "hi", 40), ("joint", "hi", 40)]
    found = dict(
        query(project, "SELECT term, other_term FROM term_translations WHERE lang = 'en' AND other_lang = 'hi'")
    )
    assert (found["rain"], found["hospital"]) == ("बारिश", "अस्पताल")
    _, printed = command("explore", "--out", project, "show", "0")
    assert all(f"{lang}: " in printed for lang in ("en", "es", "hi"))
    status, printed = command("explore", "--out", project, "--model", "lda", "topics")
    assert (status, "Choose from: community, joint" in printed) == (2, True)


def test_intervals_are_scipys():
    assert share(7, 40)[1:3] == pytest.approx(stats.binomtest(7, 40).proportion_ci(method="wilson"), abs=1e-4)
    left, right = np.random.default_rng(0).normal(size=9), np.random.default_rng(1).normal(1, 3, size=5)
    assert gap(left, right)[1:3] == pytest.approx(stats.ttest_ind(left, right, equal_var=False).confidence_interval())


def test_noise_is_seldom_taken_for_signal():
    chance = np.random.default_rng(0)
    unrelated = [jackknifed(agreement, *chance.integers(5, size=(2, 200)))["ami"] for _ in range(40)]
    alike = [distance(*chance.multinomial(300, [0.4, 0.3, 0.2, 0.1], 2)) for _ in range(40)]
    assert sum(figure.low > figure.chance for figure in unrelated + alike) <= 4
    assert (apart := distance(np.array([200, 100]), np.array([100, 200]))).low > apart.chance


@pytest.mark.parametrize(("metric", "problems"), [("ami", ["missing topic"]), ("c_v_gap", [])])
def test_a_third_of_a_topic_is_missed_only_among_translations(metric, problems):
    def results(*sizes):
        return SimpleNamespace(topics=SimpleNamespace(main_ids=np.arange(2)), sizes=lambda: np.array(sizes))

    joint = {"en": results(300, 2700), "fr": results(300, 2700), "it": results(190, 2700)}
    figures = [
        {"lang": lang, "other_lang": other, "metric": name, "value": 0.5, "low": 0.4, "high": 0.6}
        for lang, other in combinations(joint, 2)
        for name in ("shared_ids", metric)
    ]
    assert language_warnings(pa.Table.from_pylist(figures), joint)["problem"].to_pylist() == problems
