"""Every variance and 95% interval of a mean or a share."""

import math

import numpy as np

from bayescost_cli.core.arrays import Floats

Z = 1.959963984540054

MOMENTS = ((1, 1), (2, 1), (2, 2), (3, 1), (3, 2), (3, 3))
"""The (i, j) of each `Σ wⁱ xʲ` that is kept of a series x. With groups, its design effect follows."""

_MILD_SKEW = 0.2  # that of 25 equal costs among many rows without any
_EVEN = 1.02
_RESOLUTION = 1e-9  # a variance this small beside the squared mean is left over from rounding


def centred_squares(mean: Floats, w2: Floats, w2x: Floats, w2x2: Floats) -> Floats:
    """`Σ (w (x − mean))²`, which is the variance of the total `Σ w x`."""
    return w2x2 - 2 * mean * w2x + mean**2 * w2


def equal_rows(weight: Floats, squares: Floats) -> Floats:
    """Tell how many equal rows would tell as much as those with this `Σ w` and `Σ w²`."""
    return weight**2 / squares


def normal_interval(total: float, variance: float, weight: float, z: float = Z) -> tuple[float, float]:
    reach = z * math.sqrt(max(variance, 0))
    return (total - reach) / weight, (total + reach) / weight


def wilson_interval(share: Floats, rows: Floats) -> tuple[Floats, Floats]:
    middle = (rows * share + Z**2 / 2) / (rows + Z**2)
    reach = Z * np.sqrt(rows * share * (1 - share) + Z**2 / 4) / (rows + Z**2)
    return np.where(share > 0, middle - reach, 0), np.where(share < 1, middle + reach, 1)


def shares_with_intervals(weights: Floats, squares: Floats, axis: int) -> Floats:
    """Give each weight's share along the axis, and the two ends of its interval, on a new last axis."""
    total, all_squares = weights.sum(axis, keepdims=True), squares.sum(axis, keepdims=True)
    share = weights / total
    # Uneven weights make a sample worth fewer rows, and fewer still if the heavy ones are the rarer kind.
    spread = (1 - share) ** 2 * squares + share**2 * (all_squares - squares)
    rows = total**2 * np.fmin(1 / all_squares, share * (1 - share) / spread)
    return np.stack([share, *wilson_interval(share, rows)], axis=-1)


def skewed_interval(
    moments: Floats, weight_powers: Floats, z: float = Z, is_two_sided: bool = False
) -> tuple[float, float]:
    """Hall's (1992) interval. Costs are mostly small and rarely huge, so a normal one sits too low.

    Where rare outcomes may fall either way, the skew is no guide to which side may be shortened.
    """
    wx, w2x, w2x2, w3x, w3x2, w3x3 = moments[: len(MOMENTS)]
    w, w2, w3 = weight_powers
    mean = wx / w
    squares = centred_squares(mean, w2, w2x, w2x2)
    cubes = w3x3 - 3 * mean * w3x2 + 3 * mean**2 * w3x - mean**3 * w3
    if squares <= 1e-6 * _RESOLUTION * w2x2:
        return mean, mean
    skew = cubes / squares**1.5 if squares > _RESOLUTION * w2x2 else 0.0
    tied = math.sqrt(design_effect(moments))
    error, skew = tied * math.sqrt(squares) / w, max(-1, min(tied * skew, 1))
    below, above = _hall_quantile(z, skew), -_hall_quantile(-z, skew)
    unevenness = unseen_weight(weight_powers)
    if abs(skew) > _MILD_SKEW or unevenness > _EVEN or is_two_sided:
        # Few rows carry the figure. Still heavier ones are likely to be missing, and on either side.
        steeper = skew + math.copysign(1.5 * max(abs(skew) - _MILD_SKEW, 0), skew)
        below = max(below, _hall_quantile(z, steeper), z * unevenness)
        above = max(above, -_hall_quantile(-z, steeper), z * unevenness)
    return mean - error * below, mean + error * above


def unseen_weight(weight_powers: Floats) -> float:
    """Give a factor to widen an interval by, as the few heaviest rows may have missed the rare costs.

    It is 1 for equal weights, and tends to 1 with more rows. benchmarks/groups.py measures what it covers.
    """
    w, w2, w3 = weight_powers
    return float(1 + 2.5 * np.nan_to_num(max(w3 / w2**1.5 - math.sqrt(w2) / w, 0), posinf=0))


def design_effect(moments: Floats) -> float:
    return float(moments[-1]) if len(moments) > len(MOMENTS) else 1.0


def standard_error(moments: Floats, weight_powers: Floats) -> float:
    mean = moments[0] / weight_powers[0]
    squares = centred_squares(mean, weight_powers[1], moments[1], moments[2])
    return float(np.sqrt(np.maximum(squares, 0) * design_effect(moments)) / weight_powers[0])


def unseen_events(z: float = Z) -> float:
    """Tell how many events can be due although none was seen: 3.7 for a 95% interval."""
    return -math.log(math.erfc(z / math.sqrt(2)) / 2)


def _hall_quantile(z: float, skew: float) -> float:
    """Solve `t + skew t²/3 + skew² t³/27 + skew/6 = z`."""
    if abs(skew) < 1e-6:
        return z
    return 3 * (math.cbrt(1 + skew * (z - skew / 6)) - 1) / skew
