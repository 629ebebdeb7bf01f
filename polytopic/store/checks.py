"""What may be wrong with a corpus's new results, beside its last."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from polytopic.corpus.documents import UNUSABLE
from polytopic.settings.nightly import Check
from polytopic.store.chain import Chain
from polytopic.store.editing import edits_without_heir
from polytopic.store.files import is_intact, read_parquet
from polytopic.store.outputs import Output, Summary
from polytopic.store.stages import without_topics

CHECKS: dict[Check, str] = {
    "empty_language": "Every language that has documents has topics.",
    "skipped_documents": "The share of documents that cannot be used has not jumped.",
    "coherence": "The topics' mean NPMI has not fallen far.",
    "churn": "Most earlier documents have kept their main topic.",
    "drift": "The new documents of a frozen corpus fit its topics.",
    "edits": "Every edit has a topic that follows it.",
}
# A small export may have a few bad rows by chance.
_FEWEST_SKIPPED = 5


class Finding(NamedTuple):
    check: Check
    message: str
    blocks: bool


def _skipped_share(summary: Summary) -> float:
    return sum(summary["statuses"].get(status, 0) for status in UNUSABLE) / summary["documents"]


def _skipped(chain: Chain, last: Summary) -> str | None:
    """Kept documents would water down a bad export, so it is judged by its own rows."""
    now, then, export = _skipped_share(chain.documents.summary), _skipped_share(last), chain.documents.summary["export"]
    if chain.settings.keep_earlier:
        if export["withheld_share"]:
            return f"has empty rows that would remove {export['withheld_share']:.0%} of its documents."
        if export["skipped"] < _FEWEST_SKIPPED:
            return None
        now = export["skipped"] / export["rows"]
        if before := last.get("export"):
            then = before["skipped"] / max(before["rows"], 1)
    if now - then > chain.settings.checks.skipped_documents:
        return f"has {now:.0%} empty, unreadable or unsupported rows in its sources, up from {then:.0%}."
    return None


def _rows(outputs: Sequence[Output], name: str, wanted: pc.Expression, *columns: str) -> dict[str, pa.Table]:
    """Return a table's rows for each language and model, as they are before the user's edits."""
    parts = defaultdict(list)
    for output in outputs:
        table = output.as_fitted(name)
        for file in output.record["files"]:
            if file["table"] == table and is_intact(output.data, file):
                part = read_parquet(output.data / file["path"]).filter(wanted).select(columns)
                parts[f"{file['lang']}, {file['model']}"].append(part)
    return {where: pa.concat_tables(of_place) for where, of_place in parts.items()}


def _main_topics(outputs: Sequence[Output]) -> dict[str, pa.Table]:
    return _rows(outputs, "document_topics", pc.field("rank") == 1, "doc_id", "topic_id")


def _figures(outputs: Sequence[Output], metric: str) -> dict[str, float]:
    rows = _rows(outputs, "topic_metrics", pc.field("topic_id").is_null() & (pc.field("metric") == metric), "value")
    return {where: table["value"][0].as_py() for where, table in rows.items() if len(table)}


def _faults(chain: Chain, outputs: Sequence[Output]) -> Iterator[tuple[Check, str]]:
    limits, last = chain.settings.checks, chain.last_outputs
    for output, reason in without_topics(outputs):
        where = ", ".join(filter(None, (output.lang, output.method)))
        yield "empty_language", f"({where}) has documents but no topics. {reason}"
    for message in edits_without_heir(chain, outputs):
        yield "edits", message
    for where, drift in _figures(outputs, "drift").items():
        if drift > limits.drift:
            yield "drift", f"({where}) has drift {drift:.2f}. To retrain, set frozen = false."
    if (documents := chain.last("documents", None)) and (fault := _skipped(chain, documents.summary)):
        yield "skipped_documents", fault
    before = _figures(last, "npmi")
    for where, npmi in _figures(outputs, "npmi").items():
        if before.get(where, npmi) - npmi > limits.coherence:
            yield "coherence", f"({where}) has NPMI {npmi:.2f}, down from {before[where]:.2f}."
    earlier = _main_topics(last)
    if chain.published and (was := chain.published["model"]) != (main_model := chain.main_model):
        # Readers of `current_topics` see one model's ids give way to the other's.
        earlier |= {
            f"{lang}, {main_model}": rows for lang in chain.languages if (rows := earlier.get(f"{lang}, {was}"))
        }
    for where, main in _main_topics(outputs if earlier else ()).items():
        then_main = earlier.get(where, main[:0])
        topic_before = then_main["topic_id"].take(pc.index_in(main["doc_id"], then_main["doc_id"].combine_chunks()))
        if (churn := pc.mean(pc.not_equal(main["topic_id"], topic_before)).as_py() or 0) > limits.churn:
            yield "churn", f"({where}) has {churn:.0%} of its earlier documents under another topic."


def findings_of(chain: Chain, outputs: Sequence[Output]) -> list[Finding]:
    blocking = () if chain.project.forced else chain.settings.checks.blocking
    return [Finding(check, f"{chain.corpus} {fault}", check in blocking) for check, fault in _faults(chain, outputs)]
