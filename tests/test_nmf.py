import numpy as np
from sklearn.decomposition import non_negative_factorization

import polytopic
from polytopic.topics.vectors import SCALE
from support import demo, invented_themes, texts_of


def test_shares_are_the_weights_that_scikit_learn_solves_for():
    texts = texts_of(demo("en"))
    model = polytopic.TopicModel("en", "nmf", 6).fit(texts[::2])
    components = model._main["en"].loadings_for(model.topic_ids_).T
    vectors = model._batch(texts[1::2], None).vectors / SCALE
    weights = non_negative_factorization(vectors, H=components, n_components=6, update_H=False, tol=1e-10)[0]
    shares = weights / weights.sum(axis=1, keepdims=True)
    shares[shares < 0.01] = 0
    np.testing.assert_allclose(model.transform(texts[1::2]), shares / shares.sum(axis=1, keepdims=True), atol=1e-6)


def test_a_topic_of_two_themes_has_them_as_subtopics():
    texts, themes = invented_themes(4, 60)
    texts = [
        f"{text} {('harbour anchor', 'comet planet')[theme // 2]}" for text, theme in zip(texts, themes, strict=True)
    ]
    model = polytopic.TopicModel("en", "nmf", 2).fit(texts)
    assert [len(topic.subtopics) for topic in model.topics()] == [2, 2]
    assert len(set(zip(themes, model.predict(texts, level=2), strict=True))) == 4
