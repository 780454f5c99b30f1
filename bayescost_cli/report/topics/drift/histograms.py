"""Two histograms over the same bins, kept as a table of the tally, and how far apart they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.report.tally import Keyed, Over, declare

declare(Over.ALL_ROWS, "drift", "drift_now")
declare(Over.ALL_ROWS, "drift_before", "drift_ranked", blocks=np.fmax, runs=np.fmax)

_FEWEST_DUE = 5  # rows, for a bin to be tested apart from the other small ones
_ALWAYS_APART = 12


def as_table(names: Sequence[str], before: Floats, now: Floats, ranked: int = 0) -> Keyed:
    """`before` sums to the number of equal rows that it is worth. The first `ranked` bins are a scale."""
    is_ranked = (np.arange(len(names)) < ranked).astype(np.float64)
    return Keyed.of(names, {"drift_before": before, "drift_now": now, "drift_ranked": is_ranked})


def scale_names(ends: Sequence[str]) -> list[str]:
    return [*(f"up to {end}" for end in ends), f"over {ends[-1]}"] if ends else ["any value"]


@dataclass(frozen=True)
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
    def terms(self) -> Floats:
        """Of the population stability index. An empty bin holds half a row, or the other's share if less."""
        before = np.where(self.before > 0, self.before, np.minimum(0.5 / self.rows_before, self.now))
        now = np.where(self.now > 0, self.now, np.minimum(0.5 / self.rows_now, self.before))
        return np.asarray(np.nan_to_num((now - before) * np.log(now / before)))

    @property
    def chance(self) -> float:
        """Of so large a difference between two samples of one population, by the G-test."""
        sizes = np.array([[self.rows_before], [self.rows_now]])
        counts = np.stack([self.before, self.now]) * sizes
        counts = counts[:, np.argsort(-counts.sum(axis=0), kind="stable")]
        shares = counts.sum(axis=0) / sizes.sum()
        apart = max(np.count_nonzero(shares * sizes.min() >= _FEWEST_DUE), _ALWAYS_APART)
        counts = np.c_[counts[:, :apart], counts[:, apart:].sum(axis=1)]
        counts = counts[:, counts.any(axis=0)]
        if (freedom := counts.shape[1] - 1) < 1:
            return 1
        statistic = 2 * np.nansum(counts * np.log(counts / (sizes * counts.sum(axis=0) / sizes.sum())))
        variance = 2 / (9 * freedom)  # Wilson and Hilferty's, for the cube root of a chi-squared
        return 1 - NormalDist(1 - variance, math.sqrt(variance)).cdf(math.cbrt(statistic / freedom))
