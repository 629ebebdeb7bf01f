import tracemalloc
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from sklearn import metrics as oracle

from polytopic import InputError
from polytopic.metrics import coherence, label_agreement, topic_coherence, topic_diversity, windows

MEASURES = ("c_v", "c_npmi", "u_mass")


def random_case(seed):
    """Texts from empty to longer than any window, and topics of uneven length with repeated and absent words."""
    random = np.random.default_rng(seed)
    words = [f"w{number}" for number in range(random.integers(3, 40))]
    shares = 1 / np.arange(1, len(words) + 1)
    lengths = [20, *random.choice([0, 1, 3, 9, 10, 11, 30, 109, 110, 111, 170], random.integers(12))]
    texts = [random.choice(words, length, p=shares / shares.sum()).tolist() for length in lengths]
    topics = [[*random.choice([*words, "absent"], random.integers(7)).tolist(), texts[0][n]] for n in range(4)]
    return topics, texts, Dictionary([[*words, "absent"]])


@pytest.mark.filterwarnings("ignore::RuntimeWarning:gensim", "ignore::RuntimeWarning:numpy")
@pytest.mark.parametrize("skip_absent", [True, False])
@pytest.mark.parametrize("measure", MEASURES)
def test_coherence_is_gensims_wherever_that_is_finite(measure, skip_absent):
    compared = 0
    for seed in range(30):
        topics, texts, all_words = random_case(seed)
        window = None if measure == "u_mass" else [None, None, 1, 2, 5][seed % 5]
        dictionary = Dictionary(texts) if skip_absent else all_words
        model = CoherenceModel(None, topics, texts, None, dictionary, window, coherence=measure, processes=1)
        theirs = np.array(model.get_coherence_per_topic())
        ours, finite = topic_coherence(topics, texts, measure, window, skip_absent), np.isfinite(theirs)
        assert np.isfinite(ours).all()
        assert ours[finite] == pytest.approx(theirs[finite], abs=1e-6), seed
        compared += finite.sum()
    assert compared > 60


@pytest.mark.parametrize("measure", coherence.MEASURES)
def test_coherence_ignores_order_batches_and_groups(measure, monkeypatch):
    for seed in range(5):
        topics, texts, _ = random_case(seed)
        whole = topic_coherence(topics, texts, measure)
        with monkeypatch.context() as patch:
            patch.setattr(coherence, "WORDS_AT_ONCE", 1)
            patch.setattr(windows, "OVERLAPS_AT_ONCE", 1)
            assert topic_coherence(topics, reversed(texts), measure).tolist() == whole.tolist()


def test_npmi_of_texts_runs_from_never_to_always_together():
    texts = [["a", "b", "d"], ["a", "b"], ["c", "d"], ["c"]]
    assert topic_coherence([["a", "b"], ["a", "c"], ["a", "d"]], texts, "npmi") == pytest.approx([1, -1, 0])


@pytest.mark.parametrize("skip_absent", [True, False])
@pytest.mark.parametrize("measure", MEASURES)
def test_a_topic_that_the_texts_lack_scores_zero(measure, skip_absent):
    scores = topic_coherence([["a", "b"], ["x", "y"], []], [["a", "b"], [], ["a"]], measure, None, skip_absent)
    assert scores[0] != 0
    assert scores[1:].tolist() == [0, 0]


def test_memory_does_not_grow_with_the_square_of_all_topics_words():
    random = np.random.default_rng(0)
    topics, texts = np.arange(20_000).reshape(-1, 10).tolist(), random.integers(20_000, size=(200, 300)).tolist()
    tracemalloc.start()
    topic_coherence(topics, texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([["a"]], ["a b"]), "Split the texts"),
        (([["a"]], [["a"], None]), "list of words"),
        ((["a", "b"], [["a"]]), "Each topic"),
        (({0: ["a"]}, [["a"]]), "Each topic"),
        (([[("a", 0.5)]], [["a"]]), "without weights"),
        (([], [["a"]]), "no words"),
        (([range(201)], [[1]]), "at most"),
        (([["a"]], []), "No text holds"),
        (([["a"]], [["A"]]), "No text holds"),
        (([["a"]], [["a"]], "umass"), "u_mass"),
        (([["a"]], [["a"]], "c_v", 0), "whole number"),
    ],
)
def test_bad_input_to_coherence_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        topic_coherence(*arguments)


def rank_biased_overlap(left, right, p=0.9):
    depth = min(len(left), len(right))
    shares = {d: len(set(left[:d]) & set(right[:d])) / d for d in range(1, depth + 1)}
    return shares[depth] * p**depth + (1 - p) / p * sum(share * p**d for d, share in shares.items())


@pytest.mark.parametrize("seed", range(10))
def test_diversity_follows_its_definitions(seed):
    random = np.random.default_rng(seed)
    topics = [random.permutation(15)[: random.integers(1, 11)].tolist() for _ in range(random.integers(2, 9))]
    pairs = list(combinations(topics, 2))
    assert topic_diversity(topics) == pytest.approx(
        {
            "unique_share": len(set().union(*topics)) / sum(map(len, topics)),
            "jaccard_distance": np.mean([len({*a} ^ {*b}) / len({*a, *b}) for a, b in pairs]),
            "inverted_rbo": 1 - np.mean([rank_biased_overlap(a, b) for a, b in pairs]),
        }
    )


def test_diversity_runs_from_copies_to_disjoint_topics():
    assert list(topic_diversity([["a", "b"], ["a", "a", "b"]]).values()) == pytest.approx([0.5, 0, 0])
    assert set(topic_diversity([["a", "b"], ["c"], []]).values()) == set(topic_diversity([["a"]]).values()) == {1}


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("n", [1, 2, 7, 300, 20_000])
@pytest.mark.parametrize(("n_labels", "n_topics"), [(1, 1), (1, 4), (4, 1), (2, 2), (3, 40), (25, 6)])
def test_agreement_is_scikit_learns(n, n_labels, n_topics):
    random = np.random.default_rng(n)
    labels = random.integers(n_labels, size=n)
    topics = np.where(random.random(n) < 0.6, labels % n_topics, random.integers(n_topics, size=n)) - 1
    expected = {
        "purity": oracle.cluster.contingency_matrix(labels, topics).max(axis=0).sum() / n,
        "nmi": oracle.normalized_mutual_info_score(labels, topics),
        "ami": oracle.adjusted_mutual_info_score(labels, topics),
        "ari": oracle.adjusted_rand_score(labels, topics),
    }
    assert label_agreement(labels, topics) == pytest.approx(expected, abs=1e-9)
    assert label_agreement(labels[::-1], topics[::-1]) == label_agreement(labels, topics)


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "a", None, "b", ""],
        np.array([1, 1, np.nan, 2, np.nan]),
        pa.array([1, 1, None, 2, None]).dictionary_encode(),
    ],
)
def test_documents_without_a_label_are_left_out(labels):
    assert set(label_agreement(labels, [4, 4, 4, -1, -1]).values()) == {1}


@pytest.mark.parametrize(
    ("labels", "topics", "message"),
    [([1], [0, 1], "1 labels for 2"), (["a", 1], [0, 1], "all text"), ([None], [0], "No doc"), ([1], [None], "-1")],
)
def test_bad_labels_are_explained(labels, topics, message):
    with pytest.raises(InputError, match=message):
        label_agreement(labels, topics)
