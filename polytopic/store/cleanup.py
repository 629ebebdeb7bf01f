"""What makes a document that has left the sources leave the project folder too."""

import shutil
from collections.abc import Iterable, Set

from polytopic.locations import Location, folded, is_same
from polytopic.store.chain import Chain
from polytopic.store.files import DRAFTS
from polytopic.store.manifests import (
    Manifest,
    current_manifest,
    manifest_path,
    records_of,
    remove_stored,
    stamp_path,
    stored_files,
)
from polytopic.store.outputs import Output
from polytopic.store.pending import pending_documents, pending_path
from polytopic.store.project import Project


def _pending(project: Project, manifest: Manifest) -> list[Output]:
    """Return the kept documents that wait to be published, unless the user has turned `keep_earlier` off."""
    dropping = {
        name
        for name, settings in project.corpora.items()
        if "keep_earlier" in settings.model_fields_set and not settings.keep_earlier
    }
    names = {*project.corpora, *manifest["corpora"]} - dropping
    return list(filter(None, (pending_documents(project, name, manifest["corpora"].get(name)) for name in names)))


def _others(found: Iterable[Location], used: Set[Location]) -> list[Location]:
    """A disk that ignores case may list a file that is in use under another spelling."""
    by_spelling = {folded(path): path for path in used}
    return [
        path
        for path in found
        if path not in used and not ((alike := by_spelling.get(folded(path))) and is_same(path, alike))
    ]


def remove_unused(project: Project) -> None:
    """Delete all that is stored but neither in the current revision nor on its way into the next."""
    with project.alone():
        manifest = current_manifest(project)
        chains = [Chain(project, name) for name in project.corpora]
        outputs = [output for chain in chains for output in chain.outputs() if output.is_complete]
        outputs += [Output.of(project.data, r) for entry in manifest["corpora"].values() for r in records_of(entry)]
        pending = _pending(project, manifest)
        outputs += pending
        outputs += [output.spare for output in outputs if output.stage == "fit" and output.spare.is_complete]
        files = [file for output in outputs for file in output.record["files"]]
        files += [file for entry in manifest["corpora"].values() for file in entry["history"]]
        used = {project.data / file["path"] for file in files} | {output.record_path for output in outputs}
        used |= {manifest_path(project, manifest["revision"]), stamp_path(project)} | {c.pointer for c in chains}
        used |= {pending_path(project, documents.corpus) for documents in pending}
        project.check_owner()
        remove_stored(project.data, _others(stored_files(project.data), used))
        # A killed run can leave folders too: a source's copy, or what DuckDB had spilled to disk.
        for draft in project.folder.glob(DRAFTS):
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
