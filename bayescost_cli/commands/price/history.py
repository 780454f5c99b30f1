"""The rows that prices are made from, held so that they can be decided again at any prices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayescost_cli.commands.decide.binding import Binding
from bayescost_cli.commands.decide.policies.priced import charged
from bayescost_cli.commands.decide.policies.rule import policy_of
from bayescost_cli.commands.decide.variants import Reading
from bayescost_cli.commands.price.pools import Pools
from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.cases import Cases
from bayescost_cli.optimize.constraints.linear import holds
from bayescost_cli.optimize.usage import taken
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.rule import ExpectedCosts, decide


@dataclass(frozen=True)
class Usage:
    """By pool: a constraint's expected sum in one run or period, or its mean."""

    values: Floats
    is_kept: Mask


class History:
    def __init__(self, binding: Binding, runs: float) -> None:
        self.pools = {name: Pools(reader, runs) for name, reader in binding.constraints.items()}
        self.blocks: list[Cases] = []

    def add(self, reading: Reading) -> None:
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

    def by_labels(self, of: Callable[[Cases], CostMatrix]) -> Floats:
        """What a matrix comes to for each labelled row, as (action, row)."""
        parts = []
        for cases in self.blocks:
            assert cases.labels is not None
            matrix = of(cases)
            parts.append(matrix.given(cases.labels.clip(0, len(matrix.fixed) - 1))[:, cases.labels >= 0])
        return np.concatenate(parts, axis=1)

    def priced(self, file: CostFile, pooled: bool = False) -> Iterator[Cases]:
        """At the file's prices, as one long run with the bounds of all.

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
        """Each row's action by the prices alone, whether or not a bound is hard."""
        return decide(self.charged(file))

    def decided(self, file: CostFile) -> Indices:
        """Each row's action, as `decide` would give it."""
        policy = policy_of(file)
        if policy.needs_all_rows:
            for cases in self.priced(file):
                policy.gather(cases)
            policy.settle()
        return np.concatenate([policy.choose(cases).actions for cases in self.priced(file)])

    def cost(self, actions: Indices) -> float:
        parts = zip(self.blocks, self._by_block(actions), strict=True)
        return float(
            np.concatenate([pick(cases.expected.values, own) for cases, own in parts]) @ self.weights
        )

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
