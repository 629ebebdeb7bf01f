"""Writing Dagster's run history without waiting for the disk at every event."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Engine, event


@contextmanager
def written_together(home: Path) -> Iterator[None]:
    """Flush the SQLite files under `home` once, at the end.

    Dagster opens a connection for each event, and SQLite flushes when the last one closes. That takes half of a small
    project's time. This way a power cut can lose the latest events, but cannot damage the files.
    """
    held: set[str] = set()

    def hold_open(connection: object, _record: object) -> None:
        if not isinstance(connection, sqlite3.Connection):
            return
        path = connection.execute("PRAGMA database_list").fetchone()[2]
        if not Path(path).is_relative_to(home.resolve()):
            return
        # If another process has the file locked, this event is only slower.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA synchronous = NORMAL")
            if path not in held:
                held.add(path)
                idle = stack.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
                idle.executescript("PRAGMA journal_mode = WAL; SELECT count(*) FROM sqlite_master")

    with ExitStack() as stack:
        event.listen(Engine, "connect", hold_open)
        stack.callback(event.remove, Engine, "connect", hold_open)
        yield
