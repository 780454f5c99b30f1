"""Every plot of a report, for its page or for a folder of files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayescost_cli.report.formats.page.backtest import backtest_plots
from bayescost_cli.report.formats.page.baselines import baselines_plot
from bayescost_cli.report.formats.page.canvas import Plot
from bayescost_cli.report.formats.page.cells import cells_plot
from bayescost_cli.report.formats.page.drift import drift_plots
from bayescost_cli.report.formats.page.reliability import reliability_plot
from bayescost_cli.report.formats.page.sweep import sweep_plots
from bayescost_cli.report.formats.page.threshold import threshold_plot
from bayescost_cli.report.formats.page.versus import versus_plot
from bayescost_cli.report.summary import Report

_LONGEST_NAME = 50


class Placed(NamedTuple):
    section: str  # its key
    name: str  # unique, and fit for a file on any system
    plot: Plot


def plots_of(report: Report) -> list[Placed]:
    placed: dict[str, Placed] = {}
    with np.errstate(all="ignore"):
        for section, wanted, plot in _plots(report) if report.summary["rows"] else ():
            name = re.sub(r"\W+", "-", wanted)[:_LONGEST_NAME].strip("-")
            while name.casefold() in placed:
                name += "_"
            placed[name.casefold()] = Placed(section, name, plot)
    return list(placed.values())


def _plots(report: Report) -> Iterator[tuple[str, str, Plot]]:
    for section, plot in (
        ("versus", versus_plot(report)),
        ("costs", baselines_plot(report)),
        ("reliability", reliability_plot(report)),
        ("threshold", threshold_plot(report)),
        ("cells", cells_plot(report)),
    ):
        if plot:
            yield section, section, plot
    for section, family, plots in (
        ("sweep", "sweep", sweep_plots(report, of_bounds=False)),
        ("bounds", "sweep", sweep_plots(report, of_bounds=True)),
        ("drift", "drift", drift_plots(report)),
        ("groups", "backtest", backtest_plots(report)),
    ):
        yield from ((section, f"{family}-{name}", plot) for name, plot in plots)
