"""Revisions: one manifest commits the project's results, and the warehouse is built from it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from polytopic.errors import InputError
from polytopic.settings import FitSettings
from polytopic.store.anchors import store_anchors
from polytopic.store.chain import Chain, code_digest
from polytopic.store.checks import Finding, findings_of
from polytopic.store.cleanup import remove_unused
from polytopic.store.comparison import current_comparisons
from polytopic.store.edit_scopes import edits_digest
from polytopic.store.files import DamagedError, digest, is_intact, read_json, replacing, write_json
from polytopic.store.forgetting import history_without_removed
from polytopic.store.history import lineage_of, repaired, retained, snapshot
from polytopic.store.manifests import Entry, Manifest, current_manifest, manifest_path, stamp_path
from polytopic.store.outputs import Output, fingerprint
from polytopic.store.pending import pending_documents
from polytopic.store.project import Project
from polytopic.store.storage import is_copied, publish_copy
from polytopic.store.warehouse import filled_warehouse, insert, load
from polytopic.store.warehouse_file import check_warehouse_is_ours, has_log, shut_out_writer


class Publication(NamedTuple):
    manifest: Manifest
    findings: list[Finding]
    """Of the published corpora, and of those that a blocking finding held back."""


def _identity(entry: Entry | None) -> object:
    return entry and ([record["fingerprint"] for record in entry["outputs"]], entry["trend_period"], entry.get("edits"))


def _candidate(chain: Chain) -> Entry | None:
    """Return the corpus's entry if all its stages are complete."""
    outputs = list(chain.outputs())
    if not outputs or not all(output.is_complete for output in outputs):
        return None
    last = chain.published or {"revision": 0, "next_ids": {}, "history": [], "findings": []}
    return last | {
        "model": chain.main_model,
        "settings": chain.listed.model_dump(mode="json", include=set(FitSettings.model_fields)),
        "engines": {lang: chain.engine_identity(lang) for lang in chain.languages},
        "trend_period": chain.settings.trend_period,
        "edits": edits_digest(chain.edits.by_scope),
        "leading_scopes": chain.edits.leading,
        "outputs": [output.record for output in outputs],
        "comparisons": current_comparisons(chain),
        "next_ids": last["next_ids"] | {o.scope: o.summary["ids"]["next"] for o in outputs if "ids" in o.summary},
        "history": retained(last["history"], chain.settings.keep_revisions),
    }


def _stamp(project: Project, manifest: Manifest) -> dict[str, str]:
    return {"made_from": fingerprint(manifest, code_digest("store")), "digest": digest(project.warehouse)}


def _is_built(project: Project, manifest: Manifest) -> bool:
    history = (file for entry in manifest["corpora"].values() for file in entry["history"])
    with suppress(FileNotFoundError, DamagedError):
        is_current = read_json(stamp_path(project)) == _stamp(project, manifest) and not has_log(project)
        return is_current and all(is_intact(project.data, file) for file in history)
    return False


def is_published(project: Project) -> bool:
    """Tell whether `publish` would change nothing."""
    manifest = current_manifest(project)
    corpora = {
        name: _candidate(chain) or chain.published for name in project.corpora for chain in [Chain(project, name)]
    }
    is_committed = {name: entry for name, entry in corpora.items() if entry} == manifest["corpora"]
    return is_committed and _is_built(project, manifest) and is_copied(project, project.warehouse)


def _commit(project: Project, manifest: Manifest, previous: Manifest) -> None:
    """The manifest goes first: ids that a reader has seen in the warehouse must never be given out again."""
    check_warehouse_is_ours(project)
    for entry in manifest["corpora"].values():
        for fit in (Output.of(project.data, record) for record in entry["outputs"] if record["stage"] == "fit"):
            if fit.is_complete:
                (spare := fit.spare).build(partial(spare.copy_all, fit))
    with replacing(project.warehouse) as draft:
        with filled_warehouse(project, manifest, draft) as database:
            for corpus, entry in manifest["corpora"].items():
                history = repaired(project, corpus, entry["history"])
                load(database, project, corpus, [file for file in history if file["table"] == "topic_lineage"])
                if entry["revision"] > previous["revision"]:
                    lineage = lineage_of(project, entry, previous["corpora"].get(corpus))
                    insert(database, "topic_lineage", lineage, {"corpus": corpus})
                    history = history_without_removed(Chain(project, corpus), history, entry["revision"])
                    history += snapshot(project, database, corpus, entry["revision"])
                entry["history"] = retained(history, project.settings_of(corpus).keep_revisions)
                load(database, project, corpus, [file for file in entry["history"] if file["table"] != "topic_lineage"])
        project.check_owner()
        project.save_draft()
        if manifest != previous:
            write_json(manifest_path(project, manifest["revision"]), manifest)
        if project.marker:
            project.mark(has_results=True)
        shut_out_writer(project)
    write_json(stamp_path(project), _stamp(project, manifest))


def _refuse_loss_of_kept(project: Project, previous: Manifest) -> None:
    """A slip in a corpus's name must not delete documents of which the project has the only copy."""
    for name, entry in previous["corpora"].items():
        has_kept = any(record["plan"].get("keeps") for record in entry["outputs"])
        if (has_kept or pending_documents(project, name, entry)) and name not in project.corpora and not project.forced:
            raise InputError(
                f"{project.settings_path} no longer lists {name}, whose earlier documents only this project holds. "
                "List it again, or pass --force to delete them."
            )


def publish(project: Project) -> Publication:
    """Commit each corpus that is complete and passes its blocking checks, and keep the last results of the others."""
    with project.alone():
        project.check_owner()
        previous, corpora = current_manifest(project), {}
        _refuse_loss_of_kept(project, previous)
        held: list[Finding] = []
        for name in project.corpora:
            chain = Chain(project, name)
            entry = _candidate(chain)
            if entry and _identity(entry) != _identity(chain.published):
                findings = findings_of(chain, list(chain.outputs()))
                entry |= {"revision": previous["revision"] + 1, "findings": list(map(list, findings))}
                if blocking := [finding for finding in findings if finding.blocks]:
                    held, entry = held + blocking, None
                else:
                    entry["anchors"] = store_anchors(chain, list(chain.outputs()))
            if kept := entry or chain.published:
                corpora[name] = kept
        if not corpora and not held:
            raise InputError("No corpus has results yet. Materialise the assets before the warehouse first.")
        is_new = corpora.keys() != previous["corpora"].keys() or any(
            entry["revision"] > previous["revision"] for entry in corpora.values()
        )
        manifest = {"revision": previous["revision"] + is_new, "corpora": corpora}
        if corpora and (manifest != previous or not _is_built(project, manifest)):
            _commit(project, manifest, previous)
        if corpora:
            publish_copy(project, project.warehouse)
        remove_unused(project)
    return Publication(manifest, held + published_findings(manifest))


def publish_comparisons(project: Project, corpus: str, comparisons: Sequence[Output]) -> None:
    """Put each in place of its language's last. No topic changes, so the revision stays the same."""
    previous, manifest = current_manifest(project), current_manifest(project)
    entry, langs = manifest["corpora"][corpus], {comparison.lang for comparison in comparisons}
    others = [record for record in entry.get("comparisons", ()) if record["lang"] not in langs]
    entry["comparisons"] = others + [comparison.record for comparison in comparisons]
    _commit(project, manifest, previous)
    publish_copy(project, project.warehouse)
    remove_unused(project)


def published_findings(manifest: Manifest) -> list[Finding]:
    return [Finding(*finding) for entry in manifest["corpora"].values() for finding in entry["findings"]]
