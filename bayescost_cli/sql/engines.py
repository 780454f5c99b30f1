"""Where engines differ in ways that sqlglot does not translate."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from bayescost_cli.errors import UsageError, choices, quoted
from bayescost_cli.sql.nodes import Sql, all_of, as_double, as_text, binary, call, case

# Postgres raises on a text that is no number or is out of a double's range, and has no TRY_CAST.
_POSTGRES_NUMBER = (
    "^[[:space:]]*[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?0?[0-9]{1,2})?"
    "|[1-9]([.][0-9]*)?e[+-]?[12][0-9]{2}|inf|infinity)[[:space:]]*$"
)
_POSTGRES_LONGEST_NUMBER = 200


def _try_cast(cell: Sql) -> Sql:
    return exp.TryCast(this=cell, to=exp.DataType.build("double"), safe=True)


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
    return case((exp.Or(this=is_double, expression=exp.Paren(this=is_number)), as_double(cell)))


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


_ENGINES = (
    Engine("duckdb"),
    Engine("postgres", _postgres_number, _offset_fence, raises_on_underflow=True),
    Engine("spark", expands_variables=True),
    Engine("sqlite", _sqlite_number, _limit_fence, character="CHAR"),
    Engine("athena"),
    Engine("bigquery"),
    Engine("databricks", expands_variables=True),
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
