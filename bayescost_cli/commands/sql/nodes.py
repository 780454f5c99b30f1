"""Builders of sqlglot trees. A user's text enters one only as a literal or a name, and is never parsed."""

import math
from collections.abc import Sequence
from functools import cache, reduce

from sqlglot import exp, parse_one

from bayescost_cli.core.frozen import frozen

LARGEST = 1e300
"""A guard makes anything larger undefined."""
SMALLEST = 1e-300
"""Where an underflow would raise, a guard makes anything nearer to zero 0."""
BEYOND = 1e305
"""Stands for infinity: no value is this large, and yet it is safe to subtract from."""
TINIEST = math.ulp(0)

Sql = exp.Expr

_CONSTANTS = {"LARGEST": LARGEST, "SMALLEST": SMALLEST, "BEYOND": BEYOND}
_MOST_ARGUMENTS = 100  # SQLite allows 127
_SHORT_DECIMAL = 8
_PRECEDENCE: dict[type, int] = {exp.Or: 1, exp.And: 2, exp.Add: 3, exp.Sub: 3, exp.Mul: 4, exp.Div: 4}
_OPPOSITES: dict[type[Sql], type[Sql]] = {
    exp.EQ: exp.NEQ, exp.NEQ: exp.EQ, exp.LT: exp.GTE, exp.GTE: exp.LT, exp.GT: exp.LTE, exp.LTE: exp.GT,
}  # fmt: skip


@frozen
class Value:
    """A number that is finite or NULL, and what is known of it."""

    sql: Sql
    most: float = LARGEST  # of its size
    least: float = TINIEST  # of its size, unless it is 0
    constant: float | None = None
    test: Sql | None = None  # the comparison, where the value is its 1 or 0


Part = Sql | Value | float | str


def sql(template: str, /, **parts: Part) -> Sql:
    """Fill a template in standard SQL, whose names stand for these parts or for the constants above."""
    tree = _parsed(template).copy()
    for hole in list(tree.find_all(exp.Column)):
        part = node(parts[hole.name] if hole.name in parts else _CONSTANTS[hole.name])
        # sqlglot adds no parentheses of its own. These keep the order of the steps, and so their rounding.
        outer = _PRECEDENCE.get(type(hole.parent), 0) + (hole.arg_key == "expression") / 2
        hole.replace(exp.Paren(this=part) if _PRECEDENCE.get(type(part), math.inf) < outer else part)
    return tree


@cache
def _parsed(template: str) -> Sql:
    """Operands have the right types already, so sqlglot is told to cast none."""
    tree = parse_one(template)
    for division in tree.find_all(exp.Div):
        division.set("typed", True)
    for concatenation in tree.find_all(exp.DPipe):
        concatenation.set("safe", None)
    return tree


def node(part: Part) -> Sql:
    if isinstance(part, Sql | Value):
        return part.sql if isinstance(part, Value) else part
    if isinstance(part, str):
        return exp.Literal.string(part)
    if part < 0:
        return exp.Neg(this=node(-part))
    text = repr(abs(float(part))).replace("e+", "e")
    if "e" not in text and len(text) > _SHORT_DECIMAL:
        text += "e0"  # or it is a DECIMAL, which may not turn into the nearest double
    return exp.Literal(this=text, is_string=False)


def negated(value: Sql) -> Sql:
    if isinstance(value, exp.Neg):
        inner: Sql = value.this.unnest()
        return inner
    return sql("-(x)" if isinstance(value, exp.Binary) else "-x", x=value)


def added(terms: Sequence[Sql]) -> Sql:
    def plus(a: Sql, b: Sql) -> Sql:
        return sql("a - b", a=a, b=negated(b)) if isinstance(b, exp.Neg) else sql("a + b", a=a, b=b)

    return reduce(plus, terms)


def extreme(function: type[exp.Least | exp.Greatest], *values: Part) -> Sql:
    """Engines disagree on what a NULL does here, so callers must not depend on it."""
    if len(values) > _MOST_ARGUMENTS:
        values = (*values[: _MOST_ARGUMENTS - 1], extreme(function, *values[_MOST_ARGUMENTS - 1 :]))
    first, *rest = map(node, values)
    return function(this=first, expressions=rest, ignore_nulls=True) if rest else first


def case(*branches: tuple[Sql, Part]) -> Sql:
    return exp.Case(ifs=[exp.If(this=test, true=node(result)) for test, result in branches])


def nth(number: Sql, values: Sequence[Part]) -> Sql:
    """Count from 1."""
    branches = [exp.If(this=exp.Literal.number(n), true=node(value)) for n, value in enumerate(values, 1)]
    return exp.Case(this=number, ifs=branches)


def all_of(*tests: Sql) -> Sql:
    return reduce(lambda a, b: sql("a AND b", a=a, b=b), tests)


def are_known(*values: Part) -> Sql:
    return all_of(*(sql("x IS NOT NULL", x=value) for value in values))


def opposite(comparison: Sql) -> Sql:
    if isinstance(comparison, exp.Not):
        inner: Sql = comparison.this
        return inner
    if isinstance(comparison, exp.In):
        return exp.Not(this=comparison)
    return _OPPOSITES[type(comparison)](this=comparison.this, expression=comparison.expression)


def as_double(value: Part) -> Sql:
    return sql("CAST(x AS DOUBLE)", x=value)


def double(value: Value) -> Sql:
    """A bare number is a DECIMAL to most engines, until it meets a double."""
    return value.sql if value.constant is None else as_double(value)
