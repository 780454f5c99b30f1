"""Tail probabilities: how likely chance alone is to take a figure this far, in one direction."""

import math
from statistics import NormalDist

import numpy as np

from bayescost_cli.core.arrays import Floats

_MOST_EVENTS = 1e7  # beyond which a Poisson count is normal, and its terms lose their digits


def normal_tail(gap: float, variance: float) -> float:
    if variance <= 0:
        return 0.0 if gap else 1.0
    return math.erfc(abs(gap) / math.sqrt(2 * variance)) / 2


def normal_deviations(tail: float) -> float:
    """How many standard deviations out a normal tail of this size begins."""
    return -NormalDist().inv_cdf(tail)


def chi_squared_tail(statistic: float, freedom: int) -> float:
    """Uses Wilson and Hilferty's approximation, by which the cube root is normal."""
    variance = 2 / (9 * freedom)
    return 1 - NormalDist(1 - variance, math.sqrt(variance)).cdf(math.cbrt(statistic / freedom))


def poisson_tail(gap: float, variance: float, step: float) -> float:
    """The tail of `step` times a Poisson count with this variance, a little above the exact value.

    It suits a sum of a few rare events, which is nothing like a normal one.
    """
    if not 0 < variance < _MOST_EVENTS * step * step:
        return normal_tail(gap, variance)
    mean = variance / step / step
    count = max(mean + gap / step, 0)
    if count == mean or not mean:
        return normal_tail(gap, variance)
    mass = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
    # Each further count is less likely than the last by at least the first such ratio.
    return mass * ((count + 1) / (count + 1 - mean) if count > mean else mean / (mean - count))


def binomial_tail(events: Floats | float, trials: Floats | float, rate: float) -> Floats:
    """The exact chance of so few events or fewer. The counts need not be whole."""
    from scipy.special import betainc

    others = np.subtract(trials, events)
    return np.where(others > 0, betainc(others, np.add(events, 1), 1 - rate), 1)
