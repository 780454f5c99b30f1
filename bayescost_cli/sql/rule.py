"""`decision.rule` in SQL: expected costs, their minimum, and the first action that ties with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.decision.rule import TIE_TOLERANCE
from bayescost_cli.sql.arithmetic import BEYOND, SMALLEST, Arithmetic, Value, absolute, double, literal
from bayescost_cli.sql.formulas import Formulas
from bayescost_cli.sql.nodes import (
    Operand,
    Sql,
    all_of,
    binary,
    call,
    case,
    extreme,
    is_known,
    null_if,
    opposite,
)


@dataclass(frozen=True)
class ExpectedCost:
    value: Sql  # BEYOND where the action is barred
    scale: Sql  # Σ_y p(y|x) |λ[y][a]|
    may_be_undefined: bool  # although the posteriors are not


class Rule:
    def __init__(
        self, posteriors: Sequence[Value], compiled: CompiledCosts, formulas: Formulas, math: Arithmetic
    ) -> None:
        self._posteriors = posteriors
        self._compiled = compiled
        self._formulas = formulas
        self._math = math
        self._store = math.stages.store

    def decide(self) -> tuple[Sql, Sql]:
        """The action's name and its expected cost; NULL for a bad row."""
        actions = self._compiled.file.actions
        costs = [self._expected_cost(action) for action in range(len(actions))]
        needed = [self._posteriors[0].sql, *(cost.value for cost in costs if cost.may_be_undefined)]
        least = extreme(exp.Least, *(cost.value for cost in costs))
        if self._compiled.file.allow:
            least = null_if(least, BEYOND)
        least = self._store(case((all_of(*map(is_known, dict.fromkeys(needed))), least)), "least")

        least_scale = []
        if any(
            cost.scale is not cost.value for cost in costs
        ):  # otherwise the least cost has the least scale
            scales = ((binary(exp.EQ, cost.value, least), cost.scale) for cost in costs)
            least_scale.append(self._store(case(*scales), "scale"))
        ties = (
            binary(exp.LTE, binary(exp.Sub, cost.value, least), self._rounding(cost.scale, *least_scale))
            for cost in costs
        )
        choice = self._store(case(*((tie, exp.Literal.number(n)) for n, tie in enumerate(ties, 1))), "choice")
        names = [exp.Literal.string(action) for action in actions]
        return _nth(choice, names), _nth(choice, [cost.value for cost in costs])

    def _expected_cost(self, action: int) -> ExpectedCost:
        fixed = self._compiled.fixed[:, action].tolist()
        cells = {truth: literal(cost) for truth, cost in enumerate(fixed) if cost}
        formulas = {
            truth: f for truth in range(len(fixed)) if (f := self._compiled.row_cells.get((truth, action)))
        }
        cells |= {truth: self._math.stored(self._formulas.value(f), "cell") for truth, f in formulas.items()}

        value, scale = self._average(cells), None
        if formulas or min(fixed) < 0:
            value = self._store(value, "sum")
            scale = self._store(
                self._average({truth: absolute(cell) for truth, cell in cells.items()}), "scale"
            )
            cancels = binary(exp.LTE, call(exp.Abs, value), self._rounding(scale))
            value = case((cancels, 0), otherwise=value)
        if condition := self._compiled.file.allow.get(action):
            is_open = self._math.truth(self._formulas.value(condition))
            value = case((is_open, value), (opposite(is_open), BEYOND))
        value = self._store(value, "cost")
        return ExpectedCost(value, value if scale is None else scale, bool(formulas or condition))

    def _average(self, cells: Mapping[int, Value]) -> Sql:
        """Its terms need no bound: an average is no larger than the largest cell."""
        terms = [
            replace(self._math.multiply(self._posteriors[truth], cell), most=0)
            for truth, cell in cells.items()
        ]
        return self._math.sum(terms).sql if terms else double(literal(0))

    def _rounding(self, *scales: Operand) -> Sql:
        floor = [SMALLEST] if self._math.stages.engine.raises_on_underflow else []
        return binary(exp.Mul, TIE_TOLERANCE, extreme(exp.Greatest, *scales, *floor))


def _nth(number: Sql, values: Sequence[Sql]) -> Sql:
    branches = [exp.If(this=exp.Literal.number(n), true=value) for n, value in enumerate(values, 1)]
    return exp.Case(this=number, ifs=branches)
