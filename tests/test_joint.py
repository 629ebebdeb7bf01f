import random

import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score as ami

import polytopic
from polytopic import InputError, TopicModel
from polytopic.pipelines.cli import main
from polytopic.pipelines.demo import demo_rows
from support import LANGUAGES, demo, query, texts_of, write_rows


def column(rows, name):
    return [row[name] for row in rows]


def fitted(rows, ids=True, **options):
    return TopicModel(**options).fit(
        texts_of(rows), langs=column(rows, "lang"), ids=column(rows, "id") if ids else None
    )


def topics_of(model, rows, **where):
    return {topic for topic, row in zip(model.labels_, rows, strict=True) if where.items() <= row.items()}


@pytest.fixture(scope="module")
def blended():
    """Three languages, in which each text has a sentence of another: enough for topics to have parts."""
    rows, chance = [], random.Random(0)
    texts = {lang: demo(lang) for lang in ("en", "fr", "hi")}
    for number in range(700):
        one, two = chance.randrange(240), chance.randrange(240)
        for lang, own in texts.items():
            if lang == "en" or chance.random() < 0.8:
                rows.append({"id": f"{number:03}", "lang": lang, "text": f"{own[one]['text']} {own[two]['text']}"})
    return sorted(rows, key=lambda row: row["lang"])


def test_mixed_texts_get_topics_that_span_the_languages_with_no_arguments():
    rows = demo_rows()
    model = TopicModel().fit(texts_of(rows))
    assert sorted(model.languages_) == list(LANGUAGES)
    assert ami(column(rows, "label"), model.labels_) > 0.95
    assert np.array_equal(model.predict(texts_of(rows)), model.labels_)
    (railways,) = topics_of(model, rows, label="railways")
    assert "Bahnhof" in model.top_words(lang="de")[railways]
    new = ["Le train est arrivé en retard à la gare.", "ट्रेन स्टेशन पर देर से आई।", "The train left the station."]
    assert model.predict(new).tolist() == [model.predict([text])[0] for text in new] == [railways] * 3
    assert model.transform(new).argmax(axis=1).tolist() == [railways] * 3
    assert next(iter(model.find("Fahrkarte", lang="de"))).id == railways
    assert model.predict(["Это предложение написано по-русски, и модель не знает этого языка.", None]).tolist() == [
        -1,
        -1,
    ]


def test_the_pipeline_the_class_and_their_saved_models_agree(blended, tmp_path):
    assert main(["run", str(write_rows(tmp_path / "c.jsonl", blended)), "--out", str(tmp_path / "p")]) == 0
    model, texts = fitted(blended), texts_of(blended)
    assert model.labels_.tolist() == [
        t for (t,) in query(tmp_path / "p", "SELECT topic_id FROM current_topics ORDER BY lang, doc_id")
    ]
    model.save(tmp_path / "saved")
    assert model.topics(2)
    for other in (polytopic.load(tmp_path / "p"), polytopic.load(tmp_path / "saved")):
        assert np.array_equal(other.labels_, model.labels_)
        assert np.array_equal(other.transform(texts), model.transform(texts))
        assert np.array_equal(other.predict(texts, level=2), model.predict(texts, level=2))
        for level in (0, 1, 2):
            assert other.topics(level) == model.topics(level)
            assert other.top_words(50, level, "hi") == model.top_words(50, level, "hi")
    assert polytopic.load(tmp_path / "p", lang="fr").top_words() == model.top_words(lang="fr")
    french = TopicModel("fr").fit(row["text"] for row in blended if row["lang"] == "fr")
    assert polytopic.load(tmp_path / "p", lang="fr", model="community").top_words() == french.top_words()
    parents = "SELECT count(DISTINCT (parent_id, level)) FROM topics WHERE model = 'joint' GROUP BY topic_id"
    assert set(query(tmp_path / "p", parents)) == {(1,)}


def test_row_order_and_the_ids_values_change_nothing(blended):
    order = random.Random(0).sample(range(len(blended)), len(blended))
    shuffled = [blended[row] | {"id": blended[row]["id"][::-1]} for row in order]
    assert np.array_equal(fitted(shuffled).labels_, fitted(blended).labels_[order])


@pytest.mark.parametrize("ids", [True, False])
def test_a_theme_of_one_language_is_not_forced_on_the_others(ids):
    rows = demo("en") + [row for lang in ("fr", "it") for row in demo(lang) if row["label"] != "football"]
    model = fitted(rows, ids)
    (football,) = topics_of(model, rows, label="football")
    assert len(model.top_words()) == 6
    assert model.top_words(lang="fr").keys() == model.top_words().keys() - {football}
    assert ami(column(rows, "label"), model.labels_) > 0.95


