import random
from typing import get_args

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from polytopic import CommunitySettings, InputError, TextSettings, TopicModel
from polytopic.methods.community import _merged
from support import THEMES, demo, invented_themes, planted, texts_of

PLANTED = texts_of(planted())
WORD_LISTS = sorted(sorted(line.split()) for line in THEMES.values())


def choices(option):
    return [{option: value} for value in get_args(CommunitySettings.model_fields[option].annotation)]


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        *choices("weights"),
        *choices("algorithm"),
        *choices("quality"),
        *choices("ranking"),
        {"window": 5},
        {"overlap": True},
    ],
    ids=str,
)
def test_every_option_finds_the_planted_topics(options, refine):
    # CPM's resolution is a weight that the edges within a community must exceed.
    resolution = 0.1 if options.get("quality") == "cpm" else 1
    model = TopicModel("en", CommunitySettings(**options, refine=refine, resolution=resolution)).fit(PLANTED)
    assert sorted(map(sorted, model.top_words().values())) == WORD_LISTS
    assert adjusted_rand_score(np.arange(84) // 28, model.labels_) == 1


@pytest.mark.parametrize("n_themes", [2, 12, 40])
def test_the_number_of_topics_follows_the_texts(n_themes):
    texts, themes = invented_themes(n_themes, texts_each=30)
    assert adjusted_rand_score(themes, TopicModel("en").fit(texts).labels_) > 0.97


def test_a_higher_resolution_gives_more_topics():
    texts = texts_of(demo("en"))
    counts = [len(TopicModel("en", CommunitySettings(resolution=r)).fit(texts).top_words()) for r in (0.05, 1, 6)]
    assert counts[0] < counts[1] < counts[2]


@pytest.mark.parametrize("refine", [True, False])
def test_fewer_topics_than_communities_can_be_asked_for(refine):
    assert len(TopicModel("en", CommunitySettings(refine=refine), n_topics=2).fit(PLANTED).top_words()) == 2


def test_more_topics_than_the_graph_has_communities_can_be_asked_for():
    model = TopicModel("en", n_topics=7).fit(PLANTED)
    assert sorted(set(model.labels_)) == list(range(7))


def test_texts_beyond_the_sample_are_assigned_and_shards_still_change_nothing(monkeypatch):
    monkeypatch.setattr("polytopic.topics.sample.MOST_TEXTS", 150)
    texts, themes = invented_themes(5, texts_each=120)
    model = TopicModel("en").fit(texts)
    assert adjusted_mutual_info_score(themes, model.labels_) > 0.97
    monkeypatch.setattr("polytopic.texts.SHARD_BYTES", 4000)
    assert np.array_equal(TopicModel("en").fit(texts).transform(texts), model.transform(texts))


def test_a_word_can_describe_two_topics():
    texts = [f"{text} bank" if n < 56 else text for n, text in enumerate(PLANTED)]
    assert sum("bank" in words for words in TopicModel("en").fit(texts).top_words().values()) == 2


def test_row_order_changes_neither_a_torn_word_nor_the_typical_texts():
    texts = PLANTED + ["salt flour dough", "salt mast keel", "salt comet orbit"] * 4

    def described(ordered):
        topics = TopicModel("en").fit(ordered).topics()
        return [(t.id, t.words(50), [ordered[row] for row in t.typical_documents(10)]) for t in topics]

    assert described(texts) == described(texts[::-1]) == described([texts[-1], *texts[1:-1], texts[0]])


def test_seed_words_name_a_topic_that_would_be_found_anyway():
    model = TopicModel("en", seed_words={"Baking": ["Ovens"], "Music": ["violin"]}).fit(PLANTED)
    assert len(model.topics()) == 3
    assert {model.topic(topic).name for topic in model.labels_[:28]} == {"Baking"}


def test_seed_words_fix_a_topic_that_would_not():
    chance = random.Random(0)
    rows = demo("en")
    texts = texts_of(rows) + [f"{text} A refund of the fare is due." for text in chance.sample(texts_of(rows), 9)]
    plain, seeded = (
        TopicModel("en", seed_words=seeds, text=TextSettings(keep_boilerplate=True), n_topics=4).fit(texts)
        for seeds in ({}, {"Refunds": ["refund"]})
    )
    assert len(set(plain.labels_[240:])) > 1
    assert {seeded.topic(topic).name for topic in seeded.labels_[240:]} == {"Refunds"}
    assert len(seeded.topics()) == 4


def test_a_text_below_the_minimum_similarity_stays_unassigned():
    texts = ["flour yeast dough oven", "flour mast comet"]
    assert -1 not in TopicModel("en").fit(PLANTED).predict(texts)
    strict = TopicModel("en", min_similarity=0.5).fit(PLANTED)
    assert strict.predict(texts).tolist() == [strict.labels_[0], -1]
    assert strict.transform(texts).sum(axis=1).tolist() == [1, 0]


def test_a_preset_gives_defaults_that_other_settings_override():
    model = TopicModel("en", CommunitySettings(window=5), preset="paper", engine="builtin")
    assert (model.settings.community.window, model.settings.community.refine) == (5, False)
    assert not model.settings.text.merge_inflections
    assert TopicModel("en", preset="paper").settings.engine == "spacy"
    assert sorted(map(sorted, model.fit(PLANTED).top_words().values())) == WORD_LISTS


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 1}, "from 2 to 50"),
        ({"resolution": 0}, "^resolution: .* greater than 0, but it is 0.$"),
        ({"resolutoin": 2}, "Did you mean 'resolution'"),
        ({"algorithm": "louvain", "quality": "cpm"}, "Only Leiden"),
        ({"ranking": "degre"}, "Did you mean 'degree'"),
    ],
)
def test_mistaken_options_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        CommunitySettings(**settings)


def test_a_small_community_joins_the_one_that_is_most_its_own_and_not_the_largest():
    # Terms 0 to 3 are a large, dense community, 4 and 5 a small one, and 6 has a little more weight to the large.
    pairs = [(0, 1, 9), (0, 2, 9), (1, 3, 9), (2, 3, 9), (4, 5, 1), (0, 6, 1.2), (4, 6, 1)]
    edges = pa.table(list(zip(*pairs, strict=True)), ["term_id", "other_term_id", "weight"])
    assert _merged(np.eye(3)[[0, 0, 0, 0, 1, 1, 2]], edges, 2).argmax(axis=1).tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_a_finer_search_for_the_number_given_loses_no_theme():
    themes = THEMES | {"mus": "violin cello flute trumpet oboe harp piano drum banjo"}
    model = TopicModel("en", n_topics=4).fit(texts_of(planted(themes)))
    assert sorted(map(sorted, model.top_words().values())) == sorted(sorted(line.split()) for line in themes.values())
