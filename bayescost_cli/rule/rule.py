"""Bayes' minimum-cost rule: take the action `a` with the least `L(a) = Σ_y p(y|x) λ[y][a]`."""

from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, first_true, pick
from bayescost_cli.rule.matrix import CostMatrix

TIE_TOLERANCE = 1e-12


class ExpectedCosts(NamedTuple):
    values: Floats  # L as (action, row); infinite where the action is barred
    scale: Floats  # Σ_y p(y|x) |λ[y][a]|, which bounds the rounding error of L

    def of(self, actions: Indices) -> Floats:
        return pick(self.values, actions)


def expected_costs(posteriors: Floats, costs: CostMatrix) -> ExpectedCosts:
    """`posteriors` is (class, row), or (action, class, row) for `p(y|x,a)`."""
    values = scale = costs.average(posteriors)
    if costs.has_gains:
        scale = costs.magnitude(posteriors)
        values[np.abs(values) <= TIE_TOLERANCE * scale] = 0  # a cost and a gain that cancel
    return ExpectedCosts(costs.bar(values), scale)


def decide(expected: ExpectedCosts) -> Indices:
    """Each row's cheapest action. Costs that differ only by rounding tie, and the first action wins."""
    least = expected.values.min(axis=0)
    scale = expected.scale
    if scale is not expected.values:  # otherwise the least cost has the least scale too
        scale = np.maximum(scale, pick(scale, first_true(expected.values == least)))
    return first_true(expected.values - least <= TIE_TOLERANCE * scale)


def runner_up(expected: ExpectedCosts, actions: Indices) -> tuple[Indices, Floats]:
    """The best action besides the one taken, and how much more it costs: infinite if there is none."""
    others = expected.values.copy()
    others[actions, np.arange(len(actions))] = np.inf
    with np.errstate(invalid="ignore"):
        second = decide(ExpectedCosts(others, expected.scale))
    margin = pick(others, second) - expected.of(actions)
    rounding = TIE_TOLERANCE * np.maximum(pick(expected.scale, second), pick(expected.scale, actions))
    return second, np.where(np.abs(margin) <= rounding, 0, margin)


def most_probable(posteriors: Floats) -> Indices:
    return first_true(posteriors >= posteriors.max(axis=0) * (1 - TIE_TOLERANCE))


def decide_as_if(classes: Indices, costs: CostMatrix) -> Indices:
    """Each row's cheapest action, were the given class certain."""
    if costs.is_constant:
        cells = np.ascontiguousarray(costs.fixed.T)
        return decide(ExpectedCosts(cells, np.abs(cells))).take(classes)
    cells = costs.given(classes)
    return decide(ExpectedCosts(costs.bar(cells), np.abs(cells)))
