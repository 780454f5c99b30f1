"""The sums and figures of the expected and realized costs, and of their baselines."""

from collections.abc import Sequence
from typing import TypedDict, cast

import numpy as np

from bayescost_cli.core.arrays import Floats, pick
from bayescost_cli.core.digits import figure
from bayescost_cli.core.errors import quoted
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.buckets import count_moments
from bayescost_cli.report.intervals import normal_interval
from bayescost_cli.report.sample import NOT_COUNTED, Sample, as_interval
from bayescost_cli.report.schema import ActionName, Amount, Mean
from bayescost_cli.report.tally import Over, Tally, sums_over
from bayescost_cli.report.topic import Merge
from bayescost_cli.report.topics.costs import savings
from bayescost_cli.report.topics.rates import AllRates, rates
from bayescost_cli.rule.rule import TIE_TOLERANCE

_BASELINES = ("most_probable", "current", "constant", "perfect")
_FORESEEING = ("most_probable", "perfect")  # those that act on a class, guessed or known
_NO_SAMPLE = "the rows are possible outcomes, not a sample of cases"

SUMS = {
    **sums_over(Over.ALL_ROWS, "decisions", "weight", "weight_squares"),
    **sums_over(Over.ALL_ROWS, "gains", blocks=np.fmax, runs=np.fmax),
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
    add, chosen = rows.add, pick(rows.expected, rows.actions)
    tally.by_group["decisions"] = add.unweighted().by(rows.actions, len(rows.expected))
    tally.by_group["expected"] = add.total(chosen)
    if rows.extras.details:
        spread = rows.mean(np.square(rows.costs.taking(rows.actions) - chosen))
        tally.by_group["expected_variance"] = add.total(spread, power=2)


def count_expected(tally: Tally, rows: DecidedRows) -> None:
    count_own_expected(tally, rows)
    add = rows.add
    tally.grouped.sums |= {
        "weight": add.total(),
        "expected_constant": add.total(rows.always(rows.expected)),
        **{f"expected_{name}": add.total(pick(rows.expected, rival)) for name, rival in rows.rivals.items()},
    }
    if rows.extras.details:
        tally.by_group["expected_perfect"] = add.total(rows.mean(rows.least))
    if (current := rows.rivals.get("current")) is not None:
        tally.by_group["current_decisions"] = add.unweighted().by(current, len(rows.expected))
    likeliest = add.unweighted().overall().by(rows.rivals["most_probable"], len(rows.expected))
    tally.overall["most_probable_decisions"] = likeliest[0]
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
    add, labels, costs = rows.add, rows.labels, rows.realized
    count_own_realized(tally, rows)
    by_class = add.unweighted().by(labels, classes)
    tally.grouped.sums |= {
        "labelled_by_class": by_class,
        "labelled_expected": add.total(pick(rows.expected, rows.actions)),
        "labelled_weight_powers": np.stack([add.total(None, power) for power in (1, 2, 3)], axis=-1),
        "class_weight": add.by(labels, classes) if add.is_weighted else by_class,
    }
    baselines = {name: pick(costs, rival) for name, rival in rows.rivals.items()}
    baselines |= {"constant": rows.always(costs), "perfect": rows.costs.bar(costs).min(axis=0)}
    for name, values in baselines.items():
        tally.by_group[f"realized_{name}"] = add.total(values)
        savings.count(tally, name, values - rows.paid, rows)
    if (current := rows.rivals.get("current")) is not None:
        tally.by_group["labelled_by_current"] = add.unweighted().by(current, actions)
        savings.count_stakes(tally, "current", rows, current)
    if rows.extras.priors:
        tally.by_group["class_weight_squares"] = add.by(labels, classes, power=2)


def figures(sample: Sample) -> GroupKeys:
    judged = sample.apart_from_the_model() if sample.context.were_taken else sample
    return {
        "expected": expected(sample),
        "realized": realized(judged) if sample.has_labels else None,
        "baselines": _baselines(sample),
    }


def expected(sample: Sample) -> Amount:
    total, weight, context = float(sample.sums["expected"]), float(sample.sums["weight"]), sample.context
    if not weight > 0:
        reason = "the weights sum to 0" if sample.rows else "there are no rows"
        sample.null(reason, "expected.mean", "expected.interval")
        return {"total": figure(total), "mean": None, "interval": None}
    interval = None
    no_interval = _NO_SAMPLE if context.rows_are_outcomes else context.no_spread
    no_interval = no_interval or (None if "expected_variance" in sample.sums else NOT_COUNTED)
    if not sample.withholds(no_interval, "expected.interval"):
        variance = float(sample.sums["expected_variance"]) * sample.outcome_ties
        interval = as_interval(normal_interval(total, variance, weight), context.has_gains)
    return {"total": figure(total), "mean": figure(total / weight), "interval": interval}


def realized(sample: Sample) -> Realized:
    sums, all_rates = sample.sums, rates(sample)
    amount = sample.amount(sums["realized"], "realized", sample.context.has_gains)
    could_vary = "excess" not in sums or sums["excess"][2] > 0
    if (bounds := amount["interval"]) and bounds[0] == bounds[1] and could_vary:
        amount["interval"] = None
        sample.null("the labelled rows' costs vary too little to show their spread", "realized.interval")
    normalized = _normalized(sample)
    if sample.context.deploy is not None:
        sample.null(sample.not_reweighted, "realized.deploy_mean")
    return {
        "rows": sample.labelled_rows,
        **amount,
        "normalized": normalized,
        "deploy_mean": None if sample.not_reweighted else figure(sample.reweighted(sums["class_cost"])),
        "rows_by_action": sample.by_action("labelled_by_action"),
        "rates": all_rates,
    }


def _normalized(sample: Sample) -> float | None:
    sums, reason = sample.sums, sample.biased
    if not reason:
        best = _cheapest(sums["realized_constant"])
        perfect, constant = sums["realized_perfect"], sums["realized_constant"][best]
        if not constant - perfect <= TIE_TOLERANCE * max(abs(constant), abs(perfect)):
            return figure((sums["realized"][0] - perfect) / (constant - perfect))
        reason = f"{quoted(sample.context.actions[best])} is the best action for every labelled row"
    sample.null(reason, "realized.normalized")
    return None


def best_constant(sample: Sample, among: Sequence[int] = ()) -> int:
    """Give the cheapest single action by the best measure at hand, by default of all."""
    is_biased = sample.apart_from_the_model().biased
    costs = sample.sums["expected_constant" if is_biased else "realized_constant"]
    if sample.measure == "deploy_mean" and "class_saving/constant" in sample.sums:
        costs = sample.reweighted(sample.sums["class_saving/constant"][..., 0])
    return among[_cheapest(costs[among])] if among else _cheapest(costs)


def _baselines(sample: Sample) -> Baselines:
    best = best_constant(sample)
    action = sample.context.actions[best] if sample.rows and not sample.context.no_scores else None
    return {
        "most_probable": baseline(sample, "most_probable"),
        "best_constant": {"action": action, **baseline(sample, "constant", best)},
        "current": baseline(sample, "current") if "expected_current" in sample.sums else None,
        "perfect": baseline(sample, "perfect"),
    }


def baseline(sample: Sample, name: str, action: int | None = None) -> Baseline:
    """The constant baseline has sums for each action, so it needs one."""
    sums, context, at = sample.sums, sample.context, ... if action is None else action
    path = f"baselines.{name if action is None else 'best_constant'}"
    found = cast(Baseline, dict.fromkeys(Baseline.__annotations__))
    unforeseen = context.no_foresight if name in _FORESEEING else context.no_scores
    unforeseen = unforeseen or (None if f"expected_{name}" in sums else NOT_COUNTED)
    judged = sample if name == "most_probable" else sample.apart_from_the_model()
    if not sample.withholds(unforeseen, f"{path}.expected"):
        found["expected"] = figure(sums[f"expected_{name}"][at])
    if not sample.withholds(judged.biased, f"{path}.realized"):
        found["realized"] = figure(sums[f"realized_{name}"][at])
    if not sample.withholds(sample.biased, f"{path}.saving"):
        found["saving"] = savings.saving(sample, name, f"{path}.saving", action)
    by_class = savings.class_sums(sample, name, f"{path}.deploy_mean", f"{path}.deploy_saving")
    if by_class is not None:
        found["deploy_mean"] = figure(sample.reweighted(sums["class_cost"] + by_class[at][:, 0]))
        found["deploy_saving"] = savings.deploy_saving(sample, by_class[at], f"{path}.deploy_saving")
    return found


def _cheapest(costs: Floats) -> int:
    return int(np.argmax(costs <= costs.min() + TIE_TOLERANCE * abs(costs.min())))


def merge(merge: Merge) -> dict[str, object]:
    if not all("compare" in setting["columns"] for setting in merge.settings):
        merge.tally.drop("expected_current", "realized_current", "saving_current", "class_saving/current")
        merge.tally.drop("current_decisions", "labelled_by_current", "stakes/current")
    return {}
