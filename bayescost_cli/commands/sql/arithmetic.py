"""Arithmetic that gives NULL where `costs.formula.evaluate` gives NaN, and never makes an engine raise.

Engines raise on an overflow, a division by zero or the log of a negative, and Postgres on an underflow
too. So every value is finite or NULL and knows bounds on its size, and a step is guarded only where
those bounds do not show it to be safe.
"""

import math
from collections.abc import Sequence

from sqlglot import exp

from bayescost_cli.commands.sql import nodes
from bayescost_cli.commands.sql.nodes import LARGEST, SMALLEST, TINIEST, Part, Sql, Value, as_double, sql
from bayescost_cli.commands.sql.stages import Stages
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.rule.rule import TIE_TOLERANCE

_MOST_UNGUARDED = 1e304
_LEAST_UNGUARDED = 1e-320
_LARGEST_EXPONENT = 690.0
_MOST_TERMS = 200  # engines limit the depth of an expression

# For each step on a and b: when its result would be too large, and when too small. A and B are their sizes.
_DANGERS = {
    "a * b": ("A > LARGEST / GREATEST(B, 1.0)", "A < SMALLEST / LEAST(NULLIF(B, 0.0), 1.0)"),
    "a / b": ("A > LARGEST * LEAST(B, 1.0)", "LEAST(A, 100000.0) * LARGEST < B"),
}
# From 1e16 on no double has a fraction, and Spark's FLOOR would overflow a BIGINT.
_ODD_POWERS = """WHEN a = 0.0 THEN CASE WHEN b > 0.0 THEN 0.0 WHEN b = 0.0 THEN 1.0 END
    WHEN a < 0.0 AND LEAST(B, 1e16) <> FLOOR(LEAST(B, 1e16)) THEN NULL"""


def literal(number: float) -> Value:
    if math.isnan(number):
        return Value(as_double(exp.Null()), 1, 1, number)
    if abs(number) > _MOST_UNGUARDED:
        message = f"the number {number:g} is too large for SQL, where the limit is {LARGEST:g}"
        raise BayescostError(message, hint="to rule an action out, use allow")
    return Value(nodes.node(number), abs(number), abs(number) or 1, number)


def one_if(test: Sql) -> Value:
    return Value(as_double(nodes.case((test, 1), (nodes.opposite(test), 0))), 1, 1, test=test)


def negative(value: Value) -> Value:
    return Value(nodes.negated(value.sql), value.most, value.least)


def absolute(value: Value) -> Value:
    if value.constant is not None:
        return literal(abs(value.constant))
    return Value(sql("ABS(x)", x=value), value.most, value.least)


def choose(test: Sql, then: Value, otherwise: Value) -> Value:
    result = nodes.case((test, then), (nodes.opposite(test), otherwise))
    if then.constant is not None and otherwise.constant is not None:
        result = as_double(result)
    return Value(result, max(then.most, otherwise.most), min(then.least, otherwise.least))


