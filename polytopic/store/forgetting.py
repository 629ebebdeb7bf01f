"""What outlives a revision must forget the documents that have left: the history, and a frozen corpus's model."""

from collections.abc import Callable, Collection, Iterable
from itertools import groupby
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc
import regex

from polytopic.arrays import codes_and_values, with_columns
from polytopic.store.chain import Chain
from polytopic.store.changes import IS_DOCUMENT
from polytopic.store.files import File, read_stored
from polytopic.store.outputs import Output, Summary, parts_of
from polytopic.text.concealment import concealed
from polytopic.topics.wording import SEPARATOR, name_without, term_lists, unnamed

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


def has_lost_texts(chain: Chain) -> bool:
    """Tell whether a text of the last revision may be gone."""
    changes = chain.documents.summary
    return "removed" not in changes or changes["removed"] + changes["changed"] > 0


def text_hashes(chain: Chain, lang: str) -> pa.Array:
    return pa.concat_tables(chain.documents.shards("texts", lang, ["text_hash"]))["text_hash"].combine_chunks()


def _held(tokens: Output | None, words: Collection[str]) -> set[str]:
    """Return those of the lower-case words that a token spells, whole or in a part such as that of "Smith's"."""
    wanted = pa.array(words, pa.string())

    def among(shard: pa.Table) -> list[str]:
        forms = pc.utf8_lower(codes_and_values(shard["form"])[1])
        joined = forms.filter(pc.invert(pc.utf8_is_alpha(forms)))
        parts = pc.split_pattern_regex(joined, r"[^\p{L}\p{M}\p{N}]+").flatten()
        return wanted.filter(pc.is_in(wanted, pa.concat_arrays([forms, parts]))).to_pylist()

    shards = tokens.shards("tokens", columns=["form"]).map(among) if tokens and words else ()
    return {word for found in shards for word in found}


def _words_of(name: str) -> list[str]:
    return _WORD.findall(name.lower())


def _is_lost(chain: Chain, lang: str, terms: Collection[str], names: Iterable[str]) -> Callable[[str], bool]:
    """Return a test for earlier terms and parts of names that no text holds now.

    A phrase that is no longer a term counts as lost. A word that no text ever held is the user's own, and stays.
    """
    outputs = chain.of_language(lang) if lang in chain.languages else {}
    vocabulary = outputs["terms"].shards("terms", columns=["spelling"]) if outputs else ()
    current = {spelling.lower() for part in vocabulary for spelling in part["spelling"].to_pylist()}
    former, in_names = {term.lower() for term in terms} - current, {w for name in names for w in _words_of(name)}
    in_names -= {word for term in current for word in _words_of(term)}
    held = _held(outputs.get("tokens"), former | in_names)
    lost_words = in_names - held
    if (last := chain.last("tokens", lang)) and last.is_complete:
        lost_words = _held(last, lost_words)
    lost_terms = former - held
    return lambda text: text.lower() in lost_terms or not lost_words.isdisjoint(_words_of(text))


