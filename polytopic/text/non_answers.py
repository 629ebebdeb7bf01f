"""Survey answers that say nothing, such as "n/a", "no comment" and "asdf"."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values
from polytopic.text.phrasebook import read_phrases

_MOST_BYTES = 160
# Emoji, stars and numbers are not among these, since they are answers.
_MARKS = r"[\s\x{a0}\x{200b}-\x{200d}!-&(),-/:-@\[-_{-~¡¿«»“”„…–—•।॥]+"


@cache
def _pattern(lang: str) -> str:
    phrases = read_phrases("non_answers", lang)
    answer, padding = phrases["answers"], phrases["padding"]
    return f"^(?:|'+|{phrases['placeholders']}|(?:(?:{padding}) )*(?:{answer})(?: (?:{answer}|{padding}))*)$"


def non_answers(texts: pa.Array, lang: str) -> np.ndarray:
    """Mark the texts that are nothing but a non-answer, or nothing but marks. Missing and blank ones are not marked."""
    marked = np.array(pc.less_equal(pc.binary_length(texts), _MOST_BYTES).fill_null(False))
    if marked.any():
        codes, short = codes_and_values(texts.filter(marked))
        words = pc.ascii_trim(pc.replace_substring_regex(pc.utf8_lower(short), _MARKS, " "), " ")
        is_blank = pc.equal(pc.utf8_trim_whitespace(short), "")
        marked[marked] = np.asarray(pc.and_not(pc.match_substring_regex(words, _pattern(lang)), is_blank))[codes]
    return marked
