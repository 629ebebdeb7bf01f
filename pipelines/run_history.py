"""Writing Dagster's run history without waiting for the disk at every event."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, event


def _file_of(connection: Any) -> str:
    is_sqlite = isinstance(connection, sqlite3.Connection)
    return connection.execute("PRAGMA database_list").fetchone()[2] if is_sqlite else ""


@contextmanager
def written_together(home: Path) -> Iterator[None]:
    """Flush the SQLite files under `home` once, at the end.

    Dagster opens a connection for each event, and SQLite flushes when the last one closes. That takes half of a small
    project's time. This way a power cut can lose the latest events, but cannot damage the files.
    """
    held: set[str] = set()

    def hold_open(connection: Any, _record: object) -> None:
        if not Path(path := _file_of(connection)).is_relative_to(home.resolve()):
            return
        # If another process has the file locked, this event is only slower.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA synchronous = NORMAL")
            if path not in held:
                held.add(path)
                idle = stack.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
                idle.executescript("PRAGMA journal_mode = WAL; SELECT count(*) FROM sqlite_master")

    def tell_watchers(connection: Any, _record: object) -> None:
        """A run's page in the UI looks for new events when the file itself changes."""
        if (path := _file_of(connection)) in held and connection.total_changes:
            os.utime(path)

    with ExitStack() as stack:
        for moment, listener in (("connect", hold_open), ("close", tell_watchers)):
            event.listen(Engine, moment, listener)
            stack.callback(event.remove, Engine, moment, listener)
        yield
