"""From a cost file to the cost matrix of a block of rows."""

from collections.abc import Iterable, Mapping

import numpy as np

from bayescost_cli.costs.evaluate import Columns, Value, evaluate
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.formula import Column, Formula, HasText, Param
from bayescost_cli.decision.arrays import Floats
from bayescost_cli.decision.matrix import CostMatrix
from bayescost_cli.errors import BayescostError, quoted

Reads = dict[Column | HasText, Formula]
"""What is read from the input, in order, each with a formula that reads it."""


class CompiledCosts:
    """Works out once all that does not depend on the row."""

    def __init__(self, file: CostFile) -> None:
        self.file = file
        self.constants: dict[str, Value] = {}
        self._param_reads: dict[str, Reads] = {}
        for name, formula in file.params.items():
            self._param_reads[name] = self.reads_of([formula])
            if not self._param_reads[name]:
                self.constants[name] = evaluate(formula.tree, self.constants)

        self.fixed = file.grid.numbers.copy()
        self.row_cells: dict[tuple[int, int], Formula] = {}
        for cell, formula in file.grid.formulas.items():
            if self.reads_of([formula]):
                self.row_cells[cell] = formula
            else:
                self.fixed[cell] = self._constant(formula)
        for formula in file.allow.values():
            if not self.reads_of([formula]):
                self._constant(formula)

        in_use = [*self.row_cells.values(), *file.allow.values()]
        self.reads = self.reads_of(in_use)
        self.row_params = self._row_params_of(in_use)

    def reads_of(self, formulas: Iterable[Formula]) -> Reads:
        """Also through params."""
        reads: Reads = {}
        for formula in formulas:
            for leaf in formula.leaves():
                if isinstance(leaf, Param):
                    reads |= self._param_reads[leaf.name]
                elif isinstance(leaf, Column | HasText):
                    reads[leaf] = formula
        return reads

    def evaluate(self, columns: Columns, rows: int) -> tuple[CostMatrix, Mapping[int, Floats]]:
        """The matrix, and the value of each `allow` condition. Both are NaN where they are undefined."""
        params = dict(self.constants)
        for name, formula in self.row_params.items():
            params[name] = evaluate(formula.tree, params, columns)
        known: dict[str, Floats] = {}

        def value_of(formula: Formula) -> Floats:
            if formula.text not in known:
                value = np.broadcast_to(evaluate(formula.tree, params, columns), rows)
                # An unreadable cell spoils the formula whichever branch is taken.
                for read in self.reads_of([formula]):
                    if (
                        isinstance(read, Column)
                        and not (readable := np.isfinite(columns.numbers(read.name))).all()
                    ):
                        value = np.where(readable, value, np.nan)
                known[formula.text] = value
            return known[formula.text]

        conditions = {action: value_of(formula) for action, formula in self.file.allow.items()}
        allowed = None
        if conditions:
            allowed = np.ones((len(self.file.actions), rows), np.bool_)
            for action, condition in conditions.items():
                allowed[action] = condition != 0
        varying = {cell: value_of(formula) for cell, formula in self.row_cells.items()}
        return CostMatrix(self.fixed, varying, allowed), conditions

    def param_values(self) -> dict[str, float | str]:
        """A number where the param is the same for every row, else its formula."""
        return {
            name: float(value) if np.isfinite(value := self.constants.get(name, np.nan)) else formula.text
            for name, formula in self.file.params.items()
        }

    def _constant(self, formula: Formula) -> float:
        value = float(evaluate(formula.tree, self.constants))
        if np.isnan(value):
            hint = "look for a division by zero, or the log or root of a negative, here and in its params"
            raise BayescostError(f"{quoted(formula.text)} is not a finite number", formula.place, hint)
        return value

    def _row_params_of(self, formulas: list[Formula]) -> dict[str, Formula]:
        def names_in(formula: Formula) -> set[str]:
            return {leaf.name for leaf in formula.leaves() if isinstance(leaf, Param)}

        needed = set().union(*map(names_in, formulas))
        for name in reversed(list(self.file.params)):
            if name in needed:
                needed |= names_in(self.file.params[name])
        return {n: f for n, f in self.file.params.items() if n in needed and n not in self.constants}
