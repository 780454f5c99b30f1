"""What an outcome that is a number may be: its mean, plus the residuals of training rows like it."""

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.frozen import frozen

MOST_DECIMALS = 60

_MOST_LOG = 40.0


@frozen
class Link:
    """A score stands for the mean `centre + unit × score`, or with `is_log` for `unit × exp(score)`."""

    is_log: bool
    centre: float
    unit: float
    reach: float  # in units: no mean lies further from the centre

    def in_units(self, scores: Floats) -> Floats:
        return np.exp(scores.clip(-_MOST_LOG, _MOST_LOG)) if self.is_log else scores

    def means(self, scores: Floats) -> Floats:
        means: Floats = self.centre + self.unit * self.in_units(scores).clip(-self.reach, self.reach)
        return means

    def widths(self, scores: Floats, power: float) -> Floats:
        """Gives the unit of a row's residual, which grows with this power of its mean."""
        return self.unit * np.minimum(self.in_units(scores), self.reach) ** power


@frozen(eq=False)
class Residuals:
    """Their distribution at each point of a grid over two scores: the mean's and the spread's."""

    power: float
    mean_knots: Floats
    spread_knots: Floats
    values: Floats  # (point, outcome), rising; the points of one mean knot are adjacent
    weights: Floats  # the chance of each outcome
    may_be_negative: bool
    decimals: int  # that the training rows had, so that counts stay whole

    def outcomes(self, link: Link, scores: Floats, spreads: Floats) -> Floats:
        """Gives (outcome, row) amounts."""
        residuals = self.values.T @ nearness_to_grid(self.mean_knots, self.spread_knots, scores, spreads)
        amounts: Floats = link.means(scores) + link.widths(scores, self.power) * residuals
        return self._rounded(amounts if self.may_be_negative else np.maximum(amounts, 0))

    def quantiles(self, outcomes: Floats, levels: Floats) -> Floats:
        """Gives (level, row) amounts."""
        middles = self.weights.cumsum() - self.weights / 2
        return self._rounded(_nearness(middles, levels).T @ outcomes)

    def _rounded(self, amounts: Floats) -> Floats:
        return amounts.round(self.decimals) + 0.0  # and not -0.0


def nearness_to_grid(mean_knots: Floats, spread_knots: Floats, scores: Floats, spreads: Floats) -> Floats:
    """Gives the (point, row) weights that interpolate between the four points around each row."""
    weights = _nearness(mean_knots, scores)[:, None] * _nearness(spread_knots, spreads)
    return weights.reshape(len(mean_knots) * len(spread_knots), len(scores))


def _nearness(knots: Floats, x: Floats) -> Floats:
    return np.array([np.interp(x, knots, peak) for peak in np.eye(len(knots))])
