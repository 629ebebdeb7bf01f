"""The default method on customer text."""

import logging
import random
from itertools import cycle, permutations, product

import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import polytopic
from polytopic import TextSettings, TopicModel
from polytopic.graph.neighbours import nearest_neighbours
from polytopic.text.points import as_points
from polytopic.text.word_vectors import table_for
from support import LANGUAGES, demo, invented_themes, invented_words, query, texts_of, topic_of, write_rows

VERBS = [
    "cancel terminate deactivate discontinue",
    "renew extend prolong reactivate",
    "transfer migrate relocate reassign",
]
NOUNS = ["account", "subscription", "contract", "plan", "membership", "licence"]
OPENINGS = ["", "Hello, ", "Sorry but ", "Yesterday ", "Once again ", "I think ", "It seems that ", "Unfortunately "]
CARDS = ["my card", "my new card", "the debit card", "our credit card", "my bank card"]
TROUBLES = {
    "declined": ["was declined", "got declined at the shop", "keeps getting declined", "was refused at the till"],
    "stolen": ["was stolen", "got stolen on the bus", "has been stolen by a thief", "was taken by a thief"],
    "missing": ["has not arrived", "has still not arrived by post", "never arrived", "did not arrive in the post"],
}


def card_troubles():
    rows = [(f"{a}{b} {c}.", label) for label, says in TROUBLES.items() for a, b, c in product(OPENINGS, CARDS, says)]
    return tuple(map(list, zip(*rows, strict=True)))


def purity(labels, topics):
    labels, topics = np.array(labels), np.array(topics)
    return sum(np.unique(labels[topics == one], return_counts=True)[1].max() for one in set(topics)) / len(labels)


def long_texts(n_themes, texts_each, words_each=80, seed=0):
    """Texts of a theme's own forty words, too long to count as short."""
    words, chance = invented_words(40 * n_themes), random.Random(seed)
    themes = [theme for theme in range(n_themes) for _ in range(texts_each)]
    return [" ".join(chance.choices(words[40 * t : 40 * t + 40], k=words_each)) for t in themes], themes


@pytest.fixture(scope="module")
def cards():
    texts, labels = card_troubles()
    return TopicModel("en").fit(texts), texts, labels


def test_the_verb_is_the_topic():
    templates = cycle(
        [
            "I want to {0} my {2}, can you {1} it today?",
            "Please {0} the {2} or tell me how to {1} it.",
            "How do I {0} my {2}? I tried to {1} it twice.",
        ]
    )
    texts = [
        next(templates).format(*pair, noun) for v in VERBS for pair in permutations(v.split(), 2) for noun in NOUNS
    ]
    model = TopicModel("en").fit(texts)
    topics = model.predict(["cancel my plan", "renew my plan", "transfer my plan"]).tolist()
    assert len(set(topics)) == 3
    assert all(set(model.top_words(5)[topic]) & set(verbs.split()) for topic, verbs in zip(topics, VERBS, strict=True))


def test_texts_with_one_noun_are_told_apart_by_what_happened(cards):
    model, texts, labels = cards
    assert purity(labels, model.labels_) > 0.95
    assert model.predict(texts).tolist() == model.labels_.tolist()


def test_a_negation_is_part_of_its_term(cards):
    model = cards[0]
    (topic,) = model.predict(["My card has not arrived."])
    assert "not arrived" in model.top_words(5)[topic]


def test_what_is_negated_is_another_topic():
    chance = random.Random(0)
    says = ["I would {}recommend this {}", "I am {}happy with the {}", "They did {}repair the {}"]
    things, ends = ["laptop", "phone", "printer", "tablet", "camera"], [".", " today.", " overall.", ", honestly."]
    is_negated = [chance.random() < 0.3 for _ in range(900)]
    texts = [chance.choice(says).format("not " * n, chance.choice(things)) + chance.choice(ends) for n in is_negated]
    model = TopicModel("en").fit(texts)
    assert purity(is_negated, model.labels_) > 0.95
    for topic in model.topics():
        assert "not " not in topic.name or np.mean(np.array(is_negated)[model.labels_ == topic.id]) > 0.5


@pytest.mark.parametrize("n_topics", [None, 3])
def test_themes_are_not_divided_by_their_phrasing(n_topics):
    themes = [
        "refund invoice payment charge bill fee",
        "parcel courier delivery tracking shipment warehouse",
        "password login account email username code",
    ]
    frames = [
        "I have a problem with the {} and the {}.",
        "Can you check my {}? The {} is wrong.",
        "The {} was fine but the {} was not.",
    ]
    rows = [(f.format(*pair), theme) for theme in themes for pair in permutations(theme.split(), 2) for f in frames]
    texts, labels = zip(*rows, strict=True)
    assert adjusted_mutual_info_score(labels, TopicModel("en", n_topics=n_topics).fit(texts).labels_) > 0.99


