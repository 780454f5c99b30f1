"""The matrix for one imagined row, whose columns come from --set."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.formula import ByText, Column, Formula
from bayescost_cli.costs.texts import text_key
from bayescost_cli.decision.arrays import Floats, Mask
from bayescost_cli.errors import BayescostError, UsageError, choices, quoted
from bayescost_cli.names import Names, fold
from bayescost_cli.tables.numbers import NumberStyle
from bayescost_cli.tables.times import read_time


@dataclass(frozen=True)
class Example:
    compiled: CompiledCosts
    cells: Mapping[str, str]  # the row
    costs: Floats  # (class, action); NaN where the row lacks a column
    barred: list[int]
    lacking: list[str]  # columns that the costs of open actions need

    @property
    def open_actions(self) -> list[int]:
        return [action for action in range(self.costs.shape[1]) if action not in self.barred]


def example_row(file: CostFile, settings: Mapping[str, str]) -> Example:
    """`settings` are params and columns alike. An action is open unless they show that it is barred."""
    compiled = CompiledCosts(file.with_params({k: v for k, v in settings.items() if k in file.params}))
    row = _Row(_cells(compiled, {k: v for k, v in settings.items() if k not in file.params}))
    matrix, conditions = compiled.evaluate(row, 1)

    def lacks(formula: Formula) -> list[str]:
        return [read.name for read in compiled.params.reads_of([formula]) if read.name not in row.cells]

    def known(formula: Formula, value: Floats) -> float:
        if np.isnan(value[0]) and not lacks(formula):
            message = f"{quoted(formula.text)} is not a finite number for the values of --set"
            raise BayescostError(message, formula.place, "a row with these values would be a bad row")
        return np.nan if lacks(formula) else float(value[0])

    barred = [action for action, value in conditions.items() if known(file.allow[action], value) == 0]
    if len(barred) == len(file.actions):
        raise BayescostError("allow leaves no action", file.allow[0].place, "such a row would be a bad row")
    costs, lacking = matrix.fixed.copy(), list[str]()
    for (truth, action), formula in compiled.row_cells.items():
        value = matrix.varying[truth, action]
        if action in barred:
            costs[truth, action] = np.nan if lacks(formula) else value[0]
        else:
            costs[truth, action] = known(formula, value)
            lacking += lacks(formula)
    return Example(compiled, row.cells, costs, barred, list(dict.fromkeys(lacking)))


def _cells(compiled: CompiledCosts, settings: Mapping[str, str]) -> dict[str, str]:
    reads = [*compiled.reads, *compiled.params.reads_of(compiled.file.params.values())]
    given, texts = Names(list(settings)), list(settings.values())
    found = {read: position for read in reads if (position := given.find(read.name)) is not None}
    for position, name in enumerate(settings):
        if position not in found.values():
            known = dict.fromkeys([*compiled.file.params, *(read.name for read in reads)])
            message = f"--set names {quoted(name)}, which is neither a param nor a column that a formula uses"
            raise UsageError(message, hint=choices(name, known, "params and columns"))
    for read, position in found.items():
        if isinstance(read, Column) and not np.isfinite(NumberStyle().read_one(texts[position])):
            message = (
                f"--set gives {quoted(read.name)} the value {quoted(texts[position])}, which is not a number"
            )
            raise UsageError(message, hint="write numbers like 1000 or 0.5")
    return {read.name: texts[position] for read, position in found.items()}


@dataclass(frozen=True)
class _Row:
    cells: Mapping[str, str]

    def numbers(self, name: str) -> Floats:
        return np.array([NumberStyle().read_one(self.cells.get(name, ""))])

    def has_text(self, name: str, text: str) -> Mask:
        return np.array([fold(self.cells.get(name, "")) == fold(text)])

    def times(self, name: str) -> Floats:
        return np.array([read_time(self.cells.get(name, ""))])

    def by_text(self, read: ByText) -> Floats:
        return np.array([read.values.get(text_key(self.cells.get(read.name, "")), read.otherwise)])
