"""Rerun the Hindi paper's comparison on hindi_news, and the ITA paper's on 20ng."""

import time
from typing import Any

import pyarrow.compute as pc
from methods import warm_up

from common import Material, parser, print_table
from polytopic import GibbsSettings, ItaSettings, LdaSettings, LsiSettings, NmfSettings, TopicModel
from polytopic.settings.base import MethodSettings

HINDI_TOPICS, NEWSGROUPS = 15, 20
HINDI: dict[str, MethodSettings] = {
    "LSI, plain": LsiSettings(cluster=False, ranking="weight"),
    "LDA, plain": LdaSettings(start="random", ranking="weight"),
    "NMF, plain": NmfSettings(ranking="weight"),
    "Gibbs, plain": GibbsSettings(start="random", ranking="weight"),
    "lsi": LsiSettings(),
    "lda": LdaSettings(),
    "nmf": NmfSettings(),
    "gibbs": GibbsSettings(),
}
ITA: dict[str, MethodSettings] = {
    "LDA, the paper's priors": LdaSettings(start="random", alpha=50 / NEWSGROUPS, eta=0.01, ranking="weight"),
    "ITA on counts, TF-IDF": ItaSettings(matrix="counts", ranking="weight"),
    "ITA on counts, word2vec": ItaSettings(matrix="counts", classify="word2vec", whiten=False, ranking="weight"),
    "lda": LdaSettings(ranking="weight"),
    "ita": ItaSettings(ranking="weight"),
    "ita, word2vec": ItaSettings(classify="word2vec", ranking="weight"),
}


def whole(model: TopicModel, texts: list[str], labels: list[str] | None = None) -> dict[str, float]:
    rows = model.evaluate(texts, labels).filter(pc.field("topic_id").is_null()).to_pylist()
    return {row["metric"]: row["value"] for row in rows}


def hindi(material: Material) -> list[dict[str, Any]]:
    """Coherence is on the train split, as the paper's is on its fitted texts. Perplexity is on the test split."""
    rows, table = material.rows("hindi_news", "hi"), []
    train, test = (
        [text for text, split in zip(rows["text"], rows["split"], strict=True) if split == wanted]
        for wanted in ("train", "test")
    )
    for name, options in HINDI.items():
        model = TopicModel("hi", options, HINDI_TOPICS, depth=1).fit(train)
        fitted, perplexity = whole(model, train), whole(model, test).get("perplexity")
        row = {"": name, "C_V": fitted["c_v"], "UMass": fitted["u_mass"]}
        row["Perplexity"] = round(perplexity) if perplexity else ""
        if "plain" not in name:
            row["Topics by the sweep"] = len(TopicModel("hi", options).fit(train).topic_ids_)
        table.append(row)
    return table


def newsgroups(material: Material) -> list[dict[str, Any]]:
    rows, table = material.rows("20ng", "en"), []
    for name, options in ITA.items():
        warm_up(material, options)
        start = time.process_time()
        model = TopicModel("en", options, NEWSGROUPS, depth=1).fit(rows["text"])
        seconds, figures = round(time.process_time() - start), whole(model, rows["text"], rows["label"])
        kept = {"Purity": "purity", "AMI": "ami", "Distinct top terms": "unique_share"}
        table.append({"": name} | {title: figures[key] for title, key in kept.items()} | {"CPU seconds": seconds})
    return table


def main() -> None:
    experiments = {"hindi": hindi, "ita": newsgroups}
    made = parser(__doc__)
    made.add_argument("--papers", nargs="+", default=list(experiments), choices=experiments)
    arguments = made.parse_args()
    for paper in arguments.papers:
        print_table(experiments[paper](arguments.material))


if __name__ == "__main__":
    main()
