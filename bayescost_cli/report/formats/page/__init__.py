"""The report as one HTML page that needs no script and no other file, and the list of its plots."""

import re
from collections.abc import Container, Iterator, Sequence
from importlib.resources import files

import numpy as np
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from bayescost_cli.core.errors import printable
from bayescost_cli.report.document import Command, Section, TextTable
from bayescost_cli.report.formats.page.backtest import backtest_plots
from bayescost_cli.report.formats.page.canvas import Placed, to_svg
from bayescost_cli.report.formats.page.costs import baselines_plot, cells_plot
from bayescost_cli.report.formats.page.drift import drift_plots
from bayescost_cli.report.formats.page.scores import quantiles_plot, reliability_plot, threshold_plot
from bayescost_cli.report.formats.page.sweep import sweep_plots
from bayescost_cli.report.formats.page.versus import versus_plot
from bayescost_cli.report.topic import Report

_LONGEST_NAME = 50
_SINGLE_PLOTS = {
    "versus": versus_plot,
    "costs": baselines_plot,
    "reliability": reliability_plot,
    "quantiles": quantiles_plot,
    "threshold": threshold_plot,
    "cells": cells_plot,
}
_PLOT_SECTIONS = (
    Section("Can the scores be trusted", [], "reliability"),
    Section("Would another threshold do better", [], "threshold"),
)


def plots_of(report: Report) -> list[Placed]:
    """Their names are made unique, and fit for a file on any system."""
    placed: dict[str, Placed] = {}
    with np.errstate(all="ignore"):
        for section, wanted, plot in _plots(report) if report.summary["rows"] else ():
            name = re.sub(r"\W+", "-", wanted)[:_LONGEST_NAME].strip("-")
            while name.casefold() in placed:
                name += "_"
            placed[name.casefold()] = Placed(section, name, plot)
    return list(placed.values())


def _plots(report: Report) -> Iterator[Placed]:
    yield from (Placed(key, key, plot) for key, make in _SINGLE_PLOTS.items() if (plot := make(report)))
    for family in (sweep_plots, drift_plots, backtest_plots):
        yield from family(report)


def render_page(title: str, sections: Sequence[Section], report: Report) -> str:
    plots: dict[str, list[Placed]] = {}
    for placed in plots_of(report):
        plots.setdefault(placed.section, []).append(placed)
    environment = Environment(
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.tests["table"] = lambda block: isinstance(block, TextTable)
    environment.tests["command"] = lambda block: isinstance(block, Command)
    folder = files(__name__)
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        title=title,
        inputs=report.summary["run"]["inputs"],
        style=Markup((folder / "page.css").read_text("utf-8")),
        sections=list(_with_plot_sections(sections, plots)),
        plots=plots,
        to_svg=to_svg,
    )


def _with_plot_sections(sections: Sequence[Section], plots: Container[str]) -> Iterator[Section]:
    for section in sections:
        if section.key == "decisions":
            yield from (added for added in _PLOT_SECTIONS if added.key in plots)
        yield section
