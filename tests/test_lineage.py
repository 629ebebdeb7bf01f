import random

from polytopic import TopicModel
from support import invented_words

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
