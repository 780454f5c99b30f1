"""Times, read from their text in ISO 8601. Engines share no safe cast, so this is arithmetic."""

import math
import re
from collections.abc import Collection
from itertools import accumulate
from typing import NamedTuple

from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import Value
from bayescost_cli.commands.sql.nodes import (
    Operand,
    Sql,
    added,
    all_of,
    as_double,
    binary,
    call,
    case,
    first_known,
    is_among,
    joined,
    left_trimmed,
    negated,
    node,
    nth,
    opposite,
    part_of,
    replaced,
    right_trimmed,
    text_of,
)
from bayescost_cli.commands.sql.stages import Keys, Stages
from bayescost_cli.core.texts import MIDNIGHT
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.times import SECONDS_A_DAY, read_times

_DAYS_BEFORE_1970 = 719_162  # from the start of the year 1
_MONTH_DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_LATEST = 3e11
_FINEST = 1e-20
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+\+0000")  # as `text_key` spells it


class _Parts(NamedTuple):
    """All are NULL unless the text is a date or a time."""

    text: Sql
    second: Sql  # with its fraction; it may be empty
    offset: Sql  # as in +0100; it may be empty


def _parts(stages: Stages, folded: Sql) -> _Parts:
    text = stages.store(case((stages.engine.is_time(folded), folded)), "text")
    rest = stages.store(left_trimmed(part_of(text, len("2026-03-02 14:30") + 1, 40), ":"), "text")
    zone = stages.store(left_trimmed(rest, "0123456789."), "text")
    second = part_of(rest, 1, binary(exp.Sub, call(exp.Length, rest), call(exp.Length, zone)))
    bare = stages.store(replaced(replaced(zone, " ", ""), ":", ""), "text")
    offset = case(
        (is_among(bare, "z", "utc"), text_of("+0000")),
        (is_among(bare, ""), bare),
        otherwise=part_of(joined(bare, "00"), 1, 5),
    )
    return _Parts(text, stages.store(second, "text"), stages.store(offset, "text"))


def time_key(stages: Stages, folded: Sql, named: Collection[str]) -> Sql:
    """Store a time's `text_key`, or else the text as it is."""
    text, second, offset = _parts(stages, folded)
    fraction = right_trimmed(right_trimmed(part_of(second, 3, 20), "0"), ".")
    day, clock = part_of(text, 1, 10), stages.store(joined(" ", part_of(text, 12, 8), fraction), "text")
    is_full = opposite(is_among(second, ""))
    as_written = case((is_among(clock, MIDNIGHT), day), otherwise=joined(day, clock))
    key = case((all_of(is_full, is_among(offset, "")), as_written), otherwise=folded)
    zoned = sorted(name for name in named if _INSTANT.fullmatch(name))
    times = read_times(arrow.from_texts(zoned)).tolist()
    instants: dict[Keys, str] = {
        (at,): name for at, name in zip(times, zoned, strict=True) if not math.isnan(at)
    }
    if instants:
        instant = binary(exp.Sub, _clock_seconds(stages, folded), _offset_seconds(stages, offset))
        key = first_known(stages.look_up([stages.store(case((is_full, instant)), "time")], instants), key)
    return stages.store(key, "key")


def seconds(stages: Stages, column: str, zone: float | None) -> Value:
    """Read a cell as a formula's `Time` does. It is NULL unless it is a date or a time."""
    folded = stages.folded(stages.engine.text(stages.cell(column), may_be_time=True))
    time = _clock_seconds(stages, folded)
    if zone is not None:
        shift = binary(exp.Sub, zone, _offset_seconds(stages, _parts(stages, folded).offset))
        time = stages.store(binary(exp.Add, time, first_known(shift, node(0))), "time")
    return Value(time, _LATEST, _FINEST)


def _whole(stages: Stages, text: Sql, start: int, length: int = 2) -> Sql:
    digits = joined("0", part_of(text, start, length))
    return stages.store(exp.Cast(this=digits, to=exp.DataType.build("int")), "part")


def _offset_seconds(stages: Stages, offset: Sql) -> Sql:
    hours, minutes = _whole(stages, offset, 2), _whole(stages, offset, 4)
    size = as_double(added([binary(exp.Mul, hours, 3600), binary(exp.Mul, minutes, 60)]))
    sign = part_of(offset, 1, 1)
    return stages.store(case((is_among(sign, "+"), size), (is_among(sign, "-"), negated(size))), "offset")


def _clock_seconds(stages: Stages, folded: Sql) -> Sql:
    text, second_text, _ = _parts(stages, folded)
    year = _whole(stages, text, 1, 4)
    month, day, hour, minute = (_whole(stages, text, start) for start in (6, 9, 12, 15))
    second = stages.store(as_double(joined("0", second_text)), "part")
    leap_day = stages.store(binary(exp.Sub, _leap_days(year), _leap_days(_less_one(year))), "part")
    days = [
        binary(exp.Mul, _less_one(year), 365),
        _leap_days(_less_one(year)),
        nth(month, [exp.Literal.number(days) for days in accumulate(_MONTH_DAYS[:-1], initial=0)]),
        case((binary(exp.GT, month, 2), leap_day), otherwise=0),
        binary(exp.Sub, _less_one(day), _DAYS_BEFORE_1970),
    ]
    lengths = [
        binary(exp.Add, days, leap_day) if days == 28 else exp.Literal.number(days) for days in _MONTH_DAYS
    ]
    is_valid = all_of(
        *(binary(exp.GT, part, 0) for part in (year, day)),
        binary(exp.LTE, day, nth(month, lengths)),
        *(binary(exp.LT, part, end) for part, end in ((hour, 24), (minute, 60), (second, 61))),
    )
    units = (stages.store(as_double(added(days)), "part"), SECONDS_A_DAY), (hour, 3600), (minute, 60)
    leap_free = case((binary(exp.LT, second, 60), second), otherwise=59)
    total = added([*(binary(exp.Mul, count, unit) for count, unit in units), leap_free])
    return stages.store(case((is_valid, total)), "time")


def _less_one(part: Sql) -> Sql:
    return binary(exp.Sub, part, exp.Literal.number(1))


def _leap_days(years: Sql) -> Sql:
    """In so many years from the year 1."""

    def every(period: int) -> Operand:
        rest = exp.Mod(this=exp.Paren(this=years), expression=exp.Literal.number(period))
        return binary(exp.Div, binary(exp.Sub, years, rest), period)

    return binary(exp.Add, binary(exp.Sub, every(4), every(100)), every(400))
