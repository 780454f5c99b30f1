"""The cheapest assignment that keeps the constraints and the limits, solved over the whole input."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, TypeVar

import numpy as np

from bayescost_cli.commands.decide.policies.base import InfeasibleError, Obstacle, Planned
from bayescost_cli.commands.decide.policies.limited import describe_limits
from bayescost_cli.commands.decide.policies.priced import charged, price_obstacles
from bayescost_cli.core.arrays import Floats, Indices, join
from bayescost_cli.core.digits import figure
from bayescost_cli.core.errors import BayescostError, Place, counted, joined, listed, quoted
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.cases import Cases
from bayescost_cli.inputs.constraints import Groups
from bayescost_cli.optimize.constraints import refusals
from bayescost_cli.optimize.constraints.linear import LinearConstraint
from bayescost_cli.optimize.constraints.optimum import MOST_GROUPS, TooManyGroupsError, UnsolvedError
from bayescost_cli.optimize.constraints.solving import solve
from bayescost_cli.optimize.usage import ByAction, taken
from bayescost_cli.rule.rule import decide


class Solved(Planned):
    def __init__(self, costs: CostFile) -> None:
        self._file = costs
        self._programme = Programme(costs)

    def gather(self, cases: Cases) -> None:
        self._programme.gather(cases)

    def settle(self) -> None:
        self._solution, linear = self._programme.run(lambda *problem: (solve(*problem), problem[-1]))
        self.actions = self._solution.actions
        self._rooms = [each.room(self.actions) for each in linear]

    def obstacles(self, cases: Cases, actions: Indices, wanted: Indices) -> Iterator[Obstacle]:
        """Name first the bounds that a row would break if it had its way, then any that it would use."""
        yield from price_obstacles(cases, self._file.constraints, wanted)
        needs, rooms = [], iter(self._rooms)
        for each in self._programme.gathered:
            name, weights = each.constraint.name, 1 if cases.weights is None else cases.weights
            use, kind = cases.uses[name], "constraint" if each.constraint.price is None else "full"
            more = each.sign * weights * (taken(use.beyond(), wanted) - taken(use.beyond(), actions))
            needs.append((f"{kind}: {name}", more, next(rooms)[each.groups.of_rows(use)]))
        for action in self._programme.slots:
            needs.append((f"limit: {self._file.actions[action]}", 1.0 * (wanted == action), next(rooms)))
        yield from ((reason, more > np.maximum(room, 0)) for reason, more, room in needs)
        yield from ((reason, more > 0) for reason, more, _ in needs)

    def prices(self, constraint: str) -> Mapping[str, float] | None:
        for gathered, prices in zip(self._programme.gathered, self._solution.prices, strict=False):
            if gathered.constraint.name == constraint:
                names = list(gathered.groups.numbers)
                return {names[group]: float(prices[group]) for group in np.flatnonzero(prices).tolist()}
        return None

    def describe(self) -> dict[str, Any]:
        slots = self._programme.slots
        of_limits = self._solution.prices[len(self._programme.gathered) :]
        prices = {action: float(price[0]) for action, price in zip(slots, of_limits, strict=True)}
        # With charges in the costs, the solver's proof is not about money.
        is_charged = any(each.price is not None for each in self._file.constraints.values())
        return {
            "limits": describe_limits(self._file.actions, self.actions, slots, prices) or None,
            "constraints_cost": {"gap": None if is_charged else figure(self._solution.gap)},
        }


Result = TypeVar("Result")

_SHOWN_DIGITS = 5


class _Columns:
    """Values by action, gathered block by block."""

    def __init__(self) -> None:
        self._blocks: list[tuple[int, ByAction]] = []

    def add(self, rows: int, values: ByAction, factor: Floats | float) -> None:
        self._blocks.append((rows, {action: _compact(column * factor) for action, column in values.items()}))

    def join(self) -> ByAction:
        blocks, self._blocks = self._blocks, []
        whole = {}
        for action in sorted({action for _, values in blocks for action in values}):
            parts = [values.get(action, np.broadcast_to(0.0, rows)) for rows, values in blocks]
            whole[action] = _compact(np.concatenate(parts))
        return whole


def _compact(column: Floats) -> Floats:
    """A count's column is all ones, and needs no memory."""
    return np.broadcast_to(column[0], len(column)) if len(column) and (column == column[0]).all() else column


class GatheredConstraint:
    """One constraint's linear form, with `at_least` turned round."""

    def __init__(self, constraint: Constraint) -> None:
        self.constraint = constraint
        self.sign = 1.0 if constraint.is_at_most else -1.0
        self.groups = Groups(constraint)
        self.among = _Columns()
        self._use = _Columns()
        self._numbers: list[Indices] = [np.empty(0, np.int32)]

    def gather(self, cases: Cases) -> None:
        use, weights = cases.uses[self.constraint.name], 1.0 if cases.weights is None else cases.weights
        numbers = self.groups.of_rows(use)
        if self.constraint.per:
            self._numbers.append(numbers)
        self._use.add(len(cases), use.beyond(), self.sign * weights)
        if use.among is not None:
            self.among.add(len(cases), use.among, weights)

    def linear(self) -> LinearConstraint:
        bounds = self.groups.bounds * (0.0 if self.constraint.is_mean else self.sign)
        if self.groups.earlier is not None:
            bounds -= np.minimum(self.groups.earlier[: len(bounds)], bounds.clip(0))
        groups = join(self._numbers) if self.constraint.per else None
        return LinearConstraint(self._use.join(), groups, bounds)


