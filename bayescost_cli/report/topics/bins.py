"""Sums by bins of the posterior, for the plots and for drift, and how often each claim came true."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.frozen import frozen
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.buckets import Ties
from bayescost_cli.report.intervals import equal_rows, wilson_interval
from bayescost_cli.report.sample import Context
from bayescost_cli.report.tally import Over, Sums, Tally, sums_over
from bayescost_cli.report.topic import Topic
from bayescost_cli.rule.posteriors import log

BIN_WIDTH = 0.125
BINS = 192
"""Bin i holds the log-odds from `(i − BINS/2) × BIN_WIDTH`; the outer two also hold all that lies beyond."""

EDGES = np.r_[0, 1 / (1 + np.exp(-BIN_WIDTH * (np.arange(1, BINS) - BINS // 2))), 1]
"""Bin i holds the posteriors from edge i to edge i + 1."""

_BINS_IN_ONE = 4
GROUP_EDGES = EDGES[::_BINS_IN_ONE]
"""There may be many groups of --by, so their bins are wider."""

_MOST_POOLS = 12
_FEWEST_ROWS = 20

SUMS = {
    **sums_over(Over.ALL_ROWS, "bins_expected", "bins_weight", "group_bins"),
    **sums_over(Over.LABELLED_ROWS, "bins_labelled_rows", "bins_labelled_weight"),
    **sums_over(Over.LABELLED_ROWS, "bins_claimed", "bins_came_true", "bins_realized"),
    **sums_over(Over.LABELLED_ROWS, "bins_second_realized"),  # of the second class's rows alone
}


def _count(tally: Tally, rows: DecidedRows) -> None:
    if not rows.extras.bins:
        return
    bins, add = _bins(rows), rows.add.overall()
    tally.overall["bins_weight"] = add.by(bins, BINS)[0]
    if rows.add.is_grouped:
        tally.by_group["group_bins"] = rows.add.by(bins // _BINS_IN_ONE, BINS // _BINS_IN_ONE)
    if len(rows.posteriors) == 2:
        tally.overall["bins_expected"] = add.by(bins, BINS, rows.always(rows.expected))[0]


def _count_labelled(tally: Tally, rows: LabelledRows) -> None:
    if not rows.extras.bins:
        return
    bins, is_binary, add = _bins(rows), len(rows.posteriors) == 2, rows.add.overall()
    came_true = (rows.labels == (1 if is_binary else rows.likeliest)).astype(np.float64)
    tally.overall |= {
        "bins_labelled_rows": add.unweighted().by(bins, BINS)[0],
        "bins_labelled_weight": add.by(bins, BINS)[0],
        "bins_claimed": add.by(bins, BINS, _claim(rows))[0],
        "bins_came_true": add.by(bins, BINS, came_true)[0],
    }
    if is_binary:
        realized = rows.always(rows.realized)
        tally.overall["bins_realized"] = add.by(bins, BINS, realized)[0]
        if rows.extras.priors:
            tally.overall["bins_second_realized"] = add.by(bins, BINS, realized * came_true)[0]


def _claim(rows: DecidedRows) -> Floats:
    """Give the posterior that the plots follow: the second class's, or with more classes the largest."""
    claim: Floats = rows.posteriors[1] if len(rows.posteriors) == 2 else rows.posteriors.max(axis=0)
    return claim


def _bins(rows: DecidedRows) -> Indices:
    claim = np.minimum(_claim(rows), 1)
    return np.clip(log(claim / (1 - claim)) / BIN_WIDTH + BINS // 2, 0, BINS - 1).astype(np.intp)


def effective_rows(whole: Sums) -> float:
    """An older report knows only its rows, and not how uneven their weights are."""
    if not whole.get("weight_squares"):
        return float(whole["decisions"].sum())
    return float(equal_rows(whole["weight"], whole["weight_squares"])) / Ties.of(whole).rows


@frozen
class Pools:
    """Runs of neighbouring bins. `low` and `high` are the 95% interval of `observed`."""

    rows: Floats
    claimed: Floats
    observed: Floats
    low: Floats
    high: Floats


def pool(context: Context) -> Pools | None:
    """With two classes, the shares are at the deploy priors. With more, resampled labels give none."""
    sums, is_binary = context.whole, len(context.classes) == 2
    if "bins_labelled_weight" not in sums or context.flattered:
        return None
    if context.is_resampled and not (is_binary and context.goes_by_deploy):
        return None
    keys = "labelled_rows", "labelled_weight", "claimed", "came_true"
    bins = np.array([sums[f"bins_{key}"] for key in keys])
    bins = bins[:, bins[1] > 0]
    if not bins.size or not np.isfinite(bins).all():
        return None
    rows, weight, claimed, came_true = np.add.reduceat(bins, _pool_starts(bins[0], bins[2] / bins[1]), axis=1)
    # Uneven weights make a sample worth fewer rows. Only the whole input's unevenness is on record.
    total, squares, _ = sums["labelled_weight_powers"]
    worth = np.fmin(equal_rows(total, squares) / rows.sum(), 1) / context.ties.misses
    observed = np.minimum(came_true / weight, 1)
    shares = np.array([observed, *wilson_interval(observed, rows * worth)])
    if is_binary and context.goes_by_deploy:
        first, second = context.to_deploy
        shares = second * shares / (second * shares + first * (1 - shares))
    return Pools(rows, np.minimum(claimed / weight, 1), *shares)


def _pool_starts(rows: Floats, claims: Floats) -> list[int]:
    """Equal rows would put a rare class's cases all in one pool, so half the say goes to the variance."""
    variances = rows * np.abs(claims * (1 - claims))
    sizes = (rows / rows.sum() + variances / (variances.sum() or 1)) / 2
    starts = [0]
    for start in range(1, len(rows)):
        is_full = sizes[starts[-1] : start].sum() >= 1 / _MOST_POOLS
        if is_full and min(rows[starts[-1] : start].sum(), rows[start:].sum()) >= _FEWEST_ROWS:
            starts.append(start)
    return starts


TOPIC = Topic(sums=SUMS, count=_count, count_labelled=_count_labelled)
