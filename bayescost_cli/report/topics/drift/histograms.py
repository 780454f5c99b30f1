"""A histogram of these rows beside one of earlier rows, and whether the two differ beyond chance."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.digits import figure
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.tails import binomial_tail, chi_squared_tail
from bayescost_cli.report.buckets import Ties
from bayescost_cli.report.tally import Keyed, Over, Sums, sums_over
from bayescost_cli.report.topics.bins import effective_rows

SUMS = {
    **sums_over(Over.ALL_ROWS, "drift", "drift_now", "column_bins", "column_texts"),
    **sums_over(Over.ALL_ROWS, "drift_before", "drift_ranked", blocks=np.fmax, runs=np.fmax),
    **sums_over(Over.ALL_ROWS, "feature_bins"),  # only until the run ends, when they become tables
}

LARGE = 0.25  # of the stability index
_FEWEST_ROWS = 10  # or one odd row would be a drift
_FEWEST_DUE = 5  # rows, for a bin to be tested apart from the other small ones
_ALWAYS_APART = 12
_LEAST_FACTOR = 1.5


class ReferenceFacts(TypedDict):
    file: str
    checksum: str
    rows: int
    incomparable: dict[str, str]  # scores or decisions -> why


def as_table(names: Sequence[str], before: Floats, now: Floats, ranked: int = 0) -> Keyed:
    """`before` sums to the number of equal rows that it is worth. The first `ranked` bins are a scale."""
    is_ranked = (np.arange(len(names)) < ranked).astype(np.float64)
    return Keyed.of(names, {"drift_before": before, "drift_now": now, "drift_ranked": is_ranked})


def scale_names(ends: Sequence[str]) -> list[str]:
    return [*(f"up to {end}" for end in ends), f"over {ends[-1]}"] if ends else ["any value"]


@frozen
class Histograms:
    names: Sequence[str]
    before: Floats  # shares
    now: Floats
    rows_before: float
    rows_now: float
    ranked: int

    @staticmethod
    def of(table: Keyed, rows_now: float) -> "Histograms":
        before, now, ranked = (table.sums[f"drift_{name}"] for name in ("before", "now", "ranked"))
        shares = before / before.sum(), now / now.sum()
        return Histograms(list(table.groups), *shares, float(before.sum()), rows_now, int(ranked.sum()))

    @property
    def index(self) -> float | None:
        return figure(self.terms.sum())

    def moved(self, false_alarms: float) -> bool:
        return self.rows_now >= _FEWEST_ROWS and bool(self.terms.sum() > LARGE) and self.chance < false_alarms

    def jump(self, false_alarms: float) -> int | None:
        """Give the bin whose share has most surely changed by a factor of 1.5 or more, if any has.

        Without a change, each of a bin's rows is an earlier or a present one in proportion to their numbers.
        """
        counts = np.stack([self.before * self.rows_before, self.now * self.rows_now]).round()
        has_fallen, both = self.now < self.before, counts.sum(axis=0)
        fewer = np.where(has_fallen, counts[1], counts[0])
        rate = np.where(has_fallen, self.rows_now, self.rows_before) / (self.rows_before + self.rows_now)
        is_large = np.maximum(self.before, self.now) >= _LEAST_FACTOR * np.minimum(self.before, self.now)
        is_suspect = is_large & (self.rows_now >= _FEWEST_ROWS)
        is_suspect &= (both * rate - fewer) ** 2 > 4 * both * rate * (1 - rate)
        chances = {
            at: float(binomial_tail(int(fewer[at]), int(both[at]), rate[at]))
            for at in np.flatnonzero(is_suspect).tolist()
        }
        surest = min(chances, key=lambda at: (chances[at], -self.terms[at]), default=None)
        tests = 2 * np.count_nonzero(both)
        return surest if surest is not None and chances[surest] * tests < false_alarms else None

    @property
    def terms(self) -> Floats:
        """These sum to the stability index. An empty bin holds half a row, or the other's share if less."""
        before = np.where(self.before > 0, self.before, np.minimum(0.5 / self.rows_before, self.now))
        now = np.where(self.now > 0, self.now, np.minimum(0.5 / self.rows_now, self.before))
        return np.asarray(np.nan_to_num((now - before) * np.log(now / before)))

    @property
    def chance(self) -> float:
        """The G-test gives the chance that two samples of one population differ so much."""
        sizes = np.array([[self.rows_before], [self.rows_now]])
        counts = np.stack([self.before, self.now]) * sizes
        counts = counts[:, np.argsort(-counts.sum(axis=0), kind="stable")]
        shares = counts.sum(axis=0) / sizes.sum()
        apart = max(np.count_nonzero(shares * sizes.min() >= _FEWEST_DUE), _ALWAYS_APART)
        counts = np.c_[counts[:, :apart], counts[:, apart:].sum(axis=1)]
        counts = counts[:, counts.any(axis=0)]
        if (freedom := counts.shape[1] - 1) < 1:
            return 1
        due = sizes * counts.sum(axis=0) / sizes.sum()
        # Without Williams's correction, a few dozen rows would raise too many false alarms.
        correction = 1 + (1 / due.clip(1)).sum() / (6 * freedom)
        return chi_squared_tail(2 * np.nansum(counts * np.log(counts / due)) / correction, freedom)


def group_worth(group: Sums, whole: Sums, ties: Ties) -> tuple[float, float]:
    """Give how many independent rows a row of this group counts for, and how many a unit of its weight."""
    of_row = 1 / Ties.of(group, ties).rows
    evenness = effective_rows(whole) * ties.rows / whole["decisions"].sum()
    rows, weight = group["decisions"].sum(), group["weight"]
    return of_row, of_row * evenness * rows / weight if weight else 0.0


def quantile_edges(weights: Floats, parts: int = 10) -> Indices:
    """Give the edge nearest to each quantile. A bin that holds several so gets both its edges."""
    below, levels = np.r_[0, weights.cumsum()] / (weights.sum() or 1), np.arange(1, parts) / parts
    upper = below.searchsorted(levels).clip(1, len(weights))
    edges = upper - (levels - below[upper - 1] < below[upper] - levels)
    return np.unique(edges.clip(1, len(weights) - 1))


def pooled(weights: Floats, edges: Indices) -> Floats:
    return np.add.reduceat(weights, np.r_[0, edges])
