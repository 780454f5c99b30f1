"""A cost that is known only afterwards. A rule that reads it is told the outcome, and claims the saving."""

from collections.abc import Callable
from dataclasses import dataclass
from math import lgamma, log
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import quoted
from bayescost_cli.inputs.doubts.doubt import Check, Doubt, Evidence

DOUBT = Doubt(
    "costs",
    {
        "A column in the costs is 0 or empty on every row of one class and not on the others', and the rule "
        "would decide by it": "Use what is known beforehand, or make the amount the outcome: `truth: number`"
    },
)

_FALSE_ALARMS = 1e-5


@dataclass(frozen=True)
class GivenAway(Check):
    doubt = DOUBT

    column: str
    classes: tuple[str, ...]

    def marks(self, values: Floats, labels: Indices, swayed: Callable[[], Mask]) -> tuple[Any, ...]:
        """`swayed` gives the rows that a 0 would decide otherwise. Most batches clear the column unasked."""
        is_set = np.abs(values) > 0
        is_cleared = self._by_class(labels, is_set).all()
        return labels, is_set, False if is_cleared else swayed() & is_set

    def add(self, seen: Any, *marks: Any) -> Any:
        labels, is_set, is_swayed = marks
        return seen + np.array([self._by_class(labels, rows) for rows in (True, is_set, is_swayed)])

    def _by_class(self, labels: Indices, rows: Mask | bool) -> Indices:
        return np.bincount(labels[rows & (labels >= 0)], minlength=len(self.classes))

    def weigh(self, seen: Indices, rows: int, is_whole: bool) -> Evidence | None:
        labelled, are_set, swayed = seen
        blank = int((labelled * (are_set == 0)).argmax())
        total, filled = int(labelled.sum()), int(are_set.sum())
        others = total - int(labelled[blank])
        if not is_whole or are_set[blank] or not swayed.any() or filled < others / 2:
            return None
        # The chance that the filled cells would all miss that class by accident.
        if _log_draws(others, filled) - _log_draws(total, filled) > log(_FALSE_ALARMS):
            return None
        return Evidence(
            f"the costs read {quoted(self.column)}, which gives the outcome away: it is 0 or empty in all "
            f"{labelled[blank]:,} rows of {quoted(self.classes[blank])}, and set in {filled:,} of the "
            f"{others:,} others",
            "if it is known only afterwards, use an estimate made beforehand, or make it the outcome with "
            "truth: number",
        )


def _log_draws(among: int, drawn: int) -> float:
    return lgamma(among + 1) - lgamma(among - drawn + 1)
