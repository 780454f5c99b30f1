"""Sums by bins of the posterior, which only the plots need."""

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices
from bayescost_cli.decision.posteriors import log
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.tally import Over, Tally, declare

BIN_WIDTH = 0.125
BINS = 192
"""Bin i holds the log-odds from `(i − BINS/2) × BIN_WIDTH`; the outer two also hold all that lies beyond."""

declare(Over.ALL_ROWS, "bins_expected", "bins_weight")
declare(Over.LABELLED_ROWS, "bins_labelled_rows", "bins_labelled_weight")
declare(Over.LABELLED_ROWS, "bins_claimed", "bins_came_true", "bins_realized")


def count_expected(tally: Tally, block: Block, add: Adder) -> None:
    if len(block.posteriors) == 2:
        bins = _bins(block)
        tally.overall["bins_expected"] = add.overall().by(bins, BINS, block.always(block.expected))[0]
        tally.overall["bins_weight"] = add.overall().by(bins, BINS)[0]


def count_realized(tally: Tally, block: Block, labels: Indices, add: Adder) -> None:
    bins, is_binary, add = _bins(block), len(block.posteriors) == 2, add.overall()
    came_true = (labels == (1 if is_binary else block.likeliest)).astype(np.float64)
    sums = {
        "bins_labelled_rows": add.unweighted().by(bins, BINS)[0],
        "bins_labelled_weight": add.by(bins, BINS)[0],
        "bins_claimed": add.by(bins, BINS, _claim(block))[0],
        "bins_came_true": add.by(bins, BINS, came_true)[0],
    }
    if is_binary:
        sums["bins_realized"] = add.by(bins, BINS, block.always(block.costs.given(labels)))[0]
    tally.overall |= sums


def _claim(block: Block) -> Floats:
    """The posterior that the plots follow: the second class's, or with more classes the largest."""
    claim: Floats = block.posteriors[1] if len(block.posteriors) == 2 else block.posteriors.max(axis=0)
    return claim


def _bins(block: Block) -> Indices:
    claim = np.minimum(_claim(block), 1)
    return np.clip(log(claim / (1 - claim)) / BIN_WIDTH + BINS // 2, 0, BINS - 1).astype(np.intp)