class Arithmetic:
    def __init__(self, stages: Stages) -> None:
        self.stages = stages
        self._underflows = stages.engine.raises_on_underflow
        self._smallest = SMALLEST if self._underflows else TINIEST

    def stored(self, value: Value, stem: str = "x") -> Value:
        """Make a value short enough to be written several times."""
        if value.constant is not None or isinstance(value.sql, exp.Column):
            return value
        return Value(self.stages.store(value.sql, stem), value.most, value.least)

    def in_range(self, number: Sql) -> Value:
        """Make a value of any double, NaN too."""
        tiny = "WHEN ABS(x) < SMALLEST THEN 0.0" if self._underflows else ""
        checked = sql(f"CASE {tiny} WHEN ABS(x) <= LARGEST THEN x END", x=self.stages.store(number, "x"))
        return Value(checked, least=self._smallest)

    def truth(self, value: Value) -> Sql:
        return sql("x <> 0.0", x=self.stored(value)) if value.test is None else value.test

    def compare(self, operator: str, a: Value, b: Value) -> Sql:
        return sql(f"a {operator} b", a=self.stored(a), b=self.stored(b))

    def rounding(self, *scales: Part) -> Sql:
        """Tell how far apart two results of this size can be through rounding alone."""
        floor = [SMALLEST] if self._underflows else []
        return sql("a * b", a=TIE_TOLERANCE, b=nodes.extreme(exp.Greatest, *scales, *floor))

    def without_rounding(self, value: Value, scale: Value) -> Value:
        """Give 0 where terms of this size have cancelled. Both must be stored."""
        if value.constant is not None and scale.constant is not None:
            return literal(0) if abs(value.constant) <= TIE_TOLERANCE * abs(scale.constant) else value
        noise = self.rounding(sql("ABS(x)", x=nodes.double(scale)))
        return Value(sql("CASE WHEN ABS(x) <= noise THEN 0.0 ELSE x END", x=value, noise=noise), value.most)

    def sum(self, terms: Sequence[Value]) -> Value:
        while len(terms) > _MOST_TERMS:
            terms = [self.stored(self.sum(terms[:_MOST_TERMS])), *terms[_MOST_TERMS:]]
        result = Value(nodes.added([term.sql for term in terms]), sum(term.most for term in terms))
        return result if result.most <= _MOST_UNGUARDED else self.in_range(result.sql)

    def multiply(self, a: Value, b: Value) -> Value:
        if 1 in (a.constant, b.constant):
            return b if a.constant == 1 else a
        return self._guarded("a * b", a, b, a.most * b.most, a.least * b.least)

    def divide(self, a: Value, b: Value, most: float = math.inf) -> Value:
        """`most` is a bound on the result that the caller knows of."""
        if b.constant == 0:
            return literal(math.nan)
        if b.constant is None:
            b = self.stored(Value(sql("NULLIF(b, 0.0)", b=b), b.most, b.least), "divisor")
        return self._guarded("a / b", a, b, min(most, a.most / b.least), a.least / max(b.most, b.least))

    def log(self, value: Value) -> Value:
        return Value(sql("LN(CASE WHEN x > 0.0 THEN x END)", x=self.stored(value)), 745, 1e-17)

    def sqrt(self, value: Value) -> Value:
        root = sql("SQRT(CASE WHEN x >= 0.0 THEN x END)", x=self.stored(value))
        return Value(root, math.sqrt(value.most), math.sqrt(value.least))

    def exp(self, value: Value) -> Value:
        return self._exponential("EXP(x)", "", x=self.stored(value))

    def power(self, a: Value, b: Value) -> Value:
        a, b = self.stored(a), self.stored(b)
        log_size = self.log(absolute(a)) if a.constant is None else literal(math.log(abs(a.constant) or 1))
        logarithm = self.stored(self.multiply(b, log_size))
        return self._exponential("POWER(a, b)", _ODD_POWERS, x=logarithm, a=a, b=b, B=absolute(b))

    def _exponential(self, step: str, guards: str, **parts: Value) -> Value:
        """The part `x` is the logarithm of the result's size."""
        if self._underflows:
            guards += f" WHEN x < -{_LARGEST_EXPONENT} THEN 0.0"
        result = sql(f"CASE {guards} WHEN x <= {_LARGEST_EXPONENT} THEN {step} END", **parts)
        return Value(result, least=self._smallest)

    def _guarded(self, step: str, a: Value, b: Value, most: float, least: float) -> Value:
        (too_large, too_small), guards = _DANGERS[step], ""
        if most > _MOST_UNGUARDED:
            guards, most = f"WHEN {too_large} THEN NULL", LARGEST
        if self._underflows and least < _LEAST_UNGUARDED:
            guards, least = f"{guards} WHEN {too_small} THEN 0.0 * a * b", SMALLEST
        if guards:
            step, a, b = f"CASE {guards} ELSE {step} END", self.stored(a), self.stored(b)
        return Value(sql(step, a=a, b=b, A=absolute(a), B=absolute(b)), most, max(least, TINIEST))
