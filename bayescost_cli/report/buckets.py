"""Counting groups of rows as one case each. Sums are kept by bucket too, and the buckets' spread is measured.

The result is a design effect: how many times greater a variance is than if the rows were independent.
Each series of `count_moments` has its own. `Ties` has those for all else.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.tails import poisson_tail
from bayescost_cli.inputs.buckets import ALONE, BUCKETS
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.intervals import MOMENTS, centred_squares
from bayescost_cli.report.tally import Over, Sums, Tally, sums_over

SUMS = sums_over(Over.RARE_ROWS, "buckets", "bucket_rows")

MOST_LINES = 16  # of one series; a wider one goes by the design effect of the labels
COARSE_BUCKETS = 64  # for the rows of each value of --by

SIZES, CLASSES, CELLS, MISSES = (f"buckets/{name}" for name in ("sizes", "classes", "cells", "misses"))
MOMENTS_OF = "buckets/moments/"

_WIDTH = ALONE + 1
_BY_CHANCE = 1e-5
_LEAST_LIKENESS = 0.1  # the correlation of two labels of one group
FEWEST_GROUPS = 25  # fewer are shops or products, which come again, and no sample of customers
_PLAIN_SIZE = 1.25


def count_moments(tally: Tally, name: str, values: Floats, add: Adder) -> None:
    """Keep what the interval of a mean needs. The values are one for each row, or several lines of those."""
    tally.by_group[name] = add.moments(values)
    if add.buckets is not None:
        lines = list(np.atleast_2d(values)) if values.ndim == 1 or len(values) <= MOST_LINES else []
        tally.overall[MOMENTS_OF + name] = values_by_bucket(add.overall(), lines)


def values_by_bucket(add: Adder, lines: list[Floats]) -> Floats:
    squares = np.array([add.total(each, power=2) for line in lines for each in (line, line * line)])
    return _series(add, lambda way: [add.by(way, _WIDTH, line)[0] for line in (None, *lines)], squares)


def shares_by_bucket(add: Adder, index: Indices, size: int) -> Floats:
    """Give a line for each value of the index. Where there are many, several share a line."""
    if size > MOST_LINES:
        index, size = index % MOST_LINES, MOST_LINES

    def totals(way: Indices) -> list[Floats]:
        lines = add.by(index * _WIDTH + way, size * _WIDTH).reshape(size, _WIDTH)
        return [lines.sum(axis=0), *lines]

    return _series(add, totals, np.repeat(add.by(index, size, power=2).T, 2, axis=1))


def _series(add: Adder, totals: Callable[[Indices], list[Floats]], squares: Floats) -> Floats:
    """Give, as (way, line, sum), each bucket's total, `Σ w² x` and `Σ w² x²`. The weights come first."""
    assert add.buckets is not None
    squares = np.append(np.repeat(add.total(power=2), 2), squares).reshape(-1, 2)
    return np.array([np.hstack([totals(way), squares]) for way in add.buckets])


@np.errstate(all="ignore")
def design_effects(stored: Floats) -> Floats:
    """Give one for each line of a series. Groups are never taken to tell more than their rows."""
    weights, totals = stored[0, :BUCKETS], stored[1:, :BUCKETS]
    w2, (w2x, w2x2) = stored[0, -1], stored[1:, -2:].T
    means = totals.sum(axis=1) / weights.sum()
    shares = weights / weights.sum()
    # A bucket's residual is shrunk by its own part in the mean, which matters where groups are few or uneven.
    between = (np.square(totals - np.outer(means, weights)) / (1 - shares) ** 2).sum(axis=1)
    within = centred_squares(means, w2, w2x, w2x2)
    alone = stored[0, ALONE] / stored[0, :_WIDTH].sum()
    effects = np.where(within > 1e-9 * w2x2, between / within + alone, 1)
    return np.where(np.isfinite(effects), np.maximum(effects, 1), 1)


def _largest(stored: Floats | None) -> float:
    return 1.0 if stored is None else float(design_effects(stored).max(initial=1))


def rows_per_group(counts: Floats | None) -> float:
    """Tell how many rows the group of an average row has, from how unevenly they fill the buckets."""
    if counts is None or not counts.any():
        return 1.0
    filled = counts[:-1]
    return max(float(filled.var(ddof=1) * len(filled) + counts[-1]) / float(counts.sum()), 1.0)


