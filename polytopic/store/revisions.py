"""Revisions: one manifest, written last, says which outputs are the project's results."""

from pathlib import Path
from typing import Any

from polytopic.errors import InputError
from polytopic.settings import FitSettings
from polytopic.store.chain import Chain
from polytopic.store.files import read_json, write_json
from polytopic.store.outputs import Output
from polytopic.store.project import Project
from polytopic.store.warehouse import build_warehouse

Manifest = dict[str, Any]
_MANIFESTS = "_manifests"


def _manifest_path(project: Project, revision: int) -> Path:
    return project.data / _MANIFESTS / f"{revision:08}.json"


def current_manifest(project: Project) -> Manifest:
    """Return the revision and, by corpus, its `model`, `settings`, `engines` and the records of its `outputs`."""
    paths = sorted((project.data / _MANIFESTS).glob("[0-9]*.json"))
    return read_json(paths[-1]) if paths else {"revision": 0, "corpora": {}}


def publish(project: Project) -> Manifest:
    """Commit each corpus whose stages are complete, keep the last results of the others, and build the warehouse."""
    with project.lock:
        previous, corpora = current_manifest(project), {}
        for name in project.corpora:
            chain = Chain(project, name)
            outputs = list(chain.outputs())
            if outputs and all(output.is_complete for output in outputs):
                corpora[name] = {
                    "model": chain.main_model,
                    "settings": chain.settings.model_dump(mode="json", include=set(FitSettings.model_fields)),
                    "engines": {lang: chain.engine_identity(lang) for lang in chain.languages},
                    "outputs": [output.record for output in outputs],
                }
            elif name in previous["corpora"]:
                corpora[name] = previous["corpora"][name]
        if not corpora:
            raise InputError("No corpus has results yet. Materialise the assets before the warehouse first.")
        changed = corpora != previous["corpora"]
        manifest = {"revision": previous["revision"] + changed, "corpora": corpora}
        project.save_draft()
        build_warehouse(project, manifest)
        if changed:
            write_json(_manifest_path(project, manifest["revision"]), manifest)
        remove_unused(project)
    return manifest


def remove_unused(project: Project) -> None:
    """Delete all under `data/` that is neither in the current revision nor on its way into the next.

    So a document that has left the sources also leaves the folder.
    """
    manifest = current_manifest(project)
    chains = [Chain(project, name) for name in project.corpora]
    outputs = [output for chain in chains for output in chain.outputs()]
    outputs += [
        Output(project.data, record["stage"], record["corpus"], record["lang"], record["fingerprint"])
        for corpus in manifest["corpora"].values()
        for record in corpus["outputs"]
    ]
    folders = {f"fingerprint={output.fingerprint}" for output in outputs}
    files = {_manifest_path(project, manifest["revision"])}
    files |= {output.record_path for output in outputs} | {chain.pointer for chain in chains}
    ours = [*project.data.glob("*/corpus=*/**/fingerprint=*/*"), *project.data.glob("_*/*.json")]
    for path in ours:
        if path not in files and path.parent.name not in folders:
            path.unlink()
    for folder in sorted(project.data.glob("*/corpus=*/**"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
