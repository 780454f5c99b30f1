"""The constraints' keys of the JSON report."""

from typing import Literal, TypedDict


class Measured(TypedDict):
    """A constraint's sum or mean over some rows."""

    expected: float | None
    realized: float | None
    interval: tuple[float, float] | None  # of `realized`
    among: float | None  # the expected weight that a mean is over


class GroupPrice(TypedDict):
    price: float | None


class GroupFigures(Measured, GroupPrice):
    bound: float | None
    met: bool | None


class _Facts(TypedDict):
    kind: Literal["sum", "mean"]
    side: Literal["at_most", "at_least"]
    is_share: bool
    per: list[str]
    kept_by: Literal["solving", "price", "hard", "nothing"]
    confidence: float | None
    met: bool | None
    price: float | None
    group_count: int | None
    binding: int | None  # the groups whose price is above 0


class ConstraintFacts(_Facts):
    groups: dict[str, GroupPrice] | None


class ConstraintFigures(Measured, _Facts):
    bound: float | None  # where every group has the same
    exploring: float | None  # what --explore adds to `expected`
    groups: dict[str, GroupFigures] | None


class Gap(TypedDict):
    gap: float | None


class ConstraintsCost(Gap):
    changed: int
    total: float | None
