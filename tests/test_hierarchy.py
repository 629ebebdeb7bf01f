import io
import random

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import polytopic
from polytopic import CommunitySettings, InputError, TopicModel
from polytopic.pipelines.cli import main
from support import demo, invented_words, planted, query, texts_of, write_rows

WORDS = invented_words(400)


def nested(branching, texts_each, words_per_level):
    """Texts that take words from each node on a path down a tree. Returns them and their paths."""
    chance, unused, own = random.Random(0), iter(WORDS), {}
    paths = [path for path in np.ndindex(*branching) for _ in range(texts_each)]
    texts = []
    for path in paths:
        words = []
        for level, count in enumerate(words_per_level, 1):
            if path[:level] not in own:
                own[path[:level]] = [next(unused) for _ in range(8)]
            words += chance.sample(own[path[:level]], count)
        texts.append(" ".join(chance.sample(words, len(words))))
    return texts, paths


def agrees(paths, level, labels):
    return adjusted_rand_score([str(path[:level]) for path in paths], labels) > 0.95


@pytest.fixture(scope="module")
def deep():
    texts, paths = nested((3, 2, 2), 40, (6, 5, 3))
    return TopicModel("en", n_topics=3, depth=5).fit(texts), texts, paths


def test_subtopics_divide_their_parents_texts(deep):
    model, texts, paths = deep
    assert agrees(paths, 1, model.labels_)
    deepest = max(level for level in range(2, 6) if model.topics(level))
    for level in range(2, deepest + 1):
        above, below = model.predict(texts, level - 1), model.predict(texts, level)
        assert all(
            model.topic(child).parent.id == parent for parent, child in zip(above, below, strict=True) if child >= 0
        )
        assert all(topic.n_documents == (below == topic.id).sum() > 0 for topic in model.topics(level))
    assert agrees(paths, 3, model.predict(texts, deepest))


def test_depth_limits_the_levels_and_leaves_the_main_topics_alone(deep):
    model, texts, _ = deep
    flat = TopicModel("en", n_topics=3, depth=1).fit(texts)
    assert flat.top_words() == model.top_words()
    assert flat.topics(2) == []
    with pytest.raises(InputError, match="depth"):
        flat.predict(texts, level=2)


def test_the_graph_alone_gives_subtopics_too():
    texts, paths = nested((3, 3), 30, (6, 3))
    model = TopicModel("en", CommunitySettings(refine=False)).fit(texts)
    assert agrees(paths, 1, model.labels_)
    assert len(model.topics(2)) >= 6


def test_supertopics_and_relations_follow_shared_words():
    texts, paths = nested((3, 2), 30, (4, 4))
    model = TopicModel("en", n_topics=6).fit(texts)
    assert agrees(paths, 2, model.labels_)
    assert agrees(paths, 1, [model.topic(topic).parent.id for topic in model.labels_])
    assert [(topic.n_documents, len(topic.subtopics)) for topic in model.topics(0)] == [(60, 2)] * 3
    for topic in model.topics():
        ((sibling, weight),) = topic.related(5).items()
        assert sibling.parent == topic.parent and 0.3 < weight < 1
        assert set(topic.unrelated(4).values()) == {0}


@pytest.mark.parametrize("rows", [planted(), demo("en")], ids=len)
def test_small_distinct_themes_get_no_hierarchy(rows):
    model = TopicModel("en").fit(texts_of(rows))
    assert model.topics(0) == model.topics(2) == []


def test_typical_documents_belong_to_their_topic_and_no_text_comes_twice():
    texts = [f"{text} {n}" for text in texts_of(planted()) for n in range(2)]
    model = TopicModel("en").fit(texts)
    for topic in model.topics():
        rows = topic.typical_documents(10)
        assert len({texts[row][:-1] for row in rows}) == 10
        assert set(model.labels_[rows]) == {topic.id}


def test_find_gives_a_path_down_the_tree(deep):
    model, texts, _ = deep
    found = model.find(texts[0])
    assert [topic.id for topic in found][:2] == [model.labels_[0], model.predict(texts[:1], 2)[0]]
    assert sum(share for topic, share in found.items() if topic.level == 2) == pytest.approx(1)
    assert model.find("xylophone") == {}


