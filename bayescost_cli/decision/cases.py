"""Rows that are ready to be decided, and the ways in which one run decides them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bayescost_cli.decision.arrays import Floats, Indices, Mask
from bayescost_cli.decision.matrix import CostMatrix
from bayescost_cli.decision.rule import ExpectedCosts


@dataclass(frozen=True)
class Cases:
    """The good rows of a block, under one set of scores and one of costs."""

    posteriors: Floats  # (class, row)
    costs: CostMatrix
    expected: ExpectedCosts
    weights: Floats | None = None
    labels: Indices | None = None  # negative for an unlabelled row
    hidden: Mask | None = None  # rows that are unlabelled because of their action
    recorded: Mapping[str, Indices] = field(default_factory=dict)  # the actions in a column, by its flag
    groups: Indices | None = None
    group_names: Sequence[str] = ("",)

    def __len__(self) -> int:
        return len(self.expected.values[0])


class Scenario(NamedTuple):
    """Names one way to decide the rows: a policy, on some scores, under some costs."""

    policy: Literal["rule", "unconstrained", "decided", "compare"] = "rule"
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
