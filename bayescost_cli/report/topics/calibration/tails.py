"""How likely chance alone is to take a sum this far from its mean, in one direction.

A sum of a few rare events is nothing like a normal one, so it is held against a Poisson count of equal steps.
"""

import math

_MOST_EVENTS = 1e7  # beyond which a Poisson count is normal, and its terms lose their digits


def normal_tail(gap: float, variance: float) -> float:
    if variance <= 0:
        return 0.0 if gap else 1.0
    return math.erfc(abs(gap) / math.sqrt(2 * variance)) / 2


def poisson_tail(gap: float, variance: float, step: float) -> float:
    """For `step` times a Poisson count with this variance. A little above the exact value."""
    if not 0 < variance < _MOST_EVENTS * step * step:
        return normal_tail(gap, variance)
    mean = variance / step / step
    count = max(mean + gap / step, 0)
    if count == mean or not mean:
        return normal_tail(gap, variance)
    mass = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
    # Each further count is less likely than the last by at least the first such ratio.
    return mass * ((count + 1) / (count + 1 - mean) if count > mean else mean / (mean - count))
