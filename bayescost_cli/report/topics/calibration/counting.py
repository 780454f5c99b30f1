"""What the posteriors claimed of the labelled rows."""

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices, pick
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.tally import Over, Tally, declare

declare(Over.LABELLED_ROWS, "excess")


def count(tally: Tally, block: Block, labels: Indices, add: Adder) -> None:
    tally.by_group["excess"] = _excess(block, labels, add)


def _excess(block: Block, labels: Indices, add: Adder) -> Floats:
    """The cost beyond perfect foresight: what it came to, and its mean and variance by the posteriors."""
    excess = block.costs.taking(block.actions) - block.least
    mean = block.mean(excess)
    variance = block.mean(np.square(excess - mean))
    return np.stack([add.total(pick(excess, labels)), add.total(mean), add.total(variance, power=2)], axis=-1)
