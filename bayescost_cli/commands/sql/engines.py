"""Where engines differ in ways that sqlglot does not translate."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from bayescost_cli.commands.sql.nodes import Sql, all_of, as_double, as_text, binary, call, case
from bayescost_cli.core.errors import UsageError, choices, quoted

# Postgres raises on a text that is no number or is out of a double's range, and has no TRY_CAST.
_POSTGRES_NUMBER = (
    "^[[:space:]]*[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?0?[0-9]{1,2})?"
    "|[1-9]([.][0-9]*)?e[+-]?[12][0-9]{2}|inf|infinity)[[:space:]]*$"
)
_POSTGRES_LONGEST_NUMBER = 200
_ISO_TIME = (
    "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    "([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]{1,12})?)? ?(Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)?)?$"
)


def _try_cast(cell: Sql) -> Sql:
    return exp.TryCast(this=cell, to=exp.DataType.build("double"), safe=True)


def _by_its_digits(single: str) -> Callable[[Sql], Sql]:
    """Widened bit by bit, a float32's 0.1 would be 0.10000000149, and a tie would tip."""

    def number(cell: Sql) -> Sql:
        is_single = binary(
            exp.EQ, exp.Anonymous(this="TYPEOF", expressions=[cell]), exp.Literal.string(single)
        )
        return case((is_single, _try_cast(as_text(cell))), otherwise=_try_cast(cell))

    return number


def _sqlite_number(cell: Sql) -> Sql:
    """SQLite casts 'abc' to 0, but a comparison converts only a text that is all number."""
    numeric = exp.Cast(this=cell, to=exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="NUMERIC"))
    spellings = [exp.Literal.string(text) for text in ("-inf", "-infinity")]
    is_minus_infinity = exp.In(this=call(exp.Lower, call(exp.Trim, cell)), expressions=spellings)
    infinity = exp.Literal(this="9e999", is_string=False)
    return case((binary(exp.EQ, numeric, cell), as_double(cell)), (is_minus_infinity, exp.Neg(this=infinity)))


def _postgres_number(cell: Sql) -> Sql:
    kind = exp.Anonymous(this="PG_TYPEOF", expressions=[cell])
    is_double = binary(exp.EQ, kind, exp.Anonymous(this="PG_TYPEOF", expressions=[as_double(exp.Null())]))
    is_number = all_of(
        binary(exp.LT, call(exp.Length, as_text(cell)), exp.Literal.number(_POSTGRES_LONGEST_NUMBER)),
        exp.RegexpILike(this=as_text(cell), expression=exp.Literal.string(_POSTGRES_NUMBER)),
    )
    return case((is_double, as_double(cell)), (is_number, as_double(as_text(cell))))  # a REAL by its digits


def _matches_iso_time(text: Sql) -> Sql:
    return exp.RegexpLike(this=text, expression=exp.Literal.string(_ISO_TIME))


def _sqlite_iso_time(text: Sql) -> Sql:
    """SQLite has no regular expressions."""

    def fits(text: Sql, pattern: str) -> Sql:
        return exp.Glob(this=text, expression=exp.Literal.string(pattern.replace("d", "[0-9]")))

    rest = exp.Substring(this=text, start=exp.Literal.number(len("2026-03-02 14:30") + 1))
    is_time = all_of(fits(text, "dddd-dd-dd[ T]dd:dd*"), exp.Not(this=fits(rest, "*[^0-9:.+ZUTC -]*")))
    return exp.Or(this=fits(text, "dddd-dd-dd"), expression=exp.Paren(this=is_time))


def _no_fence(select: exp.Select) -> exp.Select:
    return select


def _offset_fence(select: exp.Select) -> exp.Select:
    return select.offset(0, copy=False)


def _limit_fence(select: exp.Select) -> exp.Select:
    return _offset_fence(select.limit(-1, copy=False))


@dataclass(frozen=True)
class Engine:
    dialect: str
    number: Callable[[Sql], Sql] = _try_cast  # a cell of any type as a double, or NULL
    fence: Callable[[exp.Select], exp.Select] = _no_fence  # keeps a stage from being pasted into the next
    raises_on_underflow: bool = False
    expands_variables: bool = False  # ${name}, even between quotes
    character: str = "CHR"  # the function from a code to its character
    is_iso_time: Callable[[Sql], Sql] = _matches_iso_time


_ENGINES = (
    Engine("duckdb", _by_its_digits("FLOAT")),
    Engine("postgres", _postgres_number, _offset_fence, raises_on_underflow=True),
    Engine("spark", _by_its_digits("float"), expands_variables=True),
    Engine("sqlite", _sqlite_number, _limit_fence, character="CHAR", is_iso_time=_sqlite_iso_time),
    Engine("athena"),
    Engine("bigquery"),
    Engine("databricks", _by_its_digits("float"), expands_variables=True),
    Engine("redshift", raises_on_underflow=True),
    Engine("snowflake"),
    Engine("trino"),
)
_ALIASES = {"postgresql": "postgres", "sqlite3": "sqlite"}


def engine_for(dialect: str) -> Engine:
    engines = {engine.dialect: engine for engine in _ENGINES}
    name = _ALIASES.get(dialect.lower(), dialect.lower())
    if name not in engines:
        raise UsageError(f"{quoted(dialect)} is not a dialect", hint=choices(name, engines, "dialects"))
    return engines[name]
