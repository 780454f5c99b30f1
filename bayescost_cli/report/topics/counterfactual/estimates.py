"""Each row's doubly robust estimate of what an action would have cost, and whether a log bears it out.

The estimate is `L(a) + reach × (λ[y][a] − L(a))`. A row's reach is how many rows its label speaks for:
1 / propensity where it tells of the action, or else 0.
"""

import math
from math import comb
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, first_true, pick
from bayescost_cli.core.digits import percent
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.cases import Cases
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.intervals import MOMENTS
from bayescost_cli.report.sample import FEWEST_CASES
from bayescost_cli.rule.matrix import CostMatrix

DEVIATIONS = 4  # a report makes many of these checks, so each must rarely fail by chance
NEGLIGIBLE_SHARE = 0.02  # of the rows
_UNSEEN_OUTCOMES = 1.5  # a rare outcome may be missing from the few rows that weigh most
_MIXED = [(i, j - k, k) for i, j in MOMENTS for k in range(1, j + 1)]  # of each Σ wⁱ xʲ gᵏ


@frozen
class Estimate:
    """Each field has a value for each row, under one policy."""

    actions: Indices
    values: Floats
    expected: Floats  # L(a); 0 without scores
    swings: Floats  # how much the outcome can move the cost
    needs: Mask  # the rows that labels must speak for. With true propensities, the reaches sum to as many...
    reaches: Floats
    noise: Floats  # ...but for chance, whose variance this sums to


class Log:
    """The rows of a block that can be judged: those with a label, and those whose action hid it."""

    def __init__(self, cases: Cases, taken: Indices, has_scores: bool, by_action: bool) -> None:
        assert cases.labels is not None
        assert cases.propensities is not None
        is_seen = cases.labels >= 0
        self.rows: Mask = is_seen if cases.hidden is None else is_seen | cases.hidden
        if cases.mature is not None:
            self.rows = self.rows & cases.mature
        self._taken, self._is_seen = taken[self.rows], is_seen[self.rows]
        self._propensities = cases.propensities[self.rows]
        self._costs = costs = cases.costs.select(self.rows)
        self._realized = costs.given(np.maximum(cases.labels[self.rows], 0))
        shape = self._realized.shape
        self._expected = cases.unbarred.compress(self.rows, axis=1) if has_scores else np.zeros(shape)
        self._is_open = np.ones(shape, np.bool_) if costs.allowed is None else costs.allowed
        self._reaches = self._is_seen / self._propensities
        self._is_unsure = np.zeros(shape[0], np.bool_)  # by action: whether even a level cost needs a label
        self._reveals: Mask | None = None  # (action, row), where actions hide the outcome but change nothing
        if cases.observed is not None and not by_action:
            self._reveals = self._is_open & np.isin(np.arange(shape[0]), cases.observed)[:, None]
            ways = np.maximum(self._reveals.sum(axis=0), 1)
            self._reaches = self._reaches * pick(self._reveals, self._taken) / ways
        if not has_scores:
            self._is_unsure[_may_read_outcomes(costs, may_be_changed=self._reveals is None)] = True

    def always(self, action: int) -> Estimate:
        """A row that is barred from the action takes its first open one."""
        return self._estimate(np.where(self._is_open[action], action, first_true(self._is_open)))

    def following(self, actions: Indices) -> Estimate:
        """`actions` are those of the whole block."""
        return self._estimate(actions[self.rows])

    def taken(self) -> Estimate:
        """Where a row had only two actions, its propensity also gives the chance of the one that hides."""
        is_seen, chances = self._is_seen, self._propensities
        hiding, stands_in = self._taken, np.zeros_like(is_seen)
        if self._reveals is not None:
            hides = self._is_open & ~self._reveals
            stands_in = is_seen & (hides.sum(axis=0) == 1) & (self._reveals.sum(axis=0) == 1)
            hiding = np.where(is_seen, first_true(hides), self._taken)
        swings, expected, realized = self._of(hiding)
        is_unsure = self._costs.turns_on_truth(hiding) | self._is_unsure[hiding]
        needs = ~is_seen & is_unsure
        reaches = (stands_in & is_unsure) * (1 - chances) / chances
        paid = np.where(needs, expected, pick(self._realized, self._taken))
        values = paid + reaches * (realized - expected)
        return Estimate(self._taken, values, expected, swings, needs, reaches, reaches / chances)

    def _estimate(self, actions: Indices) -> Estimate:
        swings, expected, realized = self._of(actions)
        # A cost that no outcome changes is known without a label.
        needs = self._costs.turns_on_truth(actions) | self._is_unsure[actions]
        reaches = self._reaches * (needs if self._reveals is not None else needs & (actions == self._taken))
        values = np.where(needs, expected + reaches * (realized - expected), realized)
        return Estimate(actions, values, expected, swings, needs, reaches, reaches * (reaches - 1))

    def _of(self, actions: Indices) -> tuple[Floats, Floats, Floats]:
        swings = np.ptp(self._costs.taking(actions), axis=0)
        return swings, pick(self._expected, actions), pick(self._realized, actions)


def _may_read_outcomes(costs: CostMatrix, may_be_changed: bool) -> list[int]:
    """Give the actions whose costs read a column that may be an outcome itself, such as what was spent.

    A 0 there is what came of the action taken, and says nothing of another. Where actions only hide the
    outcome, a formula that is the same for every class is known beforehand.
    """
    classes = range(len(costs.fixed))
    return [
        action
        for action in {action for _, action in costs.varying}
        if may_be_changed or len({id(costs.varying.get((truth, action))) for truth in classes}) > 1
    ]


