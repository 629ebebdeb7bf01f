"""Languages that fall out of line with the others. The messages hold no word of any document."""

from collections.abc import Iterator, Mapping
from statistics import median

import numpy as np
import pyarrow as pa

from polytopic.arrays import table_of_rows
from polytopic.crosslingual.consistency import Results
from polytopic.crosslingual.documents import STANDARD_ERRORS

_SCHEMA = pa.schema(dict.fromkeys(("lang", "problem", "detail"), pa.string()))
# With many documents any difference is above chance, so each must be large as well.
_LOW_AGREEMENT, _WIDE_GAP = 0.6, 0.1
# Translations should have the same topics, while unrelated texts differ by nature.
_RARE_IN_TRANSLATION, _RARE_TOPIC = 0.75, 0.5
_FEWEST_IDS = 12


def _figures_out_of_line(lang: str, figures: list[dict]) -> Iterator[tuple[str, str]]:
    def rows(metric: str, own: bool = True) -> list[dict]:
        return [f for f in figures if f["metric"] == metric and (lang in (f["lang"], f["other_lang"])) == own]

    shared = max(f["value"] for f in rows("shared_ids"))
    if shared >= _FEWEST_IDS and not rows("ami") and rows("ami", own=False):
        yield "ids", f"{shared:,.0f} ids are another language's too, but their texts are not its translations."
    if own := rows("ami"):
        usual = median([f["value"] for f in rows("ami", own=False)] or [0])
        if all(f["low"] <= 0 or f["high"] < _LOW_AGREEMENT * usual for f in own):
            best = max(f["value"] for f in own)
            yield "agreement", f"Its own topics agree with those of its translations at AMI {best:.2f} at most."
    for metric, problem in (("npmi_gap", "coherence"), ("assigned_share_gap", "coverage")):
        leads = [f["high"] if f["lang"] == lang else -f["low"] for f in rows(metric) if f["low"] is not None]
        if leads and len(leads) == len(rows(metric)) and max(leads) < -_WIDE_GAP:
            yield problem, f"Its {metric.removesuffix('_gap')} is over {-max(leads):.2f} below every other language's."


def _missing_topics(lang: str, joint: Mapping[str, Results], rare: float) -> Iterator[tuple[str, str]]:
    sizes = {one: dict(zip(r.topics.main_ids.tolist(), r.sizes().tolist(), strict=True)) for one, r in joint.items()}
    own = sizes.pop(lang)
    for topic_id in sorted(set.intersection(*map(set, sizes.values()))):
        least = np.min([other[topic_id] / max(sum(other.values()), 1) for other in sizes.values()])
        expected, found = least * sum(own.values()), own.get(topic_id, 0)
        if found < min(rare * expected, expected - STANDARD_ERRORS * np.sqrt(expected)):
            yield (
                "missing topic",
                f"Joint topic {topic_id} has {found:,} documents, where {expected:,.0f} or more are expected.",
            )


def language_warnings(own_figures: pa.Table, joint: Mapping[str, Results]) -> pa.Table:
    """Return lang, problem and detail. `own_figures` is the `language_consistency` of the per-language topics."""
    figures, rows = own_figures.to_pylist(), []
    translated = {f[side] for f in figures if f["metric"] == "ami" for side in ("lang", "other_lang")}
    for lang in joint:
        found = list(_figures_out_of_line(lang, figures))
        # Of two languages that are not translations, neither is the odd one out.
        if translated or len(joint) > 2:
            found += _missing_topics(lang, joint, _RARE_IN_TRANSLATION if lang in translated else _RARE_TOPIC)
        rows += [(lang, *warning) for warning in found]
    return table_of_rows(rows, _SCHEMA)
