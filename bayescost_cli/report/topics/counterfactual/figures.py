"""What each policy would have cost on one set of rows, or why the log cannot tell.

Each figure has a series of sums, named `figure/policy`.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import figure, percent
from bayescost_cli.core.errors import quoted
from bayescost_cli.inputs.cases import Decided, Decisions, Scenario, written
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import DecidedRows
from bayescost_cli.report.buckets import count_moments
from bayescost_cli.report.intervals import Z, skewed_interval
from bayescost_cli.report.sample import FEWEST_CASES, NOT_COUNTED, Sample, as_interval, flattery
from bayescost_cli.report.schema import ActionName, Amount, ChallengerName, spell
from bayescost_cli.report.tally import Over, Sums, Tally, sums_over
from bayescost_cli.report.topics.counterfactual.estimates import (
    DEVIATIONS,
    NEGLIGIBLE_SHARE,
    Estimate,
    Log,
    Support,
    control_sums,
    controlled,
    support_of,
    support_sums,
)

_CHALLENGER = re.compile("counterfactual(?:/cost|_unmet)/versus/(.*)", re.DOTALL)
_HIDDEN_COSTS = "some actions hid what they cost, and the propensities do not say which rows are like theirs"
TINY_PROPENSITY = 0.001

SUMS = {
    **sums_over(Over.ALL_ROWS, "counterfactual", "counterfactual_support", "counterfactual_weight_powers"),
    **sums_over(Over.ALL_ROWS, "counterfactual_rows", "counterfactual_due", "counterfactual_seen"),
    **sums_over(Over.ALL_ROWS, "tiny_propensities"),
    **sums_over(Over.RARE_ROWS, "counterfactual_control", "counterfactual_unmet"),
    **sums_over(Over.RARE_ROWS, "experiment_rows", "scoreless_rows", "by_action_rows"),
}


class Alternative(Amount):
    """What a policy would have cost, and that less the cost of the rule or of the actions taken."""

    rule_saves: Amount | None
    taken_saves: Amount


class Counterfactual(TypedDict):
    rows: int  # those with a label, and those whose action hid it
    unlabelled_rows: int  # left out, though they should have a label
    tiny_propensities: int
    taken: Amount
    rule: Alternative | None
    current: Alternative | None  # the decisions of --compare
    always: dict[ActionName, Alternative]
    versus: dict[ChallengerName, Alternative] | None


class GroupKeys(TypedDict):
    counterfactual: Counterfactual | None


def count(tally: Tally, rows: DecidedRows) -> None:
    decisions, add = rows.decisions, rows.add
    cases = written(decisions).cases
    is_log = Scenario("decided") in decisions and cases.propensities is not None
    has_scores = not is_log or Scenario() in decisions
    by_action = any(each and each.cases.by_action is not None for each in decisions.values())
    kinds = {
        "experiment": is_log or by_action,
        "scoreless": not has_scores,
        "by_action": cases.by_action is not None,
    }
    tally.overall |= {f"{kind}_rows": np.array(float(len(cases))) for kind, holds in kinds.items() if holds}
    if is_log:
        log = Log(cases, written(decisions).actions, has_scores, by_action)
        _count_labels(tally.by_group, written(decisions), add.unweighted())
        _count_policies(tally, log, decisions, add.select(log.rows))


def _count_labels(sums: Sums, taken: Decided, add: Adder) -> None:
    """Count, by action, the rows that should have a label, and those that have."""
    cases, actions = taken
    assert cases.labels is not None
    assert cases.propensities is not None
    is_seen, size = (cases.labels >= 0).astype(np.float64), len(cases.expected.values)
    is_due = np.ones(len(cases)) if cases.mature is None else cases.mature.astype(np.float64)
    is_due = is_due if cases.hidden is None else is_due * ~cases.hidden
    sums["counterfactual_due"] = add.by(actions, size, is_due)
    sums["counterfactual_seen"] = add.by(actions, size, is_seen)
    sums["tiny_propensities"] = add.total(is_seen * (cases.propensities < TINY_PROPENSITY))


def _count_policies(tally: Tally, log: Log, decisions: Decisions, add: Adder) -> None:
    sums, taken, own = tally.by_group, log.taken(), decisions.get(Scenario())
    rule = log.following(own.actions) if own else None
    sums["counterfactual_rows"] = add.unweighted().total()
    sums["counterfactual_weight_powers"] = np.stack([add.total(None, power) for power in (1, 2, 3)], axis=-1)
    count_moments(tally, "counterfactual/cost/taken", taken.values, add)
    sums["counterfactual_support/cost/taken"] = support_sums(taken, add)

    def judge(policy: str, estimate: Estimate) -> None:
        sums[f"counterfactual_support/cost/{policy}"] = support_sums(estimate, add)
        for series, values in (("cost", estimate.values), ("taken_saves", estimate.values - taken.values)):
            count_moments(tally, f"counterfactual/{series}/{policy}", values, add)
            if Scenario() not in decisions:
                sums[f"counterfactual_control/{series}/{policy}"] = control_sums(values, estimate, add)
        if rule is not None and estimate is not rule:
            sides = [support_sums(side, add, estimate.actions != rule.actions) for side in (estimate, rule)]
            count_moments(tally, f"counterfactual/rule_saves/{policy}", estimate.values - rule.values, add)
            sums[f"counterfactual_support/rule_saves/{policy}"] = np.stack(sides, axis=1)

    if rule is not None:
        judge("rule", rule)
    if compared := decisions.get(Scenario("compare")):
        judge("current", log.following(compared.actions))
    for action in range(len(written(decisions).cases.expected.values)):
        judge(f"always/{action}", log.always(action))
    for scenario, decided in decisions.items():
        policy = "rule" if scenario.challenger is None else f"versus/{scenario.challenger}"
        if decided is None:
            sums[f"counterfactual_unmet/{policy}"] = add.unweighted().total()
        elif scenario.challenger is not None:
            judge(policy, log.following(decided.actions))


def figures(sample: Sample) -> GroupKeys:
    return {"counterfactual": _Figures(sample).all() if "counterfactual_rows" in sample.sums else None}


class _Figures:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._sums = sums = sample.sums
        self._rows = int(sums["counterfactual_rows"])
        self._powers = sums["counterfactual_weight_powers"]
        few = f"there are too few rows to tell: {self._rows}, and an interval needs {FEWEST_CASES}"
        self._of_all = Support(
            sample.apart_from_the_model().no_labels
            or _why_biased(sums, sample.context.actions, sample.ties.rows),
            few if self._rows < FEWEST_CASES else sample.few_groups,
        )
        taken = self._support("taken")
        self._taken = replace(taken, no_figure=self._of_all.no_figure or (taken.no_figure and _HIDDEN_COSTS))
        self._rule = None if sample.context.no_scores else self._support("rule")

    def all(self) -> Counterfactual:
        sums, actions = self._sums, self._sample.context.actions
        challengers = [found[1] for name in sums if (found := _CHALLENGER.fullmatch(name))]
        is_compared = "compare" in self._sample.setting["columns"]
        self._sample.null(self._sample.context.no_scores, "counterfactual.rule")
        return {
            "rows": self._rows,
            "unlabelled_rows": int(sums["counterfactual_due"].sum() - sums["counterfactual_seen"].sum()),
            "tiny_propensities": int(sums["tiny_propensities"]),
            "taken": self._amount("cost/taken", self._taken, ("taken",)),
            "rule": None if self._rule is None else self._alternative("rule", "rule"),
            "current": self._alternative("current", "current") if is_compared else None,
            "always": {a: self._alternative(f"always/{at}", "always", a) for at, a in enumerate(actions)},
            "versus": {c: self._alternative(f"versus/{c}", "versus", c) for c in challengers} or None,
        }

    def _support(self, policy: str) -> Support:
        kind, _, name = policy.partition("/")
        if kind in ("rule", "versus") and (reason := flattery(self._sample.context.whole, name or None)):
            return Support(reason)
        if f"counterfactual/cost/{policy}" not in self._sums:
            is_unmet = f"counterfactual_unmet/{policy}" in self._sums
            return Support("no decisions were found that keep its bounds" if is_unmet else NOT_COUNTED)
        return self._of_all + self._support_of(self._sums[f"counterfactual_support/cost/{policy}"])

    def _support_of(self, sums: Floats) -> Support:
        return support_of(sums, self._powers[0], self._sample.ties.labels)

    def _alternative(self, policy: str, *path: str) -> Alternative:
        support, rule_saves = self._support(policy), None
        if self._rule is not None and policy != "rule":
            paired = support + self._rule
            if not paired.no_figure:  # only the rows where the two differ add doubt to their difference
                sides = self._sums[f"counterfactual_support/rule_saves/{policy}"]
                ours, theirs = map(self._support_of, sides)
                paired = replace(ours + theirs, no_interval=paired.no_interval)
            rule_saves = self._amount(f"rule_saves/{policy}", paired, (*path, "rule_saves"))
        against_taken = support + self._taken
        return {
            **self._amount(f"cost/{policy}", support, path),
            "rule_saves": rule_saves,
            "taken_saves": self._amount(f"taken_saves/{policy}", against_taken, (*path, "taken_saves")),
        }

    def _amount(self, series: str, support: Support, steps: Sequence[str]) -> Amount:
        sample = self._sample
        if sample.withholds(support.no_figure, spell(("counterfactual", *steps))):
            return {"total": None, "mean": None, "interval": None}
        moments, weight, interval = self._sums[f"counterfactual/{series}"], self._powers[0], None
        if (control := self._sums.get(f"counterfactual_control/{series}")) is not None:
            moments = controlled(moments, control)
        mean = moments[0] / weight
        if not sample.withholds(support.no_interval, spell(("counterfactual", *steps, "interval"))):
            ends = skewed_interval(moments, self._powers, is_two_sided=not series.startswith("cost/"))
            reach, bias = Z * math.sqrt(support.variance) / weight, support.bias / weight
            below, above = (math.hypot(end - mean, reach) + bias for end in ends)
            interval = as_interval((mean - below, mean + above), may_be_negative=True)
        return {"total": figure(moments[0]), "mean": figure(mean), "interval": interval}


def _why_biased(sums: Sums, actions: Sequence[str], ties: float) -> str | None:
    """Rows that lack their label are left out, which is fair only if no action had a part in that."""
    due, seen = sums["counterfactual_due"], sums["counterfactual_seen"]
    overall = seen.sum() / due.sum()
    if sums["counterfactual_rows"] > seen.sum() and 1 - overall > NEGLIGIBLE_SHARE:
        return (
            f"{percent(1 - overall)} of the rows whose action shows the outcome have no label, so the rest "
            "cannot stand for the hidden ones; pass --mature or --label-default"
        )
    shares = seen / due
    fewest, most = int(np.nanargmin(shares)), int(np.nanargmax(shares))
    chance = DEVIATIONS * np.sqrt(ties * overall * (1 - overall) / due)
    if not (overall - shares > np.maximum(chance, NEGLIGIBLE_SHARE / 2)).any():
        return None
    cure = "" if seen[fewest] else "; if it hides the outcome, list the others as observed in the cost file"
    return (
        f"the labelled rows are a biased sample: {percent(shares[most])} of those that got "
        f"{quoted(actions[most])} have a label, but {percent(shares[fewest])} of those that got "
        f"{quoted(actions[fewest])}{cure}"
    )
