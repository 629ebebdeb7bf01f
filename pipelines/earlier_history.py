"""Run histories of format 1 previewed terms and quoted refused cells. They are cleared of both, once."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from .planner import COMPARE, MODEL, PUBLISH, READ

CLEARED = ".holds-no-words"
_COLUMNS = {"event_logs": "event", "asset_keys": "last_materialization", "asset_check_executions": "evaluation_event"}
_OUR_JOBS = (READ, MODEL, COMPARE, PUBLISH, "update_project", "__ASSET_JOB")
_QUOTING_METADATA = ("preview", "notes")
_REFUSAL = "polytopic.errors.InputError: The reason is no longer stored.\n"


def _cleared(value: Any) -> Any:
    if isinstance(value, list):
        return [_cleared(one) for one in value if not (isinstance(one, dict) and one.get("label") in _QUOTING_METADATA)]
    if not isinstance(value, dict):
        return value
    if value.get("__class__") == "SerializableErrorInfo" and value.get("cls_name") == "InputError":
        return value | {"message": _REFUSAL, "stack": [], "cause": None, "context": None}
    return {key: _cleared(one) for key, one in value.items()}


def _clear(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=60)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        for table in tables & _COLUMNS.keys():
            column = _COLUMNS[table]
            is_ours = " OR ".join(f"{column} LIKE '%\"{job}\"%'" for job in _OUR_JOBS)
            for (row_id,) in database.execute(f"SELECT id FROM {table} WHERE {is_ours}").fetchall():
                (stored,) = database.execute(f"SELECT {column} FROM {table} WHERE id = ?", [row_id]).fetchone()
                if (cleared := _cleared(event := json.loads(stored))) != event:
                    database.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", [json.dumps(cleared), row_id])
        database.commit()
        # The earlier values would stay in the file's free pages and in its log.
        database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def clear_earlier_history(home: Path) -> None:
    if not (home / CLEARED).exists():
        for path in home.glob("history/runs/*.db"):
            _clear(path)
        # Runs that the UI launched printed their events there.
        for path in home.glob("storage/*/compute_logs/*.err"):
            if b"polytopic.errors.InputError" in path.read_bytes():
                path.write_text(_REFUSAL, encoding="utf-8")
        (home / CLEARED).touch()
