"""How each of a constraint's groups stands against its bound, in one run or in several that are merged."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.digits import number, percent
from bayescost_cli.core.errors import counted, quoted
from bayescost_cli.optimize.constraints.linear import holds
from bayescost_cli.report.schema import Setting
from bayescost_cli.report.tally import Keyed
from bayescost_cli.report.topic import all_agree
from bayescost_cli.report.topics.constraints.counting import Expected, Seen
from bayescost_cli.report.topics.constraints.schema import ConstraintFacts, ConstraintFigures, Gap
from bayescost_cli.tables.cells.times import split_key

_FALSE_ALARMS = 0.005  # of a run, over all its groups


def is_per_period(facts: ConstraintFacts) -> bool:
    return any(split_key(key)[1] for key in facts["per"])


def bounds_add_up(facts: ConstraintFacts) -> bool:
    """Runs that each solved a sum had a budget each, unless it is a period's. Otherwise they share one."""
    return facts["kept_by"] == "solving" and facts["kind"] == "sum" and not is_per_period(facts)


def shown(value: float | None, facts: ConstraintFacts | ConstraintFigures) -> str:
    if value is None or not facts["is_share"]:
        return number(value)
    return percent(value) if 0 < abs(value) < 0.001 else f"{number(100 * value)}%"


class Standing:
    def __init__(self, facts: ConstraintFacts, table: Keyed) -> None:
        self._facts = facts
        self._table = table
        self._sign = 1 if facts["side"] == "at_most" else -1
        self._use = Expected(*table.sums["use"].T)
        self.bounds: Floats = table.sums["bound"] / (1 if bounds_add_up(facts) else table.sums["runs"])
        self._due = self.bounds * (self._use.among if facts["kind"] == "mean" else 1)

    @property
    def is_known(self) -> bool:
        """Not without scores, where it depends on the truth."""
        return not np.isnan(self._use.value).any()

    @property
    def met(self) -> Mask:
        size = self._use.size + (np.abs(self._due) if self._facts["kind"] == "mean" else 0)
        return holds(self._sign * self._use.value, self._sign * self._due, 2 * size)

    def warning(self, name: str) -> str | None:
        """Of a bound that prices were to keep, and that is passed by more than chance explains."""
        facts = self._facts
        if facts["kept_by"] == "price" and facts["confidence"] is not None:
            return self._broken_guarantee(name)
        if facts["kept_by"] not in ("price", "hard") or not self.is_known:
            return None
        excess = self._sign * (self._use.value - self._due)
        # Rows arrive by chance. A shortfall is judged by the spread that the due amount would have.
        shortfall = np.abs(self._due) / self._use.size if facts["kind"] == "sum" and self._sign < 0 else 1
        spread = np.sqrt(np.nan_to_num(self._use.squares * np.maximum(shortfall, 1)))
        over = ~self.met if facts["kept_by"] == "hard" else ~self.met & (excess > self._z * spread)
        values = self._use.value / (self._use.among if facts["kind"] == "mean" else 1)
        if facts["kept_by"] == "hard":
            cause = "; each run kept it alone, which is enough only if each had a bound of its own"
        else:
            cause = ", beyond chance; if these rows are one whole run, price it again on recent ones"
        return self._overrun(name, over, excess, values, cause)

    def _broken_guarantee(self, name: str) -> str | None:
        if "use_seen" not in self._table.sums:
            return None
        seen = Seen(*self._table.sums["use_seen"].T)
        excess = self._sign * (seen.value - self.bounds * seen.among)
        spread = np.sqrt(self.bounds * (1 - self.bounds) * seen.among_squares)
        over = (excess > self._z * spread + 1) & (seen.hidden == 0)
        cause = " by the labels, beyond chance; the rows are unlike those that it was priced on"
        return self._overrun(name, over, excess, seen.value / seen.among, cause)

    @property
    def _z(self) -> float:
        return NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(len(self.bounds), 1))

    def _overrun(self, name: str, over: Mask, excess: Floats, values: Floats, cause: str) -> str | None:
        if not over.any():
            return None
        worst, facts = int(np.where(over, excess, -np.inf).argmax()), self._facts
        where = ""
        if facts["per"]:
            others = int(over.sum()) - 1
            also = f" and {counted(others, 'other group')}" if others else ""
            where = f" in {quoted(list(self._table.groups)[worst])}{also}"
        against = f"{shown(values[worst], facts)} against {facts['side'].replace('_', ' ')} "
        against += shown(self.bounds[worst], facts)
        return f"the constraint {quoted(name)} is missed{where} ({against}){cause}"


def merged(settings: Sequence[Setting], notes: list[str]) -> dict[str, ConstraintFacts] | None:
    """Those that every run had, and kept in the same way."""
    each, found = [setting["constraints"] or {} for setting in settings], {}
    for name in dict.fromkeys(name for constraints in each for name in constraints):
        facts = [constraints[name] for constraints in each if name in constraints]
        shapes = ((f["kind"], f["side"], f["per"], f["kept_by"]) for f in facts)
        if len(facts) < len(each) or not all_agree(shapes):
            notes.append(f"The constraint {quoted(name)} is left out, as the runs differ in it")
        else:
            found[name] = facts[0] if len(facts) == 1 else _merged_facts(name, facts, notes)
    return found or None


def _merged_facts(name: str, facts: Sequence[ConstraintFacts], notes: list[str]) -> ConstraintFacts:
    first, is_solved = facts[0], facts[0]["kept_by"] == "solving"
    if bounds_add_up(first):
        notes.append(f"Each run met the constraint {quoted(name)} alone: its bounds are added up")
    elif first["kind"] == "sum" and not is_per_period(first):
        notes.append(f"The runs are taken for parts of one, so the bound of {quoted(name)} counts once")
    prices: dict[str, list[float | None]] = {}
    for group, figures in (item for each in facts for item in (each["groups"] or {}).items()):
        prices.setdefault(group, []).append(figures["price"])

    def common(values: Sequence[float | None]) -> float | None:
        """A solved price holds for its own run's rows alone."""
        return values[0] if len(values) == 1 or (all_agree(values) and not is_solved) else None

    groups = {group: common(values) for group, values in prices.items()}
    is_priced = bool(groups) and None not in groups.values() and all(each["groups"] for each in facts)
    return {
        **first,
        "confidence": first["confidence"] if all_agree(each["confidence"] for each in facts) else None,
        "met": True if bounds_add_up(first) and all(each["met"] for each in facts) else None,
        "price": common([each["price"] for each in facts]),
        "group_count": None,
        "binding": sum(map(bool, groups.values())) if is_priced else None,
        "groups": {group: {"price": price} for group, price in groups.items()} or None,
    }


def merged_gap(settings: Sequence[Setting]) -> Gap | None:
    """Each run's gap is against that run's own best, so the merged report claims none."""
    if not all(setting["constraints_cost"] for setting in settings):
        return None
    return settings[0]["constraints_cost"] if len(settings) == 1 else {"gap": None}