def test_random_words_that_seldom_repeat_give_the_warning_too(caplog):
    words, chance = table_for("en").words[1000:3000], random.Random(0)
    model = TopicModel("en").fit([" ".join(chance.choices(words, k=6)) for _ in range(600)])
    assert [topic.flag for topic in model.topics()] == ["remainder"]
    assert "no more often than chance" in caplog.text


def test_a_word_that_the_corpus_lacks_is_placed_by_its_meaning(cards):
    model, _, labels = cards
    topics = model.predict(["My card was rejected at the store.", "A robber snatched my card."])
    assert [labels[model.labels_.tolist().index(topic)] for topic in topics] == ["declined", "stolen"]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_demo_keeps_its_themes_in_every_language(lang):
    rows = demo(lang)
    labels = TopicModel(lang).fit(texts_of(rows)).labels_
    assert adjusted_mutual_info_score([row["id"].split("-")[0] for row in rows], labels) > 0.97
    assert sorted(set(labels)) == list(range(6))


def test_a_text_about_none_of_the_topics_gets_none():
    model = TopicModel("en").fit(texts_of(demo("en")))
    strangers = [
        "The puppy chewed the sofa while the children were at school.",
        "My laptop shows a blue screen every morning since the driver update.",
        "The senate passed the immigration bill after a long night of debate.",
        "Astronomers found a comet beyond Neptune this week with a new telescope.",
        "The museum bought a Dutch painting at the end of the year.",
    ]
    assert model.predict(strangers).tolist().count(-1) >= 4
    assert -1 not in model.labels_
    assert -1 not in model.predict(["goal", "The train was late.", "The doctor missed the train to the hospital."])


def test_a_long_text_about_none_of_the_topics_gets_none():
    texts, _ = long_texts(4, 30)
    model = TopicModel("en").fit(texts[:90])
    # Two words of each known theme, lost among those of a fourth.
    stranger = " ".join([texts[-1], *(word for text in texts[:90:30] for word in text.split()[:2])])
    assert -1 not in model.labels_
    assert model.predict([stranger, texts[0].split()[0], *long_texts(4, 1, seed=1)[0][:1]]).tolist() == [
        -1,
        *[model.labels_[0]] * 2,
    ]


def test_a_corpus_of_both_kinds_has_the_topics_of_both():
    (short, labels), (long, themes) = card_troubles(), long_texts(3, 100)
    topics = TopicModel("en").fit(short + long).labels_
    assert purity(labels, topics[: len(short)]) > 0.95
    assert adjusted_mutual_info_score(themes, topics[len(short) :]) == pytest.approx(1)
    assert not set(topics[: len(short)]) & set(topics[len(short) :])


