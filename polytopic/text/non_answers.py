"""Survey answers that say nothing, such as "n/a", "no comment" and "asdf"."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values
from polytopic.text.phrasebook import Phrasebook, read_phrases

MOST_BYTES = 160
# Emoji, stars and numbers are not among these, since they are answers.
_MARK = r"[\s\x{a0}\x{200b}-\x{200d}!-&(),-/:-@\[-_{-~¡¿«»“”„…–—•।॥]"


def _opening(phrases: Phrasebook) -> str:
    """Return a pattern that the start of every non-answer matches, with its marks and capitals."""
    beginnings = sorted(phrases.beginnings("answers", "placeholders"))
    answer = "|".join(["$", "'", *(beginning.replace(" ", "[^a-z]+") for beginning in beginnings)])
    return f"(?i)^{_MARK}*(?:{phrases.any_of('padding')}{_MARK}+)*(?:{answer})"


def _pattern(phrases: Phrasebook) -> str:
    answer, padding = phrases.any_of("answers"), phrases.any_of("padding")
    return f"^(?:|'+|{phrases.any_of('placeholders')}|(?:{padding} )*{answer}(?: (?:{answer}|{padding}))*)$"


def non_answers(texts: pa.Array, lang: str) -> np.ndarray:
    """Mark the texts that are nothing but a non-answer, or nothing but marks. Missing and blank ones are not marked."""
    # The length of a missing text is NaN, which is not short.
    marked = np.asarray(pc.binary_length(texts)) <= MOST_BYTES
    if not marked.any():
        return marked
    # Most texts are ruled out by their first letters, which is far quicker than to rewrite their marks.
    short = texts if marked.all() else texts.filter(marked)
    phrases = read_phrases("non_answers", lang).narrowed_to(short)
    marked[marked] = np.asarray(pc.match_substring_regex(short, _opening(phrases)))
    if marked.any():
        codes, short = codes_and_values(texts.filter(marked))
        words = pc.ascii_trim(pc.replace_substring_regex(pc.utf8_lower(short), f"{_MARK}+", " "), " ")
        is_blank = pc.equal(pc.utf8_trim_whitespace(short), "")
        is_match = pc.match_substring_regex(words, _pattern(phrases.narrowed_to(short)))
        marked[marked] = np.asarray(pc.and_not(is_match, is_blank))[codes]
    return marked
