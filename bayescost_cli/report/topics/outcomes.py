"""Which classes got which actions, and at what cost. It adds these to the whole input's two costs."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.core.digits import column, column_style, figure, percent
from bayescost_cli.report.adder import MOST_CELLS_LISTED, Adder, count_cells
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.document import LONGEST_UNSORTED, Block, Paragraph, TextTable, table
from bayescost_cli.report.sample import Context, Sample
from bayescost_cli.report.schema import ActionName, Amount, ClassName, Figures
from bayescost_cli.report.tally import Over, Tally, sums_over
from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics.costs.figures import Realized
from bayescost_cli.report.topics.rates import rates_table
from bayescost_cli.rule.rule import decide_as_if

_MOST_EXPECTED_CELLS = 10_000
_WIDEST_CONFUSION = 8

SUMS = {
    **sums_over(Over.ALL_ROWS, "cells_expected_weight", "cells_expected_cost"),
    **sums_over(Over.LABELLED_ROWS, "cells_rows", "cells_weight", "cells_cost", "outcomes"),
    # Of two classes: what taking each for the other would lose.
    **sums_over(Over.LABELLED_ROWS, "miss_costs"),
}


class Cell(TypedDict):
    truth: str
    action: str
    rows: float
    cost: float | None
    share: float | None


class WholeExpected(Amount):
    cells: list[Cell] | None


class WholeRealized(Realized):
    resampled: bool  # whether the labels' class shares are plainly unlike the deploy priors
    confusion: dict[ClassName, dict[ActionName, float]] | None  # these two only for classes
    cells: list[Cell] | None


class Keys(TypedDict):
    expected: WholeExpected
    realized: WholeRealized | None


def _count(tally: Tally, rows: DecidedRows) -> None:
    if not (rows.extras.details and rows.has_classes) or rows.costs.fixed.size > _MOST_EXPECTED_CELLS:
        return
    add = rows.add.overall()
    weights = add.by(rows.actions, len(rows.expected), rows.posteriors)[0]
    costs = weights * rows.costs.fixed
    for (truth, action), values in rows.costs.varying.items():
        costs[truth, action] = add.total(rows.posteriors[truth] * values * (rows.actions == action))[0]
    tally.overall |= {"cells_expected_weight": weights, "cells_expected_cost": costs}


def count_outcomes(tally: Tally, rows: LabelledRows) -> Indices:
    """Returns each row's cell."""
    shape, size = rows.costs.fixed.shape, rows.costs.fixed.size
    cell: Indices = rows.labels * shape[1] + rows.actions

    def weights_and_squares(add: Adder) -> Floats:
        weights = add.by(cell, size)
        squares = add.by(cell, size, power=2) if add.is_weighted else weights
        return np.stack([weights, squares], axis=1).reshape(-1, 2, *shape)

    if rows.has_classes:
        count_cells(tally, "outcomes", size, rows.add, weights_and_squares)
    return cell


def _count_labelled(tally: Tally, rows: LabelledRows) -> None:
    if not rows.has_classes:
        return
    shape, size = rows.costs.fixed.shape, rows.costs.fixed.size
    add, cell = rows.add, count_outcomes(tally, rows)
    outcomes = tally.by_group.get("outcomes")
    weights = (tally.overall["outcomes"] if outcomes is None else outcomes.sum(axis=0))[0]
    counts = add.overall().unweighted().by(cell, size).reshape(shape) if add.is_weighted else weights
    costs = add.overall().by(cell, size, rows.paid).reshape(shape)
    tally.overall |= {"cells_rows": counts, "cells_weight": weights, "cells_cost": costs}
    if shape[0] == 2:
        losses = pick(rows.realized, decide_as_if(1 - rows.labels, rows.costs)) - rows.realized.min(axis=0)
        tally.overall["miss_costs"] = add.overall().by(rows.labels, 2, losses)[0]


def _figures(whole: Sample, found: Figures) -> Keys:
    context, sums = whole.context, whole.sums
    realized: WholeRealized | None = None
    if found["realized"]:
        realized = {**found["realized"], "resampled": context.is_resampled, "confusion": None, "cells": None}
    if realized and context.classes and context.flattered and not context.were_taken:
        whole.null(context.flattered, "realized.confusion", "realized.cells")
    elif realized and context.classes:
        realized["cells"] = _cells(sums["cells_rows"], sums["cells_cost"], context)
        realized["confusion"] = {
            truth: dict(zip(context.actions, map(_as_count, weights), strict=True))
            for truth, weights in zip(context.classes, sums["cells_weight"].tolist(), strict=True)
        }
    return {"expected": {**found["expected"], "cells": _expected_cells(whole)}, "realized": realized}


