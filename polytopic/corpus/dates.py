"""Dates as people write them, to timestamps in UTC."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
import regex
from babel import Locale, localedata
from dateutil import parser

from polytopic.errors import InputError
from polytopic.languages import supported_languages
from polytopic.settings import ReadSettings

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]| (?=\d+ \d{4})) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_PLACE = re.compile(r"[ []([A-Z][a-z]+/[A-Z][A-Za-z_/]+)\]?$")
_REWRITES = [
    # dateutil reads GMT+2 the POSIX way, as two hours behind. Beside an offset, a zone's name adds nothing.
    (regex.compile(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)$|(?<=:\d\d ?[+-][\d:]{4,5}) [A-Z]+$"), ""),
    (regex.compile(r"(?<=\d{4},? (?:um )?\d\d?)\.(?=\d\d\b)"), ":"),
    # The "a" of "a las 9" would be a.m., and "mar" before a whole date is a Tuesday.
    (regex.compile(r"(?i)\b(?:à|a las?)\b|^mar\b[.,]*(?= \d+ (?!\d))"), " "),
]
_WORD = regex.compile(r"[\p{L}\p{M}]+\.?")
_ZONE_HOURS = {
    "UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "IST": 5.5,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "WET": 0, "WEST": 1, "EET": 2, "EEST": 3, "SGT": 8, "JST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip
_BATCH_ROWS = 20_000
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def _plain(word: str) -> str:
    """Drop accents and nasal signs, which people type or leave out."""
    return re.sub("[\u0300-\u036f.ं]|म्", "", unicodedata.normalize("NFD", word.lower()))


@cache
def _in_english() -> dict[str, str]:
    """Month names in English, and weekdays and the words that stand between the parts of a date as nothing."""
    fillers, months = ["de", "del", "alle", "ore", "um", "uhr", "er"], {"mrz": "March"}
    for locale in map(Locale, filter(localedata.exists, supported_languages())):
        for width in ("wide", "abbreviated"):
            fillers += locale.days["format"][width].values()
            for month, name in locale.months["format"][width].items():
                months[_plain(name)] = Locale("en").months["format"]["wide"][month]
    return dict.fromkeys(map(_plain, fillers), " ") | months


def _zone(name: str | None, offset: int | None) -> int | None:
    return int(_ZONE_HOURS[name] * 3600) if name and offset is None else offset


def _rewritten(value: str) -> str:
    for pattern, replacement in _REWRITES:
        value = pattern.sub(replacement, value)
    return _WORD.sub(lambda word: _in_english().get(_plain(word[0]), word[0]), value)


def _parse(value: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", value):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(value.replace(",", ".")) * 86400))
    if unix := re.fullmatch(r"(\d{9,10})(\.\d+)?|(1\d{9})(\d{3}){1,3}", value):
        return datetime.fromtimestamp(int(unix[1] or unix[3]), UTC)
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        if value.isdigit() and len(value) not in (4, 12, 14):
            raise
    if place := _PLACE.search(value):
        moment = _parse(value[: place.start()], day_first)
        return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(place[1]))
    day_first = day_first and bool(_DAY_AND_MONTH.search(value))
    moment = parser.parse(_rewritten(value), default=datetime.min, dayfirst=day_first, tzinfos=_zone)
    if moment.year == datetime.min.year:
        raise ValueError("no year")
    return moment


def _moment(value: str, day_first: bool) -> datetime | None:
    try:
        moment = _parse(value, day_first)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, ArithmeticError, KeyError, OSError):
        return None


def _is_day_first(values: Iterable[str], settings: ReadSettings) -> bool:
    """Settle the order once for the column, so that no date is swapped on its own."""
    examples: dict[str, str] = {}
    for match in filter(None, map(_DAY_AND_MONTH.search, values)):
        first, second = int(match[1]), int(match[3])
        if first != second and 1 <= min(first, second) <= 12 and max(first, second) <= 31:
            unclear = "dotted" if match[2] == "." else "unclear"
            examples.setdefault("day-first" if first > 12 else "month-first" if second > 12 else unclear, match[0])
    column = f"The column {settings.date_column or 'date'!r}"
    orders = sorted({"day-first", "month-first"} & {*examples, settings.date_order})
    if len(orders) > 1:
        evidence = " and ".join(f"{examples.get(order, '--date-order')} is {order}" for order in orders)
        raise InputError(
            f"{column} has no one order: {evidence}. Correct that, or write dates as 2025-09-25.", examples.values()
        )
    if not orders and "unclear" in examples:
        raise InputError(
            f"{column} does not show whether {examples['unclear']} has the day or the month first. "
            "Pass --date-order day-first or --date-order month-first.",
            examples.values(),
        )
    return orders != ["month-first"]


def parse_dates(column: pa.ChunkedArray, settings: ReadSettings) -> pa.ChunkedArray:
    """Return timestamps, with null for a value that is no date."""
    distinct = pc.unique(column).drop_null()

    def values() -> Iterator[str]:
        for start in range(0, len(distinct), _BATCH_ROWS):
            yield from (value.strip() if len(value) < 100 else "" for value in distinct[start:][:_BATCH_ROWS].tolist())

    day_first = _is_day_first(values(), settings)
    moments = pa.array((_moment(value, day_first) for value in values()), pa.timestamp("us"))
    return pc.take(moments, pc.index_in(column, distinct))
