"""What the word vectors are trained on: lists of common words, English sentences, and their translations."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import regex
import wordfreq

from polytopic.text.rules import rules_for
from polytopic.text.word_vectors import stems_of, without_accents, words_of_forms

# English has the jargon of all languages, and German has compounds.
MOST_WORDS = {"en": 75_000, "de": 55_000}
MOST_WORDS_OTHERWISE = 32_000
# Beyond the commonest words, a stem gets one row, which serves all its forms.
ALL_FORMS = 20_000
# A spelling without accents that is this much rarer than the one with them is a way of typing that word.
_RARER = 5
# On wordfreq's Zipf scale: once in a million words.
_WORTH_DEFINING = 3


def read_pairs(path: Path) -> list[tuple[str, str, str]]:
    """Return the language, text and English text of each sentence that has an English translation or paraphrase."""
    rows = pq.read_table(path).to_pylist()
    pairs = [(row["lang"], row["text"], row["other_lang"], row["other_text"]) for row in rows]
    pairs += [(other_lang, other, lang, text) for lang, text, other_lang, other in pairs]
    in_english = {text: other for lang, text, other_lang, other in sorted(pairs) if other_lang == "en" != lang}
    found = {(lang, text, text) for lang, text, _, _ in pairs if lang == "en"}
    for lang, text, other_lang, other in pairs:
        if lang != "en" and (english := other if other_lang == "en" else in_english.get(other)):
            found.add((lang, text, english))
    return sorted(found)


def read_wordnet(folder: Path) -> list[str]:
    """Return WordNet's example sentences, and its definitions of common words with the word in front."""
    found = set()
    for part in ("noun", "verb", "adj", "adv"):
        for line in (folder / f"data.{part}").read_text(encoding="utf-8").splitlines():
            if not line.startswith(" "):
                fields, gloss = line.split(" | ", 1)
                word = fields.split()[4].partition("(")[0].replace("_", " ")
                found |= set(regex.findall(r'"([^"]+)"', gloss))
                if word.islower() and wordfreq.zipf_frequency(word, "en") >= _WORTH_DEFINING:
                    found.add(f"{word} {gloss.split(';')[0].strip()}")
    return sorted(found)


def common_words(lang: str) -> dict[str, str]:
    """Return the words of a language's table, the commonest first: how each is folded, and how it is written."""
    rules, most = rules_for(lang), MOST_WORDS.get(lang, MOST_WORDS_OTHERWISE)
    shape = regex.compile(rf"[\p{{{rules.script}}}\p{{M}}]+(?:'t)?")
    written = list(filter(shape.fullmatch, wordfreq.top_n_list(lang, 10 * most)))
    frequency, spelling = wordfreq.get_frequency_dict(lang), dict[str, str]()
    for word, form in zip(words_of_forms(pa.array(written), rules).to_pylist(), written, strict=True):
        if word:
            spelling.setdefault(word, form)
    words, with_accents = list(spelling), Counter[str]()
    for word, plain in zip(words, without_accents(words), strict=True):
        with_accents[plain] += frequency[spelling[word]] * (plain != word)
    chosen: dict[str, str] = {}
    seen: set[str] = set()
    for word, stem in zip(words, stems_of(words, rules), strict=True):
        is_retyped = len(word) > 3 and with_accents[word] > _RARER * frequency[spelling[word]]
        if len(chosen) < most and (stem not in seen or (len(chosen) < ALL_FORMS and not is_retyped)):
            chosen[word] = spelling[word]
            seen.add(stem)
    return chosen
