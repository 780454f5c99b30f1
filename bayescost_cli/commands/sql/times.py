"""A cell as seconds since 1970, as written. Engines share no safe cast, so this is arithmetic."""

from itertools import accumulate

from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import Value
from bayescost_cli.commands.sql.nodes import Operand, Sql, added, all_of, as_double, binary, call, case, nth
from bayescost_cli.commands.sql.stages import Stages
from bayescost_cli.commands.sql.texts import trimmed
from bayescost_cli.tables.cells.times import SECONDS_A_DAY

_DAYS_BEFORE_1970 = 719_162  # from the start of the year 1
_MONTH_DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_LATEST = 3e11
_FINEST = 1e-20


def seconds(stages: Stages, column: str) -> Value:
    """NULL unless the cell is a date or a time in ISO 8601."""
    text = stages.store(trimmed(stages, column), "text")
    text = stages.store(case((stages.engine.is_iso_time(text), text)), "text")

    def whole(start: int, length: int) -> Sql:
        digits = exp.DPipe(this=exp.Literal.string("0"), expression=_part(text, start, length))
        return stages.store(exp.Cast(this=digits, to=exp.DataType.build("int")), "part")

    year, month, day, hour, minute = whole(1, 4), whole(6, 2), whole(9, 2), whole(12, 2), whole(15, 2)
    second = _second(stages, text)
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


def _second(stages: Stages, text: Sql) -> Sql:
    """With its fraction, and without the zone that may follow."""
    rest = stages.store(_part(text, 18, 30), "text")
    zone = exp.Trim(this=rest, expression=exp.Literal.string("0123456789."), position="LEADING")
    length = binary(exp.Sub, call(exp.Length, rest), call(exp.Length, zone))
    digits = stages.store(_part(rest, 1, length), "text")
    has_seconds = binary(exp.EQ, _part(text, 17, 1), exp.Literal.string(":"))
    return stages.store(case((has_seconds, stages.engine.number(digits)), otherwise=0), "part")


def _part(text: Sql, start: int, length: int | Sql) -> Sql:
    length = exp.Literal.number(length) if isinstance(length, int) else length
    return exp.Substring(this=text, start=exp.Literal.number(start), length=length)


def _less_one(part: Sql) -> Sql:
    return binary(exp.Sub, part, exp.Literal.number(1))


def _leap_days(years: Sql) -> Sql:
    """In so many years from the year 1."""

    def every(period: int) -> Operand:
        rest = exp.Mod(this=exp.Paren(this=years), expression=exp.Literal.number(period))
        return binary(exp.Div, binary(exp.Sub, years, rest), period)

    return binary(exp.Add, binary(exp.Sub, every(4), every(100)), every(400))