class _Sums(NamedTuple):
    """`h` is a row's reach, `g` that less 1 where a label is needed, and `L` the expected cost."""

    needed: float  # Σ w, over the rows that need a label, as are the next two
    swing: float
    expected: float
    reached: float  # Σ w h
    noise: float
    reach_squares: float  # Σ (w h)²
    heavy_swings: float  # Σ (w h)⁴ swing²
    tilt: float  # Σ w g L
    g2: float  # Σ (w g)², and then times L and L²
    g2_l: float
    g2_l2: float


_SQUARES = "noise", "reach_squares", "g2", "g2_l", "g2_l2"


def support_sums(estimate: Estimate, add: Adder, among: Mask | None = None) -> Floats:
    needs = estimate.needs.astype(np.float64)
    lines = needs, estimate.reaches, estimate.noise, estimate.swings, estimate.expected
    needs, reaches, noise, swings, expected = lines if among is None else (line[among] for line in lines)
    add = add if among is None else add.select(among)
    surplus, squares = reaches - needs, reaches * reaches
    tilts = surplus * expected
    powers = (
        (needs, 1), (needs * swings, 1), (needs * expected, 1),
        (reaches, 1), (noise, 2), (squares, 2), (np.square(squares * swings), 4),
        (tilts, 1), (surplus * surplus, 2), (surplus * tilts, 2), (tilts * tilts, 2),
    )  # fmt: skip
    return np.stack([add.total(values, power) for values, power in powers], axis=-1)


@frozen
class Support:
    no_figure: str | None = None  # why there can be none
    no_interval: str | None = None
    variance: float = 0.0  # to add to that of the total
    bias: float = 0.0  # how far the total may be off besides

    def __add__(self, other: "Support") -> "Support":
        return Support(
            self.no_figure or other.no_figure,
            self.no_interval or other.no_interval,
            self.variance + other.variance,
            self.bias + other.bias,
        )


def support_of(stored: Floats, weight: float, ties: float = 1) -> Support:
    """`weight` is that of all the judged rows, and `ties` their design effect."""
    sums = _Sums(*stored.tolist())
    squares = {name: getattr(sums, name) * ties for name in _SQUARES}
    sums = sums._replace(heavy_swings=sums.heavy_swings * ties**2, **squares)
    if not sums.needed:
        return Support()
    if not all(map(math.isfinite, sums)):
        return Support("the propensities are too small, or the costs too large, to compute with")
    off = sums.reached - sums.needed
    variance = max(sums.noise, 0) * sums.needed / sums.reached if sums.reached else 0.0
    is_off = abs(off) > DEVIATIONS * math.sqrt(variance) + 1e-9 * sums.needed
    if is_off and abs(off) > NEGLIGIBLE_SHARE * weight:
        return Support(_why_off(sums.reached / sums.needed))
    if not sums.reach_squares:
        return Support(bias=sums.swing)
    rows = sums.reached * sums.reached / sums.reach_squares
    if rows >= FEWEST_CASES and _is_tilted(sums):
        return Support("the rows that got these actions have other scores than their propensities allow for")
    few = f"the labels that tell of it count for only {rows:.0f}, and an interval needs {FEWEST_CASES}"
    return Support(
        no_interval=few if rows < FEWEST_CASES - 0.5 else None,
        variance=_UNSEEN_OUTCOMES * sums.heavy_swings / sums.reach_squares,
        bias=is_off * abs(off) * sums.swing / sums.needed,
    )


def _why_off(share: float) -> str:
    if not share:
        return "the log has no outcome of these actions for such rows"
    found = f"by their propensities, the labels that tell of it stand for {percent(share)} of the rows"
    if share > 1:
        return f"{found}, so the propensities are too small"
    return f"{found}: the log almost never took these actions for the rest, or the propensities are too large"


def _is_tilted(sums: _Sums) -> bool:
    """Tell whether the rows that speak plainly have other expected costs than those they speak for."""
    mean = sums.expected / sums.needed
    tilt = abs(sums.tilt - mean * (sums.reached - sums.needed))
    variance = max(sums.g2_l2 - 2 * mean * sums.g2_l + mean * mean * sums.g2, 0)
    return tilt > DEVIATIONS * math.sqrt(variance) + 1e-3 * sums.swing


def control_sums(values: Floats, estimate: Estimate, add: Adder) -> Floats:
    """Without scores, a constant stands in for `L`: the policy's mean cost, known only at the end.

    The estimate is then `values − constant × g`, with `g` a row's reach less 1. These sums give its moments.
    """
    surplus = estimate.reaches - estimate.needs
    xs, gs = (1.0, values, values * values), (1.0, surplus, surplus * surplus, surplus * surplus * surplus)
    mixed = [add.total(np.multiply(xs[j], gs[k]), i) for i, j, k in _MIXED]
    cost, reached = add.total(estimate.values * estimate.needs), add.total(estimate.reaches)
    return np.stack([cost, reached, *mixed], axis=-1)


def controlled(moments: Floats, control: Floats) -> Floats:
    cost, reached, *listed = control.tolist()
    constant, mixed = np.float64(cost / reached if reached else 0.0), dict(zip(_MIXED, listed, strict=True))
    changes = [
        sum(comb(j, k) * (-constant) ** k * mixed[i, j - k, k] for k in range(1, j + 1)) for i, j in MOMENTS
    ]
    return np.concatenate([moments[: len(MOMENTS)] + changes, moments[len(MOMENTS) :]])
