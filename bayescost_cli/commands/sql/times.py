"""Times, read from their text in ISO 8601. Engines share no safe cast, so this is arithmetic."""

import re
from collections.abc import Collection
from itertools import accumulate
from typing import NamedTuple

from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import Value
from bayescost_cli.commands.sql.nodes import (Operand, Sql, added, all_of, as_double, binary, call, case, nth, first_known, is_among, joined, left_trimmed, part_of, replaced, right_trimmed, text_of)
from bayescost_cli.commands.sql.stages import Stages
from bayescost_cli.core.texts import MIDNIGHT
from bayescost_cli.tables.cells.times import SECONDS_A_DAY

_DAYS_BEFORE_1970 = 719_162  # from the start of the year 1
_MONTH_DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_LATEST = 3e11
_FINEST = 1e-20
_ODD_ZONE = re.compile(r":.*( .+|utc|[+-]\d\d)$")  # `text_key` leaves these as they are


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
    offset = case((is_among(bare, "z", "utc"), text_of("+0000")), (is_among(bare, ""), bare), otherwise=part_of(joined(bare, "00"), 1, 5))
    return _Parts(text, stages.store(second, "text"), stages.store(offset, "text"))


def time_key(stages: Stages, folded: Sql, named: Collection[str]) -> Sql:
    """Store a time's `text_key`. Any other text stays, and so does a spelling that is `named` as it stands."""
    text, second, offset = _parts(stages, folded)
    fraction = right_trimmed(right_trimmed(part_of(second, 3, 20), "0"), ".")
    full = stages.store(joined(part_of(text, 1, 10), " ", part_of(text, 12, 8), fraction, offset), "text")
    short = case((is_among(part_of(full, 11, 40), MIDNIGHT), part_of(full, 1, 10)), otherwise=full)
    is_full = binary(exp.NEQ, second, text_of(""))
    if odd := sorted(key for key in named if _ODD_ZONE.search(key)):
        is_full = all_of(is_full, exp.Not(this=is_among(folded, *odd)))
    return stages.store(case((is_full, short), otherwise=folded), "key")


def _cell_parts(stages: Stages, column: str) -> _Parts:
    return _parts(stages, stages.folded(stages.engine.text(stages.cell(column), may_be_time=True)))


def _whole(stages: Stages, text: Sql, start: int, length: int = 2) -> Sql:
    digits = joined("0", part_of(text, start, length))
    return stages.store(exp.Cast(this=digits, to=exp.DataType.build("int")), "part")


def offset_seconds(stages: Stages, column: str) -> Value:
    """Read how far a cell's clock is ahead of UTC, which is NULL where it does not say."""
    offset = _cell_parts(stages, column).offset
    hours, minutes = _whole(stages, offset, 2), _whole(stages, offset, 4)
    size = as_double(added([binary(exp.Mul, hours, 3600), binary(exp.Mul, minutes, 60)]))
    sign = part_of(offset, 1, 1)
    signed = case((is_among(sign, "+"), size), (is_among(sign, "-"), exp.Neg(this=size)))
    return Value(stages.store(signed, "offset"), _LATEST, 1)


def seconds(stages: Stages, column: str) -> Value:
    """Read a cell as seconds since 1970, by its clock as written. It is NULL unless it is a date or a time."""
    text, second_text, _ = _cell_parts(stages, column)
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
    return Value(stages.store(case((is_valid, total)), "time"), _LATEST, _FINEST)


def _less_one(part: Sql) -> Sql:
    return binary(exp.Sub, part, exp.Literal.number(1))


def _leap_days(years: Sql) -> Sql:
    """In so many years from the year 1."""

    def every(period: int) -> Operand:
        rest = exp.Mod(this=exp.Paren(this=years), expression=exp.Literal.number(period))
        return binary(exp.Div, binary(exp.Sub, years, rest), period)

    return binary(exp.Add, binary(exp.Sub, every(4), every(100)), every(400))
