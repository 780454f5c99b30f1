"""A report: the tally, and the one summary of it that every format renders."""

import re
from dataclasses import dataclass

import numpy as np

from bayescost_cli.report.sample import NO_LABELS, Sample, context_of
from bayescost_cli.report.schema import FORMAT, Cell, Figures, Setting, Summary, WholeRealized
from bayescost_cli.report.tally import Tally
from bayescost_cli.report.topics import limits, sweep
from bayescost_cli.report.topics.calibration.verdict import judge
from bayescost_cli.report.topics.costs.figures import CostFigures
from bayescost_cli.report.topics.outcomes import figures as outcomes
from bayescost_cli.report.topics.outcomes.counting import MOST_EXPECTED_CELLS


@dataclass(frozen=True)
class Report:
    summary: Summary
    tally: Tally


@np.errstate(all="ignore")
def summarize(tally: Tally, setting: Setting) -> Report:
    whole = tally.whole()
    sample = Sample(whole, context_of(whole, setting))
    figures, groups = _figures(sample), None
    if "by" in setting["columns"]:
        each = (
            (name, tally.grouped.group(name)) for name in sorted(tally.grouped.groups, key=_natural_order)
        )
        groups = {
            name: _figures(Sample(sums, sample.context)) for name, sums in each if sums["decisions"].any()
        }
    summary: Summary = {
        "format": FORMAT,
        "rows": figures["rows"],
        "bad_rows": int(whole["bad_rows"]),
        "undecided_rows": int(whole["undecided_rows"]),
        "classes": setting["classes"],
        "actions": setting["actions"],
        "currency": setting["currency"],
        "decisions": figures["decisions"],
        "expected": {**figures["expected"], "cells": _expected_cells(sample, setting)},
        "realized": _whole_realized(figures, sample, setting),
        "baselines": figures["baselines"],
        "calibration": figures["calibration"],
        "priors": setting["priors"],
        "limits": setting["limits"],
        "limits_cost": limits.cost(whole) if setting["limits"] else None,
        "sweep": sweep.figures(whole, setting),
        "labels": setting["labels"],
        "groups": groups,
        "undefined": figures["undefined"],
        "warnings": setting["warnings"],
        "columns": setting["columns"],
        "worst_cell": setting["worst_cell"],
        "merged": setting["merged"],
        "run": setting["run"],
    }
    return Report(summary, tally)


def _figures(sample: Sample) -> Figures:
    """Those that each group has too."""
    costs = CostFigures(sample)
    if not sample.has_labels:
        sample.null(NO_LABELS, "realized", "calibration")
    return {
        "rows": sample.rows,
        "decisions": sample.by_action("decisions"),
        "expected": costs.expected(),
        "realized": costs.realized() if sample.has_labels else None,
        "baselines": costs.baselines(),
        "calibration": judge(sample.sums, sample.no_labels, sample.context.is_resampled)
        if sample.has_labels
        else None,
        "undefined": sample.undefined,
    }


def _expected_cells(sample: Sample, setting: Setting) -> list[Cell] | None:
    if "cells_expected_cost" not in sample.sums:
        sample.null(f"the matrix has more than {MOST_EXPECTED_CELLS:,} cells", "expected.cells")
        return None
    return outcomes.cells(sample.sums["cells_expected_weight"], sample.sums["cells_expected_cost"], setting)


def _whole_realized(figures: Figures, sample: Sample, setting: Setting) -> WholeRealized | None:
    if figures["realized"] is None:
        return None
    return {
        **figures["realized"],
        "resampled": sample.context.is_resampled,
        "confusion": outcomes.confusion(sample.sums, setting),
        "cells": outcomes.cells(sample.sums["cells_rows"], sample.sums["cells_cost"], setting),
    }


def _natural_order(name: str) -> list[tuple[int, str]]:
    """`week 2` comes before `week 10`."""
    parts = re.split(r"0*([0-9]+)", name.lower())
    return [(len(part) * (index % 2), part) for index, part in enumerate(parts)] + [(-1, name)]
