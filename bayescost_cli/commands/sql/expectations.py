"""A matrix's cells under one action, and their average under the posteriors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bayescost_cli.commands.sql.arithmetic import Arithmetic, Value, double, literal
from bayescost_cli.commands.sql.formulas import Formulas
from bayescost_cli.costs.formula.one_for_all import Cells

ByClass = Mapping[int, Value]


class Expectations:
    def __init__(self, posteriors: Sequence[ByClass], formulas: Formulas, math: Arithmetic) -> None:
        """`posteriors` are by action. A class that they lack has the posterior 0."""
        self.posteriors = posteriors
        self._formulas = formulas
        self._math = math

    def column(self, cells: Cells, action: int) -> dict[int, Value]:
        """Without the cells that are always 0."""
        column = {truth: literal(cell) for truth, cell in enumerate(cells.fixed[:, action].tolist()) if cell}
        for truth in range(len(cells.fixed)):
            if formula := cells.by_row.get((truth, action)):
                column[truth] = self._math.stored(self._formulas.value(formula), "cell")
        return column

    def average(self, column: ByClass, action: int) -> Value:
        """Its terms need no bound: an average is no larger than the largest cell."""
        posteriors = self.posteriors[action]
        terms = [
            replace(self._math.multiply(posteriors.get(truth, literal(0)), cell), most=0)
            for truth, cell in column.items()
            if truth in posteriors or cell.constant is None  # an undefined cell still makes a bad row
        ]
        if not terms:
            return Value(double(literal(0)), 0, 1)
        return replace(self._math.sum(terms), most=max(cell.most for cell in column.values()))
