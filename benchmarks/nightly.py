"""How many documents keep their topic when a corpus is fed month by month, and what a run with no change costs."""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from common import Material, parser, print_table
from polytopic import TopicModel


def month_by_month(material: Material, name: str) -> list[dict[str, Any]]:
    corpus = material.rows(name, "en")
    texts, months = np.array(corpus["text"], object), np.array([str(date)[:7] for date in corpus["date"]])
    rows, previous, before = [], None, np.zeros(len(texts), bool)
    for month in np.unique(months):
        now = months <= month
        model = TopicModel("en").fit(texts[now], previous=previous)
        row = {"corpus": name, "month": month, "documents": now.sum(), "topics": len(model.topic_ids_)}
        if previous:
            row |= {
                "growth": now.sum() / before.sum() - 1,
                "kept": np.mean(model.labels_[before[now]] == previous.labels_),
            }
        rows.append(row)
        previous, before = model, now
    return rows


def _cpu_seconds(*arguments: str | Path) -> float:
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


def no_change(material: Material, name: str) -> list[dict[str, Any]]:
    """Start-up is the import of what a run with no work needs, which leaves out Dagster."""
    with TemporaryDirectory() as out:
        run = ("-m", "polytopic.pipelines", "run", str(material.corpus(name)), "--out", out)
        full, again = _cpu_seconds(*run), _cpu_seconds(*run)
    start_up = _cpu_seconds("-c", "import polytopic.pipelines.commands")
    return [{"corpus": name, "full run, CPU s": full, "no change": again, "start-up": start_up}]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--monthly", nargs="*", default=["reuters", "europarl_en"])
    options.add_argument("--unchanged", nargs="*", default=["20ng"])
    arguments = options.parse_args()
    for corpus_name in arguments.monthly:
        print_table(month_by_month(arguments.material, corpus_name))
    for corpus_name in arguments.unchanged:
        print_table(no_change(arguments.material, corpus_name))
