"""Choose the main constants for short texts with each corpus left out in turn, and score that corpus with them."""

from contextlib import ExitStack
from itertools import product
from statistics import mean
from unittest.mock import patch

from common import CUSTOMER, Material, parser, print_table
from polytopic import TopicModel
from polytopic.metrics import label_agreement

GRID = {
    "polytopic.methods.neighbour_groups.MEANING_SHARE": (0.6, 0.7, 0.8),
    "polytopic.text.points.WEIGHT_POWER": (0.3, 0.5, 0.75),
    "polytopic.methods.neighbour_groups.RESOLUTION": (0.9, 1.3),
}
# `complaints` is of long texts, which these constants do not touch.
CORPORA = [*(corpus for corpus in CUSTOMER if corpus[0] != "complaints"), ("stackoverflow", "en")]


def scores(material: Material, values: tuple[float, ...]) -> dict[str, float]:
    """Return each corpus's AMI. The languages of one are translations, and so are left out together."""
    found: dict[str, list[float]] = {}
    with ExitStack() as patches:
        for name, value in zip(GRID, values, strict=True):
            patches.enter_context(patch(name, value))
        for corpus, lang in CORPORA:
            rows = material.rows(corpus, lang)
            labels = TopicModel(lang).fit(rows["text"]).labels_
            found.setdefault(corpus, []).append(label_agreement(rows["label"], labels)["ami"])
    return {corpus: mean(of_languages) for corpus, of_languages in found.items()}


def main() -> None:
    material = parser(__doc__).parse_args().material
    grid = {values: scores(material, values) for values in product(*GRID.values())}
    names, rows = [name.rpartition(".")[2] for name in GRID], []
    for corpus in dict(CORPORA):
        chosen = max(grid, key=lambda values: sum(grid[values].values()) - grid[values][corpus])
        of_corpus = [of_values[corpus] for of_values in grid.values()]
        spread = {"AMI": grid[chosen][corpus], "Worst": min(of_corpus), "Best": max(of_corpus)}
        rows.append({"Left out": corpus} | dict(zip(names, chosen, strict=True)) | spread)
    print_table(rows)


if __name__ == "__main__":
    main()
