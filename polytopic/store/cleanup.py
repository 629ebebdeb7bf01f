"""What makes a document that has left the sources leave the project folder too."""

from polytopic.store.chain import Chain
from polytopic.store.files import DRAFTS
from polytopic.store.manifests import MANIFESTS, STAGED, current_manifest, manifest_path, records_of, stamp_path
from polytopic.store.outputs import RECORDS, Output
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
        # The user may keep files of their own under `data/`, sources included.
        ours = ["*/corpus=*/**/fingerprint=*/*", f"{RECORDS}/*", f"{STAGED}/*", f"{MANIFESTS}/*"]
        found = {path for pattern in ours for path in project.data.glob(pattern)} | {*project.folder.glob(DRAFTS)}
        for path in found - used:
            if path.is_file():
                path.unlink()
        for folder in sorted(project.data.glob("*/corpus=*/**"), reverse=True):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
