import pytest

from polytopic import TopicModel
from polytopic.errors import InputError
from support import planted, texts_of

TEXTS = texts_of(planted())


def test_a_topic_whose_seed_words_another_has_too_is_found():
    model = TopicModel("en", seed_words={"Wide": ["flour", "mast"], "Narrow": ["mast"]}).fit(TEXTS)
    assert [model.topic(one).name for one in model.predict([TEXTS[27], TEXTS[55]]).tolist()] == ["Wide", "Narrow"]


def test_seed_words_that_cannot_tell_two_topics_apart_are_explained(monkeypatch):
    with pytest.raises(InputError, match="'One' and 'Two' have the same seed words"):
        TopicModel("en", seed_words={"One": ["mast"], "Two": ["Mast"]})
    told = []
    monkeypatch.setattr("polytopic.progress.progress.warning", lambda form, *values: told.append(form % values))
    TopicModel("en", seed_words={"One": ["mast"], "Two": ["mast", "zeppelin"], "Three": ["zeppelin"]}).fit(TEXTS)
    assert "of 'Two' have those of 'One' too" in told[0] and "No seed word of 'Three' is a term" in told[1]
