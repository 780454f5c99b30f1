"""Signs that a feature no longer arrives as it did in training. The model would decide on, unaware."""

import math
from dataclasses import dataclass

from bayescost_cli.core.digits import percent
from bayescost_cli.core.errors import quoted
from bayescost_cli.core.texts import loose_key, text_key
from bayescost_cli.models.features import Feature

_GAPS_WITHOUT_A_RECORD = 0.5  # the plausible shares for a model file that does not describe its training rows
_UNSEEN_WITHOUT_A_RECORD = 0.1
_SLACK = 0.02
_FALSE_ALARMS = 1e-3


@dataclass(frozen=True)
class Gaps:
    """Sees how many cells are gaps."""

    column: str
    in_training: float | None
    plausible: float

    @staticmethod
    def of(feature: Feature) -> "Gaps":
        if (known := feature.training) is None:
            return Gaps(feature.name, None, _GAPS_WITHOUT_A_RECORD)
        return Gaps(feature.name, known.gaps, _plausible(known.gaps, known.rows))

    def warning(self, seen: int, rows: int) -> str | None:
        if not _is_beyond(seen, rows, self.plausible):
            return None
        before = "" if self.in_training is None else f", against {percent(self.in_training)} in training"
        return f"in {seen:,} of {rows:,} rows, the feature {quoted(self.column)} has no value{before}"


@dataclass(frozen=True)
class Unseen:
    """Sees how many cells hold a category that the model does not know."""

    column: str
    plausible: float

    @staticmethod
    def of(feature: Feature) -> "Unseen":
        """New categories come about as often as a training row had one to itself (Good and Turing)."""
        known = feature.training
        return Unseen(
            feature.name, _plausible(known.novel, known.rows) if known else _UNSEEN_WITHOUT_A_RECORD
        )

    def warning(self, seen: int, rows: int) -> str | None:
        if not _is_beyond(seen, rows, self.plausible):
            return None
        return (
            f"in {seen:,} of {rows:,} rows, {quoted(self.column)} holds a category that the model never saw"
        )


@dataclass(frozen=True, order=True)
class Example:
    text: str
    category: str

    def __add__(self, other: "Example") -> "Example":
        return min(self, other)


@dataclass(frozen=True)
class Respelt:
    """Sees a code that is taken for a category only because both are the same number."""

    column: str

    def warning(self, seen: Example, rows: int) -> str | None:
        return (
            f"{quoted(self.column)} holds {quoted(seen.text)}, which the model never saw; "
            f"it is read as the category {quoted(seen.category)}"
        )


def is_respelt(text: str, category: str) -> bool:
    if text == category or text_key(text.replace(",", ".")) == text_key(category.replace(",", ".")):
        return False
    return loose_key(text) == loose_key(category)


def _plausible(share: float, rows: int) -> float:
    """Twice the odds of training, and a little more. Few training rows rule out less."""
    share = (share * rows + 1) / (rows + 2)
    return 1 - (1 - 2 * share / (1 + share)) * (1 - _SLACK)


def _is_beyond(seen: int, rows: int, plausible: float) -> bool:
    """By Chernoff's bound on the chance of so many, were their true share the plausible one."""
    if seen <= plausible * rows:
        return False
    counts = (seen, plausible * rows), (rows - seen, (1 - plausible) * rows)
    return sum(count * math.log(count / due) for count, due in counts if count) > -math.log(_FALSE_ALARMS)
