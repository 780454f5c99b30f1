"""What can be settled only over the whole input, in a pass of its own: estimated priors, and limits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.costs.file import CostFile, Priors
from bayescost_cli.deciding.binding import Reading
from bayescost_cli.decision.arrays import Floats, Indices, pick
from bayescost_cli.decision.estimation import MOST_ROUNDS, Estimate, estimate_priors
from bayescost_cli.decision.limits import Assignment, InfeasibleLimitsError, assign
from bayescost_cli.decision.rule import ExpectedCosts, decide
from bayescost_cli.errors import BayescostError, Warn, counted, listed


def settle_priors(
    readings: Iterable[Reading], priors: Priors, classes: Sequence[str], warn: Warn
) -> Estimate:
    assumed = np.full(len(classes), 1 / len(classes)) if priors.train is None else priors.train
    posteriors, weights = [np.empty((len(classes), 0))], [np.empty(0)]
    for cases in (reading.cases for reading in readings):
        posteriors.append(cases.posteriors)
        weights.append(np.ones(len(cases)) if cases.weights is None else cases.weights)
    all_weights = _join(weights)
    if not all_weights.any():
        warn("there are no rows to estimate the priors from")
        return Estimate(assumed, converged=False)
    estimate = estimate_priors(_join(posteriors), assumed, all_weights)
    if not estimate.converged:
        warn(
            f"the estimate of the priors did not converge in {MOST_ROUNDS} rounds: the scores say too little"
        )
    if vanished := [
        c for c, share in zip(classes, estimate.shares, strict=True) if share * len(all_weights) < 0.01
    ]:
        warn(
            f"the estimated share of {listed(vanished, 5)} is next to 0, so rows are decided as if there "
            "were no such case; with few rows or uncalibrated scores, give priors.deploy yourself"
        )
    return estimate


@dataclass(frozen=True)
class Choices:
    actions: Indices
    swept: list[Indices | None]  # under each value of the sweep, where it allows any

    def of(self, rows: slice) -> "Choices":
        return Choices(
            self.actions[rows], [None if actions is None else actions[rows] for actions in self.swept]
        )


@dataclass(frozen=True)
class Plan:
    """The decisions under the limits."""

    slots: dict[int, int]  # by action
    prices: dict[int, float]
    choices: Choices

    def deal(self, readings: Iterable[Reading]) -> Iterator[tuple[Reading, Choices]]:
        """Hand each batch its share. A pipe is cut into other batches the second time."""
        start = 0
        for reading in readings:
            stop = start + len(reading.cases)
            if stop > len(self.choices.actions):
                raise BayescostError("the input changed while it was read")
            yield reading, self.choices.of(slice(start, stop))
            start = stop


def settle_limits(readings: Iterable[Reading], costs: CostFile, sweep_size: int) -> Plan:
    today, *swept = (_Problem(len(costs.actions)) for _ in range(1 + sweep_size))
    rows = 0
    for reading in readings:
        rows += len(reading.cases)
        today.extend(reading.cases.expected)
        for problem, expected in zip(swept, reading.swept, strict=True):
            problem.extend(expected)
    slots = {action: limit.slots(rows) for action, limit in costs.limits.items()}
    try:
        best = today.solve(slots)
    except InfeasibleLimitsError as error:
        raise _infeasible(error, costs, slots) from None
    return Plan(slots, best.prices, Choices(best.actions, [problem.try_to_solve(slots) for problem in swept]))


class _Problem:
    def __init__(self, actions: int) -> None:
        self._costs: list[Floats] = [np.empty((actions, 0))]
        self._scales: list[Floats] = [np.empty(0)]
        self._plain: list[Indices] = [np.empty(0, np.intp)]
        self._is_defined = True

    def extend(self, expected: ExpectedCosts | None) -> None:
        if expected is None:
            self._is_defined = False
            return
        self._costs.append(expected.values)
        self._plain.append(decide(expected))
        self._scales.append(pick(expected.scale, self._plain[-1]))

    def solve(self, slots: dict[int, int]) -> Assignment:
        return assign(_join(self._costs), _join(self._scales), _join(self._plain), slots)

    def try_to_solve(self, slots: dict[int, int]) -> Indices | None:
        try:
            return self.solve(slots).actions if self._is_defined else None
        except InfeasibleLimitsError:
            return None


def _join(parts: list[np.ndarray]) -> np.ndarray:
    """Empties the list, so that the rows are held only once."""
    whole = np.concatenate(parts, axis=-1)
    parts.clear()
    return whole


def _infeasible(error: InfeasibleLimitsError, costs: CostFile, slots: dict[int, int]) -> BayescostError:
    limits = ", ".join(f"{costs.actions[action]} {slots[action]:,}" for action in error.actions)
    names = listed(costs.actions[action] for action in error.actions)
    message = (
        f"the limits cannot be met: {counted(error.rows, 'row')} can take only {names}, "
        f"and the limits leave room for {error.slots:,} ({limits})"
    )
    hint = f"raise them by {error.rows - error.slots:,} in all, or leave one action without a limit"
    return BayescostError(message, hint=hint)
