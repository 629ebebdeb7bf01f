"""Score our topics on the labelled corpora, beside the peers', with the neutral scorer."""

from statistics import mean

from common import LABELLED, parser, print_table
from polytopic import TopicModel


def summary(name: str, scores: dict[str, dict[str, float]]) -> dict[str, object]:
    row: dict[str, object] = {"": name} | {corpus: figures["ami"] for corpus, figures in scores.items()}
    means = {"Mean AMI": "ami", "Word AMI": "word_ami", "NPMI": "npmi", "Assigned": "assigned"}
    return row | {title: mean(figures[key] for figures in scores.values()) for title, key in means.items()}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--peers", nargs="*", default=["nmf", "gensim-lda", "tomotopy"])
    arguments = options.parse_args()
    material = arguments.material
    ours = {
        corpus: material.score(corpus, lang, TopicModel(lang).fit(material.rows(corpus, lang)["text"]))
        for corpus, lang in LABELLED.items()
    }
    rows = [summary("polytopic", ours)]
    for peer in arguments.peers:
        rows.append(summary(peer, {corpus: material.peer(peer, corpus, lang) for corpus, lang in LABELLED.items()}))
    print_table(rows)


if __name__ == "__main__":
    main()
