"""Time our coherence beside gensim's on the same word lists, and print the largest difference of any topic."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

import polytopic
from common import LABELLED, parser, print_table
from polytopic.metrics import topic_coherence


def timed(work: Callable[[], Any]) -> tuple[float, np.ndarray]:
    start = time.process_time()
    scores = work()
    return time.process_time() - start, np.asarray(scores)


def by_gensim(topics: list[list[str]], texts: list[list[str]], dictionary: Dictionary, measure: str) -> list[float]:
    model = CoherenceModel(topics=topics, texts=texts, dictionary=dictionary, coherence=measure, processes=1)
    return model.get_coherence_per_topic()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--corpus", default="20ng", choices=LABELLED)
    options.add_argument("--topics", type=int, default=20)
    arguments = options.parse_args()
    lang = LABELLED[arguments.corpus]
    raw = arguments.material.rows(arguments.corpus, lang)["text"]
    model = polytopic.TopicModel(lang, n_topics=arguments.topics).fit(raw)
    texts = polytopic.terms(raw, lang)
    dictionary = Dictionary(texts)
    # The word lists hold no phrases, so a topic is its best ten single words.
    ranked = (polytopic.terms(words, lang) for words in model.top_words(50).values())
    topics = [[words[0] for words in topic if len(words) == 1][:10] for topic in ranked]
    print(f"{len(topics)} topics, {len(texts):,} texts, {sum(map(len, texts)):,} words\n")
    rows = []
    for measure in ("c_v", "c_npmi", "u_mass"):
        seconds, ours = timed(partial(topic_coherence, topics, texts, measure))
        their_seconds, theirs = timed(partial(by_gensim, topics, texts, dictionary, measure))
        times = {"CPU seconds": seconds, "gensim's": their_seconds, "Times faster": round(their_seconds / seconds)}
        rows.append({"Measure": measure} | times | {"Largest difference": f"{np.abs(ours - theirs).max():.0e}"})
    print_table(rows)


if __name__ == "__main__":
    main()
