"""Score the default method on customer text, with no number of topics given."""

import time
from collections.abc import Iterable
from statistics import mean, median
from typing import Any

import numpy as np

from common import CUSTOMER, Material, parser, print_table
from mail import wrapped
from polytopic import TextSettings, TopicModel
from polytopic.metrics import label_agreement

# No constant was chosen with these in view.
UNSEEN = [("italian_dbpedia_lemmas", "it"), *(("sib200", lang) for lang in ("fr", "de", "it", "es", "hi"))]
ENCODERS = {"en": "sentence-transformers/all-mpnet-base-v2"}
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"


def ami(labels: Iterable[Any], model: TopicModel) -> float:
    return label_agreement(labels, model.labels_)["ami"]


def quality(material: Material, corpus: str, lang: str, with_encoder: bool) -> dict[str, Any]:
    texts, labels = map(material.rows(corpus, lang).__getitem__, ("text", "label"))
    model = TopicModel(lang).fit(texts)
    scores = material.score(corpus, lang, model)
    row: dict[str, Any] = {
        "": f"{corpus} {lang}",
        "AMI": scores["ami"],
        "Topics": len(model.topic_ids_),
        "Assigned": scores["assigned"],
    }
    row["AMI of two seeds"] = ami(model.labels_, TopicModel(lang, random_state=1).fit(texts))
    row["Nouns only"] = ami(labels, TopicModel(lang, text=TextSettings(nouns_only=True)).fit(texts))
    if with_encoder and corpus in ("banking77", "massive"):
        row["Encoder"] = ami(labels, TopicModel(lang, encoder=ENCODERS.get(lang, MULTILINGUAL_ENCODER)).fit(texts))
    return row


def robustness(material: Material) -> dict[str, Any]:
    rows, requests, articles = (
        material.rows("banking77", "en"),
        material.rows("massive", "en"),
        material.rows("bbc", "en"),
    )
    texts, is_train = np.array(rows["text"], object), np.array(rows["split"]) == "train"
    trained, whole = TopicModel("en").fit(texts[is_train]), TopicModel("en").fit(texts)
    stopped = TopicModel("en", text=TextSettings(stop_words=("need", "help"))).fit(texts, previous=whole)
    mixed = TopicModel("en").fit([*texts[::4], *articles["text"]]).labels_
    return {
        "Test split with a topic": np.mean(trained.predict(texts[~is_train]) >= 0),
        "English massive with none": np.mean(trained.predict(requests["text"]) < 0),
        "AMI in mail": ami(rows["label"], TopicModel("en").fit(wrapped(rows["text"], 0))),
        "Moved by two stop words": np.mean(stopped.labels_ != whole.labels_),
        "AMI of a quarter, alone": ami(rows["label"][::4], TopicModel("en").fit(texts[::4])),
        "The same beside bbc": label_agreement(rows["label"][::4], mixed[: len(texts[::4])])["ami"],
        "AMI of bbc beside it": label_agreement(articles["label"], mixed[len(texts[::4]) :])["ami"],
    }


def seconds_of_fit(texts: list[str]) -> float:
    start = time.perf_counter()
    TopicModel("en").fit(texts)
    return time.perf_counter() - start


def speed(material: Material, rounds: int = 3) -> dict[str, float]:
    texts, path = material.rows("banking77", "en")["text"], material.corpus("banking77")
    turns = [(seconds_of_fit(texts), material.peer("nmf", path, "en")["seconds"]) for _ in range(rounds)]
    ours, nmf = map(median, zip(*turns, strict=True))
    return {"Our fit": ours, "NMF": nmf, "NMF ÷ fit": nmf / ours}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--encoder", action="store_true", help="also with a sentence encoder, which takes minutes")
    arguments = options.parse_args()
    rows = [quality(arguments.material, *corpus, arguments.encoder) for corpus in (*CUSTOMER, *UNSEEN)]
    massive = [row for row in rows if str(row[""]).startswith("massive")]
    means = {name: mean(row[name] for row in massive) for name in list(massive[0])[1:]}
    print_table([*rows, {"": "massive, mean"} | means])
    print_table([robustness(arguments.material)])
    print_table([speed(arguments.material)])


if __name__ == "__main__":
    main()
