"""Learning an outcome that is a number: its mean, its spread, and how held-out rows fell around those."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from itertools import compress, product
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.listener import Listener
from bayescost_cli.models.amounts import MOST_DECIMALS, Link, Residuals, nearness_to_grid
from bayescost_cli.models.estimator import Blend, Calibration
from bayescost_cli.models.features import Cells, names_periods
from bayescost_cli.models.fitting.booster import PERIODS
from bayescost_cli.models.fitting.boosting import validate_boosting
from bayescost_cli.models.fitting.folds import FoldKeys, Folds
from bayescost_cli.models.fitting.linear import validate_linear
from bayescost_cli.models.fitting.result import Fit
from bayescost_cli.models.fitting.sample import Amounts, Sample, bands
from bayescost_cli.models.fitting.stack import Form, fit_stack
from bayescost_cli.models.model import ONE_SCORE, AmountModel, Method

_OUTCOMES = 50
_EDGES = (1 - np.cos(np.linspace(0, np.pi, _OUTCOMES + 1))) / 2  # of their slices, finest in the tails
_POWERS = (1.0, 0.5, 0.0)
_MEAN_KNOTS = (1, 2, 4, 8, 16)
_SPREAD_KNOTS = (1, 2, 4, 7)
_FEWEST_ROWS_PER_POINT = 40
_ROWS_TO_CHOOSE_BY = 20_000
_MOST_RESIDUALS = 200_000
_BORROWED_ROWS = 3.0  # each point also counts so many rows from everywhere, so that none is empty
_FOLDS = 4
_WEEKS_A_YEAR = 53
_LARGEST_PERIOD = 0.2  # as a share of the rows
_MOST_DIGITS = 8


def fit_amounts(sample: Sample, keys: FoldKeys, seed: int, listener: Listener, *, means_only: bool) -> Fit:
    listener.progress("Fitting the mean")
    amounts = sample.outcomes.with_mean_weight_one()
    assert isinstance(amounts, Amounts)
    folds = Folds.deal(amounts, seed, _by_period(sample, keys))
    learn = partial(_blend, sample, _by_month(sample), folds, listener)
    mean, scores = learn(amounts)
    shared = mean.estimators, mean.calibration, ONE_SCORE, np.ones(1), sample.features, Method.AUTO
    model = AmountModel(*shared, link=amounts.link)
    if means_only:
        model = replace(model, link=_true_to_the_total(amounts.select(folds.judged), scores[folds.judged]))
    else:
        scores = np.where(folds.judged, scores, mean.scores(sample.columns)[0])
        model, scores = _with_residuals(model, _Rows.of(amounts, scores), folds, learn)
    return Fit(model, ("ridge", "boosting")[: len(mean.estimators)], np.atleast_2d(scores), folds.judged)


def _by_period(sample: Sample, keys: FoldKeys) -> FoldKeys:
    """Rows of one time share their luck, which later rows will not, so a period is held out whole."""
    if keys.groups is None and keys.times is None:
        for feature, times in zip(sample.features, sample.columns, strict=True):
            is_numbered = names_periods(feature) and len(np.unique(times)) > _WEEKS_A_YEAR
            if feature.cells is Cells.TIME or is_numbered:
                periods = bands(np.nan_to_num(times), PERIODS)
                if np.bincount(periods).max() <= _LARGEST_PERIOD * len(periods):
                    return FoldKeys(periods)
    return keys


def _by_month(sample: Sample) -> Floats:
    """Moves times to the middle of their month, or a line would take a fall after payday for a trend."""
    columns = sample.columns.copy()
    for feature, times in zip(sample.features, columns, strict=True):
        if feature.span:
            is_known, centre, spread = ~np.isnan(times), feature.centre or 0, feature.spread or 1
            seconds = (times[is_known] * spread + centre).round().astype("datetime64[s]")
            middles = (seconds.astype("datetime64[M]") + np.timedelta64(15, "D")).astype("datetime64[s]")
            times[is_known] = (middles.astype(np.float64) - centre) / spread
    return columns


def _blend(
    sample: Sample, by_month: Floats, folds: Folds, listener: Listener, amounts: Amounts
) -> tuple[Blend, Floats]:
    """Blends lines, trees on what those leave, and trees alone. Also gives the held-out scores."""
    judged, for_lines = folds.judged, Sample(sample.features, by_month, amounts)
    lines = min(
        (validate_linear(for_lines, folds, ranked=ranked) for ranked in (True, False)),
        key=lambda each: amounts.log_losses(each.held_out)[judged].sum(),
    )
    left = amounts.beyond(lines.estimator.scores(sample.columns)[0])
    trees = [validate_boosting(replace(sample, outcomes=each), folds, listener) for each in (left, amounts)]
    form, actions = Form(members=[each.held_out[None] for each in trees]), np.zeros(judged.sum(), np.intp)
    stack = fit_stack(lines.held_out[:, judged], amounts.select(judged), actions, 1, form.select(judged))
    scales, is_used = np.append(stack.scales, stack.factors), np.append(True, stack.factors > 0)
    estimators = tuple(each.estimator for each in compress([lines, *trees], is_used))
    calibration = Calibration(scales[is_used], stack.biases[0], None)
    return Blend(estimators, calibration), stack.scores(lines.held_out, form)[0, 0]


def _true_to_the_total(amounts: Amounts, scores: Floats) -> Link:
    """Tweedie's loss does not quite keep the total, and it counts a refund as 0."""
    link = amounts.link
    total = amounts.weights @ np.minimum(amounts.values, link.unit * link.reach)
    factor = float(total / (amounts.weights @ link.means(scores))) if link.is_log else 0
    return replace(link, unit=link.unit * factor) if factor > 0 else link