def _expected_cells(whole: Sample) -> list[Cell] | None:
    if whole.context.no_scores or not whole.context.classes:
        return None
    if "cells_expected_cost" not in whole.sums:
        whole.null(f"the matrix has more than {_MOST_EXPECTED_CELLS:,} cells", "expected.cells")
        return None
    return _cells(whole.sums["cells_expected_weight"], whole.sums["cells_expected_cost"], whole.context)


def _cells(rows: Floats, costs: Floats, context: Context) -> list[Cell]:
    """Those that have rows, the costliest first. Costs and gains have their shares of all that moved."""
    truths, actions = np.nonzero(rows)
    order = np.argsort(-np.abs(costs[truths, actions]), kind="stable")[:MOST_CELLS_LISTED]
    moved = float(np.abs(costs).sum())
    return [
        {
            "truth": context.classes[truth],
            "action": context.actions[action],
            "rows": _as_count(float(rows[truth, action])),
            "cost": figure(costs[truth, action]),
            "share": figure(float(costs[truth, action]) / moved) if moved else None,
        }
        for truth, action in zip(truths[order], actions[order], strict=True)
    ]


def _as_count(weight: float) -> float:
    return int(weight) if weight.is_integer() else figure(weight) or 0


def costly_cells(report: Report) -> tuple[bool, list[Cell]]:
    """Give the realized cells if any row has a label, or else the expected ones, and tell which."""
    realized = (seen := report.summary["realized"]) and seen["cells"]
    cells = realized or report.summary["expected"]["cells"] or ()
    return bool(realized), [cell for cell in cells if cell["cost"]]


def _words(report: Report, room: Room) -> Iterator[Passage]:
    yield Passage("confusion", _confusion_table(report), "Decisions by true class")
    yield Passage("rates", rates_table(report, room.most_rows // 3), "Sensitivity and precision")
    title = "Where the cost comes from" if report.sign > 0 else "Where the gains and costs come from"
    yield Passage("cells", _cells_table(report, room.most_rows // 3), title)


def _confusion_table(report: Report) -> Iterator[Block]:
    realized, context = report.summary["realized"], report.whole.context
    is_small = len(context.actions) <= _WIDEST_CONFUSION and len(context.classes) <= LONGEST_UNSORTED
    if is_small and realized and realized["rows"] and (confusion := realized["confusion"]):
        style = column_style(weight for row in confusion.values() for weight in row.values())
        rows = [[truth, *map(style, row.values())] for truth, row in confusion.items()]
        yield TextTable(["Truth", *context.actions], rows)
        if context.is_weighted:
            yield Paragraph("These are sums of weights, not counts of rows.", "note")


def _cells_table(report: Report, most_rows: int) -> Iterator[Block]:
    is_realized, cells = costly_cells(report)
    if not (shown := cells[:most_rows]):
        return
    costs, shares = [cell["cost"] or 0 for cell in shown], [abs(cell["share"] or 0) for cell in shown]
    style = column_style(costs)
    rows, cost, gain = (n if is_realized else f"Expected {n.lower()}" for n in ("Rows", "Cost", "Gain"))
    figures = {
        "Weight" if report.whole.context.rows_are_outcomes else rows: column(cell["rows"] for cell in shown),
        cost: [style(each if each > 0 else None) for each in costs],
        gain: [style(-each if each < 0 else None) for each in costs],
        "Share": list(map(percent, shares)),
    }
    yield table({"Truth": [c["truth"] for c in shown], "Action": [c["action"] for c in shown]}, figures)
    if len(cells) > len(shown):
        yield Paragraph(f"Smaller ones make up the other {percent(1 - sum(shares))}.", "note")
    if is_realized and report.whole.is_partly_labelled:
        yield Paragraph("Of the labelled rows only.", "note")


TOPIC = Topic(sums=SUMS, count=_count, count_labelled=_count_labelled, whole_figures=_figures, words=_words)
