from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score, homogeneity_score, mutual_info_score

import polytopic
from polytopic.methods import nmf
from polytopic.methods.step_scorer import certainty
from polytopic.metrics.agreement import comparison_indices
from support import demo, planted, query, texts_of, write_rows

TEXTS = texts_of(demo("en"))


@cache
def refined(method="nmf", n_topics=10, **options):
    settings = getattr(polytopic, f"{method.title()}Settings")(iterative=options or True)
    return polytopic.TopicModel("en", settings, n_topics).fit(TEXTS)


def steps_of(model):
    return model.tables()["refinement_steps"].to_pylist()


@given(st.lists(st.tuples(st.integers(-2, 3), st.integers(-2, 3)), min_size=1, max_size=30))
def test_the_indices_follow_their_definitions(pairs):
    left, right = np.array(pairs).T
    cells = Counter(pairs)
    best = [max(n for cell, n in cells.items() if cell[side] == g) for side in (0, 1) for g in {p[side] for p in pairs}]
    joint = entropy(list(cells.values()))
    assert comparison_indices(left, right) == pytest.approx(
        {
            "ari": adjusted_rand_score(left, right),
            "van_dongen": 1 - sum(best) / (2 * len(pairs)),
            "nvi": 1 - mutual_info_score(left, right) / joint if joint else 0,
        }
    )


def test_certainty_is_the_lead_over_the_second_topic():
    assert certainty(np.array([[1, 4, 2], [3, 0, 0], [2, 2, 1], [0, 0, 0.0]])).tolist() == [0.5, 1, 0, -1]


def test_the_first_step_sets_aside_the_least_certain_tenth():
    sure = certainty(polytopic.TopicModel("en", "nmf", 10).fit(TEXTS).transform(TEXTS))
    (group,) = (topic for topic in refined().topics() if topic.name == "Set aside at step 0")
    is_aside = refined().labels_ == group.id
    assert is_aside.sum() == len(TEXTS) / 10
    assert sure[is_aside].max() < sure[~is_aside].min()


@pytest.mark.parametrize("method", ["nmf", "community", "lda"])
def test_the_steps_add_up_to_the_model(method, tmp_path):
    model = refined(method)
    steps, rows = steps_of(model), model.tables()["refinement_documents"].to_pylist()
    assert len(steps) > 1
    groups = np.zeros(len(TEXTS), int)
    for step in steps:
        before, own = groups.copy(), [row for row in rows if row["step"] == step["step"]]
        assert [row["document"] for row in own] == np.flatnonzero(before >= 0).tolist()
        groups[before >= 0] = [row["step_topic"] if row["step_topic"] >= 0 else -1 - step["step"] for row in own]
        assert (step["n_texts"], step["n_set_aside"]) == (len(own), (groups == -1 - step["step"]).sum())
        assert step["n_set_aside"] <= np.ceil(len(own) / 10)
        if step["step"]:
            assert step["n_topics"] < steps[step["step"] - 1]["n_topics"]
            assert step["ari"] == pytest.approx(adjusted_rand_score(before, groups))
    assert adjusted_rand_score(groups, model.labels_) == 1
    flagged = {topic.name: topic.n_documents for topic in model.topics() if topic.flag == "set aside"}
    assert flagged == {f"Set aside at step {s['step']}": s["n_set_aside"] for s in steps if s["n_set_aside"]}
    assert all(topic.words() for topic in model.topics())

    model.save(tmp_path)
    loaded = polytopic.load(tmp_path)
    assert loaded.tables() == model.tables()
    # Other texts to the model, though they have the same terms.
    assert loaded.predict([f"{text} " for text in TEXTS]).tolist() == model.labels_.tolist()
    assert [loaded.predict([text])[0] for text in TEXTS[::30]] == model.labels_[::30].tolist()


@pytest.mark.parametrize("index", ["ari", "van_dongen", "nvi"])
def test_it_stops_at_the_first_small_change_of_the_chosen_index(index):
    unstopped = steps_of(refined(n_topics=14, tolerance=0))
    first = int(np.flatnonzero(np.abs(np.diff([step[index] for step in unstopped[1:]])) < 0.02)[0]) + 2
    assert [step["stopped"] for step in steps_of(refined(n_topics=14, index=index))] == [None] * first + ["steady"]