def test_a_small_language_follows_its_translations():
    rows = demo("en") + demo("hi")[::4]
    model = fitted(rows)
    assert len(model.top_words()) == 6
    assert ami(column(rows, "label"), model.labels_) > 0.9


def test_ids_that_merely_collide_change_nothing():
    french = demo("fr")
    ids = random.Random(0).sample(column(french, "id"), len(french))
    rows = demo("en") + [row | {"id": other} for row, other in zip(french, ids, strict=True)]
    assert np.array_equal(fitted(rows).labels_, fitted(rows, ids=False).labels_)


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("n_topics", [1, 4, 9])
def test_the_number_of_topics_can_be_set(ids, n_topics):
    assert list(fitted(demo("de") + demo("es"), ids, n_topics=n_topics).top_words()) == list(range(n_topics))


@pytest.mark.parametrize("ids", [True, False])
def test_seed_words_of_any_language_name_one_topic(ids):
    rows = demo("en") + demo("de")
    model = fitted(rows, ids, seed_words={"Rail": ["ticket", "Bahnhof"]})
    (rail,) = (topic.id for topic in model.topics() if topic.name == "Rail")
    for lang, seed in (("en", "ticket"), ("de", "Bahnhof")):
        seeded = [row["text"] for row in demo(lang) if row["label"] == "railways" and seed in row["text"]]
        assert set(model.predict(seeded)) == {rail}
        assert seed in model.top_words(lang=lang)[rail]


def test_a_language_without_topics_leaves_the_others():
    rows = demo("en") + [{"id": str(n), "lang": "fr", "text": f"le et de {n}"} for n in range(30)]
    model = fitted(rows)
    assert model.languages_ == ["en"]
    assert topics_of(model, rows, lang="fr") == {-1}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"langs": ["en"]}, "1 langs for 240 texts"),
        ({"langs": "en"}, "one for each text"),
        ({"langs": ["ru"] * 240}, "Most are in 'ru'"),
        ({"langs": ["en", "fr"] * 120, "ids": [1] * 240}, "two different texts"),
    ],
)
def test_faulty_languages_or_ids_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        TopicModel().fit(texts_of(demo("en")), **given)


@pytest.mark.parametrize("seed", range(12))
def test_uneven_corpora_with_repeats_and_wordless_texts_give_one_tree(seed):
    chance, rows = random.Random(seed), []
    for lang in chance.sample(LANGUAGES, chance.randint(2, 4)):
        repeated = demo(lang)[0]["text"]
        for row in chance.sample(demo(lang), chance.choice([25, 60, 240])):
            text = chance.choices([row["text"], f"xq{row['id'][-2:]}zz", repeated], [20, 1, 1])[0]
            rows.append(row | {"text": text})
    model = fitted(rows, ids=seed % 3, depth=3, n_topics=chance.choice([None, None, 2]))
    assert np.array_equal(model.predict(texts_of(rows), langs=column(rows, "lang")), model.labels_)
    assert [topic.n_documents for topic in model.topics()] == np.bincount(model.labels_ + 1)[1:].tolist()
    assert all(sum(part.n_documents for part in topic.subtopics) <= topic.n_documents for topic in model.topics())


def test_a_single_word_is_found_in_whichever_language_has_it():
    rows = demo("en") + demo("fr") + demo("it")
    model = TopicModel().fit(texts_of(rows), langs=[row["lang"] for row in rows])
    assert all(model.find(word) for lang in model.languages_ for (word,) in model.top_words(1, lang=lang).values())


@pytest.mark.parametrize("langs", [["en"], ["en", "fr"]])
def test_a_typical_document_is_one_that_its_topic_is_given(langs):
    rows = [row for lang in langs for row in demo(lang)]
    model = TopicModel(min_similarity=0.5).fit(texts_of(rows), langs=[row["lang"] for row in rows])
    typical = [(topic.id, row) for topic in model.topics() for row in topic.typical_documents(10)]
    assert 0 < len(typical) < 10 * len(model.topics())
    assert all(model.labels_[row] == topic_id for topic_id, row in typical)


def test_a_missing_seed_is_warned_of_once_for_each_language(caplog):
    rows = demo("en") + demo("fr")
    TopicModel(seed_words={"Music": ["xylophone"]}).fit(texts_of(rows), langs=[row["lang"] for row in rows])
    assert caplog.text.count("No seed word") == 2
