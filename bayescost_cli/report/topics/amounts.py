"""Outcomes that are numbers: whether the forecasts hold, and whether the actions reach far enough."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from bayescost_cli.core.arrays import first_true, pick
from bayescost_cli.core.digits import column, figure, money, percent
from bayescost_cli.core.errors import counted
from bayescost_cli.core.tails import normal_deviations, poisson_tail
from bayescost_cli.costs.amounts import FORESEEN, LABEL, AmountCosts
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.buckets import count_moments
from bayescost_cli.report.document import Block, Paragraph, table
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import Summary
from bayescost_cli.report.tally import Over, Tally, sums_over
from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics import accuracy

if TYPE_CHECKING:
    from bayescost_cli.report.topics.calibration import Calibration, Verdict

_USUAL_LEVELS = (0.1, 0.5, 0.9)
_FALSE_ALARMS = 0.025  # for the cost, and as many for the quantiles
_NEGLIGIBLE = 0.1  # of the share that may lie beyond a quantile, on its rarer side
_OPTIMISM = 4  # over the number of samples: the share of the cost of mistakes that they may hide
_OFTEN = 0.02  # of the rows

SUMS = {
    **sums_over(Over.RARE_ROWS, "spreadless_rows", "uplift_rows"),
    **sums_over(Over.LABELLED_ROWS, "overrun", "overrun_slack", "passed"),
}


class Quantile(TypedDict):
    level: float
    above: float | None  # the share of the outcomes that passed it
    below: float | None  # with counts, the rest met it exactly
    holds: bool


def _count(tally: Tally, rows: DecidedRows) -> None:
    if isinstance(rows.costs, AmountCosts):
        forecast = rows.costs.forecast
        kinds = {"spreadless_rows": not forecast.has_spread, "uplift_rows": forecast.against is not None}
        tally.overall |= {name: np.array(float(len(rows.actions))) for name, holds in kinds.items() if holds}


def count_overrun(tally: Tally, rows: LabelledRows) -> None:
    """Count the cost beyond what was expected, and how little or much of it a sound forecast may leave.

    A decision fits the very samples that it was made on, and the tails beyond quantiles are a guess.
    """
    costs, expected = rows.costs, pick(rows.expected, rows.actions)
    assert isinstance(costs, AmountCosts)
    count_moments(tally, "overrun", rows.paid - expected, rows.add)
    slack = np.zeros((2, len(expected)))
    if costs.forecast.has_spread:
        mistakes = rows.mean(np.abs(costs.taking(rows.actions) - rows.least))
        slack[1] = _OPTIMISM * rows.mean(rows.posteriors) * mistakes
        if len(costs.shifts):
            short, long = (pick(shifts, rows.actions) for shifts in costs.shifts)
            slack += np.sort([short, long / 2], axis=0)
    tally.by_group["overrun_slack"] = rows.add.total(slack)


def _count_passed(tally: Tally, rows: LabelledRows) -> None:
    """Count the labels above and below each quantile, and the most that its forecast leaves room for."""
    if not isinstance(rows.costs, AmountCosts) or not (forecast := rows.costs.forecast).has_spread:
        return
    outcomes = forecast.after(rows.actions)
    label, order = outcomes[LABEL], outcomes[FORESEEN].argsort(axis=0, kind="stable")
    rising, chances = (np.take_along_axis(each[FORESEEN], order, 0) for each in (outcomes, forecast.chances))
    reached = chances.cumsum(axis=0)
    for level in forecast.levels or _USUAL_LEVELS:
        at = first_true(reached >= level - 1e-9)
        quantile, most_below = pick(rising, at), pick(reached, at)
        sides = label > quantile, label < quantile, 1 - most_below + pick(chances, at), most_below
        tally.by_group[f"passed/{level:.10g}"] = rows.add.total(np.stack(sides))


def judge(sample: Sample) -> "Calibration":
    reason = "uplifts do not say what the outcome will be" if sample.sums.get("uplift_rows") else None
    reason = sample.no_labels or reason or sample.too_few
    quantiles = None if reason else _quantiles(sample)
    verdict: Verdict = "unknown"
    ratio = None
    if not reason:
        interval, (expected, realized) = _overrun(sample), _totals(sample)
        do_hold = all(each["holds"] for each in quantiles or ())
        least, most = sample.sums["overrun_slack"] * do_hold + np.array([-1e-9, 1e-9]) * abs(expected)
        ratio = figure(realized / expected) if expected > 0 and realized >= 0 else None
        if interval and (interval[0] > most or interval[1] < least):
            verdict = "understated" if realized > expected else "overstated"
        elif not do_hold:
            verdict = "miscalibrated"
        elif interval:
            verdict = "consistent"
        else:
            reason = "a few rows carry most of the cost"
    return {
        "ratio": ratio,
        "verdict": verdict,
        "reason": reason,
        "classes": None,
        "worst": None,
        "quantiles": quantiles,
        **accuracy.figures(sample),
    }


def _overrun(sample: Sample) -> tuple[float, float] | None:
    """Give the interval of its total."""
    aside, weight = sample.aside(), sample.labelled_weight
    interval = aside.amount(sample.sums["overrun"], "", z=normal_deviations(_FALSE_ALARMS / 2))["interval"]
    return interval and (interval[0] * weight, interval[1] * weight)


def _totals(sample: Sample) -> tuple[float, float]:
    """Give the labelled rows' expected and realized cost."""
    realized = float(sample.sums["realized"][0])
    return realized - float(sample.sums["overrun"][0]), realized


