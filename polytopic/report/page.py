"""One HTML file from a warehouse: the data, our scripts and styles, and plotly.js."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import cache
from hashlib import sha256
from html import escape
from importlib.metadata import distribution
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

from polytopic.report.hiding import without_hidden
from polytopic.report.masking import masked, masked_id

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_FOLDER = Path(__file__).parent
# In this order: each script uses those before it.
_SCRIPTS = (
    "data",
    "elements",
    "plots",
    "cloud",
    "words",
    "maps",
    "trends",
    "revisions",
    "rules",
    "topic",
    "overview",
    "languages",
    "methods",
    "search",
    "app",
)


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


@cache
def page_code() -> list[str]:
    """Return what a page depends on besides its data."""
    files = sorted([*_FOLDER.glob("*.*"), *_FOLDER.glob("web/*")])
    return [distribution("plotly").version, *(sha256(path.read_bytes()).hexdigest() for path in files)]


@cache
def _plotly() -> tuple[str, bytes]:
    """Return plotly.js compressed to a third, for the page to inflate, and as it is. Importing plotly is slow."""
    source = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))).read_bytes()
    return b64encode(gzip.compress(source, 5, mtime=0)).decode(), source


def _without_repeats(rows: list[tuple]) -> Iterator[tuple]:
    """Leave out the values at the start of a row that the row before has too."""
    for before, row in zip([(), *rows], rows, strict=False):
        same = 0
        while before and same < len(row) and before[same] == row[same]:
            same += 1
        yield row[same:]


def report_tables(database: "DuckDBPyConnection", corpus: str) -> dict[str, dict[str, list]]:
    """Run the queries of `queries.sql`, each under the name on its first line."""
    tables: dict[str, dict[str, list]] = {}
    for query in _read("queries.sql").split("-- name: ")[1:]:
        name, sql = query.split("\n", 1)
        result = database.execute(sql, {"corpus": corpus})
        tables[name] = {"columns": [column[0] for column in result.description], "rows": result.fetchall()}
    without_hidden(database, corpus, tables)
    # Addresses or numbers in a column, or as ids, would undo the masking of the excerpts.
    value = tables["spread"]["columns"].index("value")
    tables["spread"]["rows"] = [row for row in tables["spread"]["rows"] if masked(row[value]) == row[value]]
    for table in (tables["typical"], tables["documents"]):
        at = table["columns"].index("doc_id")
        table["rows"] = [(*row[:at], masked_id(row[at]), *row[at + 1 :]) for row in table["rows"]]
    return tables


def page(database: "DuckDBPyConnection", corpus: str, only: Mapping[str, Any] | None = None, stamp: str = "") -> str:
    """Return the report of a corpus or, with `only`, one chart: its name as `chart`, and `topic` and `lang`."""
    tables = report_tables(database, corpus)
    if only:
        # Whoever sends a chart sends no excerpt but those that it shows.
        shown = only["topic"] if only["chart"] == "typical" else None
        tables["typical"]["rows"] = [row for row in tables["typical"]["rows"] if row[2] == shown]
    for table in tables.values():
        table["rows"] = list(_without_repeats(table["rows"]))
    data = {"corpus": corpus, "only": only, "tables": tables}
    script = "\n".join(['"use strict";', *(_read(f"web/{name}.js") for name in _SCRIPTS)])
    packed, plotly = _plotly()
    digests = (b64encode(sha256(source).digest()).decode() for source in (script.encode(), plotly))
    return Template(_read("web/page.html")).substitute(
        stamp=stamp,
        title=escape(corpus),
        allowed_scripts=" ".join(f"'sha256-{digest}'" for digest in digests),
        style=_read("web/style.css"),
        # Without a "<", no text can end the element that holds it.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        plotly=packed,
        script=script,
    )