def _without_words(chain: Chain, topics: pa.Table, terms: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Return `topic_history` and `topic_term_history` less the lost terms."""
    is_lost = {}
    for lang in pc.unique(topics["lang"]).to_pylist():
        of_lang = pc.field("lang") == lang
        own_terms, names = pc.unique(terms.filter(of_lang)["term"]), pc.unique(topics.filter(of_lang)["name"])
        is_lost[lang] = _is_lost(chain, lang, own_terms.to_pylist(), names.to_pylist())
    names = [name_without(row["name"], is_lost[row["lang"]]) or unnamed(row["topic_id"]) for row in topics.to_pylist()]
    stays = [not is_lost[row["lang"]](row["term"]) for row in terms.select(["lang", "term"]).to_pylist()]
    return with_columns(topics, name=names), terms.filter(pa.array(stays, pa.bool_()))


def history_without_removed(chain: Chain, files: list[File], revision: int) -> list[File]:
    """Return the history's files, with new ones for those that held a removed document's id or words."""
    last, data = chain.last("documents", None), chain.project.data
    # Format 1 kept removed documents in the history, and did not count changes.
    if not (has_lost_texts(chain) or (last and "export" not in last.summary)):
        return files
    stored = {key: list(parts) for key, parts in groupby(files, itemgetter("revision", "table"))}

    def read(*keys: tuple[int, str]) -> pa.Table:
        parts = (read_stored(data, file) for key in keys for file in stored[key])
        return pa.concat_tables(parts, promote_options="default")

    def rewrite(key: tuple[int, str], rows: pa.Table) -> None:
        output = Output(data, "history", chain.corpus, None, f"revision-{key[0]}-at-{revision}")
        for part in parts_of(len(rows)):
            output.write(key[1], rows[part])
        stored[key] = [file | {"revision": key[0]} for file in output.written]

    current = chain.documents.table("documents", ["doc_id", "status"]).filter(IS_DOCUMENT)["doc_id"]
    current, has_lost = current.cast(pa.string()).combine_chunks(), has_lost_texts(chain)
    for key in [key for key in stored if key[1] == "document_history"]:
        rows = read(key)
        if len(staying := rows.filter(pc.is_in(rows["doc_id"], current))) < len(rows):
            rewrite(key, staying)
            has_lost = True
    groups = [[key for key in stored if key[1] == name] for name in ("topic_history", "topic_term_history")]
    if has_lost and all(groups):
        before = [read(*keys) for keys in groups]
        for keys, old, new in zip(groups, before, _without_words(chain, *before), strict=True):
            for key in keys:
                if (rows := new.filter(pc.field("revision") == key[0])) != old.filter(pc.field("revision") == key[0]):
                    rewrite(key, rows)
    return [file for parts in stored.values() for file in parts]


def _reworded(table: pa.Table, terms: pa.Table, respelled: Callable[[str], str], hashes: pa.Array) -> pa.Table:
    if "text_hash" in table.column_names:
        table = table.filter(pc.is_in(table["text_hash"], hashes))
    if "key" in table.column_names:
        table = with_columns(table, key=terms["key"])
    if "term" in table.column_names:
        table = with_columns(table, term=terms["spelling"].take(table["term_id"]))
    if "name" in table.column_names:
        names = table["name"].to_pylist()
        table = with_columns(table, name=[SEPARATOR.join(map(respelled, name.split(SEPARATOR))) for name in names])
    for column in term_lists(table):
        table = with_columns(table, **{column: [list(map(respelled, one)) for one in table[column].to_pylist()]})
    return table


def _respelling(chain: Chain, lang: str, terms: pa.Table, names: list[str]) -> Callable[[str], str]:
    last = chain.last("terms", lang)
    assert last
    spelling = dict(zip(last.table("terms")["spelling"].to_pylist(), terms["spelling"].to_pylist(), strict=True))
    others = {part for name in names for part in name.split(SEPARATOR)} - spelling.keys()
    others -= chain.listed.seed_words.keys()
    if others and has_lost_texts(chain):
        spelling |= {part: concealed(part) for part in filter(_is_lost(chain, lang, (), others), others)}
    return lambda term: spelling.get(term, term)


def write_frozen_fit(chain: Chain, fit: Output, frozen: Output) -> Summary:
    """Copy the frozen fit, in the words that the corpus's terms have now and without the texts that have left."""
    for lang in frozen.summary["ids"]["of"]:
        tables, terms = frozen.tables(lang), chain.of_language(lang)["terms"].table("terms")
        respelled = _respelling(chain, lang, terms, tables["fit_topics"]["name"].to_pylist())
        hashes = text_hashes(chain, lang)
        for name, table in tables.items():
            fit.write(name, _reworded(table, terms, respelled, hashes), lang)
    if not fit.lang:
        fit.write("fit_lineage", frozen.table("fit_lineage"))
    return {name: value for name, value in frozen.summary.items() if name in ("ids", "poor_fit")}