class Programme:
    """A priced constraint is charged in the costs, and is part of the programme only if it is hard."""

    def __init__(self, costs: CostFile) -> None:
        self._file = costs
        self.gathered = [
            GatheredConstraint(each) for each in costs.constraints.values() if each.price is None or each.hard
        ]
        self.slots: dict[int, int] = {}  # of the limits, which follow the constraints in the solver's list
        self._costs: list[Floats] = [np.empty((len(costs.actions), 0))]
        self._plain: list[Indices] = [np.empty(0, np.intp)]

    def gather(self, cases: Cases) -> None:
        expected = charged(cases, self._file.constraints)
        values = expected.values
        if cases.weights is not None:
            values = np.where(np.isinf(values), np.inf, values * cases.weights)
        self._costs.append(values)
        self._plain.append(decide(expected))
        for each in self.gathered:
            each.gather(cases)

    def run(self, solver: Callable[[Floats, Indices, Sequence[LinearConstraint]], Result]) -> Result:
        """This works once only, as the rows are let go."""
        costs, plain = join(self._costs), join(self._plain)
        self.slots = {action: limit.slots(len(plain)) for action, limit in self._file.limits.items()}
        linear = [each.linear() for each in self.gathered] + [
            LinearConstraint({action: np.broadcast_to(1.0, len(plain))}, None, np.array([float(slots)]))
            for action, slots in self.slots.items()
        ]
        try:
            return solver(costs, plain, linear)
        except refusals.InfeasibleError as error:
            raise self._infeasible(error, costs, linear) from None
        except UnsolvedError as error:
            raise self._unsolved(error) from None
        except TooManyGroupsError as error:
            names = ", ".join(self._name(index) for index in error.constraints)
            message = (
                f"{names}: {error.groups:,} groups would be overrun. Only one constraint may have any number "
                f"of those; the limit for the others together is {MOST_GROUPS:,}"
            )
            raise BayescostError(message, Place(self._file.source), "use coarser keys in per") from None

    def _unsolved(self, error: UnsolvedError) -> InfeasibleError:
        names = joined(self._name(index) for index in error.constraints)
        if error.is_impossible:
            message = f"{names} cannot be met: every way of giving each row one action breaks a bound"
        else:
            message = f"the search gave up before it found a way to keep {names}, though there may be one"
        return InfeasibleError(message, Place(self._file.source), "loosen a bound a little")

    def _infeasible(
        self, error: refusals.InfeasibleError, costs: Floats, linear: Sequence[LinearConstraint]
    ) -> InfeasibleError:
        index = error.constraint
        own = self.gathered[index] if index < len(self.gathered) else None
        subject = self._name(index, [error.group])
        others = [
            self._name(other, groups.tolist()) for other, groups in error.conflict.items() if other != index
        ]
        if len(siblings := error.conflict.get(index, ())) > 1:
            others.append(f"its {counted(len(siblings) - 1, 'other group')}")
        together = f" together with {' and '.join(others)}" if others else ""
        place = own.constraint.place if own else Place(self._file.source)
        bound, nearest, sign = float(linear[index].bounds[error.group]), error.least, 1.0
        if own:
            bound, nearest, sign = float(own.groups.bounds[error.group]), own.sign * nearest, own.sign
            if own.constraint.is_mean:
                nearest = bound + sign * refusals.least_ratio(costs, linear, error, own.among.join())
        scale, unit = (100, "%") if own and own.constraint.is_share else (1, "")
        side = "at most" if sign > 0 else "at least"
        message = f"{subject} cannot be met{together}: it asks for {side} {bound * scale:z,.12g}{unit}"
        if own and own.groups.earlier is not None and (earlier := own.groups.earlier[error.group]):
            message, nearest = f"{message}, of which earlier runs used {earlier:,.12g}", nearest + earlier
        if np.isfinite(nearest):
            message += f", and the nearest reachable value found is {_loosened(nearest * scale, sign)}{unit}"
        return InfeasibleError(message, place, "loosen it" + (", or one of the others" if others else ""))

    def _name(self, index: int, groups: Sequence[int] = ()) -> str:
        if index >= len(self.gathered):
            action = list(self.slots)[index - len(self.gathered)]
            return f"the limit on {quoted(self._file.actions[action])}"
        own = self.gathered[index]
        name = f"the constraint {quoted(own.constraint.name)}"
        if not (own.constraint.per and groups):
            return name
        names = list(own.groups.numbers)
        return f"{name} in {listed((names[group] for group in groups), 3)}"


def _loosened(value: float, sign: float) -> str:
    """Rounded to the side on which it still works as a bound."""
    digits = max(_SHOWN_DIGITS, len(f"{abs(value):.0f}"))
    rounded = Context(digits, ROUND_CEILING if sign > 0 else ROUND_FLOOR).create_decimal(f"{value:.12g}")
    return f"{float(rounded):z,.{digits}g}"
