"""A first look at a table whose outcome is a number."""

import math
import re

import numpy as np

from bayescost_cli.commands.init.survey import Survey
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.table import TableSource

_QUANTILE = re.compile(r"((?:.*_)?(?:q|quantile)_?)\d*\.?\d+", re.IGNORECASE)
_MOST_STEPS = 1000
_RETURNS = 0.05  # fewer negative amounts are returns, which nobody would order
_WILD = 0.001  # so few amounts must not make the steps coarse


def survey_amounts(source: TableSource, label: str | None) -> tuple[Survey, str]:
    """Give any quantiles that the table has, and a range of actions that suits its labels."""
    with source.open(lambda columns: None) as table:
        header, amounts = Header(table.layouts[0].columns), np.empty(0)
        if label is not None:
            at = header.find(label, "--label")
            amounts = np.concatenate([amounts, *(rows.amounts(at) for rows in Scan(table, needed=[at]))])
    stems = [found[1] for name in header.columns if (found := _QUANTILE.fullmatch(name))]
    stem = max(stems, key=stems.count, default="")
    scores = ScoreOptions(forecast=stem + "{}", scores=ScoreKind.QUANTILES) if stems.count(stem) > 1 else None
    amounts = amounts[np.isfinite(amounts)]
    levels = [_WILD, _RETURNS, 1 - _WILD]
    lowest, low, high = np.quantile(amounts, levels, method="nearest") if amounts.any() else (0, 0, 100)
    least, most = lowest if low < 0 else 0, max(high, 0)
    step = 10 ** math.ceil(math.log10(max(most - least, 1e-3) / _MOST_STEPS))
    if not (amounts % 1).any():
        step = max(step, 1)
    first, last = math.floor(least / step) * step, max(math.ceil(most / step), 1) * step
    return Survey((), scores), f"{first:.12g}:{last:.12g}:{step:.12g}"
