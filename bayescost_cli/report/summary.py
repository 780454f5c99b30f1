"""A report: the tally, and the one summary of it that every format renders."""

import re
from dataclasses import dataclass

import numpy as np

from bayescost_cli.decision.arrays import Floats, Mask
from bayescost_cli.report.calibration import is_plainly_resampled
from bayescost_cli.report.counting import MOST_EXPECTED_CELLS
from bayescost_cli.report.digits import figure
from bayescost_cli.report.figures import Context, FigureCalculator
from bayescost_cli.report.schema import FORMAT, Cell, Figures, Setting, Summary, WholeRealized
from bayescost_cli.report.tally import Sums, Tally

_MOST_CELLS_LISTED = 1000
_FEWEST_DUE = 7  # chance gives none of this many labels less than once in a thousand times
_NEGLIGIBLE_ROWS = 0.01


@dataclass(frozen=True)
class Report:
    summary: Summary
    tally: Tally


def summarize(tally: Tally, setting: Setting) -> Report:
    with np.errstate(all="ignore"):
        whole = tally.whole()
        context = _context(whole, setting)
        figures = FigureCalculator(whole, context).figures()
        groups = None
        if "by" in setting["columns"]:
            names = sorted((n for n in tally.groups if tally.group(n)["decisions"].any()), key=_natural_order)
            groups = {name: FigureCalculator(tally.group(name), context).figures() for name in names}
    expected_cells = None
    if "cells_expected_cost" in whole:
        expected_cells = _cells(whole["cells_expected_weight"], whole["cells_expected_cost"], setting)
    else:
        figures["undefined"]["expected.cells"] = f"the matrix has more than {MOST_EXPECTED_CELLS:,} cells"
    changed, loss = whole.get("limits", (0, 0))
    summary: Summary = {
        "format": FORMAT,
        "rows": figures["rows"],
        "bad_rows": int(whole["bad_rows"]),
        "undecided_rows": int(whole["undecided_rows"]),
        "classes": setting["classes"],
        "actions": setting["actions"],
        "currency": setting["currency"],
        "decisions": figures["decisions"],
        "expected": {**figures["expected"], "cells": expected_cells},
        "realized": _whole_realized(figures, whole, setting, context),
        "baselines": figures["baselines"],
        "calibration": figures["calibration"],
        "priors": setting["priors"],
        "limits": setting["limits"],
        "limits_cost": {"changed": int(changed), "total": figure(loss)} if setting["limits"] else None,
        "sweep": setting["sweep"],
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


def _context(whole: Sums, setting: Setting) -> Context:
    priors = setting["priors"]
    deploy = np.array([priors["deploy"][name] for name in setting["classes"]]) if priors else None
    unlabelled = _unlabelled_actions(whole, "decided" in setting["columns"])
    # Estimated shares, and those left after an action hid some outcomes, need not match.
    should_match = "realized" in whole and priors and not priors["estimated"] and not unlabelled.any()
    return Context(
        setting["classes"],
        setting["actions"],
        deploy,
        unlabelled,
        is_resampled=bool(should_match and deploy is not None and is_plainly_resampled(whole, deploy)),
        possible_classes=_possible_classes(whole, len(setting["classes"])),
        has_gains=bool(whole["gains"]),
        rows_are_outcomes="evidence" in setting["columns"],
    )


def _unlabelled_actions(whole: Sums, were_taken: bool) -> Mask:
    decisions = whole["decisions"]
    labelled = whole.get("labelled_by_action", decisions)
    due = labelled.sum() / decisions.sum() * decisions
    is_starved = (labelled < due / 10) & (due >= _FEWEST_DUE)
    # Decisions that are only proposed can hide nothing, so there the gap must be more than chance.
    unlabelled: Mask = is_starved | (were_taken & (decisions > 0) & (labelled == 0))
    return unlabelled


def _possible_classes(whole: Sums, classes: int) -> Mask:
    """Not those that neither the labels nor the posteriors leave room for."""
    if "cells_expected_weight" not in whole or "realized" not in whole or not whole["weight"]:
        return np.ones(classes, np.bool_)
    due = whole["cells_expected_weight"].sum(axis=1) / whole["weight"] * whole["decisions"].sum()
    possible: Mask = (due > _NEGLIGIBLE_ROWS) | (whole["labelled_by_class"] > 0)
    return possible


def _whole_realized(
    figures: Figures, whole: Sums, setting: Setting, context: Context
) -> WholeRealized | None:
    if figures["realized"] is None:
        return None
    confusion = {
        truth: dict(zip(setting["actions"], map(_count, weights), strict=True))
        for truth, weights in zip(setting["classes"], whole["cells_weight"].tolist(), strict=True)
    }
    cells = _cells(whole["cells_rows"], whole["cells_cost"], setting)
    return {**figures["realized"], "resampled": context.is_resampled, "confusion": confusion, "cells": cells}


def _cells(rows: Floats, costs: Floats, setting: Setting) -> list[Cell]:
    """Those that have rows, the costliest first. Costs and gains have their shares of all that moved."""
    truths, actions = np.nonzero(rows)
    order = np.argsort(-np.abs(costs[truths, actions]), kind="stable")[:_MOST_CELLS_LISTED]
    moved = float(np.abs(costs).sum())
    return [
        {
            "truth": setting["classes"][truth],
            "action": setting["actions"][action],
            "rows": _count(float(rows[truth, action])),
            "cost": figure(costs[truth, action]),
            "share": figure(float(costs[truth, action]) / moved) if moved else None,
        }
        for truth, action in zip(truths[order], actions[order], strict=True)
    ]


def _count(weight: float) -> float:
    return int(weight) if weight.is_integer() else figure(weight) or 0


def _natural_order(name: str) -> list[tuple[int, str]]:
    """`week 2` comes before `week 10`."""
    parts = re.split(r"0*([0-9]+)", name.lower())
    return [(len(part) * (index % 2), part) for index, part in enumerate(parts)] + [(-1, name)]