@pytest.mark.parametrize("n_parts", [1, 3])
@pytest.mark.parametrize("words_each", [8, 80], ids=["short", "long"])
def test_a_dozen_texts_get_their_topic_beside_a_dominant_subject(words_each, n_parts):
    words, chance = invented_words(160), random.Random(0)

    def text(*pools):
        return " ".join(word for pool in pools for word in chance.choices(pool, k=words_each // len(pools)))

    # Every text shares a few words with all others, and the dominant ones many.
    texts = [text(words[:30], words[30 * (1 + n % n_parts) : 30 * (2 + n % n_parts)]) for n in range(3000)]
    texts += [f"{text(words[150:])} {chance.choice(words[:30])}" for _ in range(12)]
    labels = TopicModel("en", depth=1).fit(texts).labels_
    assert np.flatnonzero(labels == labels[-1]).tolist() == list(range(3000, 3012))


def test_every_one_of_many_topics_has_a_super_topic():
    model = TopicModel("en", depth=1).fit(invented_themes(30, texts_each=20)[0])
    assert len(model.topics()) == 30
    assert all(topic.parent for topic in model.topics())
    assert 2 <= len(model.topics(0)) <= 12


@pytest.mark.parametrize("length", [10, 100], ids=["short", "long"])
def test_random_words_give_a_warning_and_no_named_topics(length, caplog):
    words, chance = invented_words(400), random.Random(0)
    with caplog.at_level(logging.WARNING):
        model = TopicModel("en").fit([" ".join(chance.choices(words, k=length)) for _ in range(400)])
    (topic,) = model.topics()
    assert (topic.flag, topic.name.split(",")[0], topic.subtopics) == ("remainder", "miscellaneous", [])
    assert "no more often than chance" in caplog.text


def test_a_group_that_its_name_does_not_describe_is_a_remainder():
    words, chance = invented_words(700)[100:], random.Random(0)
    texts = texts_of(demo("en")) + [" ".join(chance.sample(words, 12)) for _ in range(300)]
    model = TopicModel("en", n_topics=7).fit(texts)
    assert [topic.id for topic in model.topics() if topic.flag == "remainder"] == [model.labels_[-1]]


def test_the_forms_of_a_verb_count_as_one():
    forms = cycle(["cancel", "cancelled", "cancelling", "cancels"])
    texts = [f"They {next(forms)} the {noun} {n}." for n in range(6) for noun in NOUNS] + card_troubles()[0]
    words = {word for words in TopicModel("en").fit(texts).top_words(50).values() for word in words}
    assert len({word for word in words if word.startswith("cancel")}) == 1
    seeded = TopicModel("en", seed_words={"Leaving": ["cancelling"]}).fit(texts)
    assert {seeded.topic(topic).name for topic in seeded.labels_[:36]} == {"Leaving"}


def test_a_stop_word_of_the_users_decides_nothing(cards):
    _, texts, labels = cards
    chance = random.Random(0)
    branded = [f"{text[:-1]} {chance.choice(['acme', 'zenith'])}." for text in texts]
    model = TopicModel("en", text=TextSettings(stop_words=["acme", "zenith"])).fit(branded)
    assert np.array_equal(model.transform(branded), model.transform(texts))
    assert purity(labels, model.labels_) > 0.95


def test_synonyms_have_the_meaning_of_their_term(cards):
    model = TopicModel("en", text=TextSettings(synonyms={"declined": ["bounced"]})).fit(cards[1])
    assert np.array_equal(*model.transform(["My card was bounced.", "My card was declined."]))


def test_shards_and_row_order_change_nothing(cards, monkeypatch):
    model, texts, _ = cards
    monkeypatch.setattr("polytopic.texts.SHARD_BYTES", 3000)
    monkeypatch.setattr("polytopic.methods.classifier._TEXTS_AT_ONCE", 7)
    assert np.array_equal(TopicModel("en").fit(texts[::-1]).transform(texts), model.transform(texts))
    assert np.array_equal(np.vstack([model.transform([text]) for text in texts[::40]]), model.transform(texts)[::40])


def test_a_project_a_saved_model_and_the_class_agree(cards, command, tmp_path):
    model, texts, _ = cards
    answers = ["n/a", "No comment.", "nothing to add, thanks", "-", "keine Angabe"]
    rows = [{"id": f"{n:04}", "text": text} for n, text in enumerate(texts)]
    out, source = tmp_path / "out", tmp_path / "cards.csv"
    write_rows(source, rows + [{"id": f"x{n}", "text": text} for n, text in enumerate(answers[:4])])
    assert command("run", source, "--out", out, "--lang", "en")[0] == 0
    assert [topic_of(out)[row["id"]] for row in rows] == model.labels_.tolist()
    assert query(out, "SELECT status, count(*) FROM documents WHERE doc_id LIKE 'x%' GROUP BY 1") == [("non-answer", 4)]
    model.save(tmp_path / "saved")
    for loaded in (polytopic.load(tmp_path / "saved"), polytopic.load(out)):
        assert np.array_equal(loaded.transform(texts), model.transform(texts))


def test_topics_keep_their_ids_when_texts_are_added(cards):
    model, texts, _ = cards
    later = TopicModel("en").fit(texts + texts_of(demo("en"))[:40], previous=model)
    assert np.mean(later.labels_[: len(texts)] == model.labels_) > 0.95
    assert not set(later.labels_[len(texts) :]) & set(model.topic_ids_)


def test_a_corpus_may_turn_from_short_texts_to_long_ones(cards):
    later = TopicModel("en").fit(long_texts(3, 30)[0], previous=cards[0])
    assert len(later.topic_ids_) == 3
    assert not set(later.topic_ids_) & set(cards[0].topic_ids_)


def test_the_search_in_cells_finds_nearly_all_the_exact_neighbours():
    chance = np.random.default_rng(0)
    points = as_points(chance.normal(size=(60, 32))[chance.integers(60, size=5000)] + chance.normal(size=(5000, 32)))
    found, exact = nearest_neighbours(points, 10), np.argsort(-(points[:300] @ points.T), axis=1)[:, 1:11]
    assert np.mean(np.take_along_axis(found[:300].toarray(), exact, axis=1) > 0) > 0.97
