"""The matrix for one imagined row, whose columns come from --set."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, UsageError, choices, joined, quoted, shell_word
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import ANY_OTHER, Names, group_values, text_key
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.formula.cells import Cells
from bayescost_cli.costs.formula.evaluate import RowValues
from bayescost_cli.costs.formula.outcomes import OutcomeFormula
from bayescost_cli.costs.formula.tree import ByText, Column, Formula, NamedTexts, Time
from bayescost_cli.report.document import Block, Command, Paragraph
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.times import read_time

_BAD_ROW = "a row with these values would be a bad row"


@frozen
class Example:
    compiled: CompiledCosts
    cells: Mapping[str, str]  # the row
    costs: Floats  # (class, action); NaN where the row lacks a column
    charges: Floats  # the same, of the priced constraints
    barred: list[int]
    lacking: dict[str, str]  # columns that open actions need, each with a value to try

    @property
    def open_actions(self) -> list[int]:
        return [action for action in range(self.costs.shape[1]) if action not in self.barred]

    def ask(self, subject: str) -> Iterator[Block]:
        yield Paragraph(f"The {subject} depend on {joined(self.lacking)}. To see them for one row, add:")
        yield Command(" ".join(f"--set {shell_word(f'{k}={value}')}" for k, value in self.lacking.items()))


def example_row(file: CostFile, settings: Mapping[str, str], outcomes: Floats | None = None) -> Example:
    """`settings` are params and columns alike. An action is open unless they show that it is barred.

    Where truth is a number, the `outcomes` stand for the classes.
    """
    compiled = CompiledCosts(file.with_params({k: v for k, v in settings.items() if k in file.params}))
    row = _Row(compiled, {k: v for k, v in settings.items() if k not in file.params}, outcomes)
    barred = [action for action, condition in file.allow.items() if row.value(condition) == 0]
    if len(barred) == len(file.actions):
        raise BayescostError("allow leaves no action", file.allow[0].place, "such a row would be a bad row")
    row.lacking.clear()
    costs = row.matrix(compiled.cells, barred)
    charges = np.zeros_like(costs)
    for constraint in file.constraints.values():
        if constraint.price is not None:
            charges += _charges(constraint, compiled, row, barred)
    return Example(compiled, row.cells, costs, charges, barred, row.lacking)


def _charges(constraint: Constraint, compiled: CompiledCosts, row: "_Row", barred: list[int]) -> Floats:
    terms = compiled.terms[constraint.name]
    use = row.matrix(terms.value, barred)
    if terms.among is not None:
        aim = terms.bound if constraint.aim is None else constraint.aim
        among = row.matrix(terms.among, barred)
        if (np.delete(among, barred, axis=1) < 0).any():
            raise constraint.error("among is negative for the values of --set", _BAD_ROW)
        use = use - among * (row.value(aim) if isinstance(aim, Formula) else aim)
    return use * row.price(constraint) * (1 if constraint.is_at_most else -1)


def _value_to_try(read: Column | Time | ByText) -> str:
    if isinstance(read, ByText):
        return next(iter(read.values), "100")
    return "2026-03-01" if isinstance(read, Time) else "100"


class _Row:
    """The values of formulas on the imagined row. One that reads a column which it lacks is NaN."""

    def __init__(self, compiled: CompiledCosts, settings: Mapping[str, str], outcomes: Floats | None) -> None:
        self._outcomes = outcomes
        self._params = compiled.params
        self._texts = NamedTexts(compiled.reads)
        self._given = Names(list(settings))
        reads = [*compiled.reads, *compiled.params.reads_of(compiled.file.params.values())]
        keys = (key for constraint in compiled.file.constraints.values() for key in self._keys(constraint))
        self.cells = self._cells(settings, [*(read.name for read in reads), *keys])
        self.lacking: dict[str, str] = {}
        self._values = RowValues(compiled.params, self, 1)
        for read in (read for read in reads if read.name in self.cells):
            gives = f"--set gives {quoted(read.name)} the value {quoted(self.cells[read.name])}"
            if isinstance(read, Column) and not np.isfinite(self.numbers(read.name)[0]):
                raise UsageError(f"{gives}, which is not a number", hint="write numbers like 1000 or 0.5")
            if isinstance(read, Time) and np.isnan(self.times(read.name)[0]):
                raise UsageError(f"{gives}, which is not plainly a date", hint="write it as in 2026-03-01")

    def numbers(self, name: str) -> Floats:
        return NumberStyle().read_amounts(arrow.from_texts([self.cells.get(name, "")]))

    def times(self, name: str, zone: float | None = None) -> Floats:
        return np.array([read_time(self.cells.get(name, ""), zone=zone)])

    def by_text(self, read: ByText) -> Floats:
        return np.array([self._texts.number(read, self.cells.get(read.name, ""))])

    def value(self, formula: Formula, is_needed: bool = True) -> float:
        if self._lacks(formula, is_needed):
            return np.nan
        value = float(self._values.of(formula)[0])
        if np.isnan(value) and is_needed:
            message = f"{quoted(formula.text)} is not a finite number for the values of --set"
            for read in self._params.reads_of([formula]):
                if isinstance(read, ByText) and np.isnan(self.by_text(read)[0]):
                    message = f"{read.written} has no value for {quoted(self.cells[read.name])}"
            raise BayescostError(message, formula.place, _BAD_ROW)
        return value

    def matrix(self, cells: Cells, barred: list[int]) -> Floats:
        matrix = cells.fixed.copy()
        for (truth, action), formula in cells.by_row.items():
            matrix[truth, action] = self.value(formula, is_needed=action not in barred)
        if self._outcomes is None:
            return matrix
        matrix = np.tile(matrix, (len(self._outcomes), 1))
        for formula, actions in cells.by_outcome.items():
            self._lacks(formula, is_needed=not set(actions) <= set(barred))
            left = OutcomeFormula.of(formula, actions, self._values)
            matrix[:, actions] = left.cells(self._outcomes[:, None], left.actions)
        return matrix

    def _lacks(self, formula: Formula, is_needed: bool) -> bool:
        lacking = [read for read in self._params.reads_of([formula]) if read.name not in self.cells]
        for read in lacking if is_needed else ():
            self.lacking.setdefault(read.name, _value_to_try(read))
        return bool(lacking)

    def price(self, constraint: Constraint) -> float:
        if not isinstance(constraint.price, Mapping):
            return constraint.price or 0.0
        keys = self._keys(constraint)
        prices = constraint.prices_by_values(len(keys))
        if prices and any(key not in self.cells for key in keys):
            example = group_values(next(group for group in constraint.price if group != ANY_OTHER), len(keys))
            self.lacking |= {k: value for k, value in zip(keys, example, strict=False) if k not in self.cells}
            return np.nan
        group = tuple(text_key(self.cells.get(key, "")) for key in keys)
        return prices.get(group, constraint.price[ANY_OTHER])

    def _keys(self, constraint: Constraint) -> list[str]:
        return constraint.price_keys(lambda name: bool(self._given.matches(name)))

    def _cells(self, settings: Mapping[str, str], columns: Iterable[str]) -> dict[str, str]:
        positions = {column: self._given.find(column) for column in columns}
        for position, name in enumerate(settings):
            if position not in positions.values():
                hint = choices(name, [*self._params.formulas, *positions], "params and columns")
                raise UsageError(f"--set names {quoted(name)}, which no formula uses", hint=hint)
        texts = list(settings.values())
        return {column: texts[position] for column, position in positions.items() if position is not None}
