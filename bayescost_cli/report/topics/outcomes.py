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
    if not rows.has_classes or rows.costs.fixed.size > _MOST_EXPECTED_CELLS:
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
    realized: WholeRealized | None = None
    if found["realized"] and not whole.context.classes:
        realized = {**found["realized"], "resampled": False, "confusion": None, "cells": None}
    elif found["realized"]:
        confusion = {
            truth: dict(zip(whole.context.actions, map(_as_count, weights), strict=True))
            for truth, weights in zip(whole.context.classes, whole.sums["cells_weight"].tolist(), strict=True)
        }
        cells = _cells(whole.sums["cells_rows"], whole.sums["cells_cost"], whole.context)
        resampled = whole.context.is_resampled
        realized = {**found["realized"], "resampled": resampled, "confusion": confusion, "cells": cells}
        if (reason := whole.context.flattered) and not whole.context.were_taken:
            realized["confusion"] = realized["cells"] = None
            whole.null(reason, "realized.confusion", "realized.cells")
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


def _words(report: Report, room: Room) -> Iterator[Passage]:
    realized = report.summary["realized"] if report.whole.labelled_rows else None
    realized = realized if realized and realized["confusion"] else None
    yield Passage("confusion", _confusion_table(realized, report.whole.context), "Decisions by true class")
    yield Passage("rates", rates_table(report, room.most_rows // 3), "Sensitivity and precision")
    cells = _cells_table(report, realized, room.most_rows // 3)
    yield Passage("cells", cells, f"Where the {report.noun} comes from")


def _confusion_table(realized: WholeRealized | None, context: Context) -> Iterator[Block]:
    is_small = len(context.actions) <= _WIDEST_CONFUSION and len(context.classes) <= LONGEST_UNSORTED
    if is_small and realized and (confusion := realized["confusion"]):
        style = column_style(weight for row in confusion.values() for weight in row.values())
        rows = [[truth, *map(style, row.values())] for truth, row in confusion.items()]
        yield TextTable(["Truth", *context.actions], rows)
        if context.is_weighted:
            yield Paragraph("These are sums of weights, not counts of rows.", "note")


def _cells_table(report: Report, realized: WholeRealized | None, most_rows: int) -> Iterator[Block]:
    cells = [cell for cell in (realized or report.summary["expected"])["cells"] or () if cell["cost"]]
    if not (shown := cells[:most_rows]):
        return
    costs = [cell["cost"] or 0 for cell in shown]
    style = column_style(costs)
    rows, cost, gain = (noun if realized else f"Expected {noun.lower()}" for noun in ("Rows", "Cost", "Gain"))
    figures = {
        "Weight" if report.whole.context.rows_are_outcomes else rows: column(cell["rows"] for cell in shown),
        cost: [style(each if each > 0 else None) for each in costs],
        gain: [style(-each if each < 0 else None) for each in costs],
        "Share": [percent(abs(cell["share"] or 0)) for cell in shown],
    }
    yield table({"Truth": [c["truth"] for c in shown], "Action": [c["action"] for c in shown]}, figures)
    if len(cells) > len(shown):
        others = 1 - sum(abs(cell["share"] or 0) for cell in shown)
        yield Paragraph(f"Smaller ones make up the other {percent(others)}.", "note")
    if realized and report.whole.is_partly_labelled:
        yield Paragraph("Of the labelled rows only.", "note")


TOPIC = Topic(sums=SUMS, count=_count, count_labelled=_count_labelled, whole_figures=_figures, words=_words)
