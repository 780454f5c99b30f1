"""The rule in SQL for an outcome that is a number."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import isfinite

from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import absolute, literal
from bayescost_cli.commands.sql.formulas import Formulas
from bayescost_cli.commands.sql.nodes import Sql, Value, all_of, are_known, case, double, sql
from bayescost_cli.commands.sql.rule import ByClass, Expectations, Rule
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.formula.cells import Cells
from bayescost_cli.costs.formula.tree import ByName
from bayescost_cli.inputs.costs import uneven_slopes
from bayescost_cli.inputs.forecasts.columns import ForecastColumns

_MOST_CELLS_WRITTEN_OUT = 60


class Outcomes(Expectations):
    """Averages cells over each action's outcomes, which are equally likely."""

    def __init__(self, forecast: ForecastColumns, columns: Sequence[str], formulas: Formulas) -> None:
        super().__init__([], formulas)
        each = [[formulas.number(columns[at]) for at in positions] for positions in forecast.by_action]
        self.needed = [outcome.sql for outcomes in each for outcome in outcomes]
        self._costs, actions = formulas.compiled.cells, len(formulas.compiled.file.actions)
        self._outcomes = [outcomes or [literal(0)] for outcomes in each] * (actions // len(each))
        self._against = forecast.against
        if self._against is not None:
            self._require_one_slope(actions)

    def column(self, cells: Cells, action: int) -> dict[int, Value]:
        values = [self._cell(cells, outcome, action) for outcome in self._outcomes[action]]
        if self._against is not None and cells is self._costs:
            values = [self.formulas.less(values[0], self._cell(cells, literal(0), self._against))]
        return dict(enumerate(self._math.stored(value, "cell") for value in values))

    def average(self, column: ByClass, action: int) -> Value:
        if len({value.sql for value in column.values()}) == 1:
            return replace(column[0], sql=double(column[0]), constant=None)
        return self._math.divide(self._math.sum(list(column.values())), literal(len(column)))

    def _cell(self, cells: Cells, outcome: Value, action: int) -> Value:
        formula = next((formula for formula, actions in cells.filled.items() if action in actions), None)
        if formula is None:
            return literal(cells.fixed[0, action])
        return self.formulas.value_at(formula, outcome, action)

    def _require_one_slope(self, actions: int) -> None:
        """Slopes that depend on the row make a bad row where they differ."""
        formulas, cell = self.formulas, partial(self._cell, self._costs)
        slopes = (formulas.less(cell(literal(1e6), at), cell(literal(0), at)) for at in range(actions))
        first, *others = map(self._math.stored, slopes)
        for slope in others:
            gap = absolute(formulas.less(slope, first))
            is_same = formulas.apply("<=", [gap, formulas.apply("*", [literal(1e-9), absolute(first)])])
            if is_same.constant == 0:
                raise uneven_slopes(next(iter(self._costs.by_outcome)))
            if is_same.constant is None:
                self.needed.append(self._math.stages.store(case((self._math.truth(is_same), 1)), "alike"))


def can_join_actions(compiled: CompiledCosts, forecast: ForecastColumns) -> bool:
    """Whether there are many cells, and one formula serves all actions in the costs and in every term."""
    file, terms = compiled.file, compiled.terms.values()
    matrices = [compiled.cells, *(cells for each in terms for cells in (each.value, each.among) if cells)]
    return (
        len(file.actions) * len(forecast.by_action[0]) > _MOST_CELLS_WRITTEN_OUT
        and len(forecast.by_action) == 1
        and not file.allow
        and all(list(map(len, cells.filled.values())) == [len(file.actions)] for cells in matrices)
        and all(isfinite(value) for leaf in _by_action(compiled) for value in leaf.values)
    )


def _by_action(compiled: CompiledCosts) -> list[ByName]:
    leaves = (leaf for formula in compiled.deciding_formulas for leaf in formula.leaves())
    return [leaf for leaf in leaves if isinstance(leaf, ByName)]


class JoinedRule(Rule):
    """Repeats each row for every action and keeps the cheapest, so the query's length is that of one."""

    def __init__(self, expectations: Expectations, keys: Mapping[str, Sequence[str]]) -> None:
        super().__init__(expectations, keys)
        names, leaves = self._compiled.file.actions, _by_action(self._compiled)
        lists = list(dict.fromkeys(leaf.values for leaf in leaves))
        table = list(zip(map(float, range(len(names))), names, *lists, strict=True))
        self._row, (self._place, self._name, *columns) = self._math.stages.repeat(table)
        for leaf in leaves:
            sizes = [abs(value) for value in leaf.values if value] or [1]
            column = columns[lists.index(leaf.values)]
            self._formulas.joined[leaf] = Value(column, max(sizes), min(sizes))

    def decide(self) -> tuple[Sql, Sql]:
        cost, count = self._expected_cost(0), len(self._compiled.file.actions)
        are_defined = sql("a = b", a=self._over(exp.Count, cost.value), b=count)
        is_good = all_of(are_defined, *map(are_known, self._expectations.needed))
        least = self._store(case((is_good, self._over(exp.Min, cost.value))), "least")
        scale = self._over(exp.Max, sql("CASE WHEN a = b THEN x END", a=cost.value, b=least, x=cost.scale))
        choice = self._over(exp.Min, case((self._is_tie(cost, least, scale), self._place)))
        self._math.stages.kept = sql("a = COALESCE(b, 0.0)", a=self._place, b=choice), self._row
        return case((are_known(choice), self._name)), case((are_known(choice), cost.true))

    def _over(self, function: type[exp.Func], value: Sql) -> Sql:
        """Give it over all the actions of a row."""
        return self._store(exp.Window(this=function(this=value), partition_by=[self._row]), "all")
