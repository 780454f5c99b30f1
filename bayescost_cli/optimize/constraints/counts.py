"""Constraints that count rows in disguise: a flat fee, a share of a group, a bound of 12.5 reviews.

Restated in whole numbers, with the bound rounded down, they lose no assignment, and their linear programme
splits no row needlessly.
"""

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.optimize.constraints.linear import ROUNDING, LinearConstraint

_GLANCE = 1000  # rows enough to tell most other constraints
_MOST_UNITS = 1000


def as_count(constraint: LinearConstraint, actions: int, rows: int) -> tuple[LinearConstraint, float]:
    """An equivalent constraint, and how much of the given one's use makes a unit of its own."""
    # A row uses this much whatever its action.
    fixed = constraint.use[0] if len(constraint.use) == actions else np.zeros(rows)
    if _in_units({a: use[:_GLANCE] - fixed[:_GLANCE] for a, use in constraint.use.items()}) is None:
        return constraint, 1.0
    counted = _in_units({action: use - fixed for action, use in constraint.use.items()})
    if counted is None:
        return constraint, 1.0
    use, unit = counted
    rounding = ROUNDING / 10 * (np.abs(constraint.bounds) + constraint.sums(np.abs(fixed)))
    bounds = np.floor((constraint.bounds - constraint.sums(fixed) + rounding) / unit)
    return LinearConstraint(use, constraint.groups, bounds), unit


def _in_units(use: dict[int, Floats]) -> tuple[dict[int, Floats], float] | None:
    """The uses as multiples of the least, if they are that."""
    use = {action: line for action, line in use.items() if line.any()}
    unit = min((float(np.abs(line[line != 0]).min()) for line in use.values()), default=1.0)
    for action, line in use.items():
        if np.abs(line).max() > _MOST_UNITS * unit:
            return None
        line /= unit
        use[action] = whole = line.round()
        if (np.abs(line - whole) > ROUNDING / 100 * np.abs(whole)).any():
            return None
    return use, unit
