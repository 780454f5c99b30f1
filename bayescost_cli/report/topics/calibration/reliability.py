"""What the scores claimed against how often it came true, in pools of similar scores."""

from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.report.intervals import wilson_interval
from bayescost_cli.report.tally import Sums

_MOST_POOLS = 12
_FEWEST_ROWS = 20


@dataclass(frozen=True)
class Pools:
    """Runs of neighbouring bins. `low` and `high` are the 95% interval of `observed`."""

    rows: Floats
    claimed: Floats
    observed: Floats
    low: Floats
    high: Floats


def pool(sums: Sums) -> Pools | None:
    if "bins_labelled_weight" not in sums:
        return None
    bins = np.array(
        [sums[f"bins_{key}"] for key in ("labelled_rows", "labelled_weight", "claimed", "came_true")]
    )
    bins = bins[:, bins[1] > 0]
    if not bins.size or not np.isfinite(bins).all():
        return None
    rows, weight, claimed, came_true = np.add.reduceat(bins, _pool_starts(bins[0], bins[2] / bins[1]), axis=1)
    # Uneven weights make a sample worth fewer rows. Only the whole input's unevenness is on record.
    total, squares, _ = sums["labelled_weight_powers"]
    worth = np.fmin(total**2 / squares / rows.sum(), 1)
    observed = np.minimum(came_true / weight, 1)
    return Pools(rows, np.minimum(claimed / weight, 1), observed, *wilson_interval(observed, rows * worth))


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
