"""The experiment that the paper on implication clustering plans: its topics against LDA's, told the true number."""

import time

from sklearn.metrics.cluster import contingency_matrix

from common import LABELLED, parser, print_table
from polytopic import ImplicationsSettings, TopicModel

# Each with whether it is told the number of labels.
RUNS: dict[str, tuple[str | ImplicationsSettings, bool]] = {
    "As published": (ImplicationsSettings(preset="paper"), False),
    "As published, told the number": (ImplicationsSettings(preset="paper"), True),
    "As published, graded": (ImplicationsSettings(preset="paper", grades=3), False),
    "Default": ("implications", False),
    "Default, told the number": ("implications", True),
    "Default, graded": (ImplicationsSettings(grades=3), False),
    "LDA, told the number": ("lda", True),
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--corpora", nargs="+", default=["20ng", "bbc"], choices=LABELLED)
    arguments = options.parse_args()
    for corpus in arguments.corpora:
        lang, table = LABELLED[corpus], []
        rows = arguments.material.rows(corpus, lang)
        for name, (method, is_told) in RUNS.items():
            start = time.process_time()
            model = TopicModel(lang, method, len(set(rows["label"])) if is_told else None).fit(rows["text"])
            seconds = time.process_time() - start
            scores = arguments.material.score(corpus, lang, model)
            purity = contingency_matrix(rows["label"], model.labels_).max(axis=0).sum() / len(model.labels_)
            figures = {"NPMI": scores["npmi"], "Purity": purity, "AMI": scores["ami"], "CPU seconds": f"{seconds:.1f}"}
            table.append({f"`{corpus}`": name, "Topics": len(model.top_words())} | figures)
        print_table(table)


if __name__ == "__main__":
    main()
