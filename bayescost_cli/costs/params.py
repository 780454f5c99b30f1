"""Params, sorted into those that are the same for every row and those that read columns."""

from collections.abc import Iterable, Mapping

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.costs.formula.evaluate import Columns, Value, evaluate
from bayescost_cli.costs.formula.language import Column, Formula, Node, Param, Read, Time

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

    def _work_out(self, formula: Formula) -> Floats:
        for name, param in self._params.by_row([formula]).items():
            if name not in self._param_values:
                self._param_values[name] = evaluate(param.tree, self._param_values, self._columns)
        value = np.broadcast_to(evaluate(formula.tree, self._param_values, self._columns), self.rows)
        # An unreadable cell spoils the formula whichever branch is taken.
        for read in self._params.reads_of([formula]):
            if isinstance(read, Column | Time):
                unreadable = np.isnan(evaluate(read, {}, self._columns))
                value = np.where(unreadable, np.nan, value) if unreadable.any() else value
        return value
