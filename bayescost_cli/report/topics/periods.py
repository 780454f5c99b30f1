"""Groups that are periods of time, which make --by a backtest."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import JOINT, as_spelled_in, group_key
from bayescost_cli.report.schema import Summary
from bayescost_cli.tables.cells.times import Period

_SHAPES = {
    Period.HOUR: r"\d{4}-\d\d-\d\dT\d\d",
    Period.DAY: r"\d{4}-\d\d-\d\d",
    Period.WEEK: r"\d{4}-W\d\d",
    Period.MONTH: r"\d{4}-\d\d",
}


@frozen
class Timeline:
    period: Period
    names: Sequence[str]  # in time order
    places: Sequence[int]  # how many periods after the first each one is

    @property
    def absent(self) -> int:
        return self.places[-1] + 1 - len(self.places)


def timeline_of(summary: Summary) -> Timeline | None:
    """Go by the groups' names, so that a plain column of days or months counts too."""
    names = list(summary["groups"] or ())
    for period, shape in _SHAPES.items():
        if names and all(re.fullmatch(shape, name) for name in names):
            try:
                numbers = [_number(name, period) for name in names]
            except ValueError:
                return None
            return Timeline(period, names, [number - numbers[0] for number in numbers])
    return None


def _number(name: str, period: Period) -> int:
    if period is Period.WEEK:
        return date.fromisoformat(name).toordinal() // 7
    return int(np.datetime64(name).astype(np.int64))


def bounds_by_group(summary: Summary, constraint: str) -> list[float | None]:
    """Give the bound that holds for each group of --by, where the constraint has one for just those rows."""
    figures, by = (summary["constraints"] or {})[constraint], summary["columns"]["by"]
    names, own = list(summary["groups"] or ()), figures["groups"] or {}
    if figures["per"] == by:
        return [own[name]["bound"] if name in own else None for name in as_spelled_in(own, names)]
    if figures["kind"] == "mean":
        # A mean that holds in each part of a group holds in the group. One over the whole input does not.
        return [figures["bound"] if set(by) <= set(figures["per"]) else None] * len(names)
    totals: dict[str, float] = {}
    if len(by) == 1 and by[0] in figures["per"]:
        for name, group in own.items():
            if len(parts := name.split(JOINT)) != len(figures["per"]) or group["bound"] is None:
                return [None] * len(names)
            key = group_key(parts[figures["per"].index(by[0])])
            totals[key] = totals.get(key, 0) + group["bound"]
    return [totals.get(group_key(name)) for name in names]
