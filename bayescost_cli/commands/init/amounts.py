"""A first cost file for an outcome that is a number."""

import math
import re
from collections.abc import Sequence

import numpy as np

from bayescost_cli.commands.init.survey import Survey
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.table import TableSource

_QUANTILE = re.compile(r"((?:.*_)?(?:q|quantile)_?)\d*\.?\d+", re.IGNORECASE)
_MOST_STEPS = 1000


def survey_amounts(source: TableSource, label: str | None) -> tuple[Survey, str]:
    """Give any quantiles that the table has, and a range of actions that holds all its labels."""
    with source.open(lambda columns: None) as table:
        header, ends = Header(table.layouts[0].columns), np.zeros(2)
        for column in [] if label is None else [header.find(label, "--label")]:
            for rows in Scan(table, needed=[column]):
                amounts = np.nan_to_num(rows.amounts(column), posinf=0, neginf=0)
                ends = np.array([amounts.min(initial=ends[0]), amounts.max(initial=ends[1])])
    stems = [found[1] for name in header.columns if (found := _QUANTILE.fullmatch(name))]
    stem = max(stems, key=stems.count, default="")
    scores = ScoreOptions(forecast=stem + "{}", scores=ScoreKind.QUANTILES) if stems.count(stem) > 1 else None
    return Survey((), scores), action_range(*ends)


def action_range(least: float = 0, most: float = 0) -> str:
    step = 10 ** max(0, math.ceil(math.log10(max(most - least, 1) / _MOST_STEPS)))
    return f"{math.floor(least / step) * step}:{math.ceil(most / step) * step or 100}:{step}"


def amounts_starter(actions: str, next_steps: Sequence[str]) -> str:
    lines = [
        "# What each decision costs. For now a unit too few or too many costs 1: put in your own figures.",
        *(f"# {line}".rstrip() for line in next_steps),
        "",
        "truth: number",
        "params: {short: 1, spare: 1}",
        "",
        "# The amounts to choose from, as FROM:TO:STEP, and what one costs when the outcome is truth:",
        f"actions: {actions}",
        "costs: short * max(truth - action, 0) + spare * max(action - truth, 0)",
        "",
        "# For actions with names, put a formula for each in place of those two lines. A gain is negative:",
        "#   costs: {none: -0.3 * truth, mail: 0.5 - 0.3 * truth}",
        "",
        "# The unit that reports show:",
        "# currency: EUR",
        "",
        "# A total that the decisions must keep:",
        "# constraints: {capacity: {sum: action, at_most: 1000}}",
    ]
    return "\n".join(lines) + "\n"
