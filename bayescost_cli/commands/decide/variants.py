"""One batch's good rows under each scores and costs that the run's scenarios need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.inputs.cases import Cases, Scenario
from bayescost_cli.inputs.costs import CostReader
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.optimize.usage import Terms
from bayescost_cli.rule.matrix import CostMatrix

Variant = tuple[str | None, int | None]
"""A scenario's challenger and step: whose scores, under which costs."""


@dataclass(frozen=True)
class Reading:
    """One batch, read."""

    rows: Rows
    variants: Mapping[Variant, Cases | None]  # None where a what-if leaves a good row's costs undefined

    @property
    def cases(self) -> Cases:
        return self.cases_by(None)

    def cases_by(self, challenger: str | None) -> Cases:
        """Under the cost file's own costs."""
        cases = self.variants[challenger, None]
        assert cases is not None
        return cases

    def cases_of(self, scenario: Scenario) -> Cases | None:
        return self.variants[scenario.challenger, scenario.step]


class Costing(NamedTuple):
    """What one cost file's formulas come to on a batch."""

    matrix: CostMatrix
    terms: Mapping[str, Terms]

    @staticmethod
    def read(reader: CostReader, rows: Rows, taken: Sequence[Indices] = ()) -> "Costing":
        return Costing(reader.read(rows, taken), reader.terms(rows, taken))

    def of(self, good: Mask | None) -> "Costing":
        if good is None:
            return self
        return Costing(self.matrix.select(good), {name: t.select(good) for name, t in self.terms.items()})


def what_if(reader: CostReader, rows: Rows) -> Costing | None:
    """Of the good rows. None if these costs would make one of them bad: a what-if drops no row."""
    trial, good = rows.trial(), rows.good
    costing = Costing.read(reader, trial)
    return None if trial.bad is not None and (good is None or (trial.bad & good).any()) else costing.of(good)
