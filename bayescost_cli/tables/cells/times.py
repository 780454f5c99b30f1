"""Dates and times as people type them, and the periods that rows are grouped by.

A time is taken as written. Its zone is read apart, for comparing it with another that has one.
"""

import math
import re
from datetime import date
from enum import StrEnum
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats, Indices, distinct
from bayescost_cli.core.errors import quoted, quoted_cell
from bayescost_cli.tables import arrow

SECONDS_A_DAY = 86_400


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


class Period(StrEnum):
    """The names of periods sort in time order."""

    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


_UNITS = {Period.HOUR: "h", Period.DAY: "D", Period.WEEK: "D", Period.MONTH: "M"}
_DAYS_SINCE_MONDAY = 3  # on 1970-01-01
_EPOCH = date(1970, 1, 1).toordinal()
_FIRST_SHORT_YEAR = 1969  # as in POSIX
_LONGEST = 80  # characters of a date and time
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], *(["sept"] if number == 9 else []))
}

_ZONE = r"(?P<zone>(?:z|utc|gmt)?\s*(?:[+-]\d\d(?::?\d\d)?)?(?:\s+utc)?)"
_CLOCK = (
    r"(?:t|:|,?\s+(?:at\s+)?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    "[\\s\u202f]*"
    r"(?:(?P<half>[ap])\.?m\.?)?\s*" + _ZONE
)
_TIME = rf"^(?P<day>.*?)(?:{_CLOCK})?$"
_SHORT_ISO_CLOCK = r"^(\d{4}-?\d\d-?\d\d)t(\d\d)(\d\d)?(\d\d)?([z+-].*)?$"
_YEAR_AFTER_CLOCK = r"^([a-z, ]+ \d\d?)( \d\d?:\d\d.*) (\d{4})$"  # as `date` prints it

_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_ISO_COMPACT_OR_WEEK = re.compile(r"\d{8}|\d{4}-?w\d\d(?:-?\d)?")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?|[a-z]+)(?:\2(\d\d?))?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_DAY, _NAME, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]+)\.?", r"(?P<year>\d{4}|\d\d)"
_NAMED = [
    re.compile(rf"{_DAY}[-/ ]*{_NAME}[-/, ]*{_YEAR}"),
    re.compile(rf"{_NAME}[-/ ]*{_DAY}[-/, ]+{_YEAR}"),
    re.compile(rf"{_NAME}[-/, ]+(?P<year>\d{{4}})"),
]


def read_times(texts: pa.Array, order: DateOrder | None = None) -> Floats:
    """Seconds since 1970, or NaN where a text is no time. A month or a week stands for its start."""
    try:
        micros = pc.cast(texts, pa.timestamp("us")).view(pa.int64())
        return arrow.to_floats(pc.cast(micros, pa.float64(), safe=False)) / 1e6
    except pa.ArrowInvalid:  # some text is not plain ISO 8601
        parts = _parts(texts)
    days, positions = arrow.distinct(parts["day"])
    midnights = np.array([_day_number(day, order) for day in days], np.float64) * SECONDS_A_DAY
    times: Floats = midnights[positions] + _seconds_of_day(parts)
    return times


def read_offsets(texts: pa.Array) -> Floats:
    """Give each time's seconds east of UTC, or NaN where it states none."""
    zones, positions = arrow.distinct(_parts(texts)["zone"])
    return np.array([_offset(zone) for zone in zones], np.float64)[positions]


def in_zone(seconds: Floats, offsets: Floats, zone: float) -> Floats:
    """Move the times that state an offset to the clock of this zone."""
    return np.where(np.isnan(offsets), seconds, seconds + (zone - offsets))


def read_time(text: str, zone: float | None) -> float:
    seconds = read_times(texts := arrow.from_texts([text]))
    return float((seconds if zone is None else in_zone(seconds, read_offsets(texts), zone))[0])


def _offset(zone: str) -> float:
    if found := re.search(r"([+-])(\d\d):?(\d\d)?", zone):
        return int(found[1] + "60") * (60 * int(found[2]) + int(found[3] or 0))
    return 0 if zone.strip() else math.nan


def complaint(text: str, order: DateOrder | None) -> tuple[str, str]:
    """Why this is no time, and the cure."""
    found = re.match(_TIME, text.strip().lower()[:_LONGEST])  # not by Arrow: --rejects asks for each bad row
    day = found["day"] if found else ""
    orders = [each for each in (None, *DateOrder) if not math.isnan(_day_number(day, each))]
    if order is None and orders and None not in orders:
        hint = "pass --dates dmy if the day comes first, --dates mdy if the month does"
        return f"{quoted(text)} does not show which part is the day, the month or the century", hint
    read_as = f" in the order {order}" if order and _YEAR_LAST.match(text.strip()) else ""
    hint = "write it as in 2026-03-02 or 2026-03-02 14:30"
    return f"{quoted_cell(text)} is not a date or time{read_as}", hint


