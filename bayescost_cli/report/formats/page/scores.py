"""The plots over an axis of probabilities: how often the scores came true, and cost against threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import chance
from bayescost_cli.report.document import cost_or_gain
from bayescost_cli.report.formats.page.canvas import (
    Axes,
    Axis,
    Colour,
    Plot,
    add_legend,
    label_ticks,
    shortened,
)
from bayescost_cli.report.formats.page.charts import LineChart, Series, in_currency
from bayescost_cli.report.schema import Summary
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.bins import BIN_WIDTH, BINS, EDGES, Pools, pool
from bayescost_cli.report.topics.thresholds import Curves, threshold_curves

_FURTHEST = BIN_WIDTH * BINS / 2
_ROUND_TICKS = (0.5, 0.01, 0.99, 0.1, 0.9, 1e-4, 1 - 1e-4, 1e-3, 1 - 1e-3, 1e-5, 1 - 1e-5)  # the best first
_TICK_ROOM = 0.13  # of the axis

_RARE_CLAIM = 0.03
_MOST_NAMED_CURVES = 3
_RARE_THRESHOLD = 0.08


def _log_odds(probabilities: ArrayLike) -> Floats:
    """0 and 1 come to lie where the bins end."""
    shares = np.clip(np.asarray(probabilities, np.float64), 0, 1)
    with np.errstate(divide="ignore"):
        exact: Floats = np.log(shares) - np.log1p(-shares)
    return exact.clip(-_FURTHEST, _FURTHEST)


@dataclass(frozen=True)
class _ProbabilityAxis:
    low: float
    high: float
    in_log_odds: bool

    def place(self, probabilities: ArrayLike) -> Floats:
        return _log_odds(probabilities) if self.in_log_odds else np.asarray(probabilities, np.float64)

    def label(self, axis: Axis, text: str) -> None:
        low, high = self.place([self.low, self.high]).tolist()
        margin = 0.03 * (high - low)
        ticks = self._ticks()
        axis.set_ticks(self.place(ticks), [chance(tick) for tick in ticks])
        set_limits = axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim
        set_limits(low - margin, high + margin)
        axis.set_label_text(f"{text}\n(log-odds scale)" if self.in_log_odds else text)

    def _ticks(self) -> list[float]:
        from matplotlib.ticker import MaxNLocator

        ticks: list[float] = []
        room = _TICK_ROOM * np.ptp(self.place([self.low, self.high]))
        for tick in _ROUND_TICKS:
            if self.low <= tick <= self.high and (np.abs(self.place(ticks) - self.place(tick)) >= room).all():
                ticks.append(tick)
        if self.in_log_odds and len(ticks) > 1:
            return sorted(ticks)
        even = np.round(MaxNLocator(5, steps=[1, 2, 5]).tick_values(self.low, self.high), 12)
        return [tick for tick in even.tolist() if self.low <= tick <= self.high]


def _second_class(summary: Summary) -> str:
    """A bare number would read as a figure."""
    name = summary["classes"][1]
    return f"class {name}" if name.isdigit() else name


def reliability_plot(report: Report) -> Plot | None:
    summary = report.summary
    if (pools := pool(report.whole.context)) is None:
        return None
    if len(summary["classes"]) == 2:
        name = _second_class(summary)
        labels = f"Predicted chance of {shortened(name, 14)}", f"Observed share of {shortened(name, 14)}"
        title = f"Predicted and observed share of {name}"
        miss = "above it the class was commoner than predicted"
    else:
        labels = "Predicted chance of that class", "Share that were right"
        title, miss = "How often the likeliest class was right", "below it the scores were too sure"
    caption = (
        "Each dot pools rows of similar score, with its 95% interval;"
        f" on the diagonal the scores were right, and {miss}."
    )
    if len(summary["classes"]) == 2 and report.whole.context.goes_by_deploy:
        caption += " The shares are at priors.deploy."
    elif summary["calibration"] and (reason := summary["calibration"]["reason"]):
        caption += f" Read it with care ({reason})."
    if summary["default_labels"]:
        caption += " It takes the default labels as final."
    pairs = zip(pools.claimed.tolist(), pools.observed.tolist(), strict=True)
    description = "; ".join(f"claimed {chance(claimed)}, observed {chance(seen)}" for claimed, seen in pairs)
    draw = partial(_draw_reliability, pools, *labels)
    return Plot(title, caption, f"Reliability plot: {description}.", 3.5, draw)


def _reliability_axis(pools: Pools) -> _ProbabilityAxis:
    """It is in log-odds if several pools would crowd into a corner."""
    if np.count_nonzero(np.minimum(pools.claimed, 1 - pools.claimed) < _RARE_CLAIM) < 3:
        return _ProbabilityAxis(0, 1, in_log_odds=False)
    shares = np.concatenate([pools.claimed, pools.observed, pools.low, pools.high])
    shares = shares[(shares > 1e-12) & (shares < 1 - 1e-12)]
    return _ProbabilityAxis(shares.min(), shares.max(), in_log_odds=True)


def _draw_reliability(pools: Pools, x_label: str, y_label: str, axes: Axes) -> None:
    scale = _reliability_axis(pools)
    # A share of 0 or 1 has no log-odds, so it sits on the edge.
    claimed, observed, low, high, ends = (
        scale.place(np.clip(shares, scale.low, scale.high))
        for shares in (pools.claimed, pools.observed, pools.low, pools.high, np.array([0, 1]))
    )
    axes.plot(ends, ends, color=Colour.GREY, linewidth=1, linestyle=(0, (4, 3)))
    axes.vlines(claimed, low, high, Colour.PALE_BLUE, linewidth=2.5)
    axes.plot(claimed, observed, "o", color=Colour.BLUE, markersize=5)
    axes.grid()
    scale.label(axes.xaxis, x_label)
    scale.label(axes.yaxis, y_label)


def quantiles_plot(report: Report) -> Plot | None:
    """With counts, an outcome can meet its quantile exactly, so there is a line for each side of it."""
    calibration = report.summary["calibration"]
    if len(quantiles := (calibration and calibration["quantiles"]) or []) < 2:
        return None
    levels = [each["level"] for each in quantiles]
    series = [
        Series("Below the quantile", [each["below"] for each in quantiles], "main"),
        Series("At or below it", [1 - (each["above"] or 0) for each in quantiles]),
        Series("As forecast", levels, "guide"),
    ]
    ticks = [(tick / 4, f"{tick / 4:.0%}") for tick in range(5)]
    chart = LineChart(levels, series, "Quantile of the forecast", "Share of outcomes", ticks, is_share=True)
    caption = "Sound forecasts follow the dashed line; lines under it mean that they were too low."
    return chart.plot("Outcomes against the forecasts’ quantiles", caption)


def threshold_plot(report: Report) -> Plot | None:
    summary = report.summary
    found = threshold_curves(report)
    if found is None or not any(np.ptp(curve.totals) for curve in found.curves):
        return None
    title = f"{'Realized' if found.is_realized else 'Expected'} {report.noun} against threshold"
    if found.is_realized and report.whole.is_partly_labelled:
        title += " for the labelled rows"
    if report.whole.measure == "deploy_mean":
        title += " at priors.deploy"
    names = [shortened(action, 14) for action in summary["actions"]]
    steps = [
        f"{names[each.below]} → {names[each.above]} at {chance(each.threshold)}" for each in found.curves
    ]
    description = f"Line chart, marked at {', '.join(steps)}."
    draw = partial(_draw_thresholds, found, steps, report)
    return Plot(title, _threshold_caption(found, report), description, 3.5, draw)


def _threshold_caption(found: Curves, report: Report) -> str:
    moving = "Each curve moves one threshold and holds the rest."
    if len(found.curves) == 1:
        moving = f"The curve is the {report.noun} at each fixed threshold."
    if not found.why_no_threshold:
        end = "bottom" if report.sign > 0 else "top"
        return f"{moving} A dot is the rule’s own threshold, which should lie near the {end}."
    best = "A dot is the best fixed threshold" + (" in hindsight" if found.is_realized else "")
    if report.summary["limits"] or report.summary["constraints"]:
        best += ", whatever the bounds"
    there = cost_or_gain(found.marked, report.currency)
    dashed = "The dashed level is these decisions, which follow no single threshold"
    return f"{moving} {best}; there the rows would {there}. {dashed}, as {found.why_no_threshold}."


def _threshold_axis(found: Curves) -> _ProbabilityAxis:
    """It is in log-odds if a threshold, or most rows, would be squeezed against an end."""
    marks = [curve.threshold for curve in found.curves if 0 < curve.threshold < 1]
    is_middle = (EDGES[:-1] >= _RARE_THRESHOLD) & (EDGES[1:] <= 1 - _RARE_THRESHOLD)
    in_middle = found.weights[is_middle].sum() / found.weights.sum()
    if in_middle >= 0.25 and all(_RARE_THRESHOLD <= mark <= 1 - _RARE_THRESHOLD for mark in marks):
        return _ProbabilityAxis(0, 1, in_log_odds=False)
    filled = np.flatnonzero(found.weights)
    shown = np.clip([EDGES[filled[0]], EDGES[filled[-1] + 1], *marks], EDGES[1], EDGES[-2])
    return _ProbabilityAxis(shown.min(), shown.max(), in_log_odds=True)


def _cost_range(found: Curves) -> tuple[float, float]:
    """A threshold far out can cost a hundred times more, which would flatten the valley that matters."""
    totals = np.concatenate([[found.actual], *(curve.totals for curve in found.curves)])
    low = totals.min()
    rim = max(found.actual, *(min(curve.totals[0], curve.totals[-1]) for curve in found.curves))
    high = min(totals.max(), low + max(2 * (rim - low), abs(low) / 2) if rim > low else np.inf)
    return low - 0.08 * (high - low), high + 0.04 * (high - low)


def _draw_thresholds(found: Curves, steps: Sequence[str], report: Report, axes: Axes) -> None:
    scale, sign = _threshold_axis(found), report.sign
    (low, high), marked = sorted(sign * end for end in _cost_range(found)), sign * found.marked
    lines = []
    for curve, colour, marker in zip(
        found.curves, cycle([Colour.BLUE, Colour.RUST, Colour.GREEN]), cycle("osD")
    ):
        mark = scale.place(np.clip(curve.threshold, scale.low, scale.high))
        axes.plot(scale.place(curve.thresholds), sign * curve.totals, color=colour, linewidth=1.8)
        axes.vlines(mark, low, marked, colour, linewidth=1, linestyles="dotted")
        lines += axes.plot(
            mark, marked, marker, color=colour, markeredgecolor="white", markersize=8, zorder=3
        )
    names = list(steps) if len(steps) <= _MOST_NAMED_CURVES else []
    lines = lines[: len(names)]
    if found.why_no_threshold:
        lines.append(axes.axhline(sign * found.actual, color=Colour.INK, linewidth=1, linestyle=(0, (4, 3))))
        names.append(report.own_name)
    if names:
        add_legend(axes, lines, names)
    axes.grid(axis="y")
    axes.set(ylim=(low, high), ylabel=in_currency(f"Total {report.noun}", report.currency))
    label_ticks(axes.yaxis, 6)
    scale.label(axes.xaxis, f"Threshold on the chance of {shortened(_second_class(report.summary), 16)}")
