"""How each of a constraint's groups stands against its bound."""

from statistics import NormalDist

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.digits import number, percent
from bayescost_cli.core.errors import counted, quoted
from bayescost_cli.optimize.constraints.linear import holds
from bayescost_cli.report.tally import Keyed
from bayescost_cli.report.topics.constraints.counting import Expected, Seen
from bayescost_cli.report.topics.constraints.schema import ConstraintFacts, ConstraintFigures
from bayescost_cli.tables.cells.periods import split_key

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
