"""Score our topics on the labelled corpora, beside the peers', with the neutral scorer."""

from statistics import mean

from common import LABELLED, Material, parser, print_table
from polytopic import TopicModel
from polytopic.metrics import label_agreement

Scores = dict[str, dict[str, float]]
MEANS = {"Mean AMI": "ami", "Word AMI": "word_ami", "NPMI": "npmi", "Assigned": "assigned"}


def by_corpus(name: str, scores: Scores, figure: str) -> dict[str, object]:
    return {"": name} | {corpus: figures[figure] for corpus, figures in scores.items()}


def summary(name: str, scores: Scores) -> dict[str, object]:
    means = {title: mean(figures[key] for figures in scores.values()) for title, key in MEANS.items()}
    return by_corpus(name, scores, "ami") | means


def ours(material: Material, seed: int) -> tuple[Scores, Scores]:
    """Return the scores with no number of topics given, and with the number of labels given."""
    free, told = {}, {}
    for corpus, lang in LABELLED.items():
        rows = material.rows(corpus, lang)
        model, reseeded = (TopicModel(lang, random_state=seed + n).fit(rows["text"]) for n in range(2))
        steadiness = label_agreement(model.labels_, reseeded.labels_)["ari"]
        free[corpus] = material.score(corpus, lang, model) | {"topics": len(model.top_words()), "ari": steadiness}
        model = TopicModel(lang, n_topics=len(set(rows["label"])), random_state=seed).fit(rows["text"])
        told[corpus] = material.score(corpus, lang, model)
    return free, told


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--peers", nargs="*", default=["nmf", "gensim-lda", "tomotopy"])
    options.add_argument("--seed", type=int, default=0, help="ours; the peers use 0")
    arguments = options.parse_args()
    free, told = ours(arguments.material, arguments.seed)
    rows = [summary("polytopic", free), summary("polytopic, told the number", told)]
    for peer in arguments.peers:
        scores = {
            corpus: arguments.material.peer(peer, arguments.material.corpus(corpus), lang)
            for corpus, lang in LABELLED.items()
        }
        rows.append(summary(f"{peer}, told the number", scores))
    print_table(rows)
    print_table([by_corpus("Topics found", free, "topics"), by_corpus("ARI of two seeds", free, "ari")])


if __name__ == "__main__":
    main()
