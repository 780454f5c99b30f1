"""Evaluating formulas on arrays. NaN stands for an undefined value."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, Protocol

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.costs.formula.language import Apply, ByName, ByText, Column, Node, Number, Param, Time

Value = Floats | np.float64


class Columns(Protocol):
    """The input columns of some rows."""

    def numbers(self, name: str) -> Floats: ...

    def times(self, name: str) -> Floats: ...

    def by_text(self, read: ByText) -> Floats: ...


def _choose(condition: Value, then: Value | float, otherwise: Value | float) -> Value:
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, then, otherwise))


def _strict(function: Callable[[Value, Value], Any]) -> Callable[[Value, Value], Value]:
    """For functions that would hide an undefined argument, as `nan > 0` and `nan ** 0` do."""
    return lambda left, right: np.where(np.isnan(left) | np.isnan(right), np.nan, function(left, right))


_FOLDS: dict[str, Callable[[Value, Value], Value]] = {
    "+": np.add,
    "*": np.multiply,
    "/": np.divide,
    "**": _strict(np.power),
    "min": np.minimum,
    "max": np.maximum,
    "<": _strict(np.less),
    "<=": _strict(np.less_equal),
    ">": _strict(np.greater),
    ">=": _strict(np.greater_equal),
    "==": _strict(np.equal),
    "!=": _strict(np.not_equal),
    "and": lambda left, right: _choose(left, right, 0),
    "or": lambda left, right: _choose(left, left, right),
}
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "neg": np.negative,
    "abs": np.abs,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "not": lambda value: _choose(value, 0, 1),
    "if": _choose,
}


def evaluate(node: Node, params: Mapping[str, Value], columns: Columns | None = None) -> Value:
    """`columns` may be left out where the formula reads none. `truth` and `action` give (class, action)."""
    match node:
        case Number(value):
            return np.float64(value)
        case Param(name):
            return params[name]
        case Column(name):
            assert columns is not None
            return _defined(columns.numbers(name))
        case Time(name):
            assert columns is not None
            return columns.times(name)
        case ByText():
            assert columns is not None
            return columns.by_text(node)
        case ByName(of_truth, values):
            return np.array(values)[:, None] if of_truth else np.array([values])
        case Apply(operator, arguments):
            return _defined(_apply(operator, [evaluate(argument, params, columns) for argument in arguments]))


def _apply(operator: str, values: Sequence[Value]) -> Value:
    with np.errstate(all="ignore"):
        return reduce(_FOLDS[operator], values) if operator in _FOLDS else _FUNCTIONS[operator](*values)


def _defined(value: Value) -> Value:
    infinite = np.isinf(value)
    return np.where(infinite, np.nan, value) if infinite.any() else value
