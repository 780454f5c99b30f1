"""The plots over an axis of probabilities: how often the scores came true, and cost against threshold."""

from itertools import cycle

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import chance
from bayescost_cli.report.document import Series, cost_or_gain
from bayescost_cli.report.formats.page.canvas import Axes, Colour, Plot, add_legend, label_ticks, shortened
from bayescost_cli.report.formats.page.charts import in_currency, line_chart
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.bins import EDGES, pool
from bayescost_cli.report.topics.thresholds import Curves, threshold_curves

_RARE_CLAIM = 0.03
_RARE_THRESHOLD = 0.08
_MOST_NAMED_CURVES = 3
_DASHED = 0, (4, 3)

Ends = tuple[float, float]
_LINEAR = 0.0, 1.0  # an axis with any other ends is in log-odds


def _ends_around(shares: Floats) -> Ends:
    """A share of 0 or 1 has no log-odds, so it is to be drawn at an end."""
    inner = shares[(shares > 0) & (shares < 1)].clip(EDGES[1], EDGES[-2])
    return (inner.min(), inner.max()) if len(set(inner)) > 1 else _LINEAR


def _scale(axes: Axes, which: str, ends: Ends, label: str) -> None:
    from matplotlib.ticker import LogitLocator

    axis = getattr(axes, f"{which}axis")
    if ends != _LINEAR:
        axes.set(**{f"{which}scale": "logit"})
        axis.set_major_locator(LogitLocator(nbins=6))
        axes.minorticks_off()
        label += "\n(log-odds scale)"
    axis.set_major_formatter(lambda share, _: chance(share))
    axis.set_label_text(label)


def _second_class(report: Report) -> str:
    """A bare number would read as a figure."""
    name = shortened(report.summary["classes"][1], 14)
    return f"class {name}" if name.isdigit() else name


def reliability_plot(report: Report) -> Plot | None:
    summary = report.summary
    if (pools := pool(report.whole.context)) is None:
        return None
    is_binary = len(summary["classes"]) == 2
    name = _second_class(report) if is_binary else "the likeliest class"
    shares = np.array([pools.claimed, pools.observed, pools.low, pools.high])
    is_crowded = np.count_nonzero(np.minimum(pools.claimed, 1 - pools.claimed) < _RARE_CLAIM) >= 3
    ends = _ends_around(shares) if is_crowded else _LINEAR

    def draw(axes: Axes) -> None:
        _scale(axes, "x", ends, f"Predicted chance of {name}")
        _scale(axes, "y", ends, "Observed share")
        claimed, observed, low, high = shares.clip(*ends)
        axes.plot(ends, ends, color=Colour.GREY, linewidth=1, linestyle=_DASHED)
        axes.vlines(claimed, low, high, Colour.PALE_BLUE, linewidth=2.5)
        axes.plot(claimed, observed, "o", color=Colour.BLUE, markersize=5)
        axes.grid()

    caption = "Each dot pools rows of similar score, with its 95% interval. Sound scores lie on the diagonal."
    if is_binary and report.whole.context.goes_by_deploy:
        caption += " The shares are at priors.deploy."
    elif summary["calibration"] and (reason := summary["calibration"]["reason"]):
        caption += f" Read it with care ({reason})."
    if summary["default_labels"]:
        caption += " It takes the default labels as final."
    listed = "; ".join(f"claimed {chance(due)}, observed {chance(seen)}" for due, seen in shares[:2].T)
    return Plot(f"Predicted and observed share of {name}", caption, f"Reliability plot: {listed}.", 3.5, draw)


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
    title, labels = "Outcomes against the forecasts", ("Quantile of the forecast", "Share of outcomes")
    caption = "Sound forecasts follow the dashed line; lines under it mean that they were too low."
    ticks = {tick / 4: f"{tick / 4:.0%}" for tick in range(5)}
    return line_chart(title, caption, levels, series, labels, ticks, is_share=True)


