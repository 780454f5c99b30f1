"""What one set of decisions saves against another on the same labelled rows."""

from functools import partial

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.digits import figure
from bayescost_cli.report.adder import MOST_DENSE_CELLS, Adder, count_cells
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.buckets import count_moments
from bayescost_cli.report.intervals import (
    Z,
    centred_squares,
    design_effect,
    normal_interval,
    standard_error,
    unseen_events,
    unseen_weight,
)
from bayescost_cli.report.sample import Sample, as_interval
from bayescost_cli.report.schema import Amount, Mean
from bayescost_cli.report.tally import Tally


def count(tally: Tally, name: str, values: Floats, rows: LabelledRows) -> None:
    """`values` is what each row saved, or (action, row) for each constant action."""
    count_moments(tally, f"saving_{name}", values, rows.add)
    classes, actions = rows.costs.fixed.shape
    if rows.extras.priors and (cells := classes * (actions if values.ndim > 1 else 1)) <= MOST_DENSE_CELLS:
        by_class = partial(_by_class, rows.labels, classes, values)
        count_cells(tally, f"class_saving/{name}", cells, rows.add, by_class)


def _by_class(labels: Indices, classes: int, values: Floats, add: Adder) -> Floats:
    """`Σ w x`, `Σ w² x` and `Σ w² x²`, on the last axis."""
    plain = add.by(labels, classes, values)
    heavy = add.by(labels, classes, values, power=2) if add.is_weighted else plain
    return np.stack([plain, heavy, add.by(labels, classes, np.square(values), power=2)], axis=-1)


def count_stakes(tally: Tally, name: str, rows: DecidedRows, theirs: Indices) -> None:
    """`Σ w x` and `Σ w² x²` by the posteriors, of the losses and of the savings that the rows could bring."""
    differs = rows.actions != theirs
    costs, add = rows.costs.select(differs), rows.add.select(differs)
    savings = costs.taking(theirs.compress(differs)) - costs.taking(rows.actions.compress(differs))
    sides = np.maximum(np.stack([-savings, savings]), 0)
    due = sides * rows.posteriors.compress(differs, axis=1)
    sums = add.total(due.sum(axis=1)), add.total((due * sides).sum(axis=1), power=2)
    tally.by_group[f"stakes/{name}"] = np.stack(sums, axis=1)


def saving(sample: Sample, name: str, path: str, action: int | None = None, z: float = Z) -> Amount:
    """Against a rival that decides much alike, rare outcomes can fall either way, or not have come up yet.

    The sample's skew is then no guide to which side may be shortened, so neither is.
    """
    moments = sample.sums[f"saving_{name}"]
    amount = sample.amount(moments if action is None else moments[action], path, z=z)
    mean, interval = amount["mean"], amount["interval"]
    if mean is not None and interval and (stakes := sample.sums.get(f"stakes/{name}")) is not None:
        powers, sizes = sample.sums["labelled_weight_powers"], np.nan_to_num(stakes[1] / stakes[0])
        sizes = sizes * design_effect(moments)
        below, above = np.maximum(unseen_events(z) * sizes / powers[0], z * standard_error(moments, powers))
        widened = min(interval[0], mean - below), max(interval[1], mean + above)
        amount["interval"] = as_interval(widened, may_be_negative=True)
    return amount


def class_sums(sample: Sample, name: str, *paths: str) -> Floats | None:
    """Give what `deploy_saving` needs, or else note why these figures at the deploy priors are null."""
    sums = None if sample.not_reweighted else sample.sums.get(f"class_saving/{name}")
    if sums is None and sample.context.deploy is not None:
        sample.null(sample.not_reweighted or sample.why_no_cells(), *paths)
    return sums


def deploy_saving(sample: Sample, by_class: Floats, path: str, z: float = Z) -> Mean:
    """The classes' shares are given, so only the spread within each class counts."""
    wx, w2x, w2x2 = by_class.T
    mean, interval = float(sample.reweighted(wx)), None
    if not sample.withholds(sample.too_few, f"{path}.interval"):
        means = np.nan_to_num(wx / sample.sums["class_weight"])
        squares = centred_squares(means, sample.sums["class_weight_squares"], w2x, w2x2) * sample.ties.labels
        z *= unseen_weight(sample.sums["labelled_weight_powers"])
        interval = as_interval(normal_interval(mean, float(sample.reweighted(squares, 2)), 1, z), True)
    return {"mean": figure(mean), "interval": interval}
