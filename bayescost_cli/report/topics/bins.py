"""Sums by bins of the posterior, for the plots and for drift."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.tally import Over, Sums, Tally, declare
from bayescost_cli.rule.posteriors import log

BIN_WIDTH = 0.125
BINS = 192
"""Bin i holds the log-odds from `(i − BINS/2) × BIN_WIDTH`; the outer two also hold all that lies beyond."""

EDGES = np.r_[0, 1 / (1 + np.exp(-BIN_WIDTH * (np.arange(1, BINS) - BINS // 2))), 1]
"""Bin i holds the posteriors from edge i to edge i + 1."""

declare(Over.ALL_ROWS, "bins_expected", "bins_weight")
declare(Over.LABELLED_ROWS, "bins_labelled_rows", "bins_labelled_weight")
declare(Over.LABELLED_ROWS, "bins_claimed", "bins_came_true", "bins_realized")


def count_expected(tally: Tally, block: Block, add: Adder) -> None:
    bins, add = _bins(block), add.overall()
    tally.overall["bins_weight"] = add.by(bins, BINS)[0]
    if len(block.posteriors) == 2:
        tally.overall["bins_expected"] = add.by(bins, BINS, block.always(block.expected))[0]


def effective_rows(whole: Sums) -> float:
    """How many equal rows would tell as much as these weighted ones. An older report knows only its rows."""
    if not whole.get("weight_squares"):
        return float(whole["decisions"].sum())
    return float(whole["weight"] ** 2 / whole["weight_squares"])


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