class Ties(NamedTuple):
    """Design effects of one set of rows. Each is 1 without groups."""

    rows: float = 1  # for anything that all of a group's rows may have in common, as in a test of drift
    labels: float = 1  # for counts and shares by class and action
    misses: float = 1  # for what came true less what the scores expected
    scale: float = 1  # how much of the whole input's ties these rows have

    @staticmethod
    def of(sums: Sums, whole: "Ties | None" = None) -> "Ties":
        """A value of --by has the ties of the `whole`, in proportion to the size of its own groups."""
        if whole is None:
            labels = max(_largest(sums.get(CLASSES)), _largest(sums.get(CELLS)))
            return Ties(rows_per_group(sums.get(SIZES)), labels, _largest(sums.get(MISSES)))
        if whole.rows < _PLAIN_SIZE or not np.any(sums.get("bucket_rows", 0)):
            return whole
        scale = (rows_per_group(sums["bucket_rows"]) - 1) / (whole.rows - 1)
        rows, labels, misses = (1 + (effect - 1) * scale for effect in whole[:3])
        return Ties(rows, labels, misses, scale)

    def of_shares(self, rows: int) -> float:
        """A few groups cannot show how alike their labels are, so then each counts as one row."""
        return max(self.labels, self.rows) if rows / self.rows < FEWEST_GROUPS else self.labels


def moment_effects(whole: Sums, otherwise: float) -> Sums:
    """Give the design effects of each sum of moments, by its name."""
    found = {}
    for name, moments in whole.items():
        if (stored := whole.get(MOMENTS_OF + name)) is not None:
            effects = design_effects(stored) if len(stored) > 1 else np.full(moments.shape[:-1], otherwise)
            found[name] = effects.reshape(*moments.shape[:-1], 1)
    return found


def with_effects(sums: Sums, effects: Sums, ties: Ties) -> Sums:
    """Put each design effect after its moments, where the intervals look for it."""
    return sums | {
        name: np.concatenate([sums[name], 1 + (effect - 1) * ties.scale], axis=-1)
        for name, effect in effects.items()
        if name in sums and sums[name].shape[-1] == len(MOMENTS)
    }


def choose_way(tally: Tally, is_given: bool, id_way: int | None) -> int | None:
    """Keep the sums of the one way of grouping that counts, if any does, and say which it is."""
    if (sizes := tally.overall.get(SIZES)) is None:
        return None
    classes = tally.overall.get(CLASSES, [None] * len(sizes))
    plain = [
        way
        for way in range(len(sizes))
        if is_given or (_repeats(sizes[way]) if way == id_way else _shares_labels(classes[way]))
    ]
    chosen = max(plain, key=lambda way: _largest(classes[way]), default=None)
    names = [name for name in tally.overall if name.startswith("buckets/")]
    if chosen is None:
        tally.drop("bucket_rows", *names)
        return None
    tally.overall |= {name: tally.overall[name][chosen] for name in names}
    if "bucket_rows" in tally.by_group:
        tally.by_group["bucket_rows"] = tally.by_group["bucket_rows"][:, chosen]
    return chosen


def _is_beyond_chance(effect: float, count: float, tests: int = 1) -> bool:
    """Each pair of the `count` rows that meets in a bucket by chance adds 2 to the buckets' squares."""
    return effect > 1 and poisson_tail((effect - 1) * count, 2 * count**2 / BUCKETS, 2) * tests < _BY_CHANCE


def _repeats(sizes: Floats) -> bool:
    return _is_beyond_chance(rows_per_group(sizes), sizes.sum())


def _shares_labels(classes: Floats | None) -> bool:
    if classes is None:
        return False
    rows, counts = classes[0, :_WIDTH], classes[1:, :_WIDTH].sum(axis=1)
    size, rarer = rows_per_group(rows), np.minimum(counts, rows.sum() - counts)
    if np.count_nonzero(rows) < FEWEST_GROUPS:
        return False
    return any(
        effect - 1 >= _LEAST_LIKENESS * (size - 1) and _is_beyond_chance(effect, count, len(counts))
        for effect, count in zip(design_effects(classes).tolist(), rarer.tolist(), strict=True)
    )
