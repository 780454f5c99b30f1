"""A price at which a true rate keeps its bound with a given confidence, however wrong the scores are.

The rate is that of `misses` among the rows that count. The scores only put the rules in order, from strict to
lenient. The labels then test each in turn by the exact binomial tail, and testing stops at the first that
fails. A wrong rule passes only if the first wrong one does, so the many tests need no correction.
"""

import math

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.tails import binomial_tail
from bayescost_cli.optimize.constraints.linear import LinearConstraint
from bayescost_cli.optimize.prices.keeping import least_prices
from bayescost_cli.optimize.prices.path import Stretches, rounded, switches
from bayescost_cli.rule.rule import ExpectedCosts, decide

_SPACING = 4  # between the numbers of rows at which testing starts
_EARLY_SHARE = 1 / 10  # of the risk, for a start before the main one


@frozen
class Rates:
    """As (action, row): whether the row would count, and whether it would be a miss; or their chances."""

    counts: Floats
    misses: Floats

    def select(self, rows: Indices) -> "Rates":
        return Rates(self.counts.take(rows, axis=1), self.misses.take(rows, axis=1))

    def under(self, actions: Indices) -> tuple[int, int]:
        return int(pick(self.counts, actions).sum()), int(pick(self.misses, actions).sum())


@frozen
class Charge:
    """`price × (miss − aim × count)`, in expectation."""

    price: float
    aim: float


def fewest_rows(tolerance: float, risk: float) -> int:
    """Tell how many rows without a miss it takes to show that a rate is within the tolerance."""
    return math.ceil(math.log(risk) / math.log1p(-tolerance))


def passing(counts: Floats, misses: Floats, tolerance: float, risk: float) -> Mask:
    """Tell which of these rules, from strict to lenient, the labels vouch for.

    The strictest count too few rows to pass, and a run of bad luck just after the start would end it all. So
    there are several starts, which share the risk; testing that reaches the next start adds up their shares.
    """
    passed, level, reached = np.zeros(len(counts), np.bool_), 0.0, 0
    chances, most = binomial_tail(misses, counts, tolerance), np.maximum.accumulate(counts)
    for rows, share in _starts(int(most[-1]), tolerance, risk):
        start = int(most.searchsorted(rows))
        level = share * risk + (level if reached >= start else 0)
        reached = start + int(np.append(chances[start:] > level, True).argmax())
        passed[start:reached] = True
    return passed


def _starts(available: int, tolerance: float, risk: float) -> list[tuple[int, float]]:
    """Give numbers of rows that count, each with its share of the risk. No miss is looked at."""
    fewest = fewest_rows(tolerance, risk)
    sizes = [min(_SPACING * fewest, max(fewest, available // 2))]
    while _SPACING * sizes[-1] <= available:
        sizes.append(_SPACING * sizes[-1])
    early = fewest_rows(tolerance, _EARLY_SHARE * risk)
    starts = [(early, _EARLY_SHARE)] if 3 * early <= 2 * sizes[0] else []
    shares = 0.5 ** np.arange(len(sizes))
    shares *= (1 - _EARLY_SHARE * len(starts)) / shares.sum()
    return starts + list(zip(sizes, shares.tolist(), strict=True))


def trusting_price(costs: ExpectedCosts, chances: Rates, tolerance: float) -> float:
    """Give what would keep the tolerance if the scores were right; 0 if nothing would."""
    use = dict(enumerate(chances.misses - tolerance * chances.counts))
    constraint = LinearConstraint(use, None, np.zeros(1))
    price = least_prices(costs.values, decide(costs), constraint, np.ones(1, np.bool_))[0]
    return rounded(float(np.nan_to_num(price)), 3)


class Ladder:
    """The rules in order of price, with what the labels say of each.

    Up to the `trusting` price the aim is the tolerance, which gives the cheapest rules if the scores are
    right. But no price at that aim turns away a row whose chance of a miss is below it, as overconfident
    scores need. So past that price only misses get dearer, and the aim falls towards 0.
    """

    def __init__(self, costs: ExpectedCosts, chances: Rates, seen: Rates, tolerance: float, trusting: float):
        self._costs, self._chances, self._seen = costs, chances, seen
        self._tolerance, self._trusting = tolerance, trusting
        free, slopes = decide(costs), chances.misses - tolerance * chances.counts
        gentle, actions = switches(costs.values, slopes, free, end=trusting)
        harsh, _ = switches(costs.values + trusting * slopes, chances.misses, actions, start=trusting)
        self._rungs = Stretches(gentle.then(harsh), free, np.zeros(len(free), np.intp), 1)
        self.counts, self.misses = self._rungs.totals(seen.counts), self._rungs.totals(seen.misses)

    def vouched(self, tolerance: float, risk: float, ties: float) -> Indices:
        """Give the rungs that pass, the most lenient first. So many rows as `ties` tell no more than one."""
        counts, misses = self.counts[::-1] / ties, self.misses[::-1] / ties
        return np.flatnonzero(passing(counts, misses, tolerance, risk)[::-1])

    def first_charge(self, rungs: Indices, least_price: float = 0) -> Charge | None:
        """Give the charge of the first of these rungs to reach this price, in the fewest digits that do."""
        for rung in rungs[self._rungs.highs[rungs] >= least_price].tolist():
            price = self._rungs.price(rung)
            if price <= self._trusting:
                aims = [self._tolerance]
            else:
                aims = [rounded(self._tolerance * self._trusting / price, digits) for digits in range(3, 14)]
            for charge in (Charge(price, aim) for aim in aims):
                if self.rung_of(charge) == rung:
                    return charge
        return None

    def rung_of(self, charge: Charge) -> int | None:
        """Give None if rounding has taken the charge off the ladder."""
        rung = int(self._rungs.lows.searchsorted(charge.price)) - 1 if charge.price else 0
        is_on_rung = self._seen.under(self.actions(charge)) == (self.counts[rung], self.misses[rung])
        return rung if is_on_rung else None

    def actions(self, charge: Charge) -> Indices:
        charges = charge.price * (self._chances.misses - charge.aim * self._chances.counts)
        return decide(ExpectedCosts(self._costs.values + charges, self._costs.scale + np.abs(charges)))
