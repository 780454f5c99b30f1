"""Rows that are ready to be decided, and the ways in which one run decides them."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Literal, NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.optimize.usage import Grouping, Use
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.rule import ExpectedCosts


@frozen
class Cases:
    """The good rows of a block, under one set of scores and one of costs."""

    posteriors: Floats  # (class, row); until `under` picks one, (action, class, row) where they differ
    costs: CostMatrix
    expected: ExpectedCosts
    weights: Floats | None = None
    labels: Indices | None = None  # negative for an unlabelled row
    hidden: Mask | None = None  # rows that are unlabelled because of their action
    recorded: Mapping[str, Indices] = field(default_factory=dict)  # the actions in a column, by its flag
    groups: Indices | None = None
    group_names: Sequence[str] = ("",)
    buckets: Indices | None = None  # (way, row), for each way in which rows may belong together
    mature: Mask | None = None  # rows that are old enough to have a label; None if all are
    propensities: Floats | None = None  # each row's chance of the action that it got
    uses: Mapping[str, Use] = field(default_factory=dict)  # of each constraint
    observed: Sequence[int] | None = None  # the actions that show the outcome, if not all do
    unscored: Sequence[int] = ()  # the classes that the scorer does not know
    by_action: Floats | None = None  # the (action, class, row) posteriors, after `under`
    why: Grouping | None = None  # what kept each row from its cheapest action, once it is decided

    def __len__(self) -> int:
        return len(self.expected.values[0])

    def under(self, actions: Indices) -> "Cases":
        """With the posteriors of the outcome after these actions."""
        if self.posteriors.ndim == 2:
            return self
        chosen = np.take_along_axis(self.posteriors, actions[None, None], axis=0)[0]
        return replace(self, posteriors=chosen, by_action=self.posteriors)

    @property
    def unbarred(self) -> Floats:
        """The expected costs, finite also where barred: a past decision may have broken the bar."""
        if self.costs.allowed is None:
            return self.expected.values
        return self.costs.average(self.posteriors if self.by_action is None else self.by_action)


class Scenario(NamedTuple):
    """Names one way to decide the rows: a policy, on some scores, under some costs."""

    policy: Literal["rule", "unpriced", "unconstrained", "explored", "decided", "compare"] = "rule"
    challenger: str | None = None  # whose scores, if not the job's own
    step: int | None = None  # which value of the sweep, if not the cost file's own


class Decided(NamedTuple):
    cases: Cases
    actions: Indices


Decisions = Mapping[Scenario, Decided | None]
"""A block under each scenario, the written one first. None where a what-if cannot decide these rows."""


def written(decisions: Decisions) -> Decided:
    decided = next(iter(decisions.values()))
    assert decided is not None
    return decided


def contender(decisions: Decisions, challenger: str | None, step: int | None) -> Decided | None:
    """One side of a contest. Prices suit only the scores that they were made for, so no side pays any."""
    unpriced = Scenario("unpriced", challenger, step)
    return decisions[unpriced if unpriced in decisions else Scenario("rule", challenger, step)]


def unexplored(decisions: Decisions) -> Decided:
    """The written decisions, but for those that were drawn at random."""
    return (Scenario("explored") in decisions and decisions[Scenario()]) or written(decisions)
