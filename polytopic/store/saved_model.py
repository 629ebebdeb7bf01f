"""A saved model: a folder of Parquet tables, and a JSON file that names them. Loading it runs no code."""

import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from polytopic.errors import InputError
from polytopic.locations import is_url
from polytopic.store.files import read_json, read_parquet, write_json, write_parquet

_INDEX = "polytopic-model.json"


def _refuse_url(folder: Path) -> None:
    if is_url(folder):
        raise InputError("Pass a folder on this machine: a saved model's, or a project's whose settings name S3.")


def save_tables(folder: Path, description: dict[str, Any], tables: Mapping[str, pa.Table]) -> None:
    """Write under new names and switch the index last, so that a failed save leaves the earlier model whole."""
    _refuse_url(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but a model is saved as a folder. Choose another path.")
    earlier = read_json(folder / _INDEX)["tables"].values() if (folder / _INDEX).exists() else ()
    files = {name: f"{name}-{uuid.uuid4().hex[:8]}.parquet" for name in tables}
    for name, table in tables.items():
        write_parquet(folder / files[name], table)
    write_json(folder / _INDEX, description | {"tables": files})
    for file in earlier:
        (folder / Path(file).name).unlink(missing_ok=True)


def load_tables(folder: Path) -> tuple[dict[str, Any], dict[str, pa.Table]]:
    _refuse_url(folder)
    if not (folder / _INDEX).exists():
        raise InputError(f"{folder} holds no saved model. Pass the path that TopicModel.save was given.")
    try:
        description = read_json(folder / _INDEX)
        return description, {name: read_parquet(folder / file) for name, file in description["tables"].items()}
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"The model in {folder} is damaged ({error}). Copy or save it again.") from error
