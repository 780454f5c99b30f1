"""Why there is no solution. Constraints are named by their positions in the list that was given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bayescost_cli.core.arrays import Floats, Indices

MOST_GROUPS = 50_000  # that the plain actions overrun, over all constraints but the one with the most groups


@dataclass
class InfeasibleError(Exception):
    """`group` of `constraint` cannot be met together with the rest of the `conflict`."""

    constraint: int
    group: int
    conflict: Mapping[int, Indices]  # the groups involved, by constraint; it includes the one above
    least: float | None  # that the group's sum can be made; None where only split rows met the constraints
    given: list[Floats] = field(default_factory=list, repr=False)  # the bounds that `least` keeps


@dataclass
class TooManyGroupsError(Exception):
    """Besides those of the constraint with the most groups, `groups` are overrun: over `MOST_GROUPS`."""

    constraints: list[int]
    groups: int
