"""The plots over an axis of probabilities: how often the scores came true, and cost against threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import chance, money
from bayescost_cli.report.formats.page.canvas import (
    Axes,
    Axis,
    Colour,
    Plot,
    add_legend,
    label_ticks,
    shortened,
)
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
        axis.set_label_text(text + (" (log-odds scale)" if self.in_log_odds else ""))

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


def reliability_plot(report: Report) -> Plot | None:
    summary = report.summary
    if (pools := pool(report.whole.context)) is None:
        return None
    if len(summary["classes"]) == 2:
        name = summary["classes"][1]
        labels = f"Probability of {shortened(name, 16)}", f"Share that were {shortened(name, 14)}"
        title = f"Predicted and observed share of {name}"
        miss = "above it the class was commoner than claimed"
    else:
        labels = "Probability of the likeliest class", "Share that were right"
        title, miss = "How often the likeliest class was right", "below it the scores were too sure"
    caption = (
        "Each dot pools rows of similar score, with its 95% interval;"
        f" on the diagonal the scores were right, and {miss}."
    )
    if len(summary["classes"]) == 2 and report.whole.context.goes_by_deploy:
        caption += " The shares are at the deploy priors."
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
    axes.set_ylabel(y_label)


def threshold_plot(report: Report) -> Plot | None:
    summary = report.summary
    found = threshold_curves(report)
    if found is None or not any(np.ptp(curve.totals) for curve in found.curves):
        return None
    currency = summary["currency"]
    title = f"{'Realized' if found.is_realized else 'Expected'} cost against threshold"
    if found.is_realized and report.whole.is_partly_labelled:
        title += " for the labelled rows"
    title += " at the deploy priors" * (report.whole.measure == "deploy_mean")
    title += f", in {currency}" if currency else ""
    names = [shortened(action, 14) for action in summary["actions"]]
    steps = [
        f"{names[each.below]} → {names[each.above]} at {chance(each.threshold)}" for each in found.curves
    ]
    description = f"Line chart. The cost is {money(found.marked, currency)} with {', '.join(steps)}."
    x_label = f"Threshold for {shortened(summary['classes'][1], 16)}"
    draw = partial(_draw_thresholds, found, steps, x_label)
    return Plot(title, _threshold_caption(found, summary), description, 3.5, draw)


def _threshold_caption(found: Curves, summary: Summary) -> str:
    moving, marks, best = "The curve is the cost of each fixed threshold", "dot is", "threshold"
    if len(found.curves) != 1:
        moving, marks, best = "Each curve moves one threshold and holds the rest", "dots are", "thresholds"
    if not found.why_no_threshold:
        return f"{moving}; the {marks} the rule’s own, which should lie near the bottom."
    if found.is_realized:
        best += " in hindsight"
    if summary["limits"] or summary["constraints"]:
        best += " and with no limits" if found.is_realized else " with no limits"
    actual, marked = (money(total, summary["currency"]) for total in (found.actual, found.marked))
    return (
        f"These decisions follow no single threshold, as {found.why_no_threshold}, so the dashed level shows"
        f" their cost, {actual}, against {marked} at the best fixed {best}. {moving}."
    )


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


def _draw_thresholds(found: Curves, steps: Sequence[str], x_label: str, axes: Axes) -> None:
    scale, (low, high) = _threshold_axis(found), _cost_range(found)
    lines = []
    for curve, colour, marker in zip(
        found.curves, cycle([Colour.BLUE, Colour.RUST, Colour.GREEN]), cycle("osD")
    ):
        mark = scale.place(np.clip(curve.threshold, scale.low, scale.high))
        axes.plot(scale.place(curve.thresholds), curve.totals, color=colour, linewidth=1.8)
        axes.vlines(mark, low, found.marked, colour, linewidth=1, linestyles="dotted")
        lines += axes.plot(
            mark, found.marked, marker, color=colour, markeredgecolor="white", markersize=8, zorder=3
        )
    names = list(steps) if len(steps) <= _MOST_NAMED_CURVES else []
    lines = lines[: len(names)]
    if found.why_no_threshold:
        lines.append(axes.axhline(found.actual, color=Colour.INK, linewidth=1, linestyle=(0, (4, 3))))
        names.append("These decisions")
    if names:
        add_legend(axes, lines, names)
    axes.grid(axis="y")
    axes.set_ylim(low, high)
    label_ticks(axes.yaxis, 6)
    scale.label(axes.xaxis, x_label)
