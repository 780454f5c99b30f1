"""From a cost file to the matrices of a block of rows: the costs, and each constraint's terms."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

import numpy as np

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import BayescostError, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.constraints import Constraint, Term, naming, weighted
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.formula.cells import Cells
from bayescost_cli.costs.formula.evaluate import Params, RowValues, evaluate
from bayescost_cli.costs.formula.tree import ByName, Formula, Number, leaves_in

_UNDEFINED_HINT = "look for a division by zero, or the log or root of a negative, here and in its params"


@frozen
class CompiledTerms:
    """These become an `optimize.usage.Terms` once there are rows."""

    value: Cells
    among: Cells | None
    bound: float | Formula  # a formula where it reads columns


class CompiledCosts:
    """Works out once all that does not depend on the row.

    `deciding_formulas` are those that one row's action depends on where no constraint is left to solve.
    """

    def __init__(self, file: CostFile) -> None:
        self.file = file
        self.params = Params(file.params)
        grid = file.grid
        self.cells = Cells(grid.numbers.copy())
        if grid.whole:
            self._fill(self.cells, grid.whole, list(range(grid.whole_actions)))
        settled = cache(self._settled)  # a row of miss_cost has one formula
        for cell, formula in grid.formulas.items():
            if file.is_number:
                self._fill(self.cells, formula, [cell[1]])
            elif isinstance(cost := settled(formula), Formula):
                self.cells.by_row[cell] = cost
            else:
                self.cells.fixed[cell] = cost
        for formula in file.allow.values():
            self._settled(formula)
        self.terms: dict[str, CompiledTerms] = {}
        for name, constraint in file.constraints.items():
            with naming(name):
                self.terms[name] = self._terms(constraint)

        costing = [*filter(None, [grid.whole]), *grid.formulas.values(), *file.allow.values()]
        constraints = file.constraints.values()
        self.deciding_formulas = [*costing, *(formula for c in constraints for formula in c.charge_formulas)]
        self.reads = self.params.reads_of([*costing, *(f for c in constraints for f in (*c.terms, c.bound))])

    def allowed(self, values: RowValues) -> Mask | None:
        if not self.file.allow:
            return None
        allowed = np.ones((len(self.file.actions), values.rows), np.bool_)
        for action, formula in self.file.allow.items():
            allowed[action] = values.of(formula) != 0
        return allowed

    def param_values(self) -> dict[str, float | str]:
        """A number where the param is the same for every row, else its formula."""
        constants = self.params.constants
        return {
            name: float(value) if np.isfinite(value := constants.get(name, np.nan)) else formula.text
            for name, formula in self.file.params.items()
        }

    def _settled(self, formula: Formula) -> float | Formula:
        """Its value, unless it reads columns."""
        if self.params.reads_of([formula]):
            return formula
        if np.isnan(value := float(evaluate(formula.tree, self.params.constants))):
            message = f"{quoted(formula.text)} is not a finite number"
            raise BayescostError(message, formula.place, _UNDEFINED_HINT)
        return value

    def _terms(self, constraint: Constraint) -> CompiledTerms:
        values, among = self._by_action(constraint.value), None
        if constraint.is_mean:
            weights = self._by_action(constraint.among or Formula("1", Number(1.0), constraint.place))
            among = self._cells(weights)
            self._refuse_negative(among, weights, "among")
            if constraint.among:
                values = {a: weighted(value, weights[a]) for a, value in values.items() if a in weights}
        value = self._cells(values)
        if constraint.hard:
            self._refuse_negative(value, values, "a term of a hard sum")
        return CompiledTerms(value, among, self._settled(constraint.bound))

    def _by_action(self, term: Term) -> Mapping[int, Formula]:
        return term if isinstance(term, Mapping) else dict.fromkeys(range(len(self.file.actions)), term)

    def _cells(self, formulas: Mapping[int, Formula]) -> Cells:
        sharing = defaultdict[Formula, list[int]](list)
        for action, formula in formulas.items():
            sharing[formula].append(action)
        reads_truth = any(leaf.of_truth for leaf in leaves_in(sharing, ByName))
        cells = Cells(np.zeros((len(self.file.classes) if reads_truth else 1, len(self.file.actions))))
        for formula, actions in sharing.items():
            self._fill(cells, formula, actions)
        return cells

    def _fill(self, cells: Cells, formula: Formula, actions: list[int]) -> None:
        cells.fill(formula, actions, self.params.constants)
        undefined = np.argwhere(np.isnan(cells.fixed))[:1].tolist()
        for cell, left in cells.by_row.items():
            if any(np.isnan(number.value) for number in leaves_in([left], Number)):
                undefined.append(cell)
        if undefined:
            truth, action = undefined[0]
            hint = _UNDEFINED_HINT
            for leaf in leaves_in([formula], ByName):
                if np.isnan(leaf.values[at := truth if leaf.of_truth else action]):
                    name = (self.file.classes if leaf.of_truth else self.file.actions)[at]
                    hint = f"{leaf.written} has no value for {quoted(name)}"
            message = f"{quoted(formula.text)} is not a finite number {self._where(cells, truth, action)}"
            raise BayescostError(message, formula.place, hint)

    def _refuse_negative(self, cells: Cells, formulas: Mapping[int, Formula], what: str) -> None:
        if (cells.fixed < 0).any():
            truth, action = np.argwhere(cells.fixed < 0)[0].tolist()
            formula = formulas[action]
            where = self._where(cells, truth, action)
            message = f"{what} cannot be negative, but {quoted(formula.text)} is {where}"
            raise BayescostError(message, formula.place)

    def _where(self, cells: Cells, truth: int, action: int) -> str:
        given = f" when the truth is {quoted(self.file.classes[truth])}" if len(cells.fixed) > 1 else ""
        return f"for the action {quoted(self.file.actions[action])}{given}"
