"""One constraint's groups over the whole input, numbered as they first appear."""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, grown
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.inputs.constraints import uneven_bound
from bayescost_cli.optimize.usage import Use


class Groups:
    def __init__(self, constraint: Constraint) -> None:
        self._constraint = constraint
        self.numbers: dict[str, int] = {}
        self._bounds: Floats = np.empty(0)  # with room to spare

    @property
    def bounds(self) -> Floats:
        return self._bounds[: len(self.numbers)]

    def number(self, names: Sequence[str], bounds: Floats) -> Indices:
        """Of one block's groups. Refuses a bound that differs from an earlier block's."""
        known, numbers = len(self.numbers), self.numbers
        found = np.fromiter((numbers.setdefault(name, len(numbers)) for name in names), np.int32, len(names))
        self._bounds = grown(self._bounds, len(numbers))
        self._bounds[found[found >= known]] = bounds[found >= known]
        if (uneven := np.flatnonzero(self._bounds[found] != bounds)).size:
            group = int(uneven[0])
            raise uneven_bound(self._constraint, names[group], self._bounds[found[group]], bounds[group])
        return found

    def of_rows(self, use: Use) -> Indices:
        found = self.number(use.group_names, use.bounds)
        return found[use.groups.positions] if use.groups else np.zeros(use.rows, np.int32)
