"""What makes a document that has left the sources leave the project folder too."""

from polytopic.store.chain import Chain
from polytopic.store.files import DRAFTS
from polytopic.store.manifests import (
    current_manifest,
    manifest_path,
    records_of,
    remove_stored,
    stamp_path,
    stored_files,
)
from polytopic.store.outputs import Output
from polytopic.store.project import Project


def remove_unused(project: Project) -> None:
    """Delete all that is stored but neither in the current revision nor on its way into the next."""
    with project.alone():
        manifest = current_manifest(project)
        chains = [Chain(project, name) for name in project.corpora]
        outputs = [output for chain in chains for output in chain.outputs() if output.is_complete]
        outputs += [Output.of(project.data, r) for entry in manifest["corpora"].values() for r in records_of(entry)]
        # A damaged fit is made again from the one that it followed.
        outputs += [basis for output in outputs if output.stage == "fit" and (basis := output.basis)]
        files = [file for output in outputs for file in output.record["files"]]
        files += [file for entry in manifest["corpora"].values() for file in entry["history"]]
        used = {project.data / file["path"] for file in files} | {output.record_path for output in outputs}
        used |= {manifest_path(project, manifest["revision"]), stamp_path(project)} | {c.pointer for c in chains}
        project.check_owner()
        remove_stored(project.data, {*stored_files(project.data), *project.folder.glob(DRAFTS)} - used)
