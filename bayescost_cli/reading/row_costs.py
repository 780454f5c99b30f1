"""The cost matrix of a batch, with the rows marked whose costs cannot be worked out."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.formula import Column, Formula
from bayescost_cli.decision.arrays import Floats, Indices, Mask, any_of
from bayescost_cli.decision.matrix import CostMatrix
from bayescost_cli.errors import BayescostError, choices, quoted
from bayescost_cli.names import fold
from bayescost_cli.reading.rows import Rows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.header import Header


def formula_columns(header: Header, compiled: CompiledCosts) -> dict[str, int]:
    """Where the columns that formulas read stand."""
    for name, formula in compiled.file.params.items():
        if header.matches(name):
            message = f"{quoted(name)} is both a param and a column of the input"
            raise BayescostError(message, formula.place, "rename the param")
    for read, formula in compiled.reads.items():
        if not header.matches(read.name):
            message = (
                f"{quoted(formula.text)} uses {quoted(read.name)}, which is neither a param nor a column"
            )
            hint = choices(read.name, [*compiled.file.params, *header.columns], "params and columns")
            if "==" in formula.text or "!=" in formula.text:
                hint += f"; if it is meant as text, write {quoted(read.name)} with the quotes"
            raise BayescostError(message, formula.place, hint)
    return {read.name: header.find(read.name, "the cost file") for read in compiled.reads}


class CostReader:
    def __init__(self, header: Header, costs: CostFile) -> None:
        self.compiled = CompiledCosts(costs)
        self.columns = formula_columns(header, self.compiled)

    def read(self, rows: Rows, taken: Sequence[Indices] = ()) -> CostMatrix:
        """A barred action's cells go unchecked, except in rows where it was `taken` all the same."""
        costs, conditions = self.compiled.evaluate(_Cells(rows, self.columns), rows.size)
        for action, condition in conditions.items():
            rows.refuse(np.isnan(condition), partial(self._why, self.compiled.file.allow[action]))
        if costs.allowed is not None:
            rows.refuse(~any_of(costs.allowed), lambda _, row: Fault("allow leaves this row no action"))
        varying = dict(costs.varying)
        for (truth, action), values in costs.varying.items():
            if (undefined := np.isnan(values)).any():
                varying[truth, action] = np.where(undefined, 0, values)
                if costs.allowed is not None:
                    undefined &= np.logical_or.reduce([costs.allowed[action], *(t == action for t in taken)])
                rows.refuse(undefined, partial(self._why, self.compiled.row_cells[truth, action]))
        return CostMatrix(costs.fixed, varying, costs.allowed)

    def _why(self, formula: Formula, rows: Rows, row: int) -> Fault:
        reads = [self.columns[r.name] for r in self.compiled.reads_of([formula]) if isinstance(r, Column)]
        for column in reads:
            if not np.isfinite(rows.numbers(column)[row]):
                return rows.unreadable(column, row, "a finite number")
        values = ", ".join(
            f"{quoted(rows.names[column])} is {rows.numbers(column)[row]:g}" for column in reads
        )
        message = f"{quoted(formula.text)} ({formula.place}) is not a finite number"
        hint = "guard the formula against a division by zero or the log of a negative"
        return Fault(f"{message} where {values}" if values else message, hint)


class _Cells:
    """The input as formulas see it."""

    def __init__(self, rows: Rows, columns: dict[str, int]) -> None:
        self._rows = rows
        self._columns = columns

    def numbers(self, name: str) -> Floats:
        return self._rows.numbers(self._columns[name])

    def has_text(self, name: str, text: str) -> Mask:
        cells, positions = arrow.distinct(self._rows.text(self._columns[name]))
        wanted = fold(text)
        return np.array([fold(cell) == wanted for cell in cells], np.bool_)[positions]
