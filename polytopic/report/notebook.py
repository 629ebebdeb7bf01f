"""What a notebook shows of a model: a table of its topics, and pages in a frame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from os import PathLike
from pathlib import Path

from polytopic.errors import InputError, suggest

# The height that each chart needs, in pixels. `web/app.js` draws them.
CHARTS = {"topics": 560, "map": 670, "network": 670, "hierarchy": 860, "documents": 690, "terms": 670, "trends": 570}
TOPIC_CHARTS = {"words": 540, "cloud": 520, "graph": 510, "typical": 640}


def chart_height(name: str, topic: int | None, has_dates: bool, has_counts: bool) -> int:
    """Return the height of a chart, or say why it cannot be drawn."""
    heights = CHARTS | TOPIC_CHARTS
    if name not in heights:
        raise InputError(f"There is no chart {name!r}. {suggest(name, heights)}")
    if name in TOPIC_CHARTS and topic is None:
        raise InputError(f"The chart {name!r} shows one topic. Pass its id: chart({name!r}, topic=0).")
    if name == "trends" and not has_dates:
        raise InputError("The chart 'trends' needs dates, one for each fitted text.")
    if name in ("documents", "terms", "words", "graph") and not has_counts:
        raise InputError(f"For the chart {name!r}, a loaded model needs the texts that it was fitted on. Pass texts.")
    return heights[name]


@dataclass(frozen=True)
class Page:
    """A report or a single chart. It shows itself in a notebook, and needs no network there either."""

    html: str = field(repr=False)
    height: int = 800

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{escape(self.html)}" sandbox="allow-scripts allow-downloads" title="Topics" '
            f'style="width: 100%; height: {self.height}px; border: 0"></iframe>'
        )


def html_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers go to the right, and texts stay text: Jupyter would typeset what stands between dollar signs."""

    def cell(value: object, tag: str) -> str:
        text, side = (f"{value:,}", "right") if isinstance(value, int) else (escape(str(value)), "left")
        return f'<{tag} style="text-align: {side}">{text}</{tag}>'

    head = "".join(cell(name, "th") for name in columns)
    body = "".join(f"<tr>{''.join(cell(value, 'td') for value in row)}</tr>" for row in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
