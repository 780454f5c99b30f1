"""Sensitivity, precision and their like: each cell's share of its class, and of its action."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.digits import DASH, figure, percent
from bayescost_cli.report.adder import MOST_CELLS_LISTED
from bayescost_cli.report.document import Block, Paragraph, TextTable, largest, rest, table
from bayescost_cli.report.intervals import shares_with_intervals
from bayescost_cli.report.sample import Context, Sample
from bayescost_cli.report.schema import ActionName, ClassName, Interval
from bayescost_cli.report.topic import Report

_MOST_RATES_OF_GROUPS = 100_000
_MOST_ACTIONS_NAMED = 4


class Rate(TypedDict):
    value: float | None
    interval: Interval | None


class Rates(TypedDict):
    of_class: Rate  # the share of the class that got the action
    of_action: Rate  # the share of the action's rows that were of the class


AllRates = dict[ClassName, dict[ActionName, Rates]]


def rates(sample: Sample) -> AllRates | None:
    """The reason for any null among them goes under their common path."""
    if not sample.context.classes:
        return None
    outcomes = outcomes_of(sample)
    if sample.no_labels or outcomes is None:
        sample.null(sample.no_labels or sample.why_no_cells(), "realized.rates")
        return None
    weights, squares = outcomes
    if weights.size * sample.groups > _MOST_RATES_OF_GROUPS:
        sample.null(f"the groups would have more than {_MOST_RATES_OF_GROUPS:,} of them", "realized.rates")
        return None
    context = sample.context
    squares, factors = squares * sample.share_ties, context.to_deploy[:, None]
    of_class = shares_with_intervals(weights, squares, 1)
    of_action = shares_with_intervals(weights * factors, squares * factors**2, 0)
    if context.is_resampled and not context.goes_by_deploy:
        of_action[:] = np.nan
    if sample.biased:
        of_class[:] = np.nan
        # The rows of an action whose outcomes were seen are still all there, unless another column hid some.
        is_hidden_by_compared = sample.sums.get("hidden_rows") and not context.were_taken
        is_hidden_by_others = context.prevented or context.unlabelled_others or is_hidden_by_compared
        of_action[:, slice(None) if is_hidden_by_others else context.unlabelled_actions] = np.nan
    is_listed = _listed(weights, context)
    listed = (np.argwhere(is_listed).tolist(), of_class[is_listed].tolist(), of_action[is_listed].tolist())
    result: AllRates = {name: {} for name in context.classes}
    for (truth, action), class_share, action_share in zip(*listed, strict=True):
        pair: Rates = {"of_class": _rate(*class_share), "of_action": _rate(*action_share)}
        result[context.classes[truth]][context.actions[action]] = pair
    if np.isnan([of_class[is_listed, 0], of_action[is_listed, 0]]).any():
        sample.null(sample.biased or "no labelled row is of that class, or got that action", "realized.rates")
    return result


def outcomes_of(sample: Sample) -> Floats | None:
    """Give `Σ w` and `Σ w²` by class and action. Without weights, an older report's rows are both."""
    sums = sample.sums
    if "outcomes" not in sums and np.array_equal(sums.get("cells_rows", 0), sums.get("cells_weight", 1)):
        return np.stack([sums["cells_rows"]] * 2)
    return sums.get("outcomes")


def _listed(weights: Floats, context: Context) -> Mask:
    """List a large matrix's fullest cells, each class's fullest, and that with the action of its name."""
    if weights.size <= MOST_CELLS_LISTED:
        return np.ones(weights.shape, np.bool_)
    is_listed: Mask = np.equal.outer(context.classes, context.actions)
    is_listed[np.arange(len(weights)), weights.argmax(axis=1)] = True
    filled = np.flatnonzero(weights)
    is_listed.flat[filled[np.argsort(-weights.flat[filled], kind="stable")[:MOST_CELLS_LISTED]]] = True
    return is_listed


def _rate(value: float, low: float, high: float) -> Rate:
    if math.isnan(value):
        return {"value": None, "interval": None}
    return {"value": figure(value), "interval": (figure(low) or 0.0, figure(high) or 1.0)}


