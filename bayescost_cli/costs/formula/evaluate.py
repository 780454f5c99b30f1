"""Evaluating formulas and params on arrays. NaN stands for an undefined value."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import copy_context
from functools import reduce
from typing import Any, NamedTuple, Protocol

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask, has_any
from bayescost_cli.costs.formula import tree
from bayescost_cli.costs.formula.tree import ByText, Column, Formula, Node, Param, Read, Time, leaves_in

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
    return _Evaluator(params, columns).run(node)


class _Evaluator:
    """Evaluates trees on the same params and columns, at little fixed cost: rows may come one by one."""

    def __init__(self, params: Mapping[str, Value], columns: Columns | None) -> None:
        self._params = params
        self._columns = columns
        self._numbers: dict[str, Value] = {}
        self._trouble: list[object] = []  # overflows and divisions by zero, which alone make an infinity
        note = self._trouble.append
        with np.errstate(all="ignore", over="call", divide="call", call=lambda *event: note(event)):
            self._context = copy_context()  # it holds these settings, and is far quicker to enter

    def run(self, node: Node) -> Value:
        self._trouble.clear()
        return self._context.run(self._value, node)

    def _value(self, node: Node) -> Value:
        match node:
            case tree.Apply():
                values, name = map(self._value, node.arguments), node.operator
                value = reduce(_FOLDS[name], values) if name in _FOLDS else _FUNCTIONS[name](*values)
                return _defined(value) if self._trouble else value
            case tree.Number():
                return np.float64(node.value)
            case tree.Column() | tree.Time() | tree.ByText():
                return self._read(node)
            case tree.Param():
                return self._params[node.name]
            case tree.Amount():
                return self._params[node.NAME]
            case tree.ByName():
                return np.array(node.values)[:, None] if node.of_truth else np.array([node.values])

    def _read(self, read: Read) -> Value:
        assert self._columns is not None
        if isinstance(read, Time):
            return self._columns.times(read.name, read.zone)
        if isinstance(read, ByText):
            return self._columns.by_text(read)
        if read.name not in self._numbers:
            self._numbers[read.name] = _defined(self._columns.numbers(read.name))
        return self._numbers[read.name]


def _defined(value: Value) -> Value:
    infinite = np.isinf(value)
    return np.where(infinite, np.nan, value) if has_any(infinite) else value


Reads = dict[Read, Formula]
"""What is read from the input, in order, each with a formula that reads it."""


class _Needs(NamedTuple):
    params: Mapping[str, Formula]  # those that differ by row, in order
    cells: Sequence[Column | Time]  # the reads that can fail


class Params:
    def __init__(self, formulas: Mapping[str, Formula]) -> None:
        self.formulas = formulas
        self.constants: dict[str, Value] = {}
        self._reads: dict[str, Reads] = {}
        self._needs: dict[Node, _Needs] = {}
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
        needed = {param.name for param in leaves_in(formulas, Param)}
        for name, formula in reversed(list(self.formulas.items())):
            if name in needed:
                needed |= {param.name for param in leaves_in([formula], Param)}
        return {name: f for name, f in self.formulas.items() if name in needed and name not in self.constants}

    def needs(self, formula: Formula) -> _Needs:
        """It is kept, since a live pipe asks again for every row."""
        if (needs := self._needs.get(formula.tree)) is None:
            cells = [read for read in self.reads_of([formula]) if isinstance(read, Column | Time)]
            needs = self._needs[formula.tree] = _Needs(self.by_row([formula]), cells)
        return needs


class RowValues:
    """Formulas worked out on some rows, each once. A value is NaN where it is undefined."""

    def __init__(self, params: Params, columns: Columns, rows: int) -> None:
        self.rows = rows
        self._params = params
        self._param_values = dict(params.constants)
        self._evaluate = _Evaluator(self._param_values, columns).run
        self._known: dict[Node, Floats] = {}
        self._gaps: dict[Read, Mask | None] = {}

    def of(self, formula: Formula) -> Floats:
        if (values := self._known.get(formula.tree)) is None:
            values = self._known[formula.tree] = self._work_out(formula)
        return values

    def _work_out(self, formula: Formula) -> Floats:
        needs = self._params.needs(formula)
        for name, param in needs.params.items():
            if name not in self._param_values:
                self._param_values[name] = self._evaluate(param.tree)
        value: Floats = np.asarray(self._evaluate(formula.tree))
        # An unreadable cell spoils the formula whichever branch is taken.
        for read in needs.cells:
            if (gaps := self._gaps_in(read)) is not None:
                value = np.where(gaps, np.nan, value)
        return value if value.shape == (self.rows,) else np.broadcast_to(value, self.rows)

    def unreadable(self, formula: Formula) -> Mask:
        found = (gaps for gaps in map(self._gaps_in, self._params.needs(formula).cells) if gaps is not None)
        return reduce(np.logical_or, found, np.zeros(self.rows, np.bool_))

    def _gaps_in(self, read: Read) -> Mask | None:
        if read not in self._gaps:
            gaps = np.isnan(self._evaluate(read))
            self._gaps[read] = np.asarray(gaps) if has_any(gaps) else None
        return self._gaps[read]
