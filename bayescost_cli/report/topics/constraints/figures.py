"""Each constraint's figures, and how each of its groups stands against its bound."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

import numpy as np

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.digits import figure, number, percent
from bayescost_cli.core.errors import counted, quoted
from bayescost_cli.core.tails import normal_deviations
from bayescost_cli.core.texts import as_spelled_in
from bayescost_cli.optimize.constraints.linear import holds
from bayescost_cli.report.buckets import Ties
from bayescost_cli.report.intervals import normal_interval, wilson_interval
from bayescost_cli.report.sample import FEWEST_CASES, Sample, as_interval
from bayescost_cli.report.schema import ConstraintName, Figures, Setting, spell
from bayescost_cli.report.tally import Keyed, Sums, Tally
from bayescost_cli.report.topic import Merge, all_agree, common
from bayescost_cli.report.topics.constraints.counting import KINDS, Expected, Seen, shared_bounds
from bayescost_cli.report.topics.limits import Moved, moved
from bayescost_cli.tables.cells.times import split_key

_FALSE_ALARMS = 0.005  # of a run, over all its groups


class Measured(TypedDict):
    """A constraint's sum or mean over some rows."""

    expected: float | None
    realized: float | None
    interval: tuple[float, float] | None  # of `realized`
    among: float | None  # the expected weight that a mean is over


class GroupPrice(TypedDict):
    price: float | None
    earlier: float | None


class GroupFigures(Measured, GroupPrice):
    bound: float | None
    met: bool | None


class _Facts(TypedDict):
    kind: Literal["sum", "mean"]
    side: Literal["at_most", "at_least"]
    is_share: bool
    per: list[str]
    kept_by: Literal["solving", "price", "hard", "nothing"]
    confidence: float | None
    met: bool | None
    price: float | None
    earlier: float | None  # under --state, what other runs had used in this one's groups
    group_count: int | None
    binding: int | None  # the groups whose price is above 0


class ConstraintFacts(_Facts):
    groups: dict[str, GroupPrice] | None


class ConstraintFigures(Measured, _Facts):
    bound: float | None  # where every group has the same
    exploring: float | None  # what --explore adds to `expected`
    groups: dict[str, GroupFigures] | None


class Gap(TypedDict):
    gap: float | None


class ConstraintsCost(Moved, Gap):
    pass


class GroupKeys(TypedDict):
    constraints: dict[ConstraintName, Measured] | None


class SettingKeys(TypedDict):
    constraints: dict[ConstraintName, ConstraintFacts] | None
    constraints_cost: Gap | None


class Keys(TypedDict):
    constraints: dict[ConstraintName, ConstraintFigures] | None
    constraints_cost: ConstraintsCost | None


def _is_per_period(facts: ConstraintFacts) -> bool:
    return any(split_key(key)[1] for key in facts["per"])


def _bounds_add_up(facts: ConstraintFacts) -> bool:
    """Runs that each solved a sum had a budget each, unless it is a period's or a state kept it."""
    is_shared = _is_per_period(facts) or facts["earlier"] is not None
    return facts["kept_by"] == "solving" and facts["kind"] == "sum" and not is_shared


def is_priced(setting: Setting) -> bool:
    """Then a what-if pays the cost file's prices, whatever it does to the bounds."""
    return any(each["kept_by"] in ("price", "hard") for each in (setting["constraints"] or {}).values())


def reads_truth(name: str, whole: Sample) -> bool:
    return f"use_actions/{name}" in whole.sums


def side_of(facts: _Facts) -> str:
    return facts["side"].replace("_", " ")


def shown(value: float | None, facts: _Facts) -> str:
    if value is None or not facts["is_share"]:
        return number(value)
    return percent(value) if 0 < abs(value) < 0.001 else f"{number(100 * value)}%"