class NamedRate(NamedTuple):
    name: str
    truth: str
    action: str
    side: Literal["of_class", "of_action"]

    @property
    def meaning(self) -> str:
        if self.side == "of_class":
            return f"{self.truth} that got {self.action}"
        return f"{self.action} that was {self.truth}"

    def of(self, rates: AllRates | None) -> Rate:
        return rates[self.truth][self.action][self.side] if rates else {"value": None, "interval": None}


def _positive_class(context: Context) -> int:
    """It is the one that is dearer to miss, or the rarer if the costs do not say."""
    weights = context.whole["class_weight"]
    with np.errstate(all="ignore"):
        first, second = context.whole.get("miss_costs", np.nan) / weights
    if np.isfinite(first + second) and not math.isclose(first, second):
        return int(second > first)
    shares = weights if context.deploy is None else context.deploy
    return int(shares[1] <= shares[0])


def named_rates(report: Report) -> list[NamedRate]:
    """They are for two classes. The action that is least meant for the positive class is the negative one."""
    realized, context = report.summary["realized"], report.whole.context
    is_nameable = len(context.classes) == 2 and len(context.actions) <= _MOST_ACTIONS_NAMED
    if not realized or not is_nameable or context.no_foresight:
        return []
    at = _positive_class(context)
    negative, positive = context.classes[1 - at], context.classes[at]
    rows, positives = defaultdict[str, float](float), defaultdict[str, float](float)
    for cell in report.summary["expected"]["cells"] or ():
        rows[cell["action"]] += cell["rows"]
        positives[cell["action"]] += cell["rows"] * (cell["truth"] == positive)
    if len(rows) < 2:
        return []
    clearing, *catching = sorted(rows, key=lambda action: positives[action] / rows[action])
    return [
        *(NamedRate("Sensitivity (recall)", positive, action, "of_class") for action in catching),
        NamedRate("Specificity", negative, clearing, "of_class"),
        *(NamedRate("Precision (PPV)", positive, action, "of_action") for action in catching),
        NamedRate("NPV", negative, clearing, "of_action"),
    ]


def rates_table(report: Report, most_rows: int) -> Iterator[Block]:
    realized = report.summary["realized"]
    if not realized or not (rates := realized["rates"]) or report.summary["counterfactual"]:
        return
    named, confusion = named_rates(report), realized["confusion"] or {}
    blocks = list(_by_name(named, rates) if named else _by_class(confusion, rates, most_rows))
    if not blocks:
        return
    yield from blocks
    if report.whole.context.goes_by_deploy:
        yield Paragraph("Precision and NPV are for classes as common as priors.deploy says.", "note")
    if report.whole.biased:
        yield Paragraph("A biased sample gives no sensitivity (recall) or specificity.", "note")


def _by_name(named: list[NamedRate], rates: AllRates) -> Iterator[Block]:
    if known := [(each, rate) for each in named if (rate := each.of(rates))["value"] is not None]:
        rows = [(each.name, each.meaning, percent(rate["value"]), _range(rate)) for each, rate in known]
        yield TextTable(["Rate", "Share of", "Value", "95% interval"], rows, name_columns=2)


def _by_class(weights: dict[str, dict[str, float]], rates: AllRates, most_rows: int) -> Iterator[Block]:
    """Only a class that has an action of its name has a recall and a precision."""
    sizes = {name: n for name, row in weights.items() if name in rates[name] and (n := sum(row.values()))}
    if not (classes := largest(sizes, most_rows)):
        return
    figures = {
        "Recall": [_with_range(rates[name][name]["of_class"]) for name in classes],
        "Precision": [_with_range(rates[name][name]["of_action"]) for name in classes],
    }
    yield table({"Class": classes}, figures)
    text = "Recall is how much of the class was found, and precision how often deciding it was right"
    yield Paragraph(f"{text}, each with its 95% interval.", "note")
    yield from rest(len(sizes) - len(classes), "rarer class", "rarer classes")


def _range(rate: Rate) -> str:
    return " to ".join(map(percent, rate["interval"])) if rate["interval"] else DASH


def _with_range(rate: Rate) -> str:
    return f"{percent(rate['value'])} ({_range(rate).replace('%', '')})" if rate["interval"] else DASH
