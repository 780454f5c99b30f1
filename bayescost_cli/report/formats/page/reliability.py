"""The picture of what the scores claimed against how often it came true."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bayescost_cli.core.digits import chance
from bayescost_cli.report.formats.page.canvas import BLUE, GREY, PALE_BLUE, Plot, shortened
from bayescost_cli.report.formats.page.probability_axis import ProbabilityAxis
from bayescost_cli.report.summary import Report
from bayescost_cli.report.topics.calibration.reliability import Pools, pool

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RARE = 0.03


def reliability_plot(report: Report) -> Plot | None:
    summary = report.summary
    if (pools := pool(report.tally.whole())) is None:
        return None
    if len(summary["classes"]) == 2:
        name = summary["classes"][1]
        labels = f"Probability of {shortened(name, 16)}", f"Share that were {shortened(name, 14)}"
        title, miss = (
            f"Predicted and observed share of {name}",
            "above it the class was commoner than claimed",
        )
    else:
        labels = "Probability of the likeliest class", "Share that were right"
        title, miss = "How often the likeliest class was right", "below it the scores were too sure"
    caption = (
        "Each dot pools rows of similar score, with its 95% interval;"
        f" on the diagonal the scores were right, and {miss}."
    )
    if summary["calibration"] and (reason := summary["calibration"]["reason"]):
        caption += f" Read it with care ({reason})."
    if summary["default_labels"]:
        caption += " It takes the default labels as final."
    pairs = zip(pools.claimed.tolist(), pools.observed.tolist(), strict=True)
    description = "; ".join(f"claimed {chance(claimed)}, observed {chance(seen)}" for claimed, seen in pairs)
    return Plot(title, caption, f"Reliability plot: {description}.", 3.5, partial(_draw, pools, *labels))


def _scale(pools: Pools) -> ProbabilityAxis:
    """In log-odds if several pools would crowd into a corner."""
    if np.count_nonzero(np.minimum(pools.claimed, 1 - pools.claimed) < _RARE) < 3:
        return ProbabilityAxis(0, 1, in_log_odds=False)
    shares = np.concatenate([pools.claimed, pools.observed, pools.low, pools.high])
    shares = shares[(shares > 1e-12) & (shares < 1 - 1e-12)]
    return ProbabilityAxis(shares.min(), shares.max(), in_log_odds=True)


def _draw(pools: Pools, x_label: str, y_label: str, axes: "Axes") -> None:
    scale = _scale(pools)
    # A share of 0 or 1 has no log-odds, so it sits on the edge.
    claimed, observed, low, high, ends = (
        scale.place(np.clip(shares, scale.low, scale.high))
        for shares in (pools.claimed, pools.observed, pools.low, pools.high, np.array([0, 1]))
    )
    axes.plot(ends, ends, color=GREY, linewidth=1, linestyle=(0, (4, 3)))
    axes.vlines(claimed, low, high, PALE_BLUE, linewidth=2.5)
    axes.plot(claimed, observed, "o", color=BLUE, markersize=5)
    axes.grid()
    scale.label(axes.xaxis, x_label)
    scale.label(axes.yaxis, y_label)
    axes.set_ylabel(y_label)
