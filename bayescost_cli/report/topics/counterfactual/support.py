"""Whether a log can speak for a policy, and what an interval must allow for besides the spread in it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.digits import percent
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.sample import FEWEST_CASES
from bayescost_cli.report.topics.counterfactual.log import Estimate

DEVIATIONS = 4  # a report makes many of these checks, so each must rarely fail by chance
NEGLIGIBLE_SHARE = 0.02  # of the rows

_UNSEEN_OUTCOMES = 1.5  # a rare outcome may be missing from the few rows that weigh most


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


def support_sums(estimate: Estimate, add: Adder, among: Mask | None = None) -> Floats:
    needs, reaches, noise = estimate.needs.astype(np.float64), estimate.reaches, estimate.noise
    swings, expected = estimate.swings, estimate.expected
    if among is not None:
        needs, reaches, noise, swings, expected = (
            v[among] for v in (needs, reaches, noise, swings, expected)
        )
        add = add.select(among)
    surplus, squares = reaches - needs, reaches * reaches
    tilts = surplus * expected
    powers = (
        (needs, 1), (needs * swings, 1), (needs * expected, 1),
        (reaches, 1), (noise, 2), (squares, 2), (np.square(squares * swings), 4),
        (tilts, 1), (surplus * surplus, 2), (surplus * tilts, 2), (tilts * tilts, 2),
    )  # fmt: skip
    return np.stack([add.total(values, power) for values, power in powers], axis=-1)


@dataclass(frozen=True)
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


def support_of(stored: Floats, weight: float) -> Support:
    """`weight` is that of all the judged rows."""
    sums = _Sums(*stored.tolist())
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
        return f"{found}, so those are too small"
    return f"{found}: the log almost never took these actions for the rest, or the propensities are too large"


def _is_tilted(sums: _Sums) -> bool:
    """Whether the rows that speak have, beyond chance, other expected costs than those they speak for."""
    mean = sums.expected / sums.needed
    tilt = abs(sums.tilt - mean * (sums.reached - sums.needed))
    variance = max(sums.g2_l2 - 2 * mean * sums.g2_l + mean * mean * sums.g2, 0)
    return tilt > DEVIATIONS * math.sqrt(variance) + 1e-3 * sums.swing