def test_the_other_reasons_to_stop():
    assert [step["stopped"] for step in steps_of(refined(max_steps=1))] == [None, "max_steps"]
    assert [step["stopped"] for step in steps_of(refined(n_topics=4, fewer=3))] == ["too few topics"]
    clear = polytopic.TopicModel("en", polytopic.NmfSettings(iterative=True), 3).fit(texts_of(planted()))
    assert [step["stopped"] for step in steps_of(clear)] == ["no outliers"]
    assert [(topic.flag, topic.n_documents) for topic in clear.topics()] == [(None, 28)] * 3


@pytest.mark.parametrize("method", ["nmf", "community"])
def test_told_no_number_it_gives_up_none_of_the_methods_own_topics(method):
    model = refined(method, None)
    assert len(polytopic.TopicModel("en", method).fit(TEXTS).topic_ids_) == 6
    assert steps_of(model)[0]["n_topics"] == 9
    assert 6 <= sum(not topic.flag for topic in model.topics()) < 9
    kept = np.flatnonzero([not model.topic(topic_id).flag for topic_id in model.labels_])
    assert homogeneity_score(np.array([row["label"] for row in demo("en")])[kept], model.labels_[kept]) > 0.95


def test_a_methods_own_outliers_are_the_ones_set_aside(monkeypatch):
    def fit(task, fit=nmf.fit):
        if len(task.sample) < len(TEXTS):
            raise polytopic.errors.NoTopicsError("Too few.")
        return replace(fit(task), outliers=np.array(["train" in text for text in task.sample.texts()]))

    monkeypatch.setattr(nmf, "fit", fit)
    model = polytopic.TopicModel("en", polytopic.NmfSettings(iterative=True), 6).fit(TEXTS)
    (group,) = (topic for topic in model.topics() if topic.flag)
    assert [model.predict([text])[0] == group.id for text in TEXTS[::7]] == ["train" in text for text in TEXTS[::7]]
    assert (model.labels_ == group.id).tolist() == ["train" in text for text in TEXTS]
    assert steps_of(model)[0]["stopped"] == "too few texts"


def test_community_keeps_its_ranking_of_terms():
    def words(**options):
        # So many fewer that it stops at step 0, whose topics are the ordinary ones.
        settings = polytopic.CommunitySettings(ranking="weighted_degree", **options)
        model = polytopic.TopicModel("en", settings, 6).fit(TEXTS)
        return sorted(topic.words(3) for topic in model.topics() if not topic.flag)

    assert words(iterative={"fewer": 6}) == words()


def test_seed_words_are_refused():
    with pytest.raises(polytopic.InputError, match="iterative"):
        polytopic.TopicModel("en", polytopic.CommunitySettings(iterative=True), seed_words={"rail": ["train"]})


def test_the_warehouse_holds_every_step(command, tmp_path):
    rows, project = demo("en"), tmp_path / "project"
    source = write_rows(project / "notes.jsonl", rows)
    (project / "polytopic.toml").write_text(
        f'[corpora.notes]\nsources = ["{source.name}"]\nmethod = "nmf"\ntopics = 10\nnmf.iterative = true\n'
    )
    status, printed = command("run", "--out", project)
    assert status == 0, printed
    assert printed.count("(set aside) ") == sum(topic.flag is not None for topic in refined().topics()) > 0
    tables = refined().tables()
    for name in ("refinement_steps", "refinement_topics"):
        stored = query(project, f"SELECT * EXCLUDE (corpus, lang, model) FROM {name} ORDER BY ALL")
        assert stored == [tuple(row.values()) for row in tables[name].to_pylist()]
    assert set(query(project, "SELECT step, doc_id, step_topic FROM refinement_documents")) == {
        (row["step"], rows[row["document"]]["id"], row["step_topic"])
        for row in tables["refinement_documents"].to_pylist()
    }
    assert query(project, "SELECT sum(n_documents) FROM topics WHERE flag = 'set aside'") == [
        (sum(step["n_set_aside"] for step in steps_of(refined())),)
    ]
    assert polytopic.load(project).tables().keys() == tables.keys()