class Standing:
    def __init__(self, facts: ConstraintFacts, table: Keyed) -> None:
        self._facts = facts
        self._table = table
        self._sign = 1 if facts["side"] == "at_most" else -1
        self._use = Expected(*table.sums["use"].T)
        self.bounds = table.sums["bound"] if _bounds_add_up(facts) else shared_bounds(table)
        self._among = self._use.among if facts["kind"] == "mean" else 1
        self._due = self.bounds * self._among

    @property
    def is_known(self) -> bool:
        """It is not where it depends on the truth and there are no scores, or runs had different bounds."""
        return not np.isnan(self._use.value + self.bounds).any()

    @property
    def met(self) -> Mask:
        size = self._use.size + (np.abs(self._due) if self._facts["kind"] == "mean" else 0)
        return holds(self._sign * self._use.value, self._sign * self._due, 2 * size)

    def warning(self, name: str, ties: Ties) -> str | None:
        """Warns of a bound that prices were to keep, and that is passed by more than chance explains."""
        facts, use, z = self._facts, self._use, normal_deviations(_FALSE_ALARMS / max(len(self.bounds), 1))
        is_guarantee = facts["kept_by"] == "price" and facts["confidence"] is not None
        excess, values = self._sign * (use.value - self._due), use.value / self._among
        if is_guarantee and "use_seen" in self._table.sums:
            seen = Seen(*self._table.sums["use_seen"].T)
            excess, values = self._sign * (seen.value - self.bounds * seen.among), seen.value / seen.among
            spread = np.sqrt(self.bounds * (1 - self.bounds) * seen.among_squares * ties.labels)
            over = (excess > z * spread + ties.labels) & (seen.hidden == 0)
            cause = " by the labels, beyond chance; the rows are unlike those that it was priced on"
        elif is_guarantee or facts["kept_by"] not in ("price", "hard") or not self.is_known:
            return None
        elif facts["kept_by"] == "hard":
            over = ~self.met
            cause = "; each run kept it alone, which is enough only if each had a bound of its own"
        else:
            # Rows arrive by chance. A shortfall is judged by the spread that the due amount would have.
            shortfall = np.abs(self._due) / use.size if facts["kind"] == "sum" and self._sign < 0 else 1
            spread = np.sqrt(np.nan_to_num(ties.rows * use.squares * np.maximum(shortfall, 1)))
            over = ~self.met & (excess > z * spread)
            cause = ", beyond chance; if these rows are one whole run, price it again on recent ones"
        if not over.any():
            return None
        worst, others = int(np.where(over, excess, -np.inf).argmax()), int(over.sum()) - 1
        where = f" in {quoted(list(self._table.groups)[worst])}" if facts["per"] else ""
        where += f" and {counted(others, 'other group')}" if others else ""
        against = f"{shown(values[worst], facts)} against {side_of(facts)} {shown(self.bounds[worst], facts)}"
        return f"the constraint {quoted(name)} is missed{where} ({against}){cause}"


def figures(sample: Sample) -> GroupKeys:
    found = {}
    for name, facts in (sample.setting["constraints"] or {}).items():
        sums = {kind: sample.sums[key] for kind in KINDS if (key := f"{kind}/{name}") in sample.sums}
        found[name], reasons = _measure(sums, facts, _why_unusable(name, sample), sample.share_ties)
        for key, reason in reasons.items():
            sample.null(reason, spell(("constraints", name, key)))
    return {"constraints": found or None}


