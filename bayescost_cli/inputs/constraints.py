"""What a batch's rows would use of each constraint, in which groups, and at which prices."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, grown
from bayescost_cli.core.errors import BayescostError, counted, listed, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import ANY_OTHER, group_keys
from bayescost_cli.costs.constraints import Constraint, naming, price_key
from bayescost_cli.inputs.doubts.doubt import Check, Evidence
from bayescost_cli.inputs.keys import Key, KeyReader, crossed, values_of, without_twins
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.optimize.usage import Grouping, Terms, Use, bounds_by_group
from bayescost_cli.tables.header import Header

_EXAMPLES = 3


@frozen
class Placement:
    """What holds for the good rows of a batch whatever the scores and the params."""

    groups: Grouping | None
    prices: Floats | None


class ConstraintReader(KeyReader):
    """Its keys are those of `per`, if any."""

    def __init__(self, header: Header, constraint: Constraint) -> None:
        with naming(constraint.name, constraint.place):
            super().__init__(header, constraint.per, "per", are_ids=True)
        self.constraint = constraint
        self._prices = cache(constraint.prices_by_values)

    def place(self, rows: Rows) -> Placement:
        values = {key: values_of(key, rows, rows.good) for key in self.keys}
        # The periods of a time key share a price.
        prices = self._row_prices(rows, {key: each for key, each in values.items() if not key.period})
        return Placement(without_twins(crossed(list(values.values()))) if values else None, prices)

    def use(self, terms: Terms, posteriors: Floats, placement: Placement) -> Use:
        bounds, stray = bounds_by_group(terms.bound, placement.groups)
        if stray is not None:
            group = 0 if placement.groups is None else int(placement.groups.positions[stray])
            name = placement.groups.names[group] if placement.groups else ""
            raise _uneven_bound(self.constraint, name, bounds[group], terms.bound[stray])
        return Use.of(terms, posteriors, placement.groups, bounds, placement.prices)

    def _row_prices(self, rows: Rows, values: Mapping[Key, Grouping]) -> Floats | None:
        price = self.constraint.price
        if not isinstance(price, Mapping):
            return None if price is None else np.array(price)
        if not values:
            return np.array(price[ANY_OTHER])
        groups, count = crossed(list(values.values())), len(values)
        known = self._prices(count, tuple(at for at, key in enumerate(values) if rows.is_decimal(key.column)))
        prices = np.array([known.get(price_key(name, count), np.nan) for name in groups.names])
        if (unseen := np.isnan(prices)).any():
            examples = [groups.names[group] for group in np.flatnonzero(unseen)[:_EXAMPLES]]
            rows.show(_UnpricedGroups(self.constraint.name), int(unseen[groups.positions].sum()), examples)
        row_prices: Floats = np.where(unseen, price[ANY_OTHER], prices)[groups.positions]
        return row_prices


def _uneven_bound(constraint: Constraint, group: str, one: float, other: float) -> BayescostError:
    where = f"in the group {quoted(group)}" if constraint.per else "for all rows"
    problem = f"the bound {quoted(constraint.bound.text)} must be one number {where}"
    hint = "a bound may read only columns that are constant within each group of per"
    return constraint.error(f"{problem}, but is both {one:,.12g} and {other:,.12g}", hint)


@frozen
class _UnpricedGroups(Check):
    takes_whole_blocks = True
    constraint: str

    def add(self, seen: Any, rows: int, groups: list[str]) -> Any:
        count, examples = seen or (0, [])
        return count + rows, list(dict.fromkeys(examples + groups))[:_EXAMPLES]

    def weigh(self, seen: Any, rows: int, is_whole: bool) -> Evidence:
        count, examples = seen
        return Evidence(
            f"the constraint {quoted(self.constraint)} has no price for groups such as "
            f'{listed(examples)}, so {counted(count, "row")} took that of "*"'
        )


class Groups:
    """One constraint's groups over the whole input, numbered as they first appear."""

    def __init__(self, constraint: Constraint) -> None:
        self._constraint = constraint
        self.numbers: dict[str, int] = {}  # by the name that each group had first
        self._by_key: dict[str, int] = {}
        self._bounds: Floats = np.empty(0)  # with room to spare
        self.earlier: Floats | None = None  # what other runs had used of each, when it was last seen

    @property
    def bounds(self) -> Floats:
        return self._bounds[: len(self.numbers)]

    def number(self, names: Sequence[str], bounds: Floats, earlier: Floats | None = None) -> Indices:
        """Of one block's groups. Refuses a bound that differs from an earlier block's."""
        known, numbers = len(self.numbers), self._by_key
        found = np.array([numbers.setdefault(key, len(numbers)) for key in group_keys(names)], np.int32)
        self.numbers |= {names[at]: int(found[at]) for at in np.flatnonzero(found >= known).tolist()}
        self._bounds = grown(self._bounds, len(numbers))
        self._bounds[found[found >= known]] = bounds[found >= known]
        if (uneven := np.flatnonzero(self._bounds[found] != bounds)).size:
            group = int(uneven[0])
            raise _uneven_bound(self._constraint, names[group], self._bounds[found[group]], bounds[group])
        if earlier is not None:
            self.earlier = grown(np.empty(0) if self.earlier is None else self.earlier, len(numbers))
            self.earlier[found] = earlier
        return found

    def of_rows(self, use: Use) -> Indices:
        found = self.number(use.group_names, use.bounds, use.earlier)
        return found[use.groups.positions] if use.groups else np.zeros(use.rows, np.int32)
