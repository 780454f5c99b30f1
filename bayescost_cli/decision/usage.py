"""What each row would use of a constraint, under each action."""

from dataclasses import dataclass

from bayescost_cli.decision.arrays import Floats, Mask
from bayescost_cli.decision.matrix import CostMatrix


@dataclass(frozen=True)
class Terms:
    """A constraint's formulas on a block. A matrix that does not depend on the truth has one class only."""

    value: CostMatrix  # of a mean, already times `among`
    among: CostMatrix | None  # None for a sum
    bound: Floats  # (row,), or of no dimension where it reads no column

    def select(self, rows: Mask) -> "Terms":
        among = None if self.among is None else self.among.select(rows)
        return Terms(self.value.select(rows), among, self.bound[rows] if self.bound.ndim else self.bound)
