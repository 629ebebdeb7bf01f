"""The stage that stores the report's own tables, and the reports as files."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError
from polytopic.locations import Location, exists, find, folded, is_same
from polytopic.report.details import MODEL_TABLES, Language, detail_tables, hidden_terms
from polytopic.report.page import page, page_code
from polytopic.store.chain import Chain
from polytopic.store.files import DRAFTS, File, read_bytes, read_stored, remove, write_bytes
from polytopic.store.manifests import Entry, current_manifest
from polytopic.store.outputs import JOINT, Output, Summary, escape, fingerprint
from polytopic.store.project import Project
from polytopic.store.stages import build_logged, modelled, term_uses
from polytopic.store.storage import is_copied, publish_copy
from polytopic.store.warehouse import limit_memory
from polytopic.text.analysis import token_table
from polytopic.text.vocabulary import Vocabulary

_HIDDEN = pa.schema({"doc_id": pa.large_string(), "text_hash": pa.uint64()})


def _language(chain: Chain, lang: str) -> Language:
    def read(hashes: Collection[int]) -> dict[int, str]:
        wanted = pc.field("text_hash").isin(pa.array(hashes, pa.uint64()))
        texts = chain.documents.shards("texts", lang).made_by(chain.project.makers)
        shards = texts.map(lambda shard: shard.filter(wanted).to_pylist())
        return {row["text_hash"]: row["text"] for rows in shards for row in rows}

    terms = chain.of_language(lang)["terms"]
    analyse = partial(token_table, lang=lang, settings=chain.settings.text, engine=chain.engine(lang))
    return Language(
        lang,
        modelled(chain, lang, "doc_id", "text_hash"),
        Vocabulary(*map(terms.table, Vocabulary.TABLES)),
        term_uses(chain, lang),
        (read, analyse) if chain.settings.report.excerpts else None,
    )


def _hidden_documents(chain: Chain, lang: str) -> pa.Table:
    """Return the doc_id and text_hash of those that the main model hides."""
    is_joint = chain.main_model == JOINT
    assigned = (
        chain.across_languages["joint_document_topics"] if is_joint else chain.of_language(lang)["document_topics"]
    )
    parts = assigned.shards("unassigned", lang).map(lambda part: part.filter(pc.field("status") == "hidden topic"))
    hidden = (part.select(_HIDDEN.names).cast(_HIDDEN) for part in parts if len(part))
    return pa.concat_tables([_HIDDEN.empty_table(), *hidden])


def _read_shown(chain: Chain, hidden_ids: pa.Array, file: File) -> pa.Table:
    table = read_stored(chain.project.data, file)
    if len(hidden_ids) and "doc_id" in table.column_names:
        return table.filter(~pc.field("doc_id").isin(hidden_ids))
    return table


def store_report_tables(chain: Chain) -> Output:
    """Add the tables for every model that the corpus's other outputs hold, whichever stage made it."""
    output = chain.report_tables

    def make() -> Summary:
        stored: dict[tuple[str, str, str], list[File]] = defaultdict(list)
        for file in (file for result in chain.results() for file in result.record["files"]):
            stored[file["lang"], file["model"], file["table"]].append(file)
        rows = 0
        for lang in chain.languages:
            models = [model for own, model, table in stored if (own, table) == (lang, "topics")]
            language, hidden = cache(partial(_language, chain, lang)), _hidden_documents(chain, lang)
            read = partial(_read_shown, chain, hidden["doc_id"].combine_chunks())
            if len(hidden):
                output.write("hidden_terms", hidden_terms(language(), hidden["text_hash"].to_numpy()), lang)
            for model in models:
                tables = {name: pa.concat_tables(map(read, stored[lang, model, name])) for name in MODEL_TABLES}
                files = stored[lang, model, "document_topics"] + stored[lang, model, "document_subtopics"]
                for name, table in detail_tables(language(), tables, map(read, files)).items():
                    output.write(name, table, lang, model)
                    rows += len(table)
        return {"rows": rows}

    return build_logged(output, make)


def report_path(project: Project, corpus: str) -> Path:
    return project.folder / "report" / f"{escape(corpus)}.html"


def _opening(path: Location) -> bytes:
    return read_bytes(path, 300)


def _stamp(path: Location, entry: Entry) -> str:
    """It starts with the file's own name, so that a user's copy of a report is not taken for ours."""
    return fingerprint(path.name) + fingerprint(entry, page_code())


def _is_ours(path: Location) -> bool:
    return fingerprint(path.name).encode() in _opening(path)


def _our_reports(project: Project) -> list[Location]:
    """Refuse to go on if another file has the name of a corpus's report."""
    paths = [path for place in {project.folder, project.home} for path in find(place, "report/*.html")]
    ours = list(filter(_is_ours, paths))
    for own in (report_path(project, corpus) for corpus in project.corpora):
        for path in {own, project.copy_of(own)} - set(ours):
            if exists(path) and not any(is_same(path, one) for one in ours):
                raise InputError(f"{path} is not a report that polytopic wrote. Move it, or choose another --out.")
    return ours


def check_reports_are_ours(project: Project) -> None:
    """Refuse corpora whose reports would replace someone's file, or each other."""
    _our_reports(project)
    by_spelling: dict[str, str] = {}
    for corpus in project.corpora:
        other = by_spelling.setdefault(folded(corpus), corpus)
        if other != corpus and is_same(project.folder / ".lock", project.folder / ".LOCK"):
            raise InputError(f"This disk cannot tell the corpora {other!r} and {corpus!r} apart. Rename one.")


def outdated_reports(project: Project) -> dict[Location, str | None]:
    """Return the files that are not as the current revision has them, each with its corpus, or None if it must go."""
    corpora = current_manifest(project)["corpora"]
    places = {project.folder, project.home}
    # What a killed run left half written may quote documents too.
    drafts = (path for place in places for path in find(place, f"report/{DRAFTS}"))
    outdated: dict[Location, str | None] = dict.fromkeys([*_our_reports(project), *drafts])
    for corpus, entry in corpora.items():
        path = report_path(project, corpus)
        if not (path in outdated and _stamp(path, entry).encode() in _opening(path) and is_copied(project, path)):
            outdated[path] = corpus
        else:
            del outdated[path]
        if project.home != project.folder:
            outdated.pop(project.copy_of(path), None)
    return outdated


def write_reports(project: Project) -> list[Path]:
    """Bring the report of each corpus in the warehouse up to date, and delete those of corpora that have left it."""
    with project.lock:
        project.check_owner()
        corpora = current_manifest(project)["corpora"]
        for path, corpus in outdated_reports(project).items():
            if corpus is None:
                remove(path)
                continue
            try:
                with duckdb.connect(project.warehouse, read_only=True) as database:
                    limit_memory(database, [corpora[corpus]])
                    write_bytes(path, page(database, corpus, stamp=_stamp(path, corpora[corpus])).encode())
                publish_copy(project, report_path(project, corpus))
            except duckdb.IOException:
                raise InputError(
                    f"The reports are drawn from {project.warehouse}, which is missing or open for writing. "
                    "Close it, and run again."
                ) from None
    return [report_path(project, corpus) for corpus in corpora]
