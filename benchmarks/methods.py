"""Score each method on the labelled corpora, from raw text, with the neutral scorer."""

import sys
import time
import tomllib
from statistics import mean

from common import LABELLED, Material, parser, print_table
from polytopic import TopicModel
from polytopic.settings.base import MethodSettings
from polytopic.settings.fit import METHODS

FIGURES = {"ami": "AMI", "word_ami": "Word AMI", "npmi": "NPMI", "topics": "Topics", "seconds": "CPU seconds"}


def options_of(method: str) -> MethodSettings:
    name, _, options = method.partition(":")
    return METHODS[name].checked(tomllib.loads(f"options = {{{options}}}")["options"])


def measure(material: Material, corpus: str, options: MethodSettings, told: bool, seed: int = 0) -> dict[str, float]:
    rows, lang = material.rows(corpus, LABELLED[corpus]), LABELLED[corpus]
    model = TopicModel(lang, options, len(set(rows["label"])) if told else None, seed)
    start = time.process_time()
    model.fit(rows["text"])
    return {"seconds": round(time.process_time() - start, 1)} | material.score(corpus, lang, model)


def warm_up(material: Material, options: MethodSettings) -> None:
    """Keep imports out of the times, and fail early if one is missing."""
    TopicModel("en", options, 6).fit(material.rows("bbc", "en")["text"][::20])


def main() -> None:
    made = parser(__doc__)
    made.add_argument("--methods", nargs="+", default=list(METHODS), help="names, or like 'lda:passes=5,eta=0.01'")
    made.add_argument("--corpora", nargs="+", default=list(LABELLED), choices=LABELLED)
    made.add_argument("--untold", action="store_true", help="do not give the methods the number of labels")
    made.add_argument("--seed", type=int, default=0)
    arguments = made.parse_args()
    scores: dict[str, dict[str, dict[str, float]]] = {}
    chosen = {method: options_of(method) for method in arguments.methods}
    for options in chosen.values():
        warm_up(arguments.material, options)
    for method, options in chosen.items():
        for corpus in arguments.corpora:
            figures = measure(arguments.material, corpus, options, not arguments.untold, arguments.seed)
            scores.setdefault(method, {})[corpus] = figures
            print(method, corpus, figures, file=sys.stderr)
    for key, title in FIGURES.items():
        rows = {method: {corpus: of[key] for corpus, of in own.items()} for method, own in scores.items()}
        rows = {method: row | {"Mean": mean(row.values())} for method, row in rows.items()}
        form = {"topics": ".0f", "seconds": ".1f"}.get(key, ".3f")
        print_table([{title: method} | {name: f"{row[name]:{form}}" for name in row} for method, row in rows.items()])


if __name__ == "__main__":
    main()
