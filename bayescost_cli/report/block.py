"""A block of decided rows, with what several topics need of it worked out once."""

from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, first_true, pick
from bayescost_cli.inputs.cases import Decided
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.rule import decide_as_if, most_probable


class Block(NamedTuple):
    posteriors: Floats
    costs: CostMatrix
    actions: Indices
    likeliest: Indices
    rivals: dict[str, Indices]  # the actions of the baselines that choose by row
    expected: Floats  # (action, row), finite also where barred: a past decision may have broken the bar
    least: Floats  # (class, row) or (class, 1)

    @staticmethod
    def of(decided: Decided, compared: Decided | None = None) -> "Block":
        cases, costs = decided.cases, decided.cases.costs
        likeliest = most_probable(cases.posteriors)
        rivals = {"most_probable": decide_as_if(likeliest, costs)}
        if compared:
            rivals["current"] = compared.actions
        return Block(
            cases.posteriors,
            costs,
            decided.actions,
            likeliest,
            rivals,
            cases.unbarred,
            costs.least(len(cases)),
        )

    def decided_by(self, other: Decided) -> "Block":
        """The same rows and costs under other scores. The baselines stay those of the first."""
        return self._replace(
            posteriors=other.cases.posteriors, actions=other.actions, expected=other.cases.unbarred
        )

    def select(self, rows: Mask) -> "Block":
        return Block(
            self.posteriors.compress(rows, axis=1),
            self.costs.select(rows),
            self.actions[rows],
            self.likeliest[rows],
            {name: actions[rows] for name, actions in self.rivals.items()},
            self.expected.compress(rows, axis=1),
            np.broadcast_to(self.least, self.posteriors.shape).compress(rows, axis=1),
        )

    def always(self, values: Floats) -> Floats:
        return constant_costs(self.costs, values)

    def mean(self, values: Floats) -> Floats:
        """Of (class, row) values under each row's posteriors."""
        result: Floats = np.einsum(
            "yr,yr->r", self.posteriors, np.broadcast_to(values, self.posteriors.shape)
        )
        return result


def constant_costs(costs: CostMatrix, values: Floats) -> Floats:
    """(action, row) values, where a barred row takes its first open action instead."""
    allowed = costs.allowed
    return values if allowed is None else np.where(allowed, values, pick(values, first_true(allowed)))
