"""The method's rules and assignments, checked against the texts themselves."""

import random
from collections import Counter

import numpy as np
import pytest

from polytopic import ImplicationsSettings, InputError, TextSettings, TopicModel
from polytopic.metrics import label_agreement
from polytopic.rules import basis
from support import invented_themes, invented_words, planted, query, texts_of, write_rows

WORDS = TextSettings(phrases=False, keep_boilerplate=True)


def with_repeats():
    """Three themes, whose texts use a word up to four times."""
    chance = random.Random(0)
    texts, themes = invented_themes(3, 30)
    repeated = [[word for word in text.split() for _ in range(chance.choice([1, 1, 2, 4]))] for text in texts]
    return [" ".join(chance.sample(words, len(words))) for words in repeated], themes


def rules_of(model):
    return model.tables()["implication_rules"].to_pylist()


def figures_of(model):
    return {row["metric"]: row["value"] for row in model.tables()["model_figures"].to_pylist()}


def side(rule, name):
    return Counter(dict(zip(rule[name], rule[f"{name}_counts"], strict=True)))


@pytest.mark.parametrize("grades", [1, 3])
def test_rules_say_what_the_texts_do(grades):
    texts, themes = with_repeats()
    model = TopicModel("en", ImplicationsSettings(grades=grades), text=WORDS).fit(texts)
    assert label_agreement(themes, model.labels_)["ami"] == pytest.approx(1)
    rules, counts, figures = rules_of(model), [Counter(text.split()) for text in texts], figures_of(model)
    for rule in rules:
        premise, conclusion = side(rule, "premise"), side(rule, "conclusion")
        having = [text for text in counts if premise <= text]
        assert conclusion.keys() - premise.keys()
        assert rule["support"] == sum(conclusion <= text for text in having)
        assert rule["confidence"] == rule["support"] / len(having)
    assert max(max(rule["premise_counts"]) for rule in rules) == 2 ** (grades - 1)
    assert len(rules) == figures["exact_rules"] + figures["partial_rules"]
    assert sum(rule["confidence"] == 1 for rule in rules) >= figures["exact_rules"] > 0
    prototypes = {rule["topic_id"]: rule for rule in rules if rule["rank"] == 1}
    assert sorted(prototypes) == model.topic_ids_.tolist()
    for topic, rule in prototypes.items():
        assert rule["distance"] == 0
        assert model.predict([" ".join(rule["premise"] + rule["conclusion"])]).tolist() == [topic]


@pytest.mark.parametrize("grades", [1, 3])
def test_as_published_rules_and_texts_go_to_the_nearest_prototypes_closure(grades):
    def distance(one, other):
        """The sum of the differences in grade. With one grade, that is the size of the symmetric difference."""
        return sum(abs(min(one[t].bit_length(), grades) - min(other[t].bit_length(), grades)) for t in one | other)

    def closure(rule):
        return side(rule, "premise") | side(rule, "conclusion")

    texts = with_repeats()[0]
    model = TopicModel("en", ImplicationsSettings(preset="paper", grades=grades), 3, text=WORDS).fit(texts)
    prototypes = {rule["topic_id"]: closure(rule) for rule in rules_of(model) if rule["rank"] == 1}
    for rule in rules_of(model):
        distances = {topic: distance(closure(rule), prototype) for topic, prototype in prototypes.items()}
        assert rule["distance"] == distances[rule["topic_id"]] == min(distances.values())
        assert rule["confidence"] == 1
    for text, label in zip(texts, model.predict(texts).tolist(), strict=True):
        distances = {topic: distance(Counter(text.split()), prototype) for topic, prototype in prototypes.items()}
        assert distances[label] == min(distances.values())


def test_texts_without_exact_rules_need_partial_ones():
    texts = texts_of(planted())
    assert {rule["confidence"] for rule in rules_of(TopicModel("en", "implications").fit(texts))} == {15 / 21}
    with pytest.raises(InputError, match=r"No rules.*implications\.partial"):
        TopicModel("en", ImplicationsSettings(partial=False)).fit(texts)


def test_any_number_of_topics_up_to_that_of_the_rules():
    texts = with_repeats()[0]
    assert set(TopicModel("en", "implications", 1).fit(texts).labels_) == {0}
    with pytest.raises(InputError, match="fewer than 9 that differ"):
        TopicModel("en", ImplicationsSettings(max_rules=8), 9).fit(texts)


def test_a_basis_that_would_explode_is_bounded_and_says_how(monkeypatch):
    monkeypatch.setattr(basis, "MOST_WORK", 100_000_000)
    words, chance = invented_words(120), random.Random(0)
    texts = [" ".join(chance.sample(words[start : start + 60], 45)) for start in (0, 60) for _ in range(100)]
    model = TopicModel("en", ImplicationsSettings(max_premise=0, min_support=1, terms=110)).fit(texts)
    figures = figures_of(model)
    assert figures["min_support"] > 1 and figures["context_terms"] == 110
    assert np.array_equal(model.labels_ == model.labels_[0], np.arange(200) < 100)


def test_the_warehouse_has_the_rules_under_the_topics_ids(command, tmp_path):
    texts = with_repeats()[0]
    source = write_rows(tmp_path / "notes.jsonl", [{"text": text} for text in texts])
    (tmp_path / "polytopic.toml").write_text(
        f"[corpora.notes]\nsources = ['{source.name}']\nlang = 'en'\nmethod = 'implications'\n"
        "implications.preset = 'paper'\nimplications.grades = 2\n"
    )
    status, printed = command("run", "--out", tmp_path)
    assert status == 0, printed
    model = TopicModel("en", ImplicationsSettings(preset="paper", grades=2)).fit(texts)
    stored = query(tmp_path, "SELECT * EXCLUDE (corpus, lang, model) FROM implication_rules ORDER BY ALL")
    assert stored == sorted(tuple(rule.values()) for rule in rules_of(model))
    assert figures_of(model).items() <= set(query(tmp_path, "SELECT metric, value FROM topic_metrics"))
