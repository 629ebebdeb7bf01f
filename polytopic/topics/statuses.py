"""Why a text of a modelled language has no topic."""

import numpy as np
import pyarrow as pa

from polytopic.text.non_answers import non_answers
from polytopic.topics.sample import RawTexts

HIDDEN_TOPIC = "hidden topic"
NO_SIMILAR_TOPIC = "no similar topic"
NO_USABLE_WORD = "no usable word"
NON_ANSWER = "non-answer"
_TEXTS_AT_ONCE = 100_000


def wordless_statuses(hashes: np.ndarray, raw: RawTexts, lang: str) -> np.ndarray:
    """Return the status of each text that has no word that the model can use."""
    is_non_answer = np.zeros(len(hashes), bool)
    for start in range(0, len(hashes), _TEXTS_AT_ONCE):
        texts = pa.array(raw.read(hashes[start : start + _TEXTS_AT_ONCE]), pa.large_string())
        is_non_answer[start : start + len(texts)] = non_answers(texts, lang)
    return np.where(is_non_answer, NON_ANSWER, NO_USABLE_WORD)
