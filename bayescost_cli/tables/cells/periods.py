"""The hours, days, weeks and months that rows are grouped by. Their names sort in time order."""

from enum import StrEnum

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, distinct


class Period(StrEnum):
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


_UNITS = {Period.HOUR: "h", Period.DAY: "D", Period.WEEK: "D", Period.MONTH: "M"}
_DAYS_SINCE_MONDAY = 3  # on 1970-01-01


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
