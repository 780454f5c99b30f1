"""A report: the tally, and the one summary of it that every format renders."""

import re
from typing import NamedTuple

import numpy as np

from bayescost_cli.report.sample import NOT_COUNTED, Sample, context_of
from bayescost_cli.report.schema import FORMAT, Cell, Figures, Setting, Summary, WholeRealized
from bayescost_cli.report.tally import Sums, Tally
from bayescost_cli.report.topics import exploring, limits, sweep, versus
from bayescost_cli.report.topics.calibration.verdict import judge
from bayescost_cli.report.topics.constraints import figures as constraints
from bayescost_cli.report.topics.costs.figures import CostFigures
from bayescost_cli.report.topics.counterfactual import figures as counterfactual
from bayescost_cli.report.topics.drift import figures as drift
from bayescost_cli.report.topics.outcomes import figures as outcomes
from bayescost_cli.report.topics.outcomes.counting import MOST_EXPECTED_CELLS
from bayescost_cli.report.topics.outcomes.rates import rates


class Report(NamedTuple):
    summary: Summary
    tally: Tally


@np.errstate(all="ignore")
def summarize(tally: Tally, setting: Setting) -> Report:
    whole = tally.whole()
    sample = Sample(whole, context_of(whole, setting))
    figures = _figures(sample, whole, setting)
    summary: Summary = {
        "format": FORMAT,
        "rows": figures["rows"],
        "bad_rows": int(whole["bad_rows"]),
        "undecided_rows": int(whole["undecided_rows"]),
        "empty_rows": _empty_rows(sample),
        "classes": setting["classes"],
        "actions": setting["actions"],
        "currency": setting["currency"],
        "decisions": figures["decisions"],
        "shares": figures["shares"],
        "expected": {**figures["expected"], "cells": _expected_cells(sample, setting)},
        "realized": _whole_realized(figures, sample, setting),
        "baselines": figures["baselines"],
        "calibration": figures["calibration"],
        "counterfactual": figures["counterfactual"],
        "versus": figures["versus"],
        "contest": versus.contest(sample, figures["versus"]),
        "priors": setting["priors"],
        "limits": setting["limits"],
        "limits_cost": limits.cost(whole) if setting["limits"] and not setting["constraints"] else None,
        "constraints": constraints.figures(tally, sample, setting),
        "constraints_cost": constraints.total_cost(whole, setting),
        "explore": exploring.figures(whole, setting),
        "sweep": sweep.figures(sample, setting),
        "drift": drift.figures(tally, sample, setting),
        "reference": setting["reference"],
        "labels": setting["labels"],
        "default_labels": setting.get("default_labels"),
        "groups": _groups(tally, sample, setting) if "by" in setting["columns"] else None,
        "undefined": figures["undefined"],
        "warnings": setting["warnings"],
        "columns": setting["columns"],
        "worst_cell": setting["worst_cell"],
        "merged": setting["merged"],
        "run": setting["run"],
    }
    return Report(summary, tally)


def _figures(sample: Sample, whole: Sums, setting: Setting) -> Figures:
    """Those that each group has too."""
    costs = CostFigures(sample)
    if no_scores := sample.context.no_scores:
        sample.null(no_scores, "expected", "calibration")
    if sample.no_labels and not sample.has_labels:
        sample.null(sample.no_labels, "realized", "calibration")
    return {
        "rows": sample.rows,
        "decisions": sample.by_action("decisions"),
        "shares": outcomes.shares(sample),
        "expected": costs.expected(),
        "realized": costs.realized(rates(sample)) if sample.has_labels else None,
        "baselines": costs.baselines(),
        "calibration": judge(sample) if sample.has_labels and not no_scores else None,
        "counterfactual": counterfactual.figures(sample),
        "versus": versus.figures(sample),
        "constraints": constraints.measured(sample, whole, setting),
        "undefined": sample.undefined,
    }


def _groups(tally: Tally, whole: Sample, setting: Setting) -> dict[str, Figures]:
    rows = tally.by_group["decisions"].sum(axis=1)
    names = sorted((name for name, at in tally.grouped.groups.items() if rows[at]), key=_natural_order)
    samples = (Sample(tally.grouped.group(name), whole.context, len(names)) for name in names)
    return {name: _figures(sample, whole.sums, setting) for name, sample in zip(names, samples, strict=True)}


def _empty_rows(sample: Sample) -> int | None:
    if "empty_rows" not in sample.sums:
        sample.null(NOT_COUNTED, "empty_rows")
        return None
    return int(sample.sums["empty_rows"])


def _expected_cells(sample: Sample, setting: Setting) -> list[Cell] | None:
    if sample.context.no_scores:
        return None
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
