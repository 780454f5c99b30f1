"""Times, read from their text in ISO 8601. Engines share no safe cast, so this is arithmetic."""

import math
import re
from collections.abc import Collection

from bayescost_cli.commands.sql.nodes import Sql, Value, sql
from bayescost_cli.commands.sql.stages import Keys, Stages
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.times import read_times

_LATEST = 3e11
_FINEST = 1e-20
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+\+0000")  # as `text_key` spells it

_ZONE = "CASE WHEN t IN ('z', 'utc') THEN '+0000' WHEN t = '' THEN t ELSE SUBSTRING(t || '00', 1, 5) END"
_CLOCK = """' ' || SUBSTRING(t, 12, 5) || ':' || COALESCE(NULLIF(SUBSTRING(seconds, 1, 2), ''), '00')
    || RTRIM(RTRIM(SUBSTRING(seconds, 3, 20), '0'), '.')"""
_LOCAL_KEY = """CASE WHEN LENGTH(t) > 10 AND zone = ''
    THEN CASE WHEN clock = ' 00:00:00' THEN SUBSTRING(t, 1, 10) ELSE SUBSTRING(t, 1, 10) || clock END
    ELSE folded END"""
_ZONE_SECONDS = """CASE WHEN SUBSTRING(zone, 1, 1) = '+' THEN CAST(hours * 3600.0 + minutes * 60.0 AS DOUBLE)
    WHEN SUBSTRING(zone, 1, 1) = '-' THEN -CAST(hours * 3600.0 + minutes * 60.0 AS DOUBLE) END"""
_LEAP_DAYS = "(y - (y) % 4) / 4.0 - (y - (y) % 100) / 100.0 + (y - (y) % 400) / 400.0"  # in so many years
# 1970 began 719,162 days after the year 1.
_DAYS = """CAST((year - 1) * 365.0 + leap_days
    + CASE month WHEN 1 THEN 0 WHEN 2 THEN 31 WHEN 3 THEN 59 WHEN 4 THEN 90 WHEN 5 THEN 120 WHEN 6 THEN 151
        WHEN 7 THEN 181 WHEN 8 THEN 212 WHEN 9 THEN 243 WHEN 10 THEN 273 WHEN 11 THEN 304 WHEN 12 THEN 334 END
    + CASE WHEN month > 2.0 THEN leap_day ELSE 0.0 END + (day - 1 - 719162.0) AS DOUBLE)"""
_SECONDS = """CASE WHEN year > 0.0 AND day > 0.0 AND day <= CASE month
        WHEN 1 THEN 31 WHEN 2 THEN 28.0 + leap_day WHEN 3 THEN 31 WHEN 4 THEN 30 WHEN 5 THEN 31 WHEN 6 THEN 30
        WHEN 7 THEN 31 WHEN 8 THEN 31 WHEN 9 THEN 30 WHEN 10 THEN 31 WHEN 11 THEN 30 WHEN 12 THEN 31 END
    AND hour < 24.0 AND minute < 60.0 AND second < 61.0
    THEN days * 86400.0 + hour * 3600.0 + minute * 60.0 + CASE WHEN second < 60.0 THEN second ELSE 59.0 END
    END"""


def seconds(stages: Stages, column: str, zone: float | None) -> Value:
    """Read a cell as a formula's `Time` does. It is NULL unless it is a date or a time."""
    text = TimeText(stages, stages.folded(stages.engine.text(stages.cell(column), may_be_time=True)))
    time = text.clock_seconds()
    if zone is not None:
        time = stages.compute("time", "t + COALESCE(a - b, 0.0)", t=time, a=zone, b=text.zone_seconds())
    return Value(time, _LATEST, _FINEST)


class TimeText:
    """A folded text cut into its parts, which are NULL unless it is a date or a time."""

    def __init__(self, stages: Stages, folded: Sql) -> None:
        self._stages, self._folded, compute = stages, folded, stages.compute
        self._text = compute("text", "CASE WHEN ok THEN t END", ok=stages.engine.is_time(folded), t=folded)
        rest = compute("text", "LTRIM(SUBSTRING(t, 17, 40), ':')", t=self._text)  # after the minutes
        zone = compute("text", "LTRIM(t, '0123456789.')", t=rest)
        bare_zone = compute("text", "REPLACE(REPLACE(t, ' ', ''), ':', '')", t=zone)
        # These two may be empty. The seconds have their fraction, and the zone is spelled as in +0100.
        self._seconds = compute("text", "SUBSTRING(t, 1, LENGTH(t) - LENGTH(zone))", t=rest, zone=zone)
        self._zone = compute("text", _ZONE, t=bare_zone)

    def key(self, named: Collection[str]) -> Sql:
        """Store a time's `text_key`, or else the text as it is."""
        stages, parts = self._stages, {"t": self._text, "seconds": self._seconds, "zone": self._zone}
        key = sql(_LOCAL_KEY, clock=stages.compute("text", _CLOCK, **parts), folded=self._folded, **parts)
        zoned = sorted(filter(_INSTANT.fullmatch, named))
        times = zip(read_times(arrow.from_texts(zoned)).tolist(), zoned, strict=True)
        instants: dict[Keys, str] = {(at,): name for at, name in times if not math.isnan(at)}
        if instants:
            instant = stages.compute("time", "a - b", a=self.clock_seconds(), b=self.zone_seconds())
            key = sql("COALESCE(a, b)", a=stages.look_up([instant], instants), b=key)
        return stages.store(key, "key")

    def zone_seconds(self) -> Sql:
        hours, minutes = self._whole(self._zone, 2), self._whole(self._zone, 4)
        return self._stages.compute("offset", _ZONE_SECONDS, zone=self._zone, hours=hours, minutes=minutes)

    def clock_seconds(self) -> Sql:
        compute, year = self._stages.compute, self._whole(self._text, 1, 4)
        starts = {"month": 6, "day": 9, "hour": 12, "minute": 15}
        parts = {"year": year} | {name: self._whole(self._text, start) for name, start in starts.items()}
        parts["second"] = compute("part", "CAST('0' || t AS DOUBLE)", t=self._seconds)
        parts["leap_days"] = sql(_LEAP_DAYS, y=sql("y - 1", y=year))
        parts["leap_day"] = compute("part", "a - b", a=sql(_LEAP_DAYS, y=year), b=parts["leap_days"])
        return compute("time", _SECONDS, days=compute("part", _DAYS, **parts), **parts)

    def _whole(self, text: Sql, start: int, length: int = 2) -> Sql:
        return self._stages.compute("part", f"CAST('0' || SUBSTRING(t, {start}, {length}) AS INT)", t=text)
