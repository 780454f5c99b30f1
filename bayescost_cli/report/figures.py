"""The figures of one set of rows, the whole input or a group, from its sums."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.decision.arrays import Floats, Mask
from bayescost_cli.decision.rule import TIE_TOLERANCE
from bayescost_cli.errors import listed, quoted
from bayescost_cli.report.calibration import FEWEST_CASES, judge
from bayescost_cli.report.digits import figure
from bayescost_cli.report.intervals import normal_interval, skewed_interval
from bayescost_cli.report.schema import Amount, Baseline, Baselines, Figures, Interval, Realized
from bayescost_cli.report.tally import Sums


@dataclass(frozen=True)
class Context:
    """What holds for the whole input, and so for each of its groups."""

    classes: Sequence[str]
    actions: Sequence[str]
    deploy: Floats | None
    unlabelled_actions: Mask  # those whose outcomes are missing by design, not by chance
    is_resampled: bool
    possible_classes: Mask
    has_gains: bool
    rows_are_outcomes: bool  # with --weight-by-evidence


class FigureCalculator:
    """Works the figures out, and notes why any of them is undefined."""

    def __init__(self, sums: Sums, context: Context) -> None:
        self._sums = sums
        self._context = context
        self._undefined: dict[str, str] = {}
        self._rows = int(sums["decisions"].sum())
        self._has_labels = "realized" in sums
        self._no_labels = self._why_no_labels()
        self._biased = self._no_labels or self._why_biased()
        self._too_few = self._no_labels or self._why_too_few()
        constants = sums["expected_constant" if self._biased else "realized_constant"]
        self._constant = int(np.argmax(constants <= constants.min() + TIE_TOLERANCE * abs(constants.min())))

    def figures(self) -> Figures:
        context, sums = self._context, self._sums
        if not self._has_labels:
            self._null("there are no labels; pass --label", "realized", "calibration")
        return {
            "rows": self._rows,
            "decisions": self._by_action("decisions"),
            "expected": self._expected(),
            "realized": self._realized() if self._has_labels else None,
            "baselines": self._baselines(),
            "calibration": judge(sums, self._no_labels, context.is_resampled) if self._has_labels else None,
            "undefined": self._undefined,
        }

    def _null(self, reason: str, *paths: str) -> None:
        self._undefined |= dict.fromkeys(paths, reason)

    def _by_action(self, name: str) -> dict[str, int]:
        return dict(zip(self._context.actions, map(int, self._sums[name]), strict=True))

    def _expected(self) -> Amount:
        total, weight = float(self._sums["expected"]), float(self._sums["weight"])
        result: Amount = {"total": figure(total), "mean": None, "interval": None}
        if not weight > 0:
            reason = "the weights sum to 0" if self._rows else "there are no rows"
            self._null(reason, "expected.mean", "expected.interval")
            return result
        result["mean"] = figure(total / weight)
        if self._context.rows_are_outcomes:
            self._null("the rows are possible outcomes, not a sample of cases", "expected.interval")
        else:
            bounds = normal_interval(total, float(self._sums["expected_variance"]), weight)
            result["interval"] = _interval(bounds, self._context.has_gains)
        return result

    def _realized(self) -> Realized:
        moments = self._sums["realized"]
        amount = self._amount(moments, "realized", self._context.has_gains)
        if (bounds := amount["interval"]) and bounds[0] == bounds[1] and self._sums["excess"][2] > 0:
            amount["interval"] = None
            self._null("the labelled rows' costs vary too little to show their spread", "realized.interval")
        return {
            "rows": int(self._sums["labelled_by_class"].sum()),
            **amount,
            "normalized": self._normalized(),
            "deploy_mean": self._deploy_mean(),
            "rows_by_action": self._by_action("labelled_by_action"),
        }

    def _amount(self, moments: Floats, path: str, may_be_negative: bool = True) -> Amount:
        if self._no_labels:
            self._null(self._no_labels, f"{path}.total", f"{path}.mean", f"{path}.interval")
            return {"total": None, "mean": None, "interval": None}
        powers, interval = self._sums["labelled_weight_powers"], None
        if self._too_few:
            self._null(self._too_few, f"{path}.interval")
        else:
            interval = _interval(skewed_interval(moments, powers), may_be_negative)
        return {"total": figure(moments[0]), "mean": figure(moments[0] / powers[0]), "interval": interval}

    def _normalized(self) -> float | None:
        if self._biased:
            self._null(self._biased, "realized.normalized")
            return None
        perfect, constant = self._sums["realized_perfect"], self._sums["realized_constant"][self._constant]
        if constant - perfect <= TIE_TOLERANCE * max(abs(constant), abs(perfect)):
            action = quoted(self._context.actions[self._constant])
            self._null(f"{action} is the best action for every labelled row", "realized.normalized")
            return None
        return figure((self._sums["realized"][0] - perfect) / (constant - perfect))

    def _deploy_mean(self) -> float | None:
        deploy, weights = self._context.deploy, self._sums["class_weight"]
        if deploy is None:
            return None
        absent = [
            self._context.classes[index] for index in np.flatnonzero((deploy > 0) & (weights == 0)).tolist()
        ]
        if reason := self._biased or (absent and f"no row is labelled {listed(absent, 3)}"):
            self._null(str(reason), "realized.deploy_mean")
            return None
        present = deploy > 0
        return figure(deploy[present] @ (self._sums["class_cost"][present] / weights[present]))

    def _baselines(self) -> Baselines:
        constant = self._context.actions[self._constant] if self._rows else None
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

        if self._biased:
            self._null(self._biased, f"baselines.{key}.realized", f"baselines.{key}.saving")
            return {"expected": figure(of("expected")), "realized": None, "saving": None}
        saving = self._amount(of("saving"), f"baselines.{key}.saving")
        return {"expected": figure(of("expected")), "realized": figure(of("realized")), "saving": saving}

    def _why_no_labels(self) -> str | None:
        if not self._has_labels:
            return "there are no labels; pass --label"
        if not self._sums["labelled_by_class"].any():
            return "no row has a label"
        return None if self._sums["labelled_weight_powers"][0] > 0 else "the labelled rows' weights sum to 0"

    def _why_biased(self) -> str | None:
        taken = np.flatnonzero(self._context.unlabelled_actions & (self._sums["decisions"] > 0)).tolist()
        if taken:
            names = listed((self._context.actions[action] for action in taken), 3)
            how_many = "hardly any" if self._sums["labelled_by_action"][taken].any() else "no"
            return f"{how_many} row that got {names} has a label, so the labelled rows are a biased sample"
        if self._sums.get("hidden_rows"):
            return "some actions hid their rows' outcomes, so the labelled rows are a biased sample"
        return None

    def _why_too_few(self) -> str | None:
        counts = np.where(self._context.possible_classes, self._sums["labelled_by_class"], np.inf)
        rarest = int(counts.argmin())
        # Many small classes make up for each other: no one of them carries the cost.
        if counts[rarest] >= FEWEST_CASES or counts[counts < FEWEST_CASES].sum() >= 10 * FEWEST_CASES:
            return None
        name = quoted(self._context.classes[rarest])
        return f"too few cases of {name} to tell: {counts[rarest]:.0f}, and an interval needs {FEWEST_CASES}"


def _interval(bounds: tuple[float, float], may_be_negative: bool) -> Interval | None:
    low, high = figure(bounds[0]), figure(bounds[1])
    if low is None or high is None:
        return None
    return (low if may_be_negative else max(low, 0.0)), high
