"""`polytopic assign`: the stored topics for the documents of a file. The project stays as it is."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import run_starts
from polytopic.corpus.documents import read_documents
from polytopic.corpus.sources import source_files
from polytopic.corpus.spool import Spool
from polytopic.errors import InputError
from polytopic.locations import Location, is_remote
from polytopic.model import TopicModel
from polytopic.store.manifests import current_manifest
from polytopic.store.project import Project
from polytopic.store.published import Published

_BATCH_ROWS, _BATCH_BYTES = 100_000, 18_000_000


def _would_read(source: Location, path: Location) -> bool:
    """Tell whether a file, folder or glob covers the path, which need not exist yet."""
    if is_remote(source) != is_remote(path):
        return False
    source, path = (Path(os.sep, *one.parts) if is_remote(one) else one.resolve() for one in (source, path))
    if "**" in source.parts:
        return fnmatch(str(path), str(source).replace(f"**{os.sep}", "*"))
    return any(one == source or one.match(str(source)) for one in (path, *path.parents))


def check_destination(project: Project, inputs: Sequence[Location], to: Location) -> None:
    if to.suffix != ".parquet":
        raise InputError(f"{to} would be a Parquet file. Pass a name that ends in .parquet to --to.")
    sources = [path for name in project.corpora for path in project.sources_of(name)]
    if any(_would_read(source, to) for source in (*inputs, *sources)):
        raise InputError(f"{to} is among the files that documents are read from. Pass another path to --to.")


def _models(project: Project, corpus: str, name: str) -> dict[str, TopicModel]:
    files = (file for output in current_manifest(project)["corpora"][corpus]["outputs"] for file in output["files"])
    langs = [file["lang"] for file in files if (file["table"], file["model"]) == ("topics", name)]
    saved = {lang: Published(project, corpus, lang, name).as_saved_model(with_documents=False) for lang in langs}
    return {lang: TopicModel.from_tables(*parts) for lang, parts in saved.items()}


def assigned(
    project: Project, inputs: Sequence[Location], corpus: str | None, model: str | None, **columns: str
) -> pa.Table:
    """Return doc_id, lang, topic_id and weight for each row. The last two are null where it has no topic."""
    published = Published(project, corpus, None, model)
    with project.lock:
        models = _models(project, published.corpus, published.model)
    only = {"lang": next(iter(models))} if len(models) == 1 else {}
    unneeded = {"date_column": "", "label_column": "", "carry": ()}
    settings = project.settings_of(published.corpus).model_copy(update=only | unneeded | columns)
    with TemporaryFile() as file:
        spool = Spool(file)
        documents = read_documents(source_files(inputs, project.folder), settings, spool).table
        topic, weight = np.zeros(len(documents), np.int32), np.zeros(len(documents))
        for lang, fitted in models.items():
            rows = np.flatnonzero(pc.equal(documents["lang"], lang).fill_null(False).to_numpy())
            batches = run_starts(np.arange(len(rows)) // _BATCH_ROWS, np.cumsum(spool.sizes[rows]) // _BATCH_BYTES)
            for batch in np.split(rows, np.flatnonzero(batches))[1:]:
                shares = fitted.transform(list(spool.read(batch.tolist())), langs=[lang] * len(batch))
                topic[batch], weight[batch] = fitted.topic_ids_[shares.argmax(axis=1)], shares.max(axis=1)
    found = {"topic_id": pa.array(topic, mask=weight == 0), "weight": pa.array(weight, mask=weight == 0)}
    return pa.table({"doc_id": documents["doc_id"], "lang": documents["lang"], **found})
