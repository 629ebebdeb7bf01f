"""A user's own word pairs: a table with a column for each language."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from polytopic.crosslingual.documents import Pair
from polytopic.errors import InputError
from polytopic.languages import language_code, supported_languages
from polytopic.settings import ReadSettings, TextSettings
from polytopic.topics.keys import term_keys


def read_dictionary(path: Path) -> dict[str, list[str]]:
    """Return each language's column, with an empty text for an empty cell."""
    from polytopic.corpus.formats import read_sheet
    from polytopic.corpus.sources import source_files

    if not path.is_file():
        raise InputError(f"The dictionary {path} is not a file. Correct crosslingual.dictionary, or remove it.")
    with ExitStack() as stack:
        sheet = read_sheet(source_files([path], path)[0], ReadSettings(sources=(str(path),)), stack)
        rows = [row.cells for row in sheet.rows]
    columns = {lang: n for n, name in enumerate(sheet.names) if (lang := language_code(name)) in supported_languages()}
    if len(columns) < 2:
        raise InputError(f"The dictionary {path} needs a first row that names two languages or more, such as: en,fr")
    return {lang: [(row[n] if n < len(row) else "") or "" for row in rows] for lang, n in columns.items() if lang}


def dictionary_scores(
    dictionary: Mapping[str, Sequence[str]], vocabularies: Mapping[str, pa.Table], settings: TextSettings
) -> dict[Pair, sparse.csr_array]:
    """Return terms x terms for every two languages, 1 where a row has both, in whatever form or case."""
    entries = {}
    for lang in vocabularies.keys() & dictionary.keys():
        position = {key: n for n, key in enumerate(vocabularies[lang]["key"].to_pylist())}
        term = np.array([position.get(key, -1) for key in term_keys(dictionary[lang], lang, settings)], int)
        cells = term[term >= 0], np.flatnonzero(term >= 0)
        entries[lang] = sparse.csr_array((np.ones(len(cells[0])), cells), (len(position), len(term)))
    return {
        (a, b): (entries[a] @ entries[b].T).sign() for a, b in combinations(vocabularies, 2) if {a, b} <= {*entries}
    }
