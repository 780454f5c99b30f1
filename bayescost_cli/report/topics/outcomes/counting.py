"""Sums for each cell of class × action."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.cells import count_cells
from bayescost_cli.report.tally import Over, Sums, Tally, declare

MOST_EXPECTED_CELLS = 10_000

declare(Over.ALL_ROWS, "cells_expected_weight", "cells_expected_cost")
declare(Over.LABELLED_ROWS, "cells_rows", "cells_weight", "cells_cost", "outcomes")


def count_expected(tally: Tally, block: Block, add: Adder) -> None:
    if block.costs.fixed.size <= MOST_EXPECTED_CELLS:
        tally.overall |= _expected_cells(block, add.overall())


def _expected_cells(block: Block, add: Adder) -> Sums:
    weights = add.by(block.actions, len(block.expected), block.posteriors)[0]
    costs = weights * block.costs.fixed
    for (truth, action), values in block.costs.varying.items():
        costs[truth, action] = add.total(block.posteriors[truth] * values * (block.actions == action))[0]
    return {"cells_expected_weight": weights, "cells_expected_cost": costs}


def count_outcomes(tally: Tally, block: Block, labels: Indices, add: Adder) -> Indices:
    """Returns each row's cell."""
    shape, size = block.costs.fixed.shape, block.costs.fixed.size
    cell: Indices = labels * shape[1] + block.actions

    def weights_and_squares(add: Adder) -> Floats:
        weights = add.by(cell, size)
        squares = add.by(cell, size, power=2) if add.is_weighted else weights
        return np.stack([weights, squares], axis=1).reshape(-1, 2, *shape)

    count_cells(tally, "outcomes", size, add, weights_and_squares)
    return cell


def count_realized(tally: Tally, block: Block, labels: Indices, add: Adder, cost: Floats) -> None:
    shape, size = block.costs.fixed.shape, block.costs.fixed.size
    cell = count_outcomes(tally, block, labels, add)
    weights = (
        tally.by_group["outcomes"].sum(axis=0)[0]
        if "outcomes" in tally.by_group
        else tally.overall["outcomes"][0]
    )
    rows = add.overall().unweighted().by(cell, size).reshape(shape) if add.is_weighted else weights
    costs = add.overall().by(cell, size, cost).reshape(shape)
    tally.overall |= {"cells_rows": rows, "cells_weight": weights, "cells_cost": costs}