def whole_figures(whole: Sample, figures: Figures) -> Keys:
    found: dict[str, ConstraintFigures] = {}
    for name, facts in (whole.setting["constraints"] or {}).items():
        totals = (figures["constraints"] or {})[name]
        found[name] = {**totals, "bound": None, **facts, "exploring": None, "groups": None}
        if (unexplored := whole.sums.get(f"use_unexplored/{name}")) is not None:
            before = _measure({"use": unexplored}, facts, None)[0]["expected"]
            if before is not None and totals["expected"] is not None:
                found[name]["exploring"] = figure(totals["expected"] - before)
        if table := _table_of(name, whole.context.tally):
            groups = _groups(name, table, facts, whole)
            verdicts = [group["met"] for group in groups.values()]
            found[name]["met"] = None if None in verdicts else all(verdicts)
            found[name]["group_count"] = len(groups) if facts["per"] else None
            found[name]["groups"] = dict(sorted(groups.items())) if facts["per"] else None
            found[name]["bound"] = common(group["bound"] for group in groups.values()) if groups else None
            if any(group["bound"] is None for group in groups.values()):
                paths = (spell(("constraints", name, key)) for key in ("bound", "met"))
                whole.null("the merged runs had different bounds", *paths)
    proof = whole.setting["constraints_cost"]
    return {
        "constraints": found or None,
        "constraints_cost": {**moved(whole.sums), **proof} if proof else None,
    }


def warnings(tally: Tally, setting: Setting) -> Iterator[str]:
    for name, facts in (setting["constraints"] or {}).items():
        table = _table_of(name, tally)
        if table and (message := Standing(facts, table).warning(name, Ties.of(tally.overall))):
            yield message


def _table_of(name: str, tally: Tally) -> Keyed | None:
    table = tally.tables.get(f"constraint/{name}")
    return table if table and "use" in table.sums else None


def _groups(name: str, table: Keyed, facts: ConstraintFacts, whole: Sample) -> dict[str, GroupFigures]:
    standing, prices, unusable = Standing(facts, table), facts["groups"] or {}, _why_unusable(name, whole)
    each = zip(table.groups, standing.bounds.tolist(), standing.met.tolist(), strict=True)
    return {
        group: {
            **_measure(table.group(group), facts, unusable, whole.share_ties)[0],
            "bound": figure(bound),
            "met": met if standing.is_known else None,
            **prices.get(group, {"price": None, "earlier": None}),
        }
        for group, bound, met in each
    }


def _why_unusable(name: str, sample: Sample) -> str | None:
    """Hidden outcomes spoil the labels only under the actions that the constraint counts."""
    counts = sample.context.whole.get(f"use_actions/{name}")
    if sample.no_labels or counts is None or not sample.biased:
        return sample.no_labels
    is_starved = (sample.context.unlabelled_actions & (counts > 0) & (sample.sums["decisions"] > 0)).any()
    return sample.biased if is_starved or Seen(*sample.sums[f"use_seen/{name}"]).hidden else None


def _measure(
    sums: Sums, facts: ConstraintFacts, unusable: str | None, ties: float = 1
) -> tuple[Measured, dict[str, str]]:
    """Also gives the reason for each null. `unusable` says why the labels cannot be used, if so."""
    use, is_mean, reasons = Expected(*sums["use"]), facts["kind"] == "mean", {}
    found: Measured = {
        "expected": figure(use.value / use.among if is_mean else use.value),
        "realized": None,
        "interval": None,
        "among": figure(use.among) if is_mean else None,
    }
    if found["expected"] is None:
        reasons["expected"] = "there are no scores" if np.isnan(use.value) else "it is a mean among no rows"
    seen = Seen(*sums.get("use_seen", np.zeros(len(Seen._fields))))
    if unusable or not seen.among > 0:
        reason = unusable or "no row that counts has a label"
        return found, reasons | {"realized": reason, "interval": reason}
    scale = float(seen.among) if is_mean else 1
    found["realized"] = figure(seen.value / scale)
    if facts["is_share"]:
        found["interval"] = as_interval(_share_interval(seen, ties), may_be_negative=False)
    elif seen.value_squares and np.square(seen.value) / (seen.value_squares * ties) >= FEWEST_CASES:
        ends = normal_interval(float(seen.value), _residual_squares(seen) * ties, scale)
        found["interval"] = as_interval(ends, may_be_negative=True)
    else:
        reasons["interval"] = "too few labelled rows carry it"
    return found, reasons


