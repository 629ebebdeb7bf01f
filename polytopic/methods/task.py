"""What a method is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import numpy as np
import pyarrow as pa

from polytopic.settings.base import MethodSettings
from polytopic.shards import Shards
from polytopic.topics.describe import Found
from polytopic.topics.result import Topics
from polytopic.topics.sample import Sample

Options = TypeVar("Options", bound=MethodSettings)


@dataclass(frozen=True)
class Task(Generic[Options]):
    sample: Sample
    uses: Shards[pa.Table]
    """The terms of all the training texts, in word order."""
    n_topics: int | None
    """Never None for a method that needs a number."""
    seed: int
    options: Options
    previous: Topics | None = None
    """For a warm start: the last topics, over the sample's terms."""

    def only(self, rows: np.ndarray) -> Self:
        """Return the task on some of the sample's texts."""
        return replace(self, sample=self.sample.only(rows))


Fit = Callable[[Task], Found]
