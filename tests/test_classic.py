"""`lsi`, `ita`, `lda`, `gibbs`, perplexity and the sweep, against planted truth and independent oracles."""

import random
import sys
from itertools import permutations

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import moment, ortho_group
from sklearn.decomposition import FastICA

import polytopic
from polytopic import GibbsSettings, ItaSettings, LdaSettings, LsiSettings, TopicModel
from polytopic.methods import ita, mixture, sweep
from polytopic.methods.latent import main_axes
from polytopic.metrics import label_agreement
from polytopic.shards import Shards
from polytopic.topics.perplexity import perplexity
from polytopic.topics.sample import Batch
from support import demo, invented_themes, planted, texts_of

TEXTS, LABELS = texts_of(demo("en")), [row["label"] for row in demo("en")]


def whole(model, texts):
    return {row["metric"]: row["value"] for row in model.evaluate(texts).to_pylist() if row["topic_id"] is None}


def themed_texts(n_themes, n_texts, length, seed=0):
    """Each text draws evenly from its theme's twelve made-up names."""
    syllables = ["".join(three).title() for three in permutations(["ba", "ko", "mi", "tu", "ra", "zo", "lu", "fi"], 3)]
    words, random = np.array(syllables[: 12 * n_themes]).reshape(n_themes, 12), np.random.default_rng(seed)
    return [". ".join(random.choice(words[row % n_themes], length)) for row in range(n_texts)]


@pytest.mark.parametrize("seed", range(3))
def test_the_rotation_unmixes_independent_sources_as_fastica_does(seed):
    sources = np.random.default_rng(seed).laplace(size=(20_000, 5))
    axes = np.linalg.svd((sources - sources.mean(axis=0)) @ ortho_group.rvs(5, random_state=seed), False)[0]
    found = ita.rotated(axes, seed)
    oracle = FastICA(fun="cube", whiten=False, tol=1e-9, random_state=0).fit_transform(axes * len(axes) ** 0.5)
    for truth, least in ((sources, 0.99), (oracle, 0.999)):
        assert np.abs(np.corrcoef(found.T, truth.T)[:5, 5:]).max(axis=0).min() > least
    np.testing.assert_allclose(found.T @ found, np.eye(5), atol=1e-9)
    assert moment(found, 4).sum() == pytest.approx(moment(oracle / len(axes) ** 0.5, 4).sum(), rel=1e-6, abs=0)


def test_the_rotation_parts_topics_that_mirror_each_other():
    axes = np.array([[1, 1], [1, 1], [1, -1], [1, -1]]) / 2
    assert sorted(ita.rotated(axes, 0).T.round(3).tolist()) == [[0, 0, 0.707, 0.707], [0.707, 0.707, 0, 0]]


def test_the_main_axes_are_the_singular_vectors_up_to_the_rank():
    random = np.random.default_rng(0)
    matrix = random.random((40, 3)) @ random.random((3, 30))
    axes = main_axes(sparse.csr_array(matrix), 6, 0)
    np.testing.assert_allclose(np.abs(axes), np.abs(np.linalg.svd(matrix)[2][:3].T), atol=1e-4)


def test_word2vec_classifies_by_the_cosine_of_summed_vectors(monkeypatch):
    seen = {}
    for name in ("_word_vectors", "rotated"):
        real = getattr(ita, name)
        monkeypatch.setattr(ita, name, lambda *given, name=name, real=real: seen.setdefault(name, real(*given)))
    model = TopicModel("en", ItaSettings(classify="word2vec", whiten=False), 6).fit(TEXTS)
    assert seen["_word_vectors"].shape[1] == 600
    sample = model._hierarchy.samples["en"]
    texts, topics = sample.vectors @ seen["_word_vectors"], seen["rotated"].T @ seen["_word_vectors"]
    cosines = texts @ topics.T / np.outer(np.linalg.norm(texts, axis=1), np.linalg.norm(topics, axis=1))
    assert label_agreement(cosines.argmax(axis=1), model._main["en"].nearest(sample))["ari"] == 1


@pytest.mark.parametrize(
    "options",
    [
        ItaSettings(classify="word2vec"),
        ItaSettings(matrix="counts", ranking="weight"),
        LsiSettings(cluster=False),
        LsiSettings(dimensions=8),
        LdaSettings(start="random", alpha=0.5, eta=0.5, passes=10),
        GibbsSettings(start="random", alpha=0.1),
    ],
    ids=lambda options: str(options.model_dump(exclude_unset=True)),
)
def test_options_give_other_topics_that_repeat_and_load(options, tmp_path):
    model = TopicModel("en", options, 6).fit(TEXTS)
    assert label_agreement(LABELS, model.labels_)["ami"] > 0.1
    assert TopicModel("en", options, 6).fit(TEXTS[::-1]).labels_[::-1].tolist() == model.labels_.tolist()
    assert not np.allclose(TopicModel("en", type(options)(), 6).fit(TEXTS).transform(TEXTS), model.transform(TEXTS))
    model.save(tmp_path)
    assert polytopic.load(tmp_path).predict(TEXTS).tolist() == model.labels_.tolist()


def test_ranking_by_weight_gives_ldas_most_probable_terms():
    texts = [f"Festival. {text}" * 3 if row % 4 else text for row, text in enumerate(texts_of(planted()))]
    by_weight, telling = (TopicModel("en", LdaSettings(ranking=r), 3).fit(texts) for r in ("weight", "telling"))
    assert all("festival" in map(str.lower, words) for words in by_weight.top_words(9).values())
    assert not any("festival" in map(str.lower, words) for words in telling.top_words(8).values())