def _share_interval(seen: Seen, ties: float) -> tuple[float, float]:
    """It is Wilson's, at the number of equal rows that would tell as much as these weighted ones."""
    share, rows = float(seen.value / seen.among), float(seen.among**2 / seen.among_squares)
    if 0 < share < 1:
        rows = min(rows, share * (1 - share) * float(seen.among**2) / _residual_squares(seen))
    low, high = wilson_interval(np.array(share), np.array(rows / ties))
    return float(low), float(high)


def _residual_squares(seen: Seen) -> float:
    mean = seen.value / seen.among
    return max(float(seen.value_squares - 2 * mean * seen.products + mean**2 * seen.among_squares), 1e-300)


def merged(merge: Merge) -> SettingKeys:
    """Keeps the constraints that every run had, and kept in the same way."""
    settings, notes = merge.settings, merge.notes
    each, found = [setting["constraints"] or {} for setting in settings], {}
    for name in dict.fromkeys(name for constraints in each for name in constraints):
        facts = [constraints[name] for constraints in each if name in constraints]
        shapes = ((f["kind"], f["side"], f["per"], f["kept_by"], _bounds_add_up(f)) for f in facts)
        if len(facts) < len(each) or not all_agree(shapes):
            notes.append(f"The constraint {quoted(name)} is left out, as the runs differ in it")
            continue
        found[name] = facts[0] if len(facts) == 1 else _merged_facts(name, facts, notes)
        table = _table_of(name, merge.tally)
        if table and np.isnan(Standing(found[name], table).bounds).any():
            problem = f"The runs had different bounds for {quoted(name)}"
            notes.append(f"{problem}, so none holds for all their rows")
    gaps = [setting["constraints_cost"] for setting in settings]
    # Each run's gap is against that run's own best, so a report of several claims none.
    gap: Gap | None = gaps[0] if len(gaps) == 1 else {"gap": None}
    return {"constraints": found or None, "constraints_cost": gap if all(gaps) else None}


def _merged_facts(name: str, facts: Sequence[ConstraintFacts], notes: list[str]) -> ConstraintFacts:
    first, is_solved = facts[0], facts[0]["kept_by"] == "solving"
    if _bounds_add_up(first):
        notes.append(f"Each run met the constraint {quoted(name)} alone: its bounds are added up")
    elif first["kind"] == "sum" and not _is_per_period(first):
        notes.append(f"The runs are taken for parts of one, so the bound of {quoted(name)} counts once")
    prices: dict[str, list[GroupPrice]] = {}
    for own in (each["groups"] or {} for each in facts):
        for group, figures in zip(as_spelled_in(prices, own), own.values(), strict=True):
            prices.setdefault(group, []).append(figures)

    def price_of(values: Sequence[float | None]) -> float | None:
        """A solved price holds for its own run's rows alone."""
        return None if is_solved and len(values) > 1 else common(values)

    groups = {group: price_of([each["price"] for each in runs]) for group, runs in prices.items()}
    earlier = {group: _before_the_first(runs) for group, runs in prices.items()}
    if not first["per"]:
        earlier[""] = _before_the_first(facts)
    known = [amount for amount in earlier.values() if amount is not None]
    has_prices = bool(groups) and None not in groups.values() and all(each["groups"] for each in facts)
    return {
        **first,
        "confidence": common(each["confidence"] for each in facts),
        "met": True if _bounds_add_up(first) and all(each["met"] for each in facts) else None,
        "price": price_of([each["price"] for each in facts]),
        "earlier": figure(sum(known)) if known and len(known) == len(earlier) else None,
        "group_count": None,
        "binding": sum(map(bool, groups.values())) if has_prices else None,
        "groups": {group: {"price": groups[group], "earlier": earlier[group]} for group in groups} or None,
    }


def _before_the_first(runs: Sequence[GroupPrice]) -> float | None:
    """Give what had been used before any of these runs, if they all had a state."""
    amounts = [run["earlier"] for run in runs if run["earlier"] is not None]
    return min(amounts) if len(amounts) == len(runs) else None
