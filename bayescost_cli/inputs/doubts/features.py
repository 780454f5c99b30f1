"""A feature that no longer arrives as it did in training. The model would decide on, unaware."""

from typing import Any

from bayescost_cli.core.arrays import Indices
from bayescost_cli.core.digits import percent
from bayescost_cli.core.errors import quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.tails import binomial_tail
from bayescost_cli.inputs.doubts.doubt import Check, Doubt, Evidence

DOUBT = Doubt(
    "features",
    "A model's feature is mostly empty, of unseen categories or far outside its training range, where it "
    "seldom was. Times, years and counters may run on. Milder changes are drift",
)

_FEWEST_ODD_ROWS = 10
_SLACK = 0.01
_FALSE_ALARMS = 1e-5
_LONG_TABLE = 1_000_000


@frozen
class OddCells(Check):
    """Most cells of a feature are of a kind that few were in training."""

    doubt = DOUBT

    column: str
    oddity: str
    usual: float  # the share of such cells in training
    training_rows: int

    def weigh(self, seen: Indices, rows: int, is_whole: bool) -> Evidence | None:
        odd = int(seen[0])
        if odd <= (0.5 + self.usual) * rows:
            return None
        if not is_whole and rows < max(1000, self.usual * _LONG_TABLE):  # a sorted table has them together
            return None
        # Twice the odds of training are plausible, and a little more. Few training rows rule out less.
        share = (self.usual * self.training_rows + 0.5) / (self.training_rows + 1)
        if binomial_tail(rows - odd, rows, (1 - 2 * share / (1 + share)) * (1 - _SLACK)) > _FALSE_ALARMS:
            return None
        return Evidence(
            f"in {odd:,} of {rows:,} rows, the feature {quoted(self.column)} {self.oddity}, against "
            f"{percent(self.usual)} in training",
            "check how that column is exported; if it has changed for good, fit the model again",
        )


@frozen
class Unknown(Check):
    """A model file of the first release does not say how many such cells are usual, so this only warns."""

    column: str

    def weigh(self, seen: Indices, rows: int, is_whole: bool) -> Evidence | None:
        message = f"the feature {quoted(self.column)} has no value that the model knows"
        is_odd = seen[0] > max(rows / 2, _FEWEST_ODD_ROWS)
        return Evidence(f"in {seen[0]:,} of {rows:,} rows, {message}") if is_odd else None


@frozen
class Respelt(Check):
    """A code is taken for a category only because both are the same number, as `07` and `7` are."""

    takes_whole_blocks = True
    column: str

    def add(self, seen: Any, pair: tuple[str, str]) -> Any:
        return min(seen or pair, pair)

    def weigh(self, seen: tuple[str, str], rows: int, is_whole: bool) -> Evidence:
        text, category = map(quoted, seen)
        new = f"{quoted(self.column)} holds {text}, which the model never saw"
        return Evidence(f"{new}; it is read as the category {category}")
