"""A linear constraint on an assignment of actions to rows, and what it means for one to hold."""

from collections.abc import Iterable, Mapping

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen

ROUNDING = 1e-11
_GLANCE = 1000  # rows enough to tell most other constraints
_MOST_UNITS = 1000


def holds(total: Floats | float, bound: Floats | float, size: Floats | float) -> Mask:
    """Tell whether `total ≤ bound` but for the rounding of a sum whose terms' magnitudes add up to `size`."""
    return np.asarray(total <= bound + ROUNDING * size)


@frozen
class LinearConstraint:
    """In each group, `Σ_rows use[action taken][row] ≤ bound`."""

    use: Mapping[int, Floats]  # by action, each (row,) and finite; other actions use 0
    groups: Indices | None  # (row,); None is one group
    bounds: Floats  # (group,)

    def groups_of(self, rows: Indices) -> Indices:
        return np.zeros(len(rows), np.intp) if self.groups is None else self.groups[rows]

    def spread(self, by_group: Floats) -> Floats:
        """Give each row's group's value, in a shape that broadcasts."""
        return by_group if self.groups is None else by_group[self.groups]

    def charge(self, costs: Floats, prices: Floats) -> None:
        """Add `price × use` to these (action, row) costs."""
        if prices.any():
            by_row = self.spread(prices)
            for action, use in self.use.items():
                costs[action] += by_row * use

    def terms(self, actions: Indices, rows: Indices | slice = slice(None)) -> Floats:
        """Give what each of these rows uses by taking its action."""
        terms = np.zeros(len(actions))
        for action, use in self.use.items():
            terms += use[rows] * (actions == action)
        return terms

    def sums(self, terms: Floats) -> Floats:
        """Add up by group, with a rounding error that does not grow with the number of rows."""
        if self.groups is None:
            return np.array([terms.sum()])
        # The coarse parts are multiples of one power of two, and add up exactly.
        grid = 4 * np.abs(terms).sum()
        coarse = terms + grid - grid
        exact, rest = (np.bincount(self.groups, each, len(self.bounds)) for each in (coarse, terms - coarse))
        return np.asarray(exact + rest)

    def room(self, actions: Indices) -> Floats:
        """Give what each group has left: negative where it is overrun, and 0 where that is only rounding."""
        terms = self.terms(actions)
        room = self.bounds - self.sums(terms)
        return np.where(np.abs(room) <= ROUNDING / 10 * self._sizes(terms), 0, room)

    def _sizes(self, terms: Floats) -> Floats:
        if self.groups is None:
            return np.array([np.abs(terms).sum()])
        return np.asarray(np.bincount(self.groups, np.abs(terms), len(self.bounds)))

    def met(self, actions: Indices) -> Mask:
        terms = self.terms(actions)
        return holds(self.sums(terms), self.bounds, self._sizes(terms))

    def least_terms(self, costs: Floats) -> Floats:
        """Give the least that each row can use, by an action whose cost is finite."""
        least = np.full(costs.shape[1], np.inf)
        for action, line in enumerate(costs):
            np.minimum(least, np.where(line < np.inf, self.use.get(action, 0.0), np.inf), out=least)
        return least


def all_met(constraints: Iterable[LinearConstraint], actions: Indices) -> bool:
    return all(each.met(actions).all() for each in constraints)


def as_count(constraint: LinearConstraint, actions: int, rows: int) -> tuple[LinearConstraint, float]:
    """Give an equivalent constraint, and how much of the given one's use makes a unit of its own.

    Some count rows in disguise: a flat fee, a share of a group, a bound of 12.5 reviews. In whole numbers,
    with the bound rounded down, they lose no assignment, and their linear programme splits no row needlessly.
    """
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
    """Give the uses as multiples of the least, if they are that."""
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
