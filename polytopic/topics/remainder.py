"""Topics that are only what is left over, and whose best terms describe few of their texts."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from polytopic.arrays import with_columns
from polytopic.topics.describe import NAME_TERMS
from polytopic.topics.result import Topics
from polytopic.topics.sample import Sample
from polytopic.topics.wording import SEPARATOR

FLAG = "remainder"
NAME = "miscellaneous"
# A topic is a remainder if the terms of its name are in fewer of its texts than this share.
LEAST_NAMED = 0.15


def named_share(topics: Topics, sample: Sample) -> np.ndarray:
    """Return, for each main topic, the share of its texts that hold a term of its name."""
    named = topics.topic_terms.filter((pc.field("rank") <= NAME_TERMS) & pc.field("topic_id").isin(topics.main_ids))
    cells = named["term_id"].to_numpy(), np.searchsorted(topics.main_ids, named["topic_id"].to_numpy())
    names = sparse.csr_array((np.ones(len(named)), cells), (len(sample.terms), len(topics.main_ids)))
    topic, has_name = topics.nearest(sample), (sample.counts @ names).tocoo()
    n_named = np.bincount(has_name.col[topic[has_name.row] == has_name.col], minlength=names.shape[1])
    return n_named / np.maximum(np.bincount(topic[topic >= 0], minlength=names.shape[1]), 1)


def with_remainders(topics: Topics, is_remainder: np.ndarray) -> Topics:
    """Flag the marked topics, and say in their names that their best terms describe few of their texts."""
    rows = list(zip(topics.topics.to_pylist(), is_remainder, strict=True))
    names = [
        SEPARATOR.join([NAME, *row["name"].split(SEPARATOR)[: NAME_TERMS - 1]]) if marked else row["name"]
        for row, marked in rows
    ]
    flags = [FLAG if marked else row["flag"] for row, marked in rows]
    return replace(topics, topics=with_columns(topics.topics, name=names, flag=flags))
