"""The number of topics for a method that needs one: try several, and keep the most coherent."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from polytopic.methods.task import Fit, Task
from polytopic.metrics.coherence import MEASURES
from polytopic.metrics.windows import count_windows
from polytopic.metrics.words import padded
from polytopic.topics.describe import Found, describe
from polytopic.topics.ranking import top_values
from polytopic.topics.sample import Sample
from polytopic.topics.scores import SCORED_TERMS

NUMBERS = (2, 3, 4, 6, 8, 12, 16, 24)


def _coherence(sample: Sample, found: Found) -> float:
    top = padded(list(top_values(describe(sample, found).topic_terms, "term_id", SCORED_TERMS).values()))
    score, width = MEASURES["npmi"]
    (counts,) = count_windows(top, sample.counts.indices, np.diff(sample.counts.indptr).astype(int), [width])
    return float(score(counts, top).mean())


def sweep(fit: Fit, task: Task) -> Found:
    most = max(2, min(len(task.sample) ** 0.5, len(task.sample.terms)))
    numbers = [n for n in NUMBERS if n <= most]
    fits = [fit(replace(task, n_topics=n)) for n in numbers]
    coherence = [_coherence(task.sample, found) for found in fits]
    best = int(np.argmax(coherence))
    rows = {"n_topics": np.array(numbers, np.int32), "coherence": coherence, "chosen": np.arange(len(numbers)) == best}
    return replace(fits[best], tables={**fits[best].tables, "topic_sweep": pa.table(rows)})
