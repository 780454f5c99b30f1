"""The picture of cost against threshold."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from bayescost_cli.core.digits import chance, money
from bayescost_cli.report.formats.page.canvas import (
    BLUE,
    GREEN,
    INK,
    RUST,
    Plot,
    add_legend,
    label_ticks,
    shortened,
)
from bayescost_cli.report.formats.page.probability_axis import ProbabilityAxis
from bayescost_cli.report.schema import Summary
from bayescost_cli.report.summary import Report
from bayescost_cli.report.topics.bins import EDGES
from bayescost_cli.report.topics.thresholds import Curves, threshold_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED_CURVES = 3
_RARE = 0.08


def threshold_plot(report: Report) -> Plot | None:
    summary = report.summary
    found = threshold_curves(report)
    if found is None or not any(np.ptp(curve.totals) for curve in found.curves):
        return None
    currency, realized = summary["currency"], summary["realized"]
    title = f"{'Realized' if found.is_realized else 'Expected'} cost against threshold"
    if realized and found.is_realized and realized["rows"] < summary["rows"]:
        title += " for the labelled rows"
    title += f", in {currency}" if currency else ""
    names = [shortened(action, 14) for action in summary["actions"]]
    steps = [
        f"{names[each.below]} → {names[each.above]} at {chance(each.threshold)}" for each in found.curves
    ]
    description = f"Line chart. The cost is {money(found.marked, currency)} with {', '.join(steps)}."
    x_label = f"Threshold for {shortened(summary['classes'][1], 16)}"
    draw = partial(_draw, found, steps, x_label)
    return Plot(title, _caption(found, summary), description, 3.5, draw)


def _caption(found: Curves, summary: Summary) -> str:
    is_single, currency = len(found.curves) == 1, summary["currency"]
    moving = (
        "The curve is the cost of each fixed threshold"
        if is_single
        else "Each curve moves one threshold and holds the rest"
    )
    if not found.why_no_threshold:
        marks = "the dot is the rule’s own, which" if is_single else "the dots are the rule’s own, which"
        return f"{moving}; {marks} should lie near the bottom."
    best = "the best fixed threshold" if is_single else "the best fixed thresholds"
    caveats = [
        *(["in hindsight"] if found.is_realized else []),
        *(["with no limits"] if summary["limits"] or summary["constraints"] else []),
    ]
    return (
        f"These decisions follow no single threshold, as {found.why_no_threshold}, so the dashed level shows"
        f" their cost, {money(found.actual, currency)}, against {money(found.marked, currency)} at {best}"
        f"{' ' if caveats else ''}{' and '.join(caveats)}. {moving}."
    )


def _scale(found: Curves) -> ProbabilityAxis:
    """In log-odds if a threshold, or most rows, would be squeezed against an end."""
    marks = [curve.threshold for curve in found.curves if 0 < curve.threshold < 1]
    in_middle = found.weights[(EDGES[:-1] >= _RARE) & (EDGES[1:] <= 1 - _RARE)].sum() / found.weights.sum()
    if in_middle >= 0.25 and all(_RARE <= mark <= 1 - _RARE for mark in marks):
        return ProbabilityAxis(0, 1, in_log_odds=False)
    filled = np.flatnonzero(found.weights)
    shown = np.clip([EDGES[filled[0]], EDGES[filled[-1] + 1], *marks], EDGES[1], EDGES[-2])
    return ProbabilityAxis(shown.min(), shown.max(), in_log_odds=True)


def _cost_range(found: Curves) -> tuple[float, float]:
    """A threshold far out can cost a hundred times more, which would flatten the valley that matters."""
    totals = np.concatenate([[found.actual], *(curve.totals for curve in found.curves)])
    low = totals.min()
    rim = max(found.actual, *(min(curve.totals[0], curve.totals[-1]) for curve in found.curves))
    high = min(totals.max(), low + max(2 * (rim - low), abs(low) / 2) if rim > low else np.inf)
    return low - 0.08 * (high - low), high + 0.04 * (high - low)


def _draw(found: Curves, steps: Sequence[str], x_label: str, axes: "Axes") -> None:
    scale, (low, high) = _scale(found), _cost_range(found)
    lines = []
    for curve, colour, marker in zip(found.curves, cycle([BLUE, RUST, GREEN]), cycle("osD")):
        mark = scale.place(np.clip(curve.threshold, scale.low, scale.high))
        axes.plot(scale.place(curve.thresholds), curve.totals, color=colour, linewidth=1.8)
        axes.vlines(mark, low, found.marked, colour, linewidth=1, linestyles="dotted")
        lines += axes.plot(
            mark, found.marked, marker, color=colour, markeredgecolor="white", markersize=8, zorder=3
        )
    names = list(steps) if len(steps) <= _MOST_NAMED_CURVES else []
    lines = lines[: len(names)]
    if found.why_no_threshold:
        lines.append(axes.axhline(found.actual, color=INK, linewidth=1, linestyle=(0, (4, 3))))
        names.append("These decisions")
    if names:
        add_legend(axes, lines, names)
    axes.grid(axis="y")
    axes.set_ylim(low, high)
    label_ticks(axes.yaxis, 6)
    scale.label(axes.xaxis, x_label)
