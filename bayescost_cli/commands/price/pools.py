"""The groups of a constraint that share a price: the periods of a time key, and spellings of one value."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.texts import ANY_OTHER, group_key
from bayescost_cli.costs.constraints import MOST_PRICES, Constraint
from bayescost_cli.inputs.constraints import ConstraintReader, Groups
from bayescost_cli.inputs.keys import groups_by
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.optimize.prices.path import rounded
from bayescost_cli.optimize.usage import Grouping, Use


class Pools:
    """Every block goes to `add` before anything else is asked."""

    def __init__(self, reader: ConstraintReader, runs: float) -> None:
        self._constraint = reader.constraint
        self.time_keys = [key for key in reader.keys if key.period]
        self._value_keys = [key for key in reader.keys if not key.period]
        self.keys = [key.name for key in self._value_keys]
        # How many runs each group's rows stand for:
        self.runs = 1 if self.time_keys or self._constraint.is_mean else runs
        self.names: list[str] = [] if self.keys else [""]
        self.periods = Counter[str]()  # their rows
        self.of_rows: list[Indices] = []  # by block
        self._numbers: dict[str, int] = {}  # by `group_key`
        self._groups = Groups(self._constraint)
        self._of_groups: dict[int, int] = {}

    def add(self, rows: Rows, use: Use) -> None:
        pools: Indices = np.zeros(use.rows, np.int32)
        if self._value_keys:
            values = groups_by(self._value_keys, rows, rows.good)
            pools = np.array([self._number(name) for name in values.names], np.int32)[values.positions]
        self.of_rows.append(pools)
        groups, firsts = np.unique(self._groups.of_rows(use), return_index=True)
        self._of_groups.update(zip(groups.tolist(), pools[firsts].tolist(), strict=True))
        if self.time_keys:
            periods = groups_by(self.time_keys, rows, rows.good)
            sizes = np.bincount(periods.positions).tolist()
            self.periods.update(dict(zip(periods.names, sizes, strict=True)))

    def _number(self, name: str) -> int:
        number = self._numbers.setdefault(group_key(name), len(self.names))
        if number == len(self.names):
            self.names.append(name)
        if number == MOST_PRICES:
            problem = f"per has more than {MOST_PRICES:,} values, which is the limit on prices"
            raise self._constraint.error(problem, "use a coarser key, or let decide solve it without a price")
        return number

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(np.concatenate(self.of_rows))

    @cached_property
    def _group_pools(self) -> Indices:
        return np.array([self._of_groups[group] for group in range(len(self._of_groups))])

    @cached_property
    def repeats(self) -> Floats:
        """Tell how many times over each pool's rows would fill one of its groups."""
        groups = np.bincount(self._group_pools).astype(np.float64)
        return np.ones(len(groups)) if self._constraint.is_mean else groups * self.runs

    @cached_property
    def bounds(self) -> Floats:
        """Give the average of each pool's groups."""
        least, most = self.bound_range
        means = np.bincount(self._group_pools, self._groups.bounds) / np.bincount(self._group_pools)
        return np.where(least == most, least, means)

    @cached_property
    def bound_range(self) -> tuple[Floats, Floats]:
        least, most = np.full(len(self.names), np.inf), np.full(len(self.names), -np.inf)
        np.minimum.at(least, self._group_pools, self._groups.bounds)
        np.maximum.at(most, self._group_pools, self._groups.bounds)
        return least, most

    def pooled(self, use: Use, block: int) -> Use:
        """Give a block's use the pools for its groups, and scale it to one run or period."""
        pools, value = self.of_rows[block], use.value
        if (self.repeats != 1).any():
            value = {action: column / self.repeats[pools] for action, column in value.items()}
        groups = Grouping(pools, self.names) if self.keys else None
        return replace(use, value=value, groups=groups, bounds=self.bounds)

    def price_from(self, prices: Floats, otherwise: float | None = None) -> float | dict[str, float]:
        """State the prices as a cost file does. Unseen values get `otherwise`, or the average row's price."""
        if not self.keys:
            return float(prices[0])
        by_name = dict(sorted(zip(self.names, prices.tolist(), strict=True)))
        if otherwise is None:
            otherwise = rounded(float(np.average(prices, weights=self.sizes)), 4)
        return by_name | {ANY_OTHER: by_name.pop(ANY_OTHER, otherwise)}

    def prices_in(self, constraint: Constraint) -> Floats | None:
        """Give the constraint's price for each pool, if it is priced."""
        if not isinstance(price := constraint.price, Mapping):
            return None if price is None else np.full(len(self.names), price)
        by_key = {group_key(name): each for name, each in price.items()}
        return np.array([by_key.get(group_key(name), price[ANY_OTHER]) for name in self.names])
