"""The expected and realized costs of one set of rows, and their baselines."""

import numpy as np

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.decision.rule import TIE_TOLERANCE
from bayescost_cli.errors import listed, quoted
from bayescost_cli.report.digits import figure
from bayescost_cli.report.intervals import normal_interval
from bayescost_cli.report.sample import Sample, as_interval
from bayescost_cli.report.schema import Amount, Baseline, Baselines, Realized


class CostFigures:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._sums = sample.sums
        self._context = sample.context
        constants = self._sums["expected_constant" if sample.biased else "realized_constant"]
        self._constant = int(np.argmax(constants <= constants.min() + TIE_TOLERANCE * abs(constants.min())))

    def expected(self) -> Amount:
        total, weight = float(self._sums["expected"]), float(self._sums["weight"])
        result: Amount = {"total": figure(total), "mean": None, "interval": None}
        if not weight > 0:
            reason = "the weights sum to 0" if self._sample.rows else "there are no rows"
            self._sample.null(reason, "expected.mean", "expected.interval")
            return result
        result["mean"] = figure(total / weight)
        if self._context.rows_are_outcomes:
            self._sample.null("the rows are possible outcomes, not a sample of cases", "expected.interval")
        else:
            bounds = normal_interval(total, float(self._sums["expected_variance"]), weight)
            result["interval"] = as_interval(bounds, self._context.has_gains)
        return result

    def realized(self) -> Realized:
        moments = self._sums["realized"]
        amount = self._sample.amount(moments, "realized", self._context.has_gains)
        if (bounds := amount["interval"]) and bounds[0] == bounds[1] and self._sums["excess"][2] > 0:
            amount["interval"] = None
            self._sample.null(
                "the labelled rows' costs vary too little to show their spread", "realized.interval"
            )
        return {
            "rows": int(self._sums["labelled_by_class"].sum()),
            **amount,
            "normalized": self._normalized(),
            "deploy_mean": self._deploy_mean(),
            "rows_by_action": self._sample.by_action("labelled_by_action"),
        }

    def _normalized(self) -> float | None:
        if self._sample.biased:
            self._sample.null(self._sample.biased, "realized.normalized")
            return None
        perfect, constant = self._sums["realized_perfect"], self._sums["realized_constant"][self._constant]
        if constant - perfect <= TIE_TOLERANCE * max(abs(constant), abs(perfect)):
            action = quoted(self._context.actions[self._constant])
            self._sample.null(f"{action} is the best action for every labelled row", "realized.normalized")
            return None
        return figure((self._sums["realized"][0] - perfect) / (constant - perfect))

    def _deploy_mean(self) -> float | None:
        deploy, weights = self._context.deploy, self._sums["class_weight"]
        if deploy is None:
            return None
        absent = [
            self._context.classes[index] for index in np.flatnonzero((deploy > 0) & (weights == 0)).tolist()
        ]
        if reason := self._sample.biased or (absent and f"no row is labelled {listed(absent, 3)}"):
            self._sample.null(str(reason), "realized.deploy_mean")
            return None
        present = deploy > 0
        return figure(deploy[present] @ (self._sums["class_cost"][present] / weights[present]))

    def baselines(self) -> Baselines:
        constant = self._context.actions[self._constant] if self._sample.rows else None
        return {
            "most_probable": self._baseline("most_probable", "most_probable"),
            "best_constant": {
                "action": constant,
                **self._baseline("best_constant", "constant", self._constant),
            },
            "current": self._baseline("current", "current") if "expected_current" in self._sums else None,
            "perfect": self._baseline("perfect", "perfect"),
        }

    def _baseline(self, key: str, name: str, action: int | None = None) -> Baseline:
        def of(kind: str) -> Floats:
            sums = self._sums[f"{kind}_{name}"]
            return sums if action is None else sums[action]

        if self._sample.biased:
            self._sample.null(self._sample.biased, f"baselines.{key}.realized", f"baselines.{key}.saving")
            return {"expected": figure(of("expected")), "realized": None, "saving": None}
        saving = self._sample.amount(of("saving"), f"baselines.{key}.saving")
        return {"expected": figure(of("expected")), "realized": figure(of("realized")), "saving": saving}
