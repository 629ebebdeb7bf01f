"""Replacing `warehouse.duckdb` safely: it may be someone else's file, and a program may have it open for writing.

DuckDB finds a database's write-ahead log by name. A connection to a replaced file would write its log beside the new
one, on whose rows the next reader would replay it. So while such a connection may exist, the log's name is a link
that leads nowhere: its writes fail, and readers see no log.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

import duckdb

from polytopic.errors import InputError
from polytopic.store.manifests import manifest_in
from polytopic.store.project import Project

_LINK_TARGET = "replaced-while-open-in-process-{}/log"
_OUR_TABLES = "SELECT format_version, main_model FROM revision, corpora LIMIT 0"


def check_warehouse_is_ours(project: Project) -> None:
    """One that is damaged or locked cannot be read, and counts as ours if the folder is a project's."""
    if not project.warehouse.exists():
        return
    try:
        with duckdb.connect(project.warehouse, read_only=True) as database:
            database.execute(_OUR_TABLES)
        return
    except (duckdb.CatalogException, duckdb.BinderException):
        pass
    except duckdb.Error:
        if manifest_in(project.data)["revision"]:
            return
    raise InputError(f"{project.warehouse} is not a file that polytopic wrote. Move it, or choose another --out.")


def _log(project: Project) -> Path:
    return project.warehouse.with_suffix(".duckdb.wal")


def has_log(project: Project) -> bool:
    """Tell whether readers would see changes that someone has made to the warehouse."""
    return _log(project).exists()


def _writer(project: Project) -> int | None:
    """Return the id of the process that has the warehouse open for writing, which is 0 if DuckDB does not tell."""
    try:
        duckdb.connect(project.warehouse, read_only=True).close()
    except duckdb.ConnectionException:
        return os.getpid()
    except duckdb.Error as error:
        if "Could not set lock" in str(error):
            return int(found[1]) if (found := re.search(r"\(PID ([0-9]+)\)", str(error))) else 0
    return None


def _shut_out(project: Project) -> list[int]:
    log = _log(project)
    return list(map(int, re.findall("[0-9]+", str(log.readlink())))) if log.is_symlink() else []


def shut_out_writer(project: Project) -> None:
    """Call it just before the file is replaced."""
    writers = _shut_out(project)
    if (writer := _writer(project)) is not None:
        writers.append(writer)
    _log(project).unlink(missing_ok=True)
    if writers:
        # On a disk without links, the next run finds the log and builds the warehouse again.
        with suppress(OSError):
            _log(project).symlink_to(_LINK_TARGET.format("-".join(map(str, sorted(set(writers))))))


def _is_running(process_id: int) -> bool:
    if not process_id or os.name != "posix":
        return False
    try:
        with suppress(PermissionError):
            os.kill(process_id, 0)
    except ProcessLookupError:
        return False
    return True


def readmit_writers(project: Project) -> None:
    """Let the warehouse be written to again, once the processes that had an earlier file open have ended."""
    if (writers := _shut_out(project)) and not any(map(_is_running, writers)):
        _log(project).unlink()