def _parts(texts: pa.Array) -> dict[str, pa.Array]:
    texts = pc.replace_substring_regex(pc.utf8_lower(arrow.trim(texts)), _YEAR_AFTER_CLOCK, r"\1 \3\2")
    is_short = pc.match_substring_regex(texts, _SHORT_ISO_CLOCK)
    texts = arrow.rewrite(texts, is_short, _with_colons)
    found = pc.extract_regex(texts, "(?s)" + _TIME)
    return {field.name: found.field(field.name) for field in found.type}


def _with_colons(text: str) -> str:
    day, hour, minute, second, zone = re.findall(_SHORT_ISO_CLOCK, text)[0]
    return f"{day}t{hour}:{minute or '00'}:{second or '00'}{zone}"


def _seconds_of_day(parts: dict[str, pa.Array]) -> Floats:
    hour, minute, second = (
        arrow.to_floats(pc.cast(arrow.join("0", pc.replace_substring(parts[name], ",", ".")), pa.float64()))
        for name in ("hour", "minute", "second")
    )
    is_am, is_pm = (arrow.to_mask(pc.equal(parts["half"], arrow.scalar(half))) for half in "ap")
    has_half = is_am | is_pm
    is_valid = (hour < np.where(has_half, 13, 24)) & (minute < 60) & (second < 61)
    hour = np.where(has_half, hour % 12 + 12 * is_pm, hour)
    leap_free = np.where(second < 60, second, 59)
    return np.where(is_valid, (hour * 60 + minute) * 60 + leap_free, np.nan)


@lru_cache(maxsize=1 << 14)
def _day_number(text: str, order: DateOrder | None) -> float:
    try:
        return _day(_WEEKDAY.sub("", text), order).toordinal() - _EPOCH
    except (ValueError, KeyError):
        return np.nan


def _day(text: str, order: DateOrder | None) -> date:
    if _ISO_COMPACT_OR_WEEK.fullmatch(text):
        return date.fromisoformat(text.upper())
    # 2026.3 is more likely a number than a month.
    if (found := _YEAR_FIRST.fullmatch(text)) and (found[4] or found[2] != "."):
        month = int(found[3]) if found[3].isdigit() else _MONTH_NUMBERS[found[3]]
        return date(int(found[1]), month, int(found[4] or 1))
    # 13/3 could only be one day, but reading it would leave the first twelve days of each month bad.
    if (found := _YEAR_LAST.fullmatch(text)) and (order or found[2] == "."):
        day, month = map(int, found.group(3, 1) if order is DateOrder.MDY else found.group(1, 3))
        return date(_year(found[4], order), month, day)
    for pattern in _NAMED:
        if found := pattern.fullmatch(text):
            day = int(found.groupdict().get("day", 1))
            return date(_year(found["year"], order), _MONTH_NUMBERS[found["month"]], day)
    raise ValueError(text)


def _year(digits: str, order: DateOrder | None) -> int:
    if len(digits) == 4:
        return int(digits)
    if order is None:  # any of the three parts might be the year
        raise ValueError(digits)
    return _FIRST_SHORT_YEAR + (int(digits) - _FIRST_SHORT_YEAR) % 100


def split_key(text: str) -> tuple[str, Period | None]:
    """`ts:day` as a column's name and a period."""
    name, _, suffix = text.rpartition(":")
    if name and suffix.strip().lower() in list(Period):
        return name, Period(suffix.strip().lower())
    return text, None


def name_periods(seconds: Floats, period: Period) -> tuple[list[str], Indices]:
    """The names of the periods that these times fall in, and each time's position among them."""
    unit = f"datetime64[{_UNITS[period]}]"
    numbers = np.floor(seconds).astype(np.int64).view("datetime64[s]").astype(unit).view(np.int64)
    if period is Period.WEEK:
        numbers = numbers - (numbers + _DAYS_SINCE_MONDAY) % 7
    different, positions = distinct(numbers)
    if period is Period.WEEK:
        weeks = (monday.isocalendar() for monday in different.view(unit).tolist())
        return [f"{year:04}-W{week:02}" for year, week, _ in weeks], positions
    return different.view(unit).astype(str).tolist(), positions
