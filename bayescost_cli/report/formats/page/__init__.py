"""The report as one HTML page that needs no script and no other file, and the list of its plots."""

import re
from collections.abc import Sequence
from importlib.resources import files

import numpy as np
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from bayescost_cli.core.errors import printable
from bayescost_cli.report.document import Command, Section, TextTable
from bayescost_cli.report.formats.page.backtest import backtest_plots
from bayescost_cli.report.formats.page.bars import baselines_plot, cells_plot, drift_plots, versus_plot
from bayescost_cli.report.formats.page.canvas import Placed, to_svg
from bayescost_cli.report.formats.page.scores import quantiles_plot, reliability_plot, threshold_plot
from bayescost_cli.report.formats.page.sweep import sweep_plots
from bayescost_cli.report.topic import Report

_LONGEST_NAME = 50
_ONLY_PLOTS = {"reliability": "Can the scores be trusted", "threshold": "Would another threshold do better"}
_SINGLE_PLOTS = {
    "versus": versus_plot,
    "costs": baselines_plot,
    "reliability": reliability_plot,
    "quantiles": quantiles_plot,
    "threshold": threshold_plot,
    "cells": cells_plot,
}


@np.errstate(all="ignore")
def plots_of(report: Report) -> list[Placed]:
    """Their names are made unique, and fit for a file on any system."""
    if not report.summary["rows"]:
        return []
    singles = (Placed(key, key, plot) for key, make in _SINGLE_PLOTS.items() if (plot := make(report)))
    families = (each for make in (sweep_plots, drift_plots, backtest_plots) for each in make(report))
    placed: dict[str, Placed] = {}
    for section, wanted, plot in (*singles, *families):
        name = re.sub(r"\W+", "-", wanted)[:_LONGEST_NAME].strip("-")
        while name.casefold() in placed:
            name += "_"
        placed[name.casefold()] = Placed(section, name, plot)
    return list(placed.values())


def render_page(title: str, sections: Sequence[Section], report: Report) -> str:
    plots: dict[str, list[Placed]] = {}
    for placed in plots_of(report):
        plots.setdefault(placed.section, []).append(placed)
    added = [Section(heading, [], key) for key, heading in _ONLY_PLOTS.items() if key in plots]
    at = next((at for at, section in enumerate(sections) if section.key == "decisions"), 0)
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
        sections=[*sections[:at], *added, *sections[at:]],
        plots=plots,
        to_svg=to_svg,
    )
