"""Words as a user writes them, to the keys by which a vocabulary knows its terms."""

from collections.abc import Sequence

import pyarrow as pa

from polytopic.settings import TextSettings
from polytopic.text.analysis import terms
from polytopic.text.words import word_keys


def term_keys(phrases: Sequence[str], lang: str, settings: TextSettings) -> list[str]:
    """A phrase that holds only stop words has an empty key."""
    return word_keys(pa.array(map(" ".join, terms(phrases, lang, settings)), pa.string())).to_pylist()