def test_follow_drifts_with_the_conversation():
    model = TopicModel("en").fit(texts_of(planted()))
    turns = model.follow(["Hello!", "My dough needs yeast.", "Oh, really?", "Raise the anchor.", "And the mast."])
    bakery, sailing = model.labels_[[0, 28]]
    assert turns["topic_id"].to_pylist() == [-1, bakery, bakery, sailing, sailing]
    assert [drift > 0.5 for drift in turns["drift"].to_pylist()] == [False, False, False, True, False]


def test_a_saved_model_keeps_its_hierarchy(deep, tmp_path):
    model, texts, _ = deep
    model.save(tmp_path)
    loaded = polytopic.load(tmp_path)
    assert loaded.topics(2) == model.topics(2)
    assert loaded.top_words() == model.top_words()
    assert loaded.topic(0).typical_documents() == model.topic(0).typical_documents()
    assert np.array_equal(loaded.predict(texts, 2), model.predict(texts, 2))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    texts, _ = nested((3, 2, 2), 30, (5, 4, 3))
    rows = [{"id": f"d{n:03}", "lang": "en", "text": text} for n, text in enumerate(texts)]
    write_rows(folder / "n.csv", [*rows, {"id": "far", "lang": "en", "text": texts[0].split()[0]}])
    (folder / "polytopic.toml").write_text('[corpora.n]\nsources = ["n.csv"]\ntopics = 6\nmin_similarity = 0.4\n')
    assert main(["run", "--out", str(folder)]) == 0
    return folder, texts


def test_the_warehouse_and_the_loaded_project_hold_what_the_class_finds(project):
    folder, texts = project
    model = TopicModel("en", n_topics=6, min_similarity=0.4).fit([*texts, texts[0].split()[0]])
    topics = sorted((topic for level in range(3) for topic in model.topics(level)), key=lambda topic: topic.id)
    assert {topic.level for topic in topics} == {0, 1, 2}
    assert query(folder, "SELECT topic_id, parent_id, level, name, n_documents FROM topics ORDER BY 1") == [
        (t.id, t.parent and t.parent.id, t.level, t.name, t.n_documents) for t in topics
    ]
    assert query(folder, "SELECT list(topic_id ORDER BY doc_id) FROM document_subtopics WHERE level = 2") == [
        ([topic for topic in model.predict(texts, 2) if topic >= 0],)
    ]
    assert query(folder, "SELECT other_topic_id, weight FROM topic_relations WHERE topic_id = 0 ORDER BY 2 DESC")[
        0
    ] == next((topic.id, weight) for topic, weight in model.topic(0).related().items())
    assert query(folder, "SELECT status FROM documents WHERE doc_id = 'far'") == [("no similar topic",)]

    loaded = polytopic.load(folder)
    assert np.array_equal(loaded.transform(texts), model.transform(texts))
    assert loaded.topics(2) == model.topics(2)
    typical = query(folder, "SELECT doc_id FROM typical_documents WHERE topic_id = 0 AND rank <= 3 ORDER BY rank")
    assert [doc_id for (doc_id,) in typical] == loaded.topic(0).typical_documents()
    assert loaded.topic(0).typical_documents() == [f"d{row:03}" for row in model.topic(0).typical_documents()]


def test_explore_answers_one_command_or_a_conversation(project, command, monkeypatch):
    folder, texts = project
    topic = polytopic.load(folder).topic(0)
    status, printed = command("explore", "--out", folder, "show", 0)
    assert status == 0 and topic.name in printed
    assert texts[int(topic.typical_documents()[0][1:])][:40] in printed
    assert command("explore", "--out", folder, "show", 99)[0] == 2
    assert command("explore", "--out", folder, "--lang", "hi")[0] == 2

    lines = [
        "0",
        "sub",
        "related",
        "unrelated",
        "parent",
        "relatd",
        f"find {texts[0]}",
        f"follow {texts[0]} | {texts[-1]}",
    ]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
    status, printed = command("explore", "--out", folder)
    assert status == 0
    for expected in (topic.subtopics[0].name, f"Topic {topic.parent.id}, level 0", "Did you mean 'related'", "turn 2"):
        assert expected in printed
