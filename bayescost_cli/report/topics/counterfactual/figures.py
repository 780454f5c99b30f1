"""What each policy would have cost on one set of rows, or why the log cannot tell."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayescost_cli.core.digits import figure, percent
from bayescost_cli.core.errors import quoted
from bayescost_cli.report.intervals import Z, skewed_interval
from bayescost_cli.report.paths import spell
from bayescost_cli.report.sample import FEWEST_CASES, NOT_COUNTED, Sample, as_interval
from bayescost_cli.report.schema import Alternative, Amount, Counterfactual
from bayescost_cli.report.tally import Sums
from bayescost_cli.report.topics.counterfactual.control import controlled
from bayescost_cli.report.topics.counterfactual.support import (
    DEVIATIONS,
    NEGLIGIBLE_SHARE,
    Support,
    support_of,
)

_CHALLENGER = re.compile("counterfactual(?:/cost|_unmet)/versus/(.*)", re.DOTALL)
_HIDDEN_COSTS = "some actions hid what they cost, and the propensities do not say which rows are like theirs"


def figures(sample: Sample) -> Counterfactual | None:
    return _Figures(sample).all() if "counterfactual_rows" in sample.sums else None


class _Figures:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._sums = sums = sample.sums
        self._rows = int(sums["counterfactual_rows"])
        self._powers = sums["counterfactual_weight_powers"]
        few = f"there are too few rows to tell: {self._rows}, and an interval needs {FEWEST_CASES}"
        self._of_all = Support(
            sample.no_labels or _why_biased(sums, sample.context.actions),
            few if self._rows < FEWEST_CASES else None,
        )
        taken = self._support("taken")
        self._taken = replace(taken, no_figure=self._of_all.no_figure or (taken.no_figure and _HIDDEN_COSTS))
        self._rule = None if sample.context.no_scores else self._support("rule")

    def all(self) -> Counterfactual:
        sums, actions = self._sums, self._sample.context.actions
        challengers = [found[1] for name in sums if (found := _CHALLENGER.fullmatch(name))]
        if no_scores := self._sample.context.no_scores:
            self._sample.null(no_scores, "counterfactual.rule")
        return {
            "rows": self._rows,
            "unlabelled_rows": int(sums["counterfactual_due"].sum() - sums["counterfactual_seen"].sum()),
            "tiny_propensities": int(sums["tiny_propensities"]),
            "taken": self._amount("cost/taken", self._taken, ("taken",)),
            "rule": None if self._rule is None else self._alternative("rule", "rule"),
            "always": {
                name: self._alternative(f"always/{at}", "always", name) for at, name in enumerate(actions)
            },
            "versus": {name: self._alternative(f"versus/{name}", "versus", name) for name in challengers}
            or None,
        }

    def _support(self, policy: str) -> Support:
        if f"counterfactual/cost/{policy}" not in self._sums:
            is_unmet = f"counterfactual_unmet/{policy}" in self._sums
            return Support("no decisions keep its limits and constraints" if is_unmet else NOT_COUNTED)
        return self._of_all + support_of(self._sums[f"counterfactual_support/cost/{policy}"], self._powers[0])

    def _alternative(self, policy: str, *path: str) -> Alternative:
        support, rule_saves = self._support(policy), None
        if self._rule is not None and policy != "rule":
            paired = support + self._rule
            if not paired.no_figure:  # only the rows where the two differ add doubt to their difference
                sides = self._sums[f"counterfactual_support/rule_saves/{policy}"]
                ours, theirs = (support_of(side, self._powers[0]) for side in sides)
                paired = replace(ours + theirs, no_interval=paired.no_interval)
            rule_saves = self._amount(f"rule_saves/{policy}", paired, (*path, "rule_saves"))
        return {
            **self._amount(f"cost/{policy}", support, path),
            "rule_saves": rule_saves,
            "taken_saves": self._amount(
                f"taken_saves/{policy}", support + self._taken, (*path, "taken_saves")
            ),
        }

    def _amount(self, series: str, support: Support, steps: Sequence[str]) -> Amount:
        sample = self._sample
        if support.no_figure:
            sample.null(support.no_figure, spell(("counterfactual", *steps)))
            return {"total": None, "mean": None, "interval": None}
        moments, weight, interval = self._sums[f"counterfactual/{series}"], self._powers[0], None
        if (control := self._sums.get(f"counterfactual_control/{series}")) is not None:
            moments = controlled(moments, control)
        mean = moments[0] / weight
        if support.no_interval:
            sample.null(support.no_interval, spell(("counterfactual", *steps, "interval")))
        else:
            below, above = (
                math.hypot(end - mean, Z * math.sqrt(support.variance) / weight) + support.bias / weight
                for end in skewed_interval(moments, self._powers)
            )
            interval = as_interval((mean - below, mean + above), may_be_negative=True)
        return {"total": figure(moments[0]), "mean": figure(mean), "interval": interval}


def _why_biased(sums: Sums, actions: Sequence[str]) -> str | None:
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
    chance = DEVIATIONS * np.sqrt(overall * (1 - overall) / due)
    if not (overall - shares > np.maximum(chance, NEGLIGIBLE_SHARE / 2)).any():
        return None
    cure = "" if seen[fewest] else "; if it hides the outcome, list the others as observed in the cost file"
    return (
        f"the labelled rows are a biased sample: {percent(shares[most])} of those that got "
        f"{quoted(actions[most])} have a label, but {percent(shares[fewest])} of those that got "
        f"{quoted(actions[fewest])}{cure}"
    )
