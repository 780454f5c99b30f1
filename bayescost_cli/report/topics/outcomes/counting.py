"""Sums for each cell of class × action."""

from bayescost_cli.decision.arrays import Floats, Indices
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.tally import Over, Sums, Tally, declare

MOST_EXPECTED_CELLS = 10_000

declare(Over.ALL_ROWS, "cells_expected_weight", "cells_expected_cost")
declare(Over.LABELLED_ROWS, "cells_rows", "cells_weight", "cells_cost")


def count_expected(tally: Tally, block: Block, add: Adder) -> None:
    if block.costs.fixed.size <= MOST_EXPECTED_CELLS:
        tally.overall |= _expected_cells(block, add.overall())


def _expected_cells(block: Block, add: Adder) -> Sums:
    weights = add.by(block.actions, len(block.expected), block.posteriors)[0]
    costs = weights * block.costs.fixed
    for (truth, action), values in block.costs.varying.items():
        costs[truth, action] = add.total(block.posteriors[truth] * values * (block.actions == action))[0]
    return {"cells_expected_weight": weights, "cells_expected_cost": costs}


def count_realized(tally: Tally, block: Block, labels: Indices, add: Adder, cost: Floats) -> None:
    classes, actions = block.costs.fixed.shape
    add, cell = add.overall(), labels * actions + block.actions
    for name, adder, values in (("rows", add.unweighted(), None), ("weight", add, None), ("cost", add, cost)):
        tally.overall[f"cells_{name}"] = adder.by(cell, classes * actions, values).reshape(classes, actions)
