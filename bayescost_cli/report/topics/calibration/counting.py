"""What the posteriors claimed of the labelled rows, and how far chance could take the labels from that."""

from functools import partial

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.cells import MOST_CELLS_BY_GROUP, MOST_DENSE_CELLS, count_cells
from bayescost_cli.report.tally import Over, Tally, declare

declare(Over.LABELLED_ROWS, "excess", "excess_spread", "claims", "class_claims")


def count(tally: Tally, block: Block, labels: Indices, add: Adder) -> None:
    _count_excess(tally, block, labels, add)
    cells, claims = block.costs.fixed.size, partial(_claims, block.posteriors, labels)
    if cells <= MOST_DENSE_CELLS:
        count_cells(tally, "claims", cells, add, partial(claims, block.actions, len(block.expected)))
    if cells > MOST_DENSE_CELLS or (cells > MOST_CELLS_BY_GROUP and add.is_grouped):
        tally.by_group["class_claims"] = claims(np.zeros_like(labels), 1, add)


def _count_excess(tally: Tally, block: Block, labels: Indices, add: Adder) -> None:
    """The cost beyond perfect foresight.

    `excess` is what it came to, and its mean and variance by the posteriors. `excess_spread` is its third
    moment by them, and with weights its squared misses.
    """
    excess = block.costs.taking(block.actions) - block.least
    realized, mean = pick(excess, labels), block.mean(excess)
    excess -= mean
    terms = block.posteriors * excess * excess
    sums = [add.total(realized), add.total(mean), add.total(terms.sum(axis=0), power=2)]
    third = add.total(np.einsum("yr,yr->r", terms, excess), power=3)
    misses = add.total(np.square(realized - mean), power=2) if add.is_weighted else np.zeros_like(third)
    tally.by_group["excess"] = np.stack(sums, axis=-1)
    tally.by_group["excess_spread"] = np.stack([third, misses], axis=-1)


def _claims(posteriors: Floats, labels: Indices, actions: Indices, size: int, add: Adder) -> Floats:
    """By class and action: the expected count, its variance, and with weights the squared misses."""
    expected = add.by(actions, size, posteriors)
    squares = add.by(actions, size, np.square(posteriors), power=2)
    if not add.is_weighted:
        return np.stack([expected, expected - squares, np.zeros_like(expected)], axis=1)
    variance = add.by(actions, size, posteriors, power=2) - squares
    hits = add.by(labels * size + actions, len(posteriors) * size, 1 - 2 * pick(posteriors, labels), power=2)
    return np.stack([expected, variance, squares + hits.reshape(squares.shape)], axis=1)
