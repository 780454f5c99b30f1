"""`decision.rule` in SQL: expected costs with any charges, their minimum, and the first action that ties."""

from dataclasses import dataclass

from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import BEYOND, Arithmetic, Value, absolute
from bayescost_cli.commands.sql.charges import Charges
from bayescost_cli.commands.sql.expectations import Expectations
from bayescost_cli.commands.sql.formulas import Formulas
from bayescost_cli.commands.sql.nodes import (
    Sql,
    all_of,
    binary,
    case,
    extreme,
    is_known,
    nth,
    null_if,
    opposite,
)
from bayescost_cli.costs.compiled import CompiledCosts


@dataclass(frozen=True)
class ExpectedCost:
    true: Sql  # without the charges
    value: Sql  # with them; BEYOND where the action is barred
    scale: Sql  # Σ_y p(y|x) |λ[y][a]|, and the size of each charge
    may_be_undefined: bool  # although the posteriors are not


class Rule:
    def __init__(
        self,
        compiled: CompiledCosts,
        expectations: Expectations,
        charges: Charges,
        formulas: Formulas,
        math: Arithmetic,
    ) -> None:
        self._compiled = compiled
        self._expectations = expectations
        self._charges = charges
        self._formulas = formulas
        self._math = math
        self._store = math.stages.store

    def decide(self) -> tuple[Sql, Sql]:
        """The action's name and its expected cost; NULL for a bad row."""
        actions = self._compiled.file.actions
        costs = [self._expected_cost(action) for action in range(len(actions))]
        needed = [next(iter(posteriors.values())).sql for posteriors in self._expectations.posteriors]
        needed += [cost.value for cost in costs if cost.may_be_undefined]
        least = extreme(exp.Least, *(cost.value for cost in costs))
        if self._compiled.file.allow:
            least = null_if(least, BEYOND)
        least = self._store(case((all_of(*map(is_known, dict.fromkeys(needed))), least)), "least")

        least_scale = []
        if any(cost.scale is not cost.value for cost in costs):  # or the least cost has the least scale
            scales = ((binary(exp.EQ, cost.value, least), cost.scale) for cost in costs)
            least_scale.append(self._store(case(*scales), "scale"))
        ties = (
            binary(exp.LTE, binary(exp.Sub, cost.value, least), self._math.rounding(cost.scale, *least_scale))
            for cost in costs
        )
        choice = self._store(case(*((tie, exp.Literal.number(n)) for n, tie in enumerate(ties, 1))), "choice")
        names = [exp.Literal.string(action) for action in actions]
        return nth(choice, names), nth(choice, [cost.true for cost in costs])

    def _expected_cost(self, action: int) -> ExpectedCost:
        math, average = self._math, self._expectations.average
        cells = self._expectations.column(self._compiled.cells, action)
        is_plain = all(cell.constant is not None and cell.constant >= 0 for cell in cells.values())
        value, scale = average(cells, action), None
        if not is_plain:
            value = math.stored(value, "sum")
            scale = math.stored(average({t: absolute(cell) for t, cell in cells.items()}, action), "scale")
            value = math.without_rounding(value, scale)
        true: Value | None = None
        if charges := self._charges.of(action):
            true = math.stored(value, "cost")
            scale = math.stored(math.sum([scale or true, *map(absolute, charges)]), "scale")
            value = math.sum([true, *charges])
        result = value.sql
        if condition := self._compiled.file.allow.get(action):
            is_open = math.truth(self._formulas.value(condition))
            result = case((is_open, result), (opposite(is_open), BEYOND))
        result = self._store(result, "cost")
        return ExpectedCost(
            true.sql if true else result,
            result,
            scale.sql if scale else result,
            bool(not is_plain or condition or charges),
        )
