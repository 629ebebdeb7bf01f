import random

import pyarrow as pa
import pytest

import polytopic
from polytopic import TextSettings
from polytopic.text.analysis import token_shards
from polytopic.text.learn import learn_vocabulary
from polytopic.texts import as_texts, hash_texts
from support import demo, planted, texts_of

FOOTERS = [
    "\n\nKind regards,\nHelpdesk Crew\nAcme Gizmos",
    "\n\nThis transmission is confidential and meant for the addressee alone. Tell the sender of any misdelivery.",
    "\n\n> Your enquiry has reached our mailbox, and an adviser will\n> send a reply within the week.",
    " Sent from my Gizmophone",
]
JUNK = {"helpdesk", "acme", "gizmo", "addressee", "sender", "misdelivery", "enquiry", "mailbox", "gizmophone"}


def learn(texts, **values):
    column, settings = as_texts(texts), TextSettings(**values)
    vocabulary, uses = learn_vocabulary(token_shards(column, hash_texts(column), "en", settings), "en", settings)
    return {word for key in vocabulary.terms["key"].to_pylist() for word in key.split()}, pa.concat_tables(uses)


def with_footers(texts):
    chance = random.Random(0)
    return [text + chance.choice(FOOTERS) for text in texts]


@pytest.mark.parametrize("texts", [texts_of(planted()), texts_of(demo("en"))], ids=["planted", "demo"])
def test_recurring_footers_give_no_terms(texts):
    assert not learn(with_footers(texts))[0] & JUNK
    assert learn(with_footers(texts), keep_boilerplate=True)[0] >= JUNK


def test_footers_change_no_topic_and_predict_equals_the_fit(tmp_path):
    texts = texts_of(planted())
    model = polytopic.TopicModel().fit(with_footers(texts))
    assert sorted(map(sorted, model.top_words().values())) == sorted(
        map(sorted, polytopic.TopicModel().fit(texts).top_words().values())
    )
    model.save(tmp_path)
    assert polytopic.load(tmp_path).predict(with_footers(texts)).tolist() == model.labels_.tolist()


def test_shards_change_nothing(monkeypatch):
    texts = with_footers(texts_of(demo("en")))
    whole = learn(texts)
    monkeypatch.setattr("polytopic.texts.SHARD_BYTES", 500)
    assert learn(texts[::-1]) == whole


def test_a_text_of_nothing_but_recurring_sentences_keeps_its_most_particular_ones():
    things = [("kettle", "carpet"), ("boiler", "ceiling"), ("dishwasher", "cupboard"), ("fridge", "shelf")]
    complaints = [f"The {a} in the kitchen of our flat broke and the {b} is wet." for a, b in things]
    texts = [f"{complaint} {n}{FOOTERS[1]}" for complaint in complaints for n in range(20)]
    words, uses = learn(texts)
    assert {"kettle", "boiler", "dishwasher", "fridge"} <= words
    assert not words & JUNK
    assert len(set(uses["text_hash"].to_pylist())) == len(texts)


def test_a_short_sentence_that_many_writers_choose_is_kept():
    texts = [
        f"I cannot reset my password. {text} The login page froze." if n % 4 == 0 else text
        for n, text in enumerate(texts_of(demo("en")))
    ]
    assert {"password", "login"} <= learn(texts)[0]


@pytest.mark.parametrize(
    "frame", ["Dear {},\n\n{}", "Dear {}, {}", "Ahoy there {},\n{}", "ahoy {},\n\n{}", "{1}\n\n{0}"]
)
def test_fixed_bodies_are_not_dropped_in_favour_of_names(frame):
    bodies = [
        "The kettle in the kitchen of our flat broke and the carpet is wet.",
        "Your invoice for the last quarter shows a fee that our contract does not allow.",
        "The parcel with the lamp never reached the office, though the courier says so.",
    ]
    first, last = "Anna Omar Priya Luca Grace Kenji Nina Tom", "Evans Brown Smith Patel Rossi Khan Silva"
    chance = random.Random(0)
    names = [f"{chance.choice(first.split())} {chance.choice(last.split())}" for _ in range(1500)]
    texts = [frame.format(name, bodies[n % 3]) for n, name in enumerate(names)]
    assert {"kettle", "invoice", "parcel"} <= learn(texts)[0]
    if frame.startswith("Ahoy"):
        assert "invoice" not in learn(texts, version=1)[0]
