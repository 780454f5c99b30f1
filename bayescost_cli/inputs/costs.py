"""A batch's costs and its constraints' terms, under the cost file or a step of `--sweep`."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, any_of, has_any
from bayescost_cli.core.errors import BayescostError, UsageError, as_usage_error, quoted
from bayescost_cli.costs.amounts import AmountCosts, Forecast
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.formula.cells import Cells
from bayescost_cli.costs.formula.outcomes import OutcomeFormula
from bayescost_cli.costs.formula.tree import Formula
from bayescost_cli.costs.values import read_range
from bayescost_cli.inputs.formulas import FormulaColumns
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.optimize.usage import Terms
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.header import Header

MOST_STEPS = 1000

_SWEEP_EXAMPLE = "as in fee=2,5,30, or fee=2:30:4 for 2 to 30 in steps of 4"


class CostReader:
    """A barred action's cells go unchecked, except in rows where it was `taken` all the same."""

    def __init__(self, header: Header, costs: CostFile) -> None:
        self.compiled = CompiledCosts(costs)
        self.reads = FormulaColumns(header, self.compiled.params, self.compiled.reads)
        self.columns = self.reads.positions

    def read(self, rows: Rows, taken: Sequence[Indices] = (), forecast: Forecast | None = None) -> CostMatrix:
        block = _Block(self, rows, taken, forecast)
        for formula in self.compiled.file.allow.values():
            block.required(formula)
        if block.allowed is not None:
            rows.refuse(~any_of(block.allowed), Fault("allow leaves this row no action"))
        return block.checked(self.compiled.cells, allowed=block.allowed)

    def unknown(self, rows: Rows) -> Mask:
        """Mark, as (action, row), the costs that have no value. In a good row, those actions are barred."""
        values = self.reads.values(rows)
        unknown = np.zeros((len(self.compiled.file.actions), rows.size), np.bool_)
        for formula, actions in self.compiled.cells.actions_by_formula.items():
            unknown[actions] |= np.isnan(values.of(formula))
        return unknown

    def terms(
        self, rows: Rows, taken: Sequence[Indices] = (), forecast: Forecast | None = None
    ) -> dict[str, Terms]:
        """By constraint. A term that has no value, or may not be negative and is, is given as 0."""
        if not self.compiled.terms:
            return {}
        block, found = _Block(self, rows, taken, forecast), {}
        for name, terms in self.compiled.terms.items():
            where = f"in the constraint {quoted(name)}"
            among = block.checked(terms.among, f"{where}, among") if terms.among else None
            is_hard = self.compiled.file.constraints[name].hard
            value = block.checked(terms.value, f"{where}, a term of a hard sum" if is_hard else None)
            bound = block.required(terms.bound) if isinstance(terms.bound, Formula) else np.array(terms.bound)
            found[name] = Terms(value, among, bound)
        return found


class _Block:
    def __init__(
        self, reader: CostReader, rows: Rows, taken: Sequence[Indices], forecast: Forecast | None
    ) -> None:
        self._rows, self._taken, self._forecast = rows, taken, forecast
        self._refuse = partial(reader.reads.refuse, rows)
        self._values = reader.reads.values(rows)
        self.allowed = reader.compiled.allowed(self._values)

    def required(self, formula: Formula) -> Floats:
        values = self._values.of(formula)
        self._refuse(np.isnan(values), formula)
        return values

    def checked(
        self, cells: Cells, never_negative: str | None = None, allowed: Mask | None = None
    ) -> CostMatrix:
        """`never_negative` says what the cells are, if they must not be."""
        usable = {}  # many cells may share a formula, and then they share its values
        for formula, actions in cells.actions_by_formula.items():
            values = self._values.of(formula)
            if has_any(undefined := np.isnan(values)):
                self._refuse(self._where_open(undefined, actions), formula)
                values = np.where(undefined, 0, values)
            if never_negative and (negative := values < 0).any():
                why = partial(_negative, never_negative, formula, values)
                self._rows.refuse(self._where_open(negative, actions), why)
                values = np.where(negative, 0, values)
            usable[formula.tree] = values
        varying = {cell: usable[each.tree] for cell, each in cells.by_row.items()}
        matrix = CostMatrix(cells.fixed, varying, allowed)
        return self._by_outcome(matrix, cells, never_negative) if cells.by_outcome else matrix

    def _by_outcome(self, plain: CostMatrix, cells: Cells, never_negative: str | None) -> AmountCosts:
        assert self._forecast is not None
        formulas = [OutcomeFormula.of(*each, self._values) for each in cells.by_outcome.items()]
        if self._forecast.against is not None:
            _require_one_slope(formulas, plain.fixed.shape[1], self._rows.size)
        matrix = AmountCosts.of(plain, formulas, self._forecast, self._refuse_undefined)
        if never_negative:
            fault = Fault(f"{never_negative} cannot be negative, but is for some outcome of this row")
            self._rows.refuse(any_of(matrix.lowest < 0), fault)
        return matrix

    def _refuse_undefined(self, formula: OutcomeFormula, cells: Mask) -> None:
        if self.allowed is not None:
            is_open = self.allowed.copy()
            for actions in self._taken:
                is_open[np.maximum(actions, 0), np.arange(len(actions))] = True
            cells = cells & is_open
        self._refuse(any_of(cells) | self._values.unreadable(formula.formula), formula.formula)

    def _where_open(self, rows: Mask, actions: list[int]) -> Mask:
        if self.allowed is None:
            return rows
        return rows & any_of(np.vstack([self.allowed[actions], *(np.isin(t, actions) for t in self._taken)]))


def _require_one_slope(formulas: Sequence[OutcomeFormula], actions: int, rows: int) -> None:
    """Or else the outcome that an uplift is measured against would not cancel out."""
    slopes = np.zeros((actions, rows))
    for formula in formulas:
        low, high = (formula.cells(np.full(rows, amount), formula.actions[:, None]) for amount in (0, 1e6))
        slopes[formula.actions] = high - low
    if (np.ptp(slopes, axis=0) > 1e-9 * np.abs(slopes).max(axis=0)).any():
        raise uneven_slopes(formulas[-1].formula)


def uneven_slopes(formula: Formula) -> BayescostError:
    message = "uplifts can decide only if the slope in truth is the same for every action"
    return BayescostError(message, formula.place, "give each action's mean, with --scores mean")


def _negative(what: str, formula: Formula, values: Floats, _: Rows, row: int) -> Fault:
    written = f"{quoted(formula.text)} ({formula.place})"
    return Fault(f"{what} cannot be negative, but {written} is {values[row]:g}")


class SweepStep(NamedTuple):
    param: str
    value: float
    costs: CostReader


def sweep_steps(header: Header, costs: CostFile, sweep: Mapping[str, Sequence[str]]) -> list[SweepStep]:
    steps = []
    for param, texts in sweep.items():
        for text in (value for each in texts for value in _swept_values(param, each)):
            changed = costs.with_params({param: text}, "--sweep")
            try:
                steps.append(SweepStep(param, NumberStyle().read_one(text), CostReader(header, changed)))
            except BayescostError as error:
                raise UsageError(f"with --sweep {param}={text}, {error.headline}", hint=error.hint) from None
    return steps


def _swept_values(param: str, text: str) -> list[str]:
    if ":" not in text and not math.isfinite(NumberStyle().read_one(text)):
        raise UsageError(f"--sweep {param}: {quoted(text)} is not a number", hint=_SWEEP_EXAMPLE)
    with as_usage_error(f"--sweep {param}: "):
        return read_range(text, MOST_STEPS, _SWEEP_EXAMPLE) if ":" in text else [text]
