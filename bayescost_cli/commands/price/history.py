"""The rows that prices are made from, held to be decided again at any prices, and what they stand for."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from statistics import median

import numpy as np

from bayescost_cli.commands.decide.binding import BatchCases, Binding
from bayescost_cli.commands.decide.policies import policy_of
from bayescost_cli.commands.decide.policies.priced import charged
from bayescost_cli.commands.price.pools import Pools
from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.core.errors import Warn, counted, listed, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.cases import Cases
from bayescost_cli.optimize.constraints.linear import holds
from bayescost_cli.optimize.usage import taken
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.rule import ExpectedCosts, decide

_FEW_ROWS = 20  # for a price of their own


@frozen
class Usage:
    """By pool: a constraint's expected sum in one run or period, or its mean."""

    values: Floats
    is_kept: Mask


class History:
    def __init__(self, binding: Binding, runs: float) -> None:
        self.pools = {name: Pools(reader, runs) for name, reader in binding.constraints.items()}
        self.blocks: list[Cases] = []

    def add(self, reading: BatchCases) -> None:
        if len(cases := reading.cases):
            self.blocks.append(replace(cases, posteriors=np.empty(0)))
            for name, pools in self.pools.items():
                pools.add(reading.rows, cases.uses[name])

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def column(self, of: Callable[[Cases], np.ndarray | None], otherwise: float) -> np.ndarray:
        parts = ((of(cases), len(cases)) for cases in self.blocks)
        return np.concatenate([np.full(rows, otherwise) if part is None else part for part, rows in parts])

    @cached_property
    def labels(self) -> Indices:
        return self.column(lambda cases: cases.labels, -1)

    @cached_property
    def weights(self) -> Floats:
        return self.column(lambda cases: cases.weights, 1.0)

    @cached_property
    def realized(self) -> Floats:
        return self.by_labels(lambda cases: cases.costs)

    def by_labels(self, of: Callable[[Cases], CostMatrix]) -> Floats:
        """Give what a matrix comes to for each labelled row, as (action, row)."""
        parts = []
        for cases in self.blocks:
            assert cases.labels is not None
            matrix = of(cases)
            parts.append(matrix.given(cases.labels.clip(0, len(matrix.fixed) - 1))[:, cases.labels >= 0])
        return np.concatenate(parts, axis=1)

    def priced(self, file: CostFile, pooled: bool = False) -> Iterator[Cases]:
        """Give the blocks at the file's prices, as one long run with the bounds of all.

        If `pooled`, the constraints without a price are those of an average run or period.
        """
        prices = {name: self.pools[name].prices_in(each) for name, each in file.constraints.items()}
        for block, cases in enumerate(self.blocks):
            uses = {}
            for name, by_pool in prices.items():
                pools, use = self.pools[name], cases.uses[name]
                if pooled and by_pool is None:
                    use = pools.pooled(use, block)
                else:
                    use = replace(use, bounds=use.bounds * pools.runs)
                uses[name] = replace(use, prices=None if by_pool is None else by_pool[pools.of_rows[block]])
            yield replace(cases, uses=uses)

    def charged(self, file: CostFile) -> ExpectedCosts:
        blocks = [charged(cases, file.constraints) for cases in self.priced(file)]
        values, scale = zip(*((each.values, each.scale) for each in blocks), strict=True)
        return ExpectedCosts(np.concatenate(values, axis=1), np.concatenate(scale, axis=1))

    def at_prices(self, file: CostFile) -> Indices:
        """Give each row's action by the prices alone, whether or not a bound is hard."""
        return decide(self.charged(file))

    def decided(self, file: CostFile) -> Indices:
        """Give each row's action, as `decide` would give it."""
        policy = policy_of(file)
        if policy.needs_all_rows:
            for cases in self.priced(file):
                policy.gather(cases)
            policy.settle()
        return np.concatenate([policy.choose(cases).actions for cases in self.priced(file)])

    def cost(self, actions: Indices) -> float:
        parts = zip(self.blocks, self._by_block(actions), strict=True)
        costs = np.concatenate([pick(cases.expected.values, own) for cases, own in parts])
        return float(costs @ self.weights)

    def usage(self, file: CostFile, name: str, actions: Indices) -> Usage:
        constraint, pools = file.constraints[name], self.pools[name]
        sums = np.zeros((4, len(pools.names)))
        for cases, own, numbers in zip(self.blocks, self._by_block(actions), pools.of_rows, strict=True):
            use, weights = cases.uses[name], 1 if cases.weights is None else cases.weights
            excess = taken(use.beyond(), own)
            terms = taken(use.value, own), taken(use.among or {}, own), excess, np.abs(excess)
            sums += [np.bincount(numbers, weights * each, len(pools.names)) for each in terms]
        value, among, excess, size = sums / pools.repeats
        sign, due = 1 if constraint.is_at_most else -1, 0 if constraint.is_mean else pools.bounds
        with np.errstate(invalid="ignore"):
            values = value / among if constraint.is_mean else value
        return Usage(values, holds(sign * excess, sign * due, 2 * size))

    def _by_block(self, actions: Indices) -> list[Indices]:
        return np.split(actions, np.cumsum([len(cases) for cases in self.blocks[:-1]], dtype=np.intp))


def assumptions(file: CostFile, history: History, runs: float) -> str:
    sums = [history.pools[name] for name, each in file.constraints.items() if not each.is_mean]
    spans = list(dict.fromkeys(_periods(pools) for pools in sums if pools.time_keys))
    if any(not pools.time_keys for pools in sums):
        noun = "run" if runs == 1 else "runs"
        spans.append(f"{runs:,.10g} {noun if runs >= 1 else 'of a run'} (--runs)")
    taken = f", taken as {' and as '.join(spans)}" if spans else ", taken to be like later ones"
    return counted(len(history), "row") + taken


def _periods(pools: Pools) -> str:
    noun = str(pools.time_keys[0].period) if len(pools.time_keys) == 1 else "period"
    return counted(len(pools.periods), noun)


def advise(file: CostFile, history: History, runs: float, warn: Warn) -> None:
    for name, each in file.constraints.items():
        pools, subject = history.pools[name], f"the constraint {quoted(name)}"
        if pools.time_keys and not each.is_mean:
            _advise_on_periods(subject, pools, runs, warn)
        if pools.keys and np.median(pools.sizes) < _FEW_ROWS:
            warn(
                f"most groups of {subject} have fewer than {_FEW_ROWS} rows, so their prices fit these very "
                "rows and say little of later ones"
            )
    hard = [name for name, each in file.constraints.items() if each.hard]
    if hard and any(each.confidence is not None for each in file.constraints.values()):
        warn(f"the guarantee covers no row to which the hard bound of {listed(hard)} closes an action")


def _advise_on_periods(subject: str, pools: Pools, runs: float, warn: Warn) -> None:
    if runs < 1:
        warn(
            f"--runs does not apply to {subject}, whose periods are counted instead and taken as whole; "
            "if the rows are a sample of each, say with --weight how many each stands for"
        )
    usual, ends = median(pools.periods.values()), dict.fromkeys([min(pools.periods), max(pools.periods)])
    if short := [period for period in ends if pools.periods[period] < usual / 2]:
        warn(
            f"{subject} counts {listed(short)} as whole, with under half the usual rows; "
            "leave out a period that is cut short, or the price suits quieter ones than you have"
        )
