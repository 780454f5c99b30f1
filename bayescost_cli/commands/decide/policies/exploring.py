"""`--explore`: a share of rows gets a random open action, so that every action's outcomes can be learnt."""

import secrets
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from bayescost_cli.commands.decide.policies.base import Obstacle, Policy
from bayescost_cli.core.arrays import Indices, first_true
from bayescost_cli.inputs.cases import Cases, Decided

# Or the draws would be those of any script with the same seed, such as the one that sampled the rows.
_OWN_STREAM = int.from_bytes(b"explore")


class Exploring(Policy):
    goes_in_order = True  # each row takes the next random number, so the block size does not matter

    def __init__(self, rule: Policy, share: float, seed: int | None) -> None:
        """The `rule` must decide each row alone."""
        self._rule = rule
        self._share = share
        self._seed = secrets.randbits(48) if seed is None else seed  # short enough for any JSON reader
        self._random = np.random.Generator(np.random.PCG64([self._seed, _OWN_STREAM]))

    def choose(self, cases: Cases) -> Decided:
        best, is_open = self._rule.choose(cases).actions, np.isfinite(cases.expected.values)
        choices, draws = is_open.sum(axis=0), self._random.random(len(cases))
        # Below the share, a draw is uniform again, so it also picks the action.
        drawn = first_true(is_open.cumsum(axis=0) * self._share > draws * choices)
        actions = np.where(draws < self._share, drawn, best)
        propensities = self._share / choices + (1 - self._share) * (actions == best)
        return Decided(replace(cases, propensities=propensities), actions)

    def obstacles(self, cases: Cases, actions: Indices, wanted: Indices) -> Iterable[Obstacle]:
        return self._rule.obstacles(cases, actions, wanted)

    def describe(self) -> dict[str, Any]:
        return self._rule.describe() | {"explore": {"share": self._share, "seed": self._seed}}
