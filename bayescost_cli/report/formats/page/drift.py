"""The rows' spread beside that of the reference or the training rows."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

import numpy as np

from bayescost_cli.core.digits import percent
from bayescost_cli.report.formats.page.canvas import (
    Axes,
    Colour,
    Placed,
    Plot,
    add_legend,
    label_ticks,
    shortened,
)
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.drift import Shares, claim_name

_MOST_FEATURES = 3
_BIN_HEIGHT = 0.23  # inches


def drift_plots(report: Report) -> Iterator[Placed]:
    if not (drift := report.summary["drift"]):
        return
    bins, reference = drift["bins"], report.summary["reference"]
    earlier = reference["file"] if reference else "Reference"
    if scores := bins["scores"]:
        subject = claim_name(report.summary["classes"]).removeprefix("the ")
        yield Placed("drift", "drift-scores", _plot(subject, scores, earlier))
    for name, shares in islice(bins["features"].items(), _MOST_FEATURES):
        yield Placed("drift", f"drift-feature-{name}", _plot(name, shares, "Training rows"))
    for name, shares in islice(bins["columns"].items(), _MOST_FEATURES):
        yield Placed("drift", f"drift-column-{name}", _plot(name, shares, earlier))


def _plot(subject: str, bins: Mapping[str, Shares], earlier_name: str) -> Plot:
    bins = {name: shares for name, shares in bins.items() if shares["before"] or shares["now"]}
    listed = (f"{name}: {percent(s['now'])} against {percent(s['before'])}" for name, s in bins.items())
    return Plot(
        f"Drift: {subject}",
        "Without drift, a pair's bars differ only by chance. Each range starts where the one above ends.",
        f"Bar chart. {'; '.join(listed)}.",
        1 + _BIN_HEIGHT * len(bins),
        partial(_draw, bins, subject, earlier_name),
    )


def _draw(bins: Mapping[str, Shares], subject: str, earlier_name: str, axes: Axes) -> None:
    places = np.arange(len(bins))
    bars = [
        axes.barh(
            places - 0.2, [shares["before"] or 0 for shares in bins.values()], 0.38, color=Colour.PALE_GREY
        ),
        axes.barh(places + 0.2, [shares["now"] or 0 for shares in bins.values()], 0.38, color=Colour.BLUE),
    ]
    add_legend(axes, bars, [shortened(earlier_name, 24), "These rows"], 2)
    axes.set_yticks(places, [shortened(name, 22) for name in bins])
    axes.set(ylim=(len(bins) - 0.4, -0.6), xlabel="Share of rows", ylabel=shortened(subject, 30))
    axes.grid(axis="x")
    label_ticks(axes.xaxis, 5, is_share=True)
