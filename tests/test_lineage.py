import random

import numpy as np
import pytest

from polytopic import TopicModel
from polytopic.topics.lineage import with_lasting_ids
from support import invented_words, planted, texts_of

WORDS = invented_words(120)


def theme(number, seed, n_texts=60):
    """Texts of a theme's own words and, like real ones, of words that it shares with others."""
    chance = random.Random(f"{number} {seed}")
    own = WORDS[9 * number : 9 * number + 12]
    return [" ".join(chance.sample(chance.sample(own, 7) + chance.sample(WORDS[-12:], 5), 12)) for _ in range(n_texts)]


def ids(model, texts):
    (topic_id,) = set(model.predict(texts))
    return topic_id


def test_a_theme_that_takes_anothers_place_does_not_take_its_id():
    kept = theme(0, 0) + theme(1, 0)
    first = TopicModel("en").fit(kept + theme(2, 0))
    second = TopicModel("en").fit(kept + theme(3, 0), previous=first)
    assert second.labels_[:120].tolist() == first.labels_[:120].tolist()
    assert ids(second, theme(3, 0)) not in first.top_words()


def test_themes_keep_their_ids_when_all_texts_are_new():
    first = TopicModel("en").fit([text for number in (0, 1, 2) for text in theme(number, 0)])
    second = TopicModel("en").fit(
        [text for number in (2, 1, 0) for text in theme(number, 1, 40 + 9 * number)], previous=first
    )
    for number in range(3):
        assert ids(second, theme(number, 1)) == ids(first, theme(number, 0))


@pytest.mark.parametrize(
    ("texts", "n_new"),
    [(texts_of(planted()), 20), (theme(0, 0) + theme(1, 0) + theme(2, 0, 100), 80)],
    ids=["28", "100"],
)
def test_a_theme_that_grows_stays_one_topic(texts, n_new):
    first = TopicModel("en").fit(texts[:-n_new])
    second = TopicModel("en").fit(texts, previous=first)
    assert second.labels_.tolist() == first.labels_.tolist() + [first.labels_[-1]] * n_new


@pytest.fixture
def events(monkeypatch):
    """The lineage of the last fit that had a previous model, less the topics that continue."""

    def recording(*arguments):
        model, lineage = with_lasting_ids(*arguments)
        recorded[:] = [tuple(row.values()) for row in lineage.to_pylist() if row["event"] != "continued"]
        return model, lineage

    recorded = []
    monkeypatch.setattr("polytopic.model.with_lasting_ids", recording)
    return recorded


def test_the_remnant_of_a_topic_on_another_theme_does_not_take_its_id(events):
    kept, remnant = theme(0, 0) + theme(2, 0), theme(6, 0, 20)
    first = TopicModel("en", n_topics=3, depth=1, seed_words={"Both": WORDS[36:48] + WORDS[54:66]})
    gone = ids(first.fit(kept + theme(4, 0, 150) + remnant), theme(4, 0) + remnant)
    second = TopicModel("en", n_topics=3, depth=1).fit(kept + remnant, previous=first)
    assert [event[:3] for event in events] == [(ids(second, remnant), None, "born"), (None, gone, "ended")]


def test_a_topic_whose_texts_have_left_ends_although_the_last_few_go_to_another(events):
    kept = theme(0, 0) + theme(2, 0)
    first = TopicModel("en", n_topics=3, depth=1).fit(kept + theme(4, 0, 150))
    TopicModel("en", n_topics=2, depth=1).fit(kept + theme(4, 0, 5), previous=first)
    assert [event[:3] for event in events] == [(None, ids(first, theme(4, 0)), "ended")]


def test_a_topic_that_dwindles_but_keeps_its_theme_goes_on(events):
    kept = theme(0, 0) + theme(2, 0)
    first = TopicModel("en", n_topics=3, depth=1).fit(kept + theme(4, 0, 150))
    second = TopicModel("en", n_topics=3, depth=1).fit(kept + theme(4, 0, 25), previous=first)
    assert events == [] and ids(second, theme(4, 0)) == ids(first, theme(4, 0))


def test_the_lineage_tells_of_a_split_and_of_a_merge(events):
    texts = texts_of(planted())[:-4]
    three = TopicModel("en", depth=1).fit(texts)
    two = TopicModel("en", n_topics=2, depth=1).fit(texts, previous=three)
    moved = three.labels_ != two.labels_
    ((gone, heir),) = set(zip(three.labels_[moved], two.labels_[moved], strict=True))
    dice = pytest.approx(2 * moved.sum() / (moved.sum() + (two.labels_ == heir).sum()))
    assert events == [(heir, gone, "merged", dice)]
    again = TopicModel("en", depth=1).fit(texts, previous=two)
    assert events == [(3, heir, "split", dice)]
    assert again.labels_.tolist() == np.where(moved, 3, three.labels_).tolist()