def test_mixtures_are_gensims_in_any_batch(monkeypatch):
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(60, 0.1), 4) + 1e-4
    topics /= topics.sum(axis=1, keepdims=True)
    counts = sparse.csr_array(random.multinomial(80, random.dirichlet(np.ones(4), 50) @ topics))
    oracle = LdaModel(num_topics=4, id2word=dict.fromkeys(range(60)), alpha=0.3, iterations=500, random_state=0)
    oracle.expElogbeta = topics.astype(np.float32)
    expected = oracle.inference(Sparse2Corpus(counts, documents_columns=False))[0]

    scorer = mixture.MixtureScorer(topics.T.astype(np.float32), oracle.alpha)
    batch = Batch(np.arange(50), counts, np.ones(60), None)
    together = scorer.scores(batch)
    np.testing.assert_allclose(together / 81.2, expected / 81.2, atol=0.01)
    monkeypatch.setattr(mixture, "_CELLS_AT_ONCE", 1)
    np.testing.assert_array_equal(scorer.scores(batch), together)


def test_only_long_texts_are_thinned_and_in_proportion():
    counts = sparse.csr_array(np.array([[3, 0, 997], [3_000_000, 1, 1_000_000], [0, 1, 0]], np.int32))
    assert mixture.thinned(counts).toarray().tolist() == [[3, 0, 997], [749, 1, 250], [0, 1, 0]]


@pytest.mark.parametrize("method", ["lda", "gibbs"])
def test_perplexity_is_the_number_of_equally_likely_terms(method):
    model = TopicModel("en", method, 3).fit(themed_texts(3, 150, 60))
    assert whole(model, themed_texts(3, 30, 200, seed=1))["perplexity"] == pytest.approx(12, rel=0.03)
    # The mixture never sees the half that it is to predict, which here is of another theme.
    one, other = (text.split(". ") for text in themed_texts(3, 2, 50))
    assert whole(model, [". ".join(map(". ".join, zip(one, other, strict=True)))])["perplexity"] > 500
    assert "perplexity" not in whole(model, one)


def test_perplexity_ignores_shards_and_applies_only_to_models_of_text():
    model = TopicModel("en", "lda", 6).fit(TEXTS)
    (uses,), topics = model._uses["en"], model._main["en"]
    parts = [uses.filter(uses["text_hash"].to_numpy() % 3 == part) for part in range(3)]
    assert perplexity(topics, Shards.of([*parts, uses[:0]])) == whole(model, TEXTS)["perplexity"]
    assert "perplexity" not in whole(TopicModel("en", "lsi", 6).fit(TEXTS), TEXTS)


@pytest.mark.parametrize(("method", "n_themes"), [("lsi", 2), ("gibbs", 6), ("ita", 9), ("lsi", 17)])
def test_the_sweep_finds_a_planted_number_from_a_part_of_the_texts(method, n_themes, monkeypatch):
    monkeypatch.setattr(sweep, "TRIAL_TEXTS", 450)
    texts = themed_texts(n_themes, 600, 8)
    model = TopicModel("en", method).fit(texts)
    assert len(model.topic_ids_) == n_themes
    assert model.labels_.tolist() == TopicModel("en", method, n_themes).fit(texts).labels_.tolist()
    tried = model.tables()["topic_sweep"].to_pylist()
    assert [row["n_topics"] for row in tried if row["chosen"]] == [n_themes]
    assert len(tried) <= len(sweep.NUMBERS) + sweep.MOST_FURTHER_TRIALS


@pytest.mark.parametrize("method", ["lda", "gibbs", "lsi", "ita"])
def test_more_topics_than_the_texts_can_carry_give_fewer(method):
    texts = [f"{words}{'.' * n}" for n in range(20) for words in ("flour yeast dough oven", "mast keel hull tide")]
    model = TopicModel("en", method, 5).fit(texts)
    assert model.labels_.tolist() == model.labels_[:2].tolist() * 20
    assert sorted(model.labels_[:2]) == model.topic_ids_.tolist() == [0, 1]


def test_terms_that_never_meet_give_no_number_of_topics():
    texts = [f"{word}{'.' * n}" for n in range(5) for word in ("flour", "mast", "comet", "violin")]
    with pytest.raises(polytopic.InputError, match="No co-occurring terms"):
        TopicModel("en", "lsi").fit(texts)


def test_without_gensim_only_what_needs_it_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    assert len(TopicModel("en", "ita", 6).fit(TEXTS).topic_ids_) == 6
    with pytest.raises(polytopic.InputError, match="gibbs"):
        TopicModel("en", "lda", 6).fit(TEXTS)


def test_a_refit_keeps_the_number_and_the_topics_until_a_theme_arrives():
    texts = texts_of(demo("en"))
    random.Random(0).shuffle(texts)
    before = polytopic.TopicModel("en", "lsi").fit(texts[:48])
    assert len(polytopic.TopicModel("en", "lsi").fit(texts[:50]).topic_ids_) != len(before.topic_ids_)
    after = polytopic.TopicModel("en", "lsi").fit(texts[:50], previous=before)
    assert after.topic_ids_.tolist() == before.topic_ids_.tolist()

    texts = invented_themes(6, 40)[0]
    before = polytopic.TopicModel("en", "lsi").fit(texts[:-40])
    after = polytopic.TopicModel("en", "lsi").fit(texts, previous=before)
    assert after.labels_.tolist() == before.labels_.tolist() + [5] * 40
