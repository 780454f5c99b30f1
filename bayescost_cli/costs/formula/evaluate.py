"""Evaluating formulas and params on arrays. NaN stands for an undefined value."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, Protocol

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.costs.formula.tree import (
    Amount,
    Apply,
    ByName,
    ByText,
    Column,
    Formula,
    Node,
    Number,
    Param,
    Read,
    Time,
)

Value = Floats | np.float64


class Columns(Protocol):
    """The input columns of some rows."""

    def numbers(self, name: str) -> Floats: ...

    def times(self, name: str, zone: float | None = None) -> Floats: ...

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
        case Amount():
            return params[Amount.NAME]
        case Column(name):
            assert columns is not None
            return _defined(columns.numbers(name))
        case Time(name, zone):
            assert columns is not None
            return columns.times(name, zone)
        case ByText():
            assert columns is not None
            return columns.by_text(node)
        case ByName(of_truth, values):
            return np.array(values)[:, None] if of_truth else np.array([values])
        case Apply(operator, arguments):
            return _apply(operator, [evaluate(argument, params, columns) for argument in arguments])


def _apply(operator: str, values: Sequence[Value]) -> Value:
    """No argument is infinite, so a result can be only after an overflow or a division by zero."""
    trouble: list[object] = []
    with np.errstate(all="ignore", over="call", divide="call", call=lambda *event: trouble.append(event)):
        value = reduce(_FOLDS[operator], values) if operator in _FOLDS else _FUNCTIONS[operator](*values)
    return _defined(value) if trouble else value


def _defined(value: Value) -> Value:
    infinite = np.isinf(value)
    return np.where(infinite, np.nan, value) if infinite.any() else value


Reads = dict[Read, Formula]
"""What is read from the input, in order, each with a formula that reads it."""


class Params:
    def __init__(self, formulas: Mapping[str, Formula]) -> None:
        self.formulas = formulas
        self.constants: dict[str, Value] = {}
        self._reads: dict[str, Reads] = {}
        for name, formula in formulas.items():
            self._reads[name] = self.reads_of([formula])
            if not self._reads[name]:
                self.constants[name] = evaluate(formula.tree, self.constants)

    def reads_of(self, formulas: Iterable[Formula]) -> Reads:
        """Also through params."""
        reads: Reads = {}
        for formula in formulas:
            for leaf in formula.leaves():
                if isinstance(leaf, Param):
                    reads |= self._reads[leaf.name]
                elif isinstance(leaf, Read):
                    reads[leaf] = formula
        return reads

    def by_row(self, formulas: Iterable[Formula]) -> dict[str, Formula]:
        """The params that these need worked out for each row, in order."""

        def names_in(formula: Formula) -> set[str]:
            return {leaf.name for leaf in formula.leaves() if isinstance(leaf, Param)}

        needed = set().union(*map(names_in, formulas))
        for name in reversed(list(self.formulas)):
            if name in needed:
                needed |= names_in(self.formulas[name])
        return {name: f for name, f in self.formulas.items() if name in needed and name not in self.constants}


class RowValues:
    """Formulas worked out on some rows, each once. A value is NaN where it is undefined."""

    def __init__(self, params: Params, columns: Columns, rows: int) -> None:
        self.rows = rows
        self._params = params
        self._columns = columns
        self._param_values = dict(params.constants)
        self._known: dict[Node, Floats] = {}

    def of(self, formula: Formula) -> Floats:
        if formula.tree not in self._known:
            self._known[formula.tree] = self._work_out(formula)
        return self._known[formula.tree]

    def constant(self, formula: Formula) -> float | None:
        """Give its value, unless it reads columns."""
        return None if self._params.reads_of([formula]) else float(evaluate(formula.tree, self._param_values))

    def _work_out(self, formula: Formula) -> Floats:
        for name, param in self._params.by_row([formula]).items():
            if name not in self._param_values:
                self._param_values[name] = evaluate(param.tree, self._param_values, self._columns)
        value = np.broadcast_to(evaluate(formula.tree, self._param_values, self._columns), self.rows)
        return np.where(spoilt, np.nan, value) if (spoilt := self.unreadable(formula)).any() else value

    def unreadable(self, formula: Formula) -> Mask:
        """An unreadable cell spoils the formula whichever branch is taken."""
        spoilt = np.zeros(self.rows, np.bool_)
        for read in self._params.reads_of([formula]):
            if isinstance(read, Column | Time):
                spoilt |= np.isnan(evaluate(read, {}, self._columns))
        return spoilt