def threshold_plot(report: Report) -> Plot | None:
    found = threshold_curves(report)
    if found is None or not any(np.ptp(curve.totals) for curve in found.curves):
        return None
    actions = [shortened(action, 14) for action in report.summary["actions"]]
    steps = [f"{actions[c.below]} → {actions[c.above]} at {chance(c.threshold)}" for c in found.curves]
    ends, sign = _threshold_ends(found), report.sign
    (low, high), marked = sorted(sign * end for end in _cost_range(found)), sign * found.marked

    def draw(axes: Axes) -> None:
        _scale(axes, "x", ends, f"Threshold on the chance of {_second_class(report)}")
        dots, colours = [], cycle([Colour.BLUE, Colour.RUST, Colour.GREEN])
        for curve, colour, marker in zip(found.curves, colours, cycle("osD")):
            mark = np.clip(curve.threshold, *ends)
            axes.plot(curve.thresholds.clip(*ends), sign * curve.totals, color=colour, linewidth=1.8)
            axes.vlines(mark, low, marked, colour, linewidth=1, linestyles="dotted")
            dots += axes.plot(mark, marked, marker, color=colour, mec="white", markersize=8, zorder=3)
        named = dict(zip(dots, steps, strict=True)) if len(steps) <= _MOST_NAMED_CURVES else {}
        if found.why_no_threshold:
            level = axes.axhline(sign * found.actual, color=Colour.INK, linewidth=1, linestyle=_DASHED)
            named[level] = report.own_name
        add_legend(axes, list(named), list(named.values()))
        axes.grid(axis="y")
        axes.set(ylim=(low, high), ylabel=in_currency(f"Total {report.noun}", report.currency))
        label_ticks(axes.yaxis, 6)

    title = f"{'Realized' if found.is_realized else 'Expected'} {report.noun} against threshold"
    if found.is_realized and report.whole.is_partly_labelled:
        title += " for the labelled rows"
    if report.whole.measure == "deploy_mean":
        title += " at priors.deploy"
    return Plot(title, _threshold_caption(found, report), f"Marked at {', '.join(steps)}.", 3.5, draw)


def _threshold_caption(found: Curves, report: Report) -> str:
    moving = "Each curve moves one threshold and holds any others."
    if not found.why_no_threshold:
        end = "bottom" if report.sign > 0 else "top"
        return f"{moving} A dot is the rule’s own threshold, which should lie near the {end}."
    best = "A dot is the best fixed threshold" + (" in hindsight" if found.is_realized else "")
    if report.summary["limits"] or report.summary["constraints"]:
        best += ", whatever the bounds"
    there = cost_or_gain(found.marked, report.currency)
    dashed = "The dashed level is these decisions, which follow no single threshold"
    return f"{moving} {best}; there the rows would {there}. {dashed}, as {found.why_no_threshold}."


def _threshold_ends(found: Curves) -> Ends:
    """The axis is in log-odds if a threshold, or most rows, would be squeezed against an end."""
    marks = [curve.threshold for curve in found.curves if 0 < curve.threshold < 1]
    is_middle = (EDGES[:-1] >= _RARE_THRESHOLD) & (EDGES[1:] <= 1 - _RARE_THRESHOLD)
    in_middle = found.weights[is_middle].sum() / found.weights.sum()
    if in_middle >= 0.25 and all(_RARE_THRESHOLD <= mark <= 1 - _RARE_THRESHOLD for mark in marks):
        return _LINEAR
    filled = np.flatnonzero(found.weights)
    return _ends_around(np.r_[EDGES[filled], EDGES[filled + 1], marks])


def _cost_range(found: Curves) -> Ends:
    """A threshold far out can cost a hundred times more, which would flatten the valley that matters."""
    totals = np.concatenate([[found.actual], *(curve.totals for curve in found.curves)])
    low = totals.min()
    rim = max(found.actual, *(min(curve.totals[0], curve.totals[-1]) for curve in found.curves))
    high = min(totals.max(), low + max(2 * (rim - low), abs(low) / 2) if rim > low else np.inf)
    return low - 0.08 * (high - low), high + 0.04 * (high - low)