def _with_residuals(
    model: AmountModel, rows: "_Rows", folds: Folds, learn: Callable[[Amounts], tuple[Blend, Floats]]
) -> tuple[AmountModel, Floats]:
    """Also gives each row's outcomes under residuals other than its own."""
    amounts, scores, link = rows.amounts, rows.scores, model.link
    judged = np.random.default_rng(folds.seed).permutation(np.flatnonzero(folds.judged))
    few, many = judged[:_ROWS_TO_CHOOSE_BY], judged[:_MOST_RESIDUALS]
    power, knots, _ = rows.select(few).best_grid(_POWERS if link.is_log else (0.0,), _MEAN_KNOTS, (1,))

    # The spread is learnt as a multiple of what is usual at the row's mean.
    plain, means = rows.select(many).residuals(power, knots, 1), link.means(rows.scores)
    usual = plain.weights @ np.abs(plain.outcomes(link, rows.scores, rows.spreads) - means)
    misses = np.abs(amounts.values - means) / np.maximum(usual, 1e-3 * usual.mean() + 1e-300)
    spread, spreads = learn(Amounts.of(misses, amounts.weights))
    rows = replace(rows, spreads=spreads)
    grid = rows.select(few).best_grid((power,), {knots, max(knots // 2, 1)}, _SPREAD_KNOTS)

    held_out = np.empty((_OUTCOMES, len(scores)))
    for part in range(_FOLDS):
        held = np.arange(len(scores)) % _FOLDS == part
        residuals = rows.select(many[~held[many]]).residuals(*grid)
        held_out[:, held] = residuals.outcomes(link, rows.scores[held], rows.spreads[held])
    residuals = rows.select(many).residuals(*grid)
    return replace(model, residuals=residuals, spread=spread if grid[2] > 1 else None), held_out


@frozen(eq=False)
class _Rows:
    """Rows with their held-out scores of the mean and of the spread."""

    amounts: Amounts
    scores: Floats
    spreads: Floats
    limits: tuple[bool, int]  # whether any amount is negative, and their decimals

    @staticmethod
    def of(amounts: Amounts, scores: Floats) -> "_Rows":
        values = amounts.values
        most = int(np.clip(_MOST_DIGITS - np.log10(amounts.link.unit), 0, MOST_DECIMALS))
        decimals = next((count for count in range(most) if (values.round(count) == values).all()), most)
        return _Rows(amounts, scores, np.zeros(len(scores)), (bool(values.min() < 0), decimals))

    def select(self, rows: Mask | Indices) -> "_Rows":
        return _Rows(self.amounts.select(rows), self.scores[rows], self.spreads[rows], self.limits)

    def best_grid(self, *choices: Collection[Any]) -> tuple[float, int, int]:
        """Chooses a power and the numbers of knots by the held-out cost of stocking at every fractile."""
        most_points = max(1, len(self.scores) / _FEWEST_ROWS_PER_POINT)
        grids = [grid for grid in product(*map(sorted, choices)) if grid[1] * grid[2] <= most_points]
        losses, levels = np.zeros(len(grids)), (_EDGES[1:] + _EDGES[:-1])[:, None] / 2
        for part in range(_FOLDS):
            is_held = np.arange(len(self.scores)) % _FOLDS == part
            train, held = self.select(~is_held), self.select(is_held)
            for at, grid in enumerate(grids):
                outcomes = train.residuals(*grid).outcomes(self.amounts.link, held.scores, held.spreads)
                short = held.amounts.values - outcomes
                losses[at] += np.diff(_EDGES) @ (short * (levels - (short < 0))) @ held.amounts.weights
        return grids[int(losses.argmin())]

    def residuals(self, power: float, mean_knots: int, spread_knots: int) -> Residuals:
        """Each outcome is the mean of a slice of the residuals near a point, so they keep the mean."""
        link, values = self.amounts.link, self.amounts.values
        knots = _knots(self.scores, mean_knots), _knots(self.spreads, spread_knots)
        found = (values - link.means(self.scores)) / link.widths(self.scores, power)
        order = found.argsort(kind="stable")
        near = nearness_to_grid(*knots, self.scores[order], self.spreads[order])
        table = []
        for weights in (near + _BORROWED_ROWS / len(order)) * self.amounts.weights[order]:
            shares = np.append(0, weights / weights.sum())
            sums = np.interp(_EDGES, shares.cumsum(), (shares * np.append(0, found[order])).cumsum())
            table.append(np.diff(sums) / np.diff(_EDGES))
        return Residuals(power, *knots, np.array(table), np.diff(_EDGES), *self.limits)


def _knots(scores: Floats, count: int) -> Floats:
    return np.unique(np.quantile(scores, (np.arange(count) + 0.5) / count))
