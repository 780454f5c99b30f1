"""Small builders of sqlglot trees. sqlglot adds no parentheses of its own, so these do."""

from collections.abc import Sequence
from functools import reduce

from sqlglot import exp

Sql = exp.Expr
Operand = Sql | float

_MOST_ARGUMENTS = 100  # SQLite allows 127
_SHORT_DECIMAL = 8
_PRECEDENCE: dict[type[Sql], int] = {exp.Mul: 3, exp.Div: 3, exp.Add: 2, exp.Sub: 2}
_OPPOSITES: dict[type[Sql], type[Sql]] = {
    exp.EQ: exp.NEQ, exp.NEQ: exp.EQ, exp.LT: exp.GTE, exp.GTE: exp.LT, exp.GT: exp.LTE, exp.LTE: exp.GT,
}  # fmt: skip


def node(value: Operand) -> Sql:
    if isinstance(value, Sql):
        return value
    if value < 0:
        return exp.Neg(this=node(-value))
    text = repr(abs(float(value))).replace("e+", "e")
    if "e" not in text and len(text) > _SHORT_DECIMAL:
        text += "e0"  # or it is a DECIMAL, which may not turn into the nearest double
    return exp.Literal(this=text, is_string=False)


def binary(kind: type[exp.Binary], left: Operand, right: Operand) -> Sql:
    """Arithmetic or a comparison, which keeps the order of the steps."""
    left, right, precedence = node(left), node(right), _PRECEDENCE.get(kind, 1)
    if _PRECEDENCE.get(type(left), 4) < precedence:
        left = exp.Paren(this=left)
    if _PRECEDENCE.get(type(right), 4) <= precedence:
        right = exp.Paren(this=right)
    result = kind(this=left, expression=right)
    if kind is exp.Div:
        result.set("typed", True)  # the operands are doubles already
    return result


def negated(value: Sql) -> Sql:
    if isinstance(value, exp.Neg):
        inner: Sql = value.this.unnest()
        return inner
    return exp.Neg(this=exp.Paren(this=value) if isinstance(value, exp.Binary) else value)


def added(terms: Sequence[Sql]) -> Sql:
    def plus(left: Sql, right: Sql) -> Sql:
        is_negated = isinstance(right, exp.Neg)
        return binary(exp.Sub, left, negated(right)) if is_negated else binary(exp.Add, left, right)

    return reduce(plus, terms)


def call(function: type[exp.Func], argument: Operand) -> Sql:
    return function(this=node(argument))


def extreme(function: type[exp.Least | exp.Greatest], *values: Operand) -> Sql:
    """Engines disagree on what a NULL does here, so callers must not depend on it."""
    if len(values) > _MOST_ARGUMENTS:
        values = (*values[: _MOST_ARGUMENTS - 1], extreme(function, *values[_MOST_ARGUMENTS - 1 :]))
    first, *rest = map(node, values)
    return function(this=first, expressions=rest, ignore_nulls=True) if rest else first


def null_if(value: Operand, unwanted: float) -> Sql:
    return exp.Nullif(this=node(value), expression=node(unwanted))


def case(*branches: tuple[Sql, Operand], otherwise: Operand | None = None) -> Sql:
    if not branches and otherwise is not None:
        return node(otherwise)
    tests = [exp.If(this=test, true=node(result)) for test, result in branches]
    return exp.Case(ifs=tests, default=None if otherwise is None else node(otherwise))


def nth(number: Sql, values: Sequence[Sql]) -> Sql:
    """Counting from 1."""
    branches = [exp.If(this=exp.Literal.number(n), true=value) for n, value in enumerate(values, 1)]
    return exp.Case(this=number, ifs=branches)


def between(value: Sql, low: float, high: float) -> Sql:
    return exp.Between(this=value, low=node(low), high=node(high))


def all_of(*tests: Sql) -> Sql:
    return reduce(lambda left, right: exp.And(this=left, expression=right), tests)


def any_of(*tests: Sql) -> Sql:
    return reduce(lambda left, right: exp.Or(this=left, expression=right), tests)


def opposite(comparison: Sql) -> Sql:
    if isinstance(comparison, exp.Not):
        inner: Sql = comparison.this
        return inner
    if isinstance(comparison, exp.In):
        return exp.Not(this=comparison)
    return _OPPOSITES[type(comparison)](this=comparison.this, expression=comparison.expression)


def is_known(value: Sql) -> Sql:
    return exp.Not(this=exp.Is(this=value, expression=exp.Null()))


def as_double(value: Sql) -> Sql:
    return exp.Cast(this=value, to=exp.DataType.build("double"))


def as_text(value: Sql) -> Sql:
    return exp.Cast(this=value, to=exp.DataType.build("text"))


def text_of(text: str) -> Sql:
    return exp.Literal.string(text)


def is_among(text: Sql, *options: str) -> Sql:
    if len(options) == 1:
        return binary(exp.EQ, text, text_of(options[0]))
    return exp.In(this=text, expressions=list(map(text_of, options)))


def holds(text: Sql, part: str) -> Sql:
    """Not by LIKE, whose % some drivers take for a parameter."""
    return binary(exp.GT, exp.StrPosition(this=text, substr=text_of(part)), exp.Literal.number(0))


def joined(*texts: Sql | str) -> Sql:
    parts = (text_of(text) if isinstance(text, str) else text for text in texts)
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)


def part_of(text: Sql, start: int, length: int | Sql) -> Sql:
    """Counting from 1."""
    length = exp.Literal.number(length) if isinstance(length, int) else length
    return exp.Substring(this=text, start=exp.Literal.number(start), length=length)


def left_trimmed(text: Sql, characters: str) -> Sql:
    return exp.Trim(this=text, expression=text_of(characters), position="LEADING")


def right_trimmed(text: Sql, characters: str) -> Sql:
    return exp.Trim(this=text, expression=text_of(characters), position="TRAILING")


def replaced(text: Sql, old: str, new: str) -> Sql:
    return exp.Replace(this=text, expression=text_of(old), replacement=text_of(new))


def first_known(*values: Sql) -> Sql:
    return exp.Coalesce(this=values[0], expressions=list(values[1:]))