def _quantiles(sample: Sample) -> list[Quantile] | None:
    sums = {float(key.partition("/")[2]): s for key, s in sample.sums.items() if key.startswith("passed/")}
    weight, squares, _ = sample.sums["labelled_weight_powers"].tolist()
    squares *= sample.ties.misses

    def is_too_many(seen: float, most: float, level: float) -> bool:
        if seen - most <= _NEGLIGIBLE * min(level, 1 - level) * weight:
            return False
        variance = max(most / weight * (1 - most / weight) * squares, 1e-300)
        return poisson_tail(seen - most, variance, squares / weight) * 2 * len(sums) < _FALSE_ALARMS

    return [
        {
            "level": level,
            "above": figure(above / weight),
            "below": figure(below / weight),
            "holds": not (is_too_many(above, most_above, level) or is_too_many(below, most_below, level)),
        }
        for level, (above, below, most_above, most_below) in sorted(sums.items())
    ] or None


def verdict_in_words(report: Report, calibration: "Calibration") -> Iterator[Block]:
    if (verdict := calibration["verdict"]) == "unknown":
        yield Paragraph(f"The forecasts could not be checked ({calibration['reason']}).")
        return
    totals, currency = _totals(report.whole), report.summary["currency"]
    expected, realized = (f"a {'gain' if t < 0 else 'cost'} of {money(abs(t), currency)}" for t in totals)
    if (totals[0] < 0) == (totals[1] < 0):
        realized = money(abs(totals[1]), currency)
    rows = " for the labelled rows" if report.whole.is_partly_labelled else ""
    low, high = _overrun(report.whole) or (0, 0)
    gap = "could be chance" if low <= 0 <= high else "can come from having so few quantiles or samples"
    if verdict in ("understated", "overstated"):
        gap = "is more than chance"
    text = f"The forecasts predicted {expected}{rows}, and it came to {realized}. That gap {gap}."
    if off := [each for each in calibration["quantiles"] or () if not each["holds"]]:
        text += " " + _miss(max(off, key=lambda each: max(_excesses(each))))
    yield Paragraph(text, "plain" if verdict == "consistent" else "warning")


def _excesses(quantile: Quantile) -> tuple[float, float]:
    return (quantile["above"] or 0) - (1 - quantile["level"]), (quantile["below"] or 0) - quantile["level"]


def _miss(quantile: Quantile) -> str:
    (above, below), level = _excesses(quantile), quantile["level"]
    side, due, excess = ("below", level, below) if below > above else ("above", 1 - level, above)
    fell = f"The outcome was {side} the {100 * level:g}% forecast in {percent(due + excess)} of the rows"
    return f"{fell}, not {100 * due:g}%."


def _words(report: Report, room: Room) -> Iterator[Passage]:
    calibration = report.summary["calibration"]
    if calibration and (quantiles := calibration["quantiles"]):
        shown = quantiles[:: math.ceil(len(quantiles) / room.most_rows)]
        figures = {
            "Outcome below it": [percent(each["below"]) for each in shown],
            "Above it": [percent(each["above"]) for each in shown],
            "As forecast": ["yes" if each["holds"] else "no" for each in shown],
        }
        names = [f"{100 * each['level']:g}%" for each in shown]
        yield Passage("quantiles", [table({"Quantile": names}, figures)], "Where the outcomes fell")
    if report.whole.sums.get("uplift_rows"):
        note = "Expected costs are counted from that of the action without an uplift."
        yield Passage("answer/calibration", [Paragraph(note, "note")])


def range_of(summary: Summary) -> str | None:
    actions = (summary["run"]["costs"] or {}).get("actions")
    return actions if isinstance(actions, str) else None


def sizes_of(decisions: Sequence[Mapping[str, int]]) -> dict[str, Sequence[str]]:
    """Sum up the actions from a range, for each set of rows."""
    each = []
    for counts in decisions:
        taken = np.array([(float(name), rows) for name, rows in counts.items() if rows and name != "abstain"])
        sizes, rows = taken.T if len(taken) else np.full((2, 1), np.nan)
        each.append(list(map(figure, [sizes @ rows, sizes @ rows / rows.sum(), sizes.min(), sizes.max()])))
    columns = map(column, zip(*each, strict=True))
    figures: dict[str, Sequence[str]] = dict(zip(("Total", "Mean", "Least", "Most"), columns, strict=True))
    if "abstain" in decisions[0]:
        figures["Rows that abstain"] = column(counts["abstain"] for counts in decisions)
    return figures


def _warnings(report: Report) -> Iterator[str]:
    """Nothing lies beyond an end of 0. A merged report repeats the warnings of its parts instead."""
    summary, whole = report
    if not (written := range_of(summary)) or whole.context.were_taken or summary["merged"]:
        return
    amounts = [action for action in summary["actions"] if action != "abstain"]
    for action in (amounts[0], amounts[-1]):
        if float(action) and (rows := summary["decisions"][action]) and rows >= _OFTEN * whole.rows:
            got = f"{counted(rows, 'row')} ({percent(rows / whole.rows)}) got {action}"
            yield f"{got}, the end of the range {written}, which may be too short; widen it if you can"


TOPIC = Topic(sums=SUMS, count=_count, count_labelled=_count_passed, words=_words, warnings=_warnings)
