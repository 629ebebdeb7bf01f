"""The number of topics for a method that needs one: try several on a part of the texts, and choose by coherence."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from polytopic.association import npmi
from polytopic.errors import NoTopicsError
from polytopic.methods.task import Fit, Task
from polytopic.topics.describe import Found
from polytopic.topics.result import best_of
from polytopic.topics.sample import Sample
from polytopic.topics.scores import SCORED_TERMS
from polytopic.topics.vectors import sums_by_group

NUMBERS = (2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 56)
TRIAL_TEXTS = 4000
MOST_FURTHER_TRIALS = 4
# Narrower topics are nearly always more coherent. Twice as many must be 15% more so.
PARSIMONY = 0.2
# Many numbers score nearly alike, so another must be this many times as good as last night's to replace it.
LEAD = 1.1


def coherence(sample: Sample, found: Found) -> float:
    """Return the mean, over the texts, of the NPMI of the heaviest terms in their topic's texts.

    A text with none of those terms scores 0, or else leaving out a whole theme would cost nothing.
    Negative NPMI counts as 0: among short texts most pairs never meet, and their -1 would drown the rest.
    """
    topic, total = best_of(found.scores(sample)), 0.0
    for position, weights in enumerate(sums_by_group(sample.vectors, topic, found.loadings.shape[1]).T):
        terms = np.argsort(-weights, kind="stable")[: min(SCORED_TERMS, np.count_nonzero(weights))]
        if len(terms) > 1:
            holders = sample.holders[:, terms]
            together = (holders.T @ holders).toarray()
            scores = npmi(together, together.diagonal()[:, None], together.diagonal(), len(sample))
            n_described = np.count_nonzero(topic[np.unique(holders.indices)] == position)
            total += scores[np.triu_indices(len(terms), 1)].clip(0).mean() * n_described
    return total / len(sample)


def sweep(fit: Fit, task: Task) -> Found:
    part = replace(task.only(np.arange(min(len(task.sample), TRIAL_TEXTS))), options=task.options.for_trials())
    most = max(3, min(len(part.sample) ** 0.5, len(part.sample.terms)))
    tried: dict[int, float] = {}
    last = len(task.previous.main_ids) if task.previous else None

    def best_after(numbers: list[int]) -> int:
        tried.update({n: coherence(part.sample, fit(replace(part, n_topics=n))) for n in numbers})
        return max(sorted(tried), key=lambda n: tried[n] / n**PARSIMONY * (LEAD if n == last else 1))

    best = best_after([n for n in sorted({*NUMBERS, last or NUMBERS[0]}) if n <= most])
    if not tried[best]:
        raise NoTopicsError(
            f"No co-occurring terms: in {len(task.sample):,} distinct texts with terms, no number of topics gives "
            "any whose terms occur together more often than chance. Add more or longer documents."
        )
    for _ in range(MOST_FURTHER_TRIALS // 2):
        below = max((n for n in tried if n < best), default=best)
        above = min((n for n in tried if n > best), default=best)
        best = best_after(sorted({(below + best) // 2, (best + above) // 2} - tried.keys()))

    found, numbers = fit(replace(task, n_topics=best)), np.array(sorted(tried), np.int32)
    rows = {"n_topics": numbers, "coherence": [tried[n] for n in sorted(tried)], "chosen": numbers == best}
    return replace(found, tables={**found.tables, "topic_sweep": pa.table(rows)})
