"""What a policy is, and the two that need nothing but the block at hand."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.inputs.cases import Cases, Decided
from bayescost_cli.rule.rule import decide

Obstacle = tuple[str, Mask]
"""A reason as `--add why` spells it, and the rows that it holds for."""


class InfeasibleError(BayescostError):
    """No assignment keeps the limits and constraints."""


class Policy(ABC):
    needs_all_rows = False  # then every block goes to `gather`, and `settle` follows, before any `choose`
    goes_in_order = False  # then `choose` gets the blocks in input order, in one thread

    def gather(self, cases: Cases) -> None:
        raise NotImplementedError

    def settle(self) -> None:
        """This may raise InfeasibleError."""
        raise NotImplementedError

    @abstractmethod
    def choose(self, cases: Cases) -> Decided: ...

    def obstacles(self, cases: Cases, actions: Indices, wanted: Indices) -> Iterable[Obstacle]:
        """Tell what kept the rows of the block that it chose last from the `wanted` actions.

        A row gets the first reason that holds for it, or else the last.
        """
        return ()

    def describe(self) -> dict[str, Any]:
        """Its keys of the report's `Setting`, once every row is decided."""
        return {}

    def prices(self, constraint: str) -> Mapping[str, float] | None:
        """Give those of a constraint that it solved, by the groups that bind."""
        return None


class BayesRule(Policy):
    def choose(self, cases: Cases) -> Decided:
        return Decided(cases, decide(cases.expected))


class Recorded(Policy):
    """The decisions in the column that a flag names."""

    def __init__(self, flag: str) -> None:
        self._flag = flag

    def choose(self, cases: Cases) -> Decided:
        return Decided(cases, cases.recorded[self._flag])


class Planned(Policy):
    """Settles every row's action at once, and then hands each block its share."""

    needs_all_rows = goes_in_order = True
    actions: Indices
    _dealt = 0

    def choose(self, cases: Cases) -> Decided:
        start, self._dealt = self._dealt, self._dealt + len(cases)
        if self._dealt > len(self.actions):
            raise BayescostError("the input changed while it was read")
        return Decided(cases, self.actions[start : self._dealt])
