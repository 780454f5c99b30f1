"""Sums for each cell of class × action."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.digits import (
    column,
    column_style,
    figure,
    percent,
)
from bayescost_cli.report.adder import MOST_CELLS_LISTED, Adder, count_cells
from bayescost_cli.report.block import LabelledRows, Rows
from bayescost_cli.report.document import LONGEST_UNSORTED, Block, Paragraph, TextTable, largest, rest, table
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import ActionName, Setting, Summary
from bayescost_cli.report.tally import Over, Sums, Tally, sums_over
from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics.rates import rates_table

MOST_EXPECTED_CELLS = 10_000

SUMS = {
    **sums_over(Over.ALL_ROWS, "cells_expected_weight", "cells_expected_cost"),
    **sums_over(Over.LABELLED_ROWS, "cells_rows", "cells_weight", "cells_cost", "outcomes"),
}


class Cell(TypedDict):
    truth: str
    action: str
    rows: float
    cost: float | None
    share: float | None


class GroupKeys(TypedDict):
    decisions: dict[ActionName, int]
    shares: dict[ActionName, float | None]


def count_expected(tally: Tally, rows: Rows) -> None:
    if rows.costs.fixed.size <= MOST_EXPECTED_CELLS:
        tally.overall |= _expected_cells(rows, rows.add.overall())


def _expected_cells(rows: Rows, add: Adder) -> Sums:
    weights = add.by(rows.actions, len(rows.expected), rows.posteriors)[0]
    costs = weights * rows.costs.fixed
    for (truth, action), values in rows.costs.varying.items():
        costs[truth, action] = add.total(rows.posteriors[truth] * values * (rows.actions == action))[0]
    return {"cells_expected_weight": weights, "cells_expected_cost": costs}


def count_outcomes(tally: Tally, rows: LabelledRows) -> Indices:
    """Returns each row's cell."""
    shape, size = rows.costs.fixed.shape, rows.costs.fixed.size
    cell: Indices = rows.labels * shape[1] + rows.actions

    def weights_and_squares(add: Adder) -> Floats:
        weights = add.by(cell, size)
        squares = add.by(cell, size, power=2) if add.is_weighted else weights
        return np.stack([weights, squares], axis=1).reshape(-1, 2, *shape)

    count_cells(tally, "outcomes", size, rows.add, weights_and_squares)
    return cell


def count_realized(tally: Tally, rows: LabelledRows) -> None:
    shape, size = rows.costs.fixed.shape, rows.costs.fixed.size
    add, cell = rows.add, count_outcomes(tally, rows)
    weights = (
        tally.by_group["outcomes"].sum(axis=0)[0]
        if "outcomes" in tally.by_group
        else tally.overall["outcomes"][0]
    )
    counts = add.overall().unweighted().by(cell, size).reshape(shape) if add.is_weighted else weights
    costs = add.overall().by(cell, size, rows.paid).reshape(shape)
    tally.overall |= {"cells_rows": counts, "cells_weight": weights, "cells_cost": costs}


def shares(sample: Sample) -> dict[str, float | None]:
    """Of the rows, by action."""
    if not sample.rows:
        sample.null("there are no rows", "shares")
    return dict(
        zip(
            sample.context.actions,
            map(figure, (sample.sums["decisions"] / sample.rows).tolist()),
            strict=True,
        )
    )


def expected_cells(sample: Sample) -> list[Cell] | None:
    if sample.context.no_scores:
        return None
    if "cells_expected_cost" not in sample.sums:
        sample.null(f"the matrix has more than {MOST_EXPECTED_CELLS:,} cells", "expected.cells")
        return None
    return cells(sample.sums["cells_expected_weight"], sample.sums["cells_expected_cost"], sample.setting)


def _figures(sample: Sample) -> GroupKeys:
    return {"decisions": sample.by_action("decisions"), "shares": shares(sample)}


def confusion(whole: Sums, setting: Setting) -> dict[str, dict[str, float]]:
    return {
        truth: dict(zip(setting["actions"], map(_count, weights), strict=True))
        for truth, weights in zip(setting["classes"], whole["cells_weight"].tolist(), strict=True)
    }


def cells(rows: Floats, costs: Floats, setting: Setting) -> list[Cell]:
    """Those that have rows, the costliest first. Costs and gains have their shares of all that moved."""
    truths, actions = np.nonzero(rows)
    order = np.argsort(-np.abs(costs[truths, actions]), kind="stable")[:MOST_CELLS_LISTED]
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


_WIDEST_CONFUSION = 8


def decisions_table(summary: Summary, most_rows: int) -> Iterator[Block]:
    decisions, realized = summary["decisions"], summary["realized"]
    actions = largest(list(decisions), list(decisions.values()), most_rows)
    figures: dict[str, Sequence[str]] = {
        "Rows": column(decisions[action] for action in actions),
        "Share": [percent(summary["shares"][action]) for action in actions],
    }
    if realized and realized["rows"] < summary["rows"]:
        figures["Labelled"] = column(realized["rows_by_action"][action] for action in actions)
    yield table({"Action": actions}, figures)
    yield from rest(len(decisions) - len(actions), "rarer action")


def confusion_table(summary: Summary) -> Iterator[Block]:
    realized = summary["realized"]
    is_small = len(summary["actions"]) <= _WIDEST_CONFUSION and len(summary["classes"]) <= LONGEST_UNSORTED
    if realized and realized["rows"] and is_small:
        confusion = realized["confusion"]
        style = column_style(weight for row in confusion.values() for weight in row.values())
        rows = [[truth, *map(style, row.values())] for truth, row in confusion.items()]
        yield TextTable(["Truth", *summary["actions"]], rows)
        if summary["columns"].keys() & {"weight", "evidence"}:
            yield Paragraph("These are sums of weights, not counts of rows.", "note")


def cells_table(summary: Summary, most_rows: int) -> Iterator[Block]:
    realized = summary["realized"]
    is_realized = bool(realized and realized["rows"])
    cells = (realized["cells"] if realized and is_realized else summary["expected"]["cells"]) or []
    cells = [cell for cell in cells if cell["cost"]]
    shown = cells[:most_rows]
    if shown:
        figures: dict[str, Sequence[str]] = {
            "Rows" if is_realized else "Expected rows": column(cell["rows"] for cell in shown),
            "Cost" if is_realized else "Expected cost": column(cell["cost"] for cell in shown),
            "Share": [percent(cell["share"]) for cell in shown],
        }
        yield table({"Truth": [c["truth"] for c in shown], "Action": [c["action"] for c in shown]}, figures)
    if len(cells) > len(shown):
        rest = 1 - sum(abs(cell["share"] or 0) for cell in shown)
        yield Paragraph(f"Smaller cells make up the other {percent(rest)}.", "note")
    if shown and realized and is_realized and realized["rows"] < summary["rows"]:
        yield Paragraph("Of the labelled rows only.", "note")


def _words(report: Report, room: Room) -> Iterator[Passage]:
    yield Passage("decisions", decisions_table(report.summary, room.most_rows), "Decisions")
    yield Passage("confusion", confusion_table(report.summary), "Decisions by true class")
    yield Passage("rates", rates_table(report.summary, room.most_rows // 3), "Sensitivity and precision")
    yield Passage("cells", cells_table(report.summary, room.most_rows // 3), "Where the cost comes from")


TOPIC = Topic(sums=SUMS, count=count_expected, count_labelled=count_realized, figures=_figures, words=_words)
