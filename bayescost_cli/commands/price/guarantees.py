"""The price of a constraint that has a `confidence`, and the refusals in words."""

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import count, takewhile
from typing import cast

import numpy as np

from bayescost_cli.commands.price.history import History
from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.digits import number, percent
from bayescost_cli.core.errors import BayescostError, counted, quoted
from bayescost_cli.core.tails import binomial_tail
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.optimize.prices.guarantee import Charge, Ladder, Rates, fewest_rows, trusting_price
from bayescost_cli.optimize.prices.path import rounded
from bayescost_cli.optimize.usage import ByAction
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.rule import ExpectedCosts

_OTHER_TOLERANCES = 0.25, 0.5, 1, 1.5, 2  # times the one that was asked for
_MOST_LABELS = 10**9


class Guarantee:
    """A miss is a yes under `at_most`, and a no under `at_least`."""

    def __init__(self, constraint: Constraint, history: History, risk: float, ties: float) -> None:
        """`risk` is each pool's chance of being wrong, and `ties` rows count as one."""
        self._ties = ties
        self.constraint, self.risk, self._history = constraint, risk, history
        self.pools = pools = history.pools[constraint.name]
        self._labelled = np.flatnonzero(history.labels >= 0)
        owners = np.concatenate(pools.of_rows)[self._labelled]
        ends = np.bincount(owners, minlength=len(pools.names)).cumsum()
        self._rows = np.split(owners.argsort(kind="stable"), ends[:-1])  # among the labelled, by pool
        self.bounds = pools.bound_range[0 if constraint.is_at_most else 1]
        if not ((self.bounds > 0) & (self.bounds < 1)).all():
            problem = "a guarantee needs a bound above 0% and below 100%"
            raise constraint.error(problem, "no number of labels can show that a miss never happens")
        uses = [cases.uses[constraint.name] for cases in history.blocks]
        actions = len(history.blocks[0].expected.values)
        among = np.concatenate([_dense(use.among or {}, actions, use.rows) for use in uses], axis=1)
        values = np.concatenate([_dense(use.value, actions, use.rows) for use in uses], axis=1)
        self.chances = self._rates(among, values)
        values = history.by_labels(lambda cases: cases.uses[constraint.name].terms.value)
        among = history.by_labels(lambda cases: cast(CostMatrix, cases.uses[constraint.name].terms.among))
        self.seen = self._rates(among, values)
        self.selects = bool(np.ptp(self.chances.counts, axis=0).any())  # the action settles which rows count
        self._trusting: float | None = None

    def priced(self, file: CostFile, overshoot: float | None) -> Constraint:
        """Find the most lenient price that the labels vouch for, given the file's other prices.

        With an `overshoot`, a price that they still vouch for stays, and another rises by that share or more.
        """
        current = file.constraints[self.constraint.name]
        before, charges = self.pools.prices_in(current), []
        assert before is not None
        for pool, ladder in enumerate(self._ladders(file)):
            tolerance = self._turned(self.bounds[pool])
            rungs = ladder.vouched(tolerance, self.risk, self._ties)
            charge: Charge | None = None
            if overshoot is not None:
                kept = Charge(before[pool], tolerance if current.aim is None else self._turned(current.aim))
                is_vouched = ladder.rung_of(kept) in rungs.tolist()
                charge = kept if is_vouched else ladder.first_charge(rungs, kept.price * (1 + overshoot))
            if not (charge := charge or ladder.first_charge(rungs)):
                raise self._refusal(pool, ladder)
            charges.append(charge)
        prices = np.array([each.price for each in charges])
        aims = {
            self._turned(each.aim)
            for each, bound in zip(charges, self.bounds, strict=True)
            if each.price and self.selects and each.aim != self._turned(bound)
        }
        price = self.pools.price_from(prices, otherwise=float(prices.max()))
        return replace(current, price=price, aim=aims.pop() if aims else None)

    def evidence(self, actions: Indices) -> list[tuple[int, int]]:
        """Count, by pool, the labelled rows that count under these actions, and the misses among them."""
        return [self.seen.select(rows).under(actions[self._labelled[rows]]) for rows in self._rows]

    def is_vouched_for(self, actions: Indices) -> bool:
        return all(
            binomial_tail(misses / self._ties, counts / self._ties, self._turned(bound)) <= self.risk
            for (counts, misses), bound in zip(self.evidence(actions), self.bounds, strict=True)
        )

    def offers(self, file: CostFile) -> Iterator[tuple[float, Indices | None]]:
        """Give bounds around its one pool's, each with the labelled rows' actions if they vouch for it."""
        ladder, asked = next(self._ladders(file)), self._turned(self.bounds[0])
        for tolerance in (rounded(asked * times, 10) for times in _OTHER_TOLERANCES if asked * times < 1):
            charge = ladder.first_charge(ladder.vouched(tolerance, self.risk, self._ties))
            yield self._turned(tolerance), ladder.actions(charge) if charge else None

    def rate(self, counts: float, misses: float) -> float:
        """Give the rate as the constraint states it: of misses, or of their opposite."""
        return self._turned(misses / counts)

    def _ladders(self, file: CostFile) -> Iterator[Ladder]:
        others = {name: each for name, each in file.constraints.items() if name != self.constraint.name}
        charged = self._history.charged(replace(file, constraints=others))
        for rows, bound in zip(self._rows, self.bounds, strict=True):
            own, tolerance = self._labelled[rows], self._turned(bound)
            costs = ExpectedCosts(charged.values.take(own, axis=1), charged.scale.take(own, axis=1))
            chances = self.chances.select(own)
            if self._trusting is None:
                # A file has one aim for all its groups, and without a trusting price that is always 0.
                has_one_bound = not self.pools.keys and np.array_equal(*self.pools.bound_range)
                can_aim = self.selects and has_one_bound
                self._trusting = trusting_price(costs, chances, tolerance) if can_aim else 0.0
            yield Ladder(costs, chances, self.seen.select(rows), tolerance, self._trusting)

    def _refusal(self, pool: int, ladder: Ladder) -> BayescostError:
        tolerance = self._turned(self.bounds[pool])
        most, labels = int(ladder.counts.max()), len(self._rows[pool])
        claim = f"{self.constraint.side} {as_percent(self.bounds[pool])}"
        claim += f" in {quoted(self.pools.names[pool])}" if self.pools.keys else ""
        nearest = None if self.pools.keys or not most else self._tightest(ladder, tolerance)
        loosen = "loosen the bound" + ("" if nearest is None else f" to about {as_percent(nearest)}")
        if most < (fewest := math.ceil(self._ties * fewest_rows(tolerance, self.risk))):
            some = f"{most:,} of the " if most < labels else ""
            why = f"{some}{counted(labels, 'labelled row')} would count, and it takes {fewest:,}"
            why += " even if none of them goes against it"
            if some and most:
                why += f", so about {rounded(labels * fewest / most, 2):,.0f} labels or more"
        else:
            counts, misses = (each[ladder.counts >= fewest] for each in (ladder.counts, ladder.misses))
            best = int(binomial_tail(misses, counts, tolerance).argmin())
            if misses[best] >= tolerance * counts[best]:
                best = int((misses / counts).argmin())
            rate = percent(self.rate(counts[best], misses[best]))
            why = f"at best the rate is {rate} of {counted(int(counts[best]), 'labelled row')}"
            if (times := self._times_as_many(counts[best], misses[best], tolerance)) is None:
                hint = f"{loosen}, or use scores that tell the classes apart better"
                return self.constraint.error(f"{claim} cannot be guaranteed: {why}", hint)
            why += f", which may be luck; at that rate it would take about {rounded(times * labels, 2):,.0f} "
            why += f"labels in place of {labels:,}"
        problem = f"there are too few labels to guarantee {claim}: {why}"
        return self.constraint.error(problem, f"label more rows, or {loosen}")

    def _tightest(self, ladder: Ladder, tolerance: float) -> float | None:
        """Find about the nearest bound that the labels vouch for."""
        for looser in takewhile(lambda t: t < 1, (rounded(tolerance * 1.1**step, 2) for step in count(1))):
            if len(ladder.vouched(looser, self.risk, self._ties)):
                return self._turned(looser)
        return None

    def _times_as_many(self, counts: float, misses: float, tolerance: float) -> float | None:
        """Find by what factor the labels must grow for this rate to pass at a later start's share of risk."""
        times = 1.5
        while misses < tolerance * counts and times * counts < _MOST_LABELS:
            more = times / self._ties
            if binomial_tail(int(more * misses), int(more * counts), tolerance) <= self.risk / 4:
                return times
            times *= 1.1
        return None

    def _turned(self, share: float) -> float:
        """Turn the constraint's rate into that of misses, or back, in decimal so that 90% gives 10%."""
        return float(share if self.constraint.is_at_most else 1 - Decimal(repr(float(share))))

    def _rates(self, among: Floats, values: Floats) -> Rates:
        return Rates(among, values if self.constraint.is_at_most else among - values)


def guarantees_of(file: CostFile, history: History, ties: float) -> list[Guarantee]:
    """They share the risk, so that all hold together with the confidence that each states."""
    asked = [(each, each.confidence) for each in file.constraints.values() if each.confidence is not None]
    return [
        Guarantee(each, history, (1 - confidence) / len(asked) / len(history.pools[each.name].names), ties)
        for each, confidence in asked
    ]


def as_percent(share: float) -> str:
    return f"{number(100 * share)}%"


def _dense(values: ByAction, actions: int, rows: int) -> Floats:
    whole = np.zeros((actions, rows))
    for action, column in values.items():
        whole[action] = column
    return whole
