"""The sums and figures of the expected and realized costs, and of their baselines."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from bayescost_cli.core.arrays import Floats, pick
from bayescost_cli.core.digits import figure
from bayescost_cli.core.errors import quoted
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.buckets import count_moments
from bayescost_cli.report.intervals import normal_interval
from bayescost_cli.report.sample import Sample, as_interval
from bayescost_cli.report.schema import ActionName, Amount, Mean
from bayescost_cli.report.tally import Over, Tally, sums_over
from bayescost_cli.report.topic import Merge
from bayescost_cli.report.topics.costs import savings
from bayescost_cli.report.topics.rates import AllRates, rates
from bayescost_cli.rule.rule import TIE_TOLERANCE

_BASELINES = ("most_probable", "current", "constant", "perfect")
_FORESEEING = ("most_probable", "perfect")  # those that act on a class, guessed or known

SUMS = {
    **sums_over(Over.ALL_ROWS, "decisions", "weight", "weight_squares", "gains"),
    **sums_over(Over.ALL_ROWS, "current_decisions", "most_probable_decisions"),
    **sums_over(Over.ALL_ROWS, "expected", "expected_variance", *(f"expected_{name}" for name in _BASELINES)),
    **sums_over(Over.LABELLED_ROWS, "labelled_by_action", "labelled_by_current", "labelled_by_class"),
    **sums_over(Over.LABELLED_ROWS, "labelled_weight_powers", "class_weight", "class_weight_squares"),
    **sums_over(Over.LABELLED_ROWS, "class_cost", "realized", *(f"realized_{name}" for name in _BASELINES)),
    **sums_over(Over.LABELLED_ROWS, "labelled_expected"),
    **sums_over(Over.LABELLED_ROWS, "class_saving", "stakes", *(f"saving_{name}" for name in _BASELINES)),
}


class Realized(Amount):
    rows: int
    rows_by_action: dict[ActionName, int]
    normalized: float | None
    deploy_mean: float | None
    rates: AllRates | None


class Baseline(TypedDict):
    expected: float | None
    realized: float | None
    saving: Amount | None
    deploy_mean: float | None
    deploy_saving: Mean | None


class BestConstant(Baseline):
    action: ActionName | None


class Baselines(TypedDict):
    most_probable: Baseline
    best_constant: BestConstant
    current: Baseline | None
    perfect: Baseline


class BaselineKeys(TypedDict):
    baselines: Baselines


class GroupKeys(BaselineKeys):
    expected: Amount
    realized: Realized | None


def count_own_expected(tally: Tally, rows: DecidedRows) -> None:
    """The sums that depend on the decisions, and not on the baselines."""
    add, outcomes = rows.add, rows.costs.taking(rows.actions)
    chosen = pick(rows.expected, rows.actions)
    tally.grouped.sums |= {
        "decisions": add.unweighted().by(rows.actions, len(rows.expected)),
        "expected": add.total(chosen),
        "expected_variance": add.total(rows.mean(np.square(outcomes - chosen)), power=2),
    }


def count_expected(tally: Tally, rows: DecidedRows) -> None:
    count_own_expected(tally, rows)
    add = rows.add
    tally.grouped.sums |= {
        "weight": add.total(),
        "expected_constant": add.total(rows.always(rows.expected)),
        "expected_perfect": add.total(rows.mean(rows.least)),
        **{f"expected_{name}": add.total(pick(rows.expected, rival)) for name, rival in rows.rivals.items()},
    }
    if (current := rows.rivals.get("current")) is not None:
        tally.by_group["current_decisions"] = add.unweighted().by(current, len(rows.expected))
    likeliest = np.bincount(rows.rivals["most_probable"], minlength=len(rows.expected))
    tally.overall["most_probable_decisions"] = likeliest.astype(np.float64)
    tally.overall["weight_squares"] = add.overall().total(power=2)[0]
    tally.overall["gains"] = np.array(float(rows.costs.has_gains))


def count_own_realized(tally: Tally, rows: LabelledRows) -> None:
    add, (classes, actions) = rows.add, rows.costs.fixed.shape
    tally.grouped.sums |= {
        "labelled_by_action": add.unweighted().by(rows.actions, actions),
        "class_cost": add.by(rows.labels, classes, rows.paid),
    }
    count_moments(tally, "realized", rows.paid, add)


def count_realized(tally: Tally, rows: LabelledRows) -> None:
    classes, actions = rows.costs.fixed.shape
    add, labels, realized = rows.add, rows.labels, rows.realized
    count_own_realized(tally, rows)
    by_class = add.unweighted().by(labels, classes)
    tally.grouped.sums |= {
        "labelled_by_class": by_class,
        "labelled_expected": add.total(pick(rows.expected, rows.actions)),
        "labelled_weight_powers": np.stack([add.total(None, power) for power in (1, 2, 3)], axis=-1),
        "class_weight": add.by(labels, classes) if add.is_weighted else by_class,
    }
    baselines = {name: pick(realized, rival) for name, rival in rows.rivals.items()}
    baselines |= {"constant": rows.always(realized), "perfect": rows.costs.bar(realized).min(axis=0)}
    for name, values in baselines.items():
        tally.by_group[f"realized_{name}"] = add.total(values)
        savings.count(tally, name, values - rows.paid, rows)
    if (current := rows.rivals.get("current")) is not None:
        tally.by_group["labelled_by_current"] = add.unweighted().by(current, actions)
        savings.count_stakes(tally, "current", rows, current)
    if rows.with_priors:
        tally.by_group["class_weight_squares"] = add.by(labels, classes, power=2)


def figures(sample: Sample) -> GroupKeys:
    costs = CostFigures(sample)
    judged = sample.apart_from_the_model() if sample.context.were_taken else sample
    return {
        "expected": costs.expected(),
        "realized": CostFigures(judged).realized(rates(judged)) if sample.has_labels else None,
        "baselines": costs.baselines(),
    }


class CostFigures:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._sums = sample.sums
        self._context = sample.context

    def best_constant(self, among: Sequence[int] = ()) -> int:
        """Give the cheapest single action, by default of all."""
        costs = self._constants()
        return among[_cheapest(costs[among])] if among else _cheapest(costs)

    def constant(self, action: int) -> Baseline:
        return self._baseline("best_constant", "constant", action)

    def _constants(self) -> Floats:
        """What each constant action costs, by the best measure at hand."""
        if self._sample.measure == "deploy_mean" and "class_saving/constant" in self._sums:
            return self._sample.reweighted(self._sums["class_saving/constant"][..., 0])
        is_biased = self._sample.apart_from_the_model().biased
        return self._sums["expected_constant" if is_biased else "realized_constant"]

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
        elif self._context.no_spread:
            self._sample.null(self._context.no_spread, "expected.interval")
        else:
            bounds = normal_interval(
                total, float(self._sums["expected_variance"]) * self._sample.outcome_ties, weight
            )
            result["interval"] = as_interval(bounds, self._context.has_gains)
        return result

    def realized(self, rates: AllRates | None) -> Realized:
        moments = self._sums["realized"]
        amount = self._sample.amount(moments, "realized", self._context.has_gains)
        could_vary = "excess" not in self._sums or self._sums["excess"][2] > 0
        if (bounds := amount["interval"]) and bounds[0] == bounds[1] and could_vary:
            amount["interval"] = None
            self._sample.null(
                "the labelled rows' costs vary too little to show their spread", "realized.interval"
            )
        return {
            "rows": self._sample.labelled_rows,
            **amount,
            "normalized": self._normalized(),
            "deploy_mean": self._deploy_mean(),
            "rows_by_action": self._sample.by_action("labelled_by_action"),
            "rates": rates,
        }

    def _normalized(self) -> float | None:
        if self._sample.biased:
            self._sample.null(self._sample.biased, "realized.normalized")
            return None
        best = _cheapest(self._sums["realized_constant"])
        perfect, constant = self._sums["realized_perfect"], self._sums["realized_constant"][best]
        if constant - perfect <= TIE_TOLERANCE * max(abs(constant), abs(perfect)):
            action = quoted(self._context.actions[best])
            self._sample.null(f"{action} is the best action for every labelled row", "realized.normalized")
            return None
        return figure((self._sums["realized"][0] - perfect) / (constant - perfect))

    def _deploy_mean(self) -> float | None:
        if not self._sample.not_reweighted:
            return figure(self._sample.reweighted(self._sums["class_cost"]))
        if self._context.deploy is not None:
            self._sample.null(self._sample.not_reweighted, "realized.deploy_mean")
        return None

    def baselines(self) -> Baselines:
        is_known = self._sample.rows and not self._context.no_scores
        best = self.best_constant()
        return {
            "most_probable": self._baseline("most_probable", "most_probable"),
            "best_constant": {
                "action": self._context.actions[best] if is_known else None,
                **self.constant(best),
            },
            "current": self._baseline("current", "current") if "expected_current" in self._sums else None,
            "perfect": self._baseline("perfect", "perfect"),
        }

    def _baseline(self, key: str, name: str, action: int | None = None) -> Baseline:
        def of(kind: str) -> Floats:
            sums = self._sums[f"{kind}_{name}"]
            return sums if action is None else sums[action]

        path, sample = f"baselines.{key}", self._sample
        result: Baseline = {
            "expected": figure(of("expected")),
            "realized": None,
            "saving": None,
            "deploy_mean": None,
            "deploy_saving": None,
        }
        if reason := self._context.no_foresight if name in _FORESEEING else self._context.no_scores:
            result["expected"] = None
            sample.null(reason, f"{path}.expected")
        if reason := (sample if name == "most_probable" else sample.apart_from_the_model()).biased:
            sample.null(reason, f"{path}.realized")
        else:
            result["realized"] = figure(of("realized"))
        if sample.biased:
            sample.null(sample.biased, f"{path}.saving")
        else:
            result["saving"] = savings.saving(sample, name, f"{path}.saving", action)
        if self._context.deploy is None:
            return result
        if self._sample.not_reweighted or (by_class := self._sums.get(f"class_saving/{name}")) is None:
            sample.null(
                self._sample.not_reweighted or sample.why_no_cells(),
                f"{path}.deploy_mean",
                f"{path}.deploy_saving",
            )
            return result
        by_class = by_class if action is None else by_class[action]
        result["deploy_mean"] = figure(self._sample.reweighted(self._sums["class_cost"] + by_class[:, 0]))
        result["deploy_saving"] = savings.deploy_saving(sample, by_class, f"{path}.deploy_saving")
        return result


def _cheapest(costs: Floats) -> int:
    return int(np.argmax(costs <= costs.min() + TIE_TOLERANCE * abs(costs.min())))


def merge(merge: Merge) -> dict[str, object]:
    if not all("compare" in setting["columns"] for setting in merge.settings):
        merge.tally.drop("expected_current", "realized_current", "saving_current", "class_saving/current")
        merge.tally.drop("current_decisions", "labelled_by_current", "stakes/current")
    return {}
