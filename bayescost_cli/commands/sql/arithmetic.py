"""Arithmetic that gives NULL where `costs.formula.evaluate` gives NaN, and never makes an engine raise.

Engines raise on an overflow, a division by zero or the log of a negative, and Postgres on an underflow
too. So every value is finite or NULL and knows bounds on its size, and a step is guarded only where
those bounds do not show it to be safe.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from bayescost_cli.commands.sql.nodes import (
    Operand,
    Sql,
    added,
    all_of,
    as_double,
    binary,
    call,
    case,
    extreme,
    negated,
    node,
    null_if,
    opposite,
)
from bayescost_cli.commands.sql.stages import Stages
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.rule.rule import TIE_TOLERANCE

LARGEST = 1e300
"""A guard makes anything larger undefined."""
SMALLEST = 1e-300
"""Where an underflow would raise, a guard makes anything nearer to zero 0."""
BEYOND = 1e305
"""Stands for infinity: no value is this large, and yet it is safe to subtract from."""

_MOST_UNGUARDED = 1e304
_LEAST_UNGUARDED = 1e-320
_TINIEST = math.ulp(0)
_ALL_WHOLE = 1e16  # from here on, no double has a fraction
_LARGEST_EXPONENT = 690.0
_MOST_TERMS = 200  # engines limit the depth of an expression


@dataclass(frozen=True)
class Value:
    sql: Sql
    most: float = LARGEST  # of its size
    least: float = _TINIEST  # of its size, unless it is 0
    constant: float | None = None
    test: Sql | None = None  # the comparison, where the value is its 1 or 0


def literal(number: float) -> Value:
    if math.isnan(number):
        return Value(as_double(exp.Null()), 1, 1, number)
    if abs(number) > _MOST_UNGUARDED:
        message = f"the number {number:g} is too large for SQL, where the limit is {LARGEST:g}"
        raise BayescostError(message, hint="to rule an action out, use allow")
    return Value(node(number), abs(number), abs(number) or 1, number)


def one_if(test: Sql) -> Value:
    return Value(as_double(case((test, 1), (opposite(test), 0))), 1, 1, test=test)


def double(value: Value) -> Sql:
    """A bare number is a DECIMAL to most engines, until it meets a double."""
    return value.sql if value.constant is None else as_double(value.sql)


def negative(value: Value) -> Value:
    return Value(negated(value.sql), value.most, value.least)


def absolute(value: Value) -> Value:
    if value.constant is not None:
        return literal(abs(value.constant))
    return Value(call(exp.Abs, value.sql), value.most, value.least)


class Arithmetic:
    def __init__(self, stages: Stages) -> None:
        self.stages = stages
        self._underflows = stages.engine.raises_on_underflow
        self._smallest = SMALLEST if self._underflows else _TINIEST

    def stored(self, value: Value, stem: str = "x") -> Value:
        """The same value, short enough to be written several times."""
        if value.constant is not None or isinstance(value.sql, exp.Column):
            return value
        return Value(self.stages.store(value.sql, stem), value.most, value.least)

    def in_range(self, number: Sql) -> Value:
        """Any double, NaN too, as a value."""
        number = self.stages.store(number, "x")
        size = call(exp.Abs, number)
        tiny = [(binary(exp.LT, size, SMALLEST), 0)] if self._underflows else []
        return Value(case(*tiny, (binary(exp.LTE, size, LARGEST), number)), least=self._smallest)

    def truth(self, value: Value) -> Sql:
        return binary(exp.NEQ, self.stored(value).sql, 0) if value.test is None else value.test

    def choose(self, test: Sql, then: Value, otherwise: Value) -> Value:
        result = case((test, then.sql), (opposite(test), otherwise.sql))
        if then.constant is not None and otherwise.constant is not None:
            result = as_double(result)
        return Value(result, max(then.most, otherwise.most), min(then.least, otherwise.least))

    def compare(self, kind: type[exp.Binary], left: Value, right: Value) -> Sql:
        return binary(kind, self.stored(left).sql, self.stored(right).sql)

    def rounding(self, *scales: Operand) -> Sql:
        """How far apart two results of this size can be through rounding alone."""
        floor = [SMALLEST] if self._underflows else []
        return binary(exp.Mul, TIE_TOLERANCE, extreme(exp.Greatest, *scales, *floor))

    def without_rounding(self, value: Value, scale: Value) -> Value:
        """0 where terms of this size have cancelled. Both must be stored."""
        if value.constant is not None and scale.constant is not None:
            return literal(0) if abs(value.constant) <= TIE_TOLERANCE * abs(scale.constant) else value
        size = call(exp.Abs, double(scale))
        cancels = binary(exp.LTE, call(exp.Abs, value.sql), self.rounding(size))
        return Value(case((cancels, 0), otherwise=value.sql), value.most)

    def sum(self, terms: Sequence[Value]) -> Value:
        while len(terms) > _MOST_TERMS:
            terms = [self.stored(self.sum(terms[:_MOST_TERMS])), *terms[_MOST_TERMS:]]
        result = Value(added([term.sql for term in terms]), sum(term.most for term in terms))
        return result if result.most <= _MOST_UNGUARDED else self.in_range(result.sql)

    def multiply(self, left: Value, right: Value) -> Value:
        if 1 in (left.constant, right.constant):
            return right if left.constant == 1 else left
        most, least = left.most * right.most, left.least * right.least
        if not self._is_safe(most, least):
            left, right = self.stored(left), self.stored(right)
        size, other = absolute(left).sql, absolute(right).sql
        return self._guarded(
            Value(binary(exp.Mul, left.sql, right.sql), most, least),
            too_large=binary(exp.GT, size, binary(exp.Div, LARGEST, extreme(exp.Greatest, other, 1))),
            too_small=binary(
                exp.LT, size, binary(exp.Div, SMALLEST, extreme(exp.Least, null_if(other, 0), 1))
            ),
            zero=_zero_or_null(left, right),
        )

    def divide(self, left: Value, right: Value, most: float = math.inf) -> Value:
        """`most` is a bound on the result that the caller knows of."""
        if right.constant == 0:
            return literal(math.nan)
        if right.constant is None:
            right = self.stored(Value(null_if(right.sql, 0), right.most, right.least), "divisor")
        most, least = min(most, left.most / right.least), left.least / max(right.most, right.least)
        if not self._is_safe(most, least):
            left, right = self.stored(left), self.stored(right)
        size, other = absolute(left).sql, absolute(right).sql
        return self._guarded(
            Value(binary(exp.Div, left.sql, right.sql), most, least),
            too_large=binary(exp.GT, size, binary(exp.Mul, LARGEST, extreme(exp.Least, other, 1))),
            too_small=binary(
                exp.LT, binary(exp.Mul, extreme(exp.Least, size, BEYOND / LARGEST), LARGEST), other
            ),
            zero=_zero_or_null(left, right),
        )

    def log(self, value: Value) -> Value:
        number = self.stored(value).sql
        return Value(call(exp.Ln, case((binary(exp.GT, number, 0), number))), 745, 1e-17)

    def sqrt(self, value: Value) -> Value:
        number = self.stored(value).sql
        root = call(exp.Sqrt, case((binary(exp.GTE, number, 0), number)))
        return Value(root, math.sqrt(value.most), math.sqrt(value.least))

    def exp(self, value: Value) -> Value:
        exponent = self.stored(value).sql
        return self._exponential(call(exp.Exp, exponent), exponent)

    def power(self, base: Value, exponent: Value) -> Value:
        base, exponent = self.stored(base), self.stored(exponent)
        at_zero = case((binary(exp.GT, exponent.sql, 0), 0), (binary(exp.EQ, exponent.sql, 0), 1))
        size = extreme(exp.Least, absolute(exponent).sql, _ALL_WHOLE)  # Spark's FLOOR overflows a BIGINT
        is_fraction = binary(exp.NEQ, size, call(exp.Floor, size))
        if base.constant is None:
            log_size = self.log(absolute(base))
        else:
            log_size = literal(math.log(abs(base.constant) or 1))
        return self._exponential(
            exp.Pow(this=base.sql, expression=exponent.sql),
            self.stored(self.multiply(exponent, log_size)).sql,
            (binary(exp.EQ, base.sql, 0), at_zero),
            (all_of(binary(exp.LT, base.sql, 0), is_fraction), exp.Null()),
        )

    def _exponential(self, result: Sql, logarithm: Sql, *special: tuple[Sql, Operand]) -> Value:
        tiny = [(binary(exp.LT, logarithm, -_LARGEST_EXPONENT), 0)] if self._underflows else []
        fits = binary(exp.LTE, logarithm, _LARGEST_EXPONENT)
        return Value(case(*special, *tiny, (fits, result)), least=self._smallest)

    def _is_safe(self, most: float, least: float) -> bool:
        return most <= _MOST_UNGUARDED and (least >= _LEAST_UNGUARDED or not self._underflows)

    def _guarded(self, value: Value, too_large: Sql, too_small: Sql, zero: Sql) -> Value:
        guards: list[tuple[Sql, Operand]] = []
        if not self._is_safe(value.most, 1):
            guards.append((too_large, exp.Null()))
            value = replace(value, most=LARGEST)
        if not self._is_safe(1, value.least):
            guards.append((too_small, zero))
            value = replace(value, least=SMALLEST)
        return Value(case(*guards, otherwise=value.sql), value.most, max(value.least, _TINIEST))


def _zero_or_null(left: Value, right: Value) -> Sql:
    return binary(exp.Mul, binary(exp.Mul, 0, left.sql), right.sql)
