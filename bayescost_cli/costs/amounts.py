"""The costs of a block of rows whose outcome is a number.

A row's outcomes are its classes. Two more come first, which have no chance: its label, and its mean.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, pick, total
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.formula.outcomes import OutcomeFormula
from bayescost_cli.rule.matrix import CostMatrix

LABEL, MEAN, FORESEEN = 0, 1, slice(2, None)

_BY_ROW = "averages", "known", "lowest", "shifts"
_CELLS_AT_ONCE = 1 << 15  # so that a formula's temporaries stay in the cache


@frozen(eq=False)
class Forecast:
    """What each row's outcome may be."""

    outcomes: Floats  # (action, outcome, row); one action stands for all if none changes the outcome
    chances: Floats  # (outcome, row), or (outcome, 1)
    has_spread: bool = True  # or else it is only a mean
    against: int | None = None  # the action whose outcome is taken as 0, where these are uplifts
    levels: Sequence[float] = ()  # of the quantiles that it was made from
    tails: Sequence["Forecast"] = ()  # what shorter or longer tails would add to it, and take away

    def beside(self, labels: Floats | None) -> "Forecast":
        """Put the label and the mean first. The mean stands in for a label that is NaN."""
        chances = np.broadcast_to(self.chances, self.outcomes.shape[1:])
        mean = total((self.outcomes * chances).swapaxes(0, 1))[:, None]
        label = mean if labels is None else np.where(np.isnan(labels), mean, labels)
        outcomes = np.concatenate([label, mean, self.outcomes], axis=1)
        return replace(self, outcomes=outcomes, chances=np.pad(chances, [(FORESEEN.start, 0), (0, 0)]))

    def select(self, rows: Mask) -> "Forecast":
        outcomes, chances = (each.compress(rows, axis=-1) for each in (self.outcomes, self.chances))
        return replace(self, outcomes=outcomes, chances=chances, tails=())

    def after(self, actions: Indices) -> Floats:
        """Give the (outcome, row) amounts that may follow each row's action."""
        if len(self.outcomes) == 1:
            return np.asarray(self.outcomes[0])
        return np.asarray(np.take_along_axis(self.outcomes, actions[None, None], axis=0)[0])


@frozen(kw_only=True)
class AmountCosts(CostMatrix):
    """Cells by (outcome, action, row) are too many to hold, so one pass keeps what is asked of them.

    `fixed` and `varying` have one class, for the actions whose cost does not depend on the outcome.
    """

    forecast: Forecast
    formulas: Sequence[OutcomeFormula]
    averages: Floats  # (action, row)
    known: Floats  # (action, LABEL or MEAN, row)
    lowest: Floats  # (outcome, row), among the open actions
    shifts: Floats  # (tail, action, row): what other tails would add to the averages

    @staticmethod
    def of(
        plain: CostMatrix,
        formulas: Sequence[OutcomeFormula],
        forecast: Forecast,
        refuse: Callable[[OutcomeFormula, Mask], None],
    ) -> "AmountCosts":
        """`refuse` is told in which (action, row) a formula has no value. Such cells are given as 0."""
        size, rows = forecast.outcomes.shape[1:]
        averages = plain.given(np.zeros(rows, np.intp))
        known = np.stack([averages, averages], axis=1)
        shifts = np.zeros((len(forecast.tails), *averages.shape))
        others = np.delete(plain.bar(averages), [a for each in formulas for a in each.actions], axis=0)
        lowest = np.tile(others.min(axis=0, initial=np.inf), (size, 1))
        for formula in formulas:
            undefined = np.zeros(averages.shape, np.bool_)
            for at, part, cells in _cells(formula, forecast):
                average = np.einsum("akr,kr->ar", cells, forecast.chances[:, part])
                if (is_nan := np.isnan(average)).any():
                    undefined[at, part] = is_nan
                    cells, average = np.nan_to_num(cells), np.nan_to_num(average)
                averages[at, part], known[at, :, part] = average, cells[:, : FORESEEN.start]
                if plain.allowed is not None:
                    cells = np.where(plain.allowed[at, None, part], cells, np.inf)
                least = cells.min(axis=0) if len(at) > 1 else cells[0]
                np.minimum(lowest[:, part], least, out=lowest[:, part])
            refuse(formula, undefined)
            for shift, tail in zip(shifts, forecast.tails, strict=True):
                for at, part, cells in _cells(formula, tail):
                    shift[at, part] = np.nan_to_num(np.einsum("akr,k->ar", cells, tail.chances[:, 0]))
        if forecast.against is not None:
            averages -= averages[forecast.against].copy()
        return AmountCosts(
            plain.fixed, plain.varying, plain.allowed,
            forecast=forecast, formulas=formulas,
            averages=averages, known=known, lowest=lowest, shifts=shifts,
        )  # fmt: skip

    @property
    def is_constant(self) -> bool:
        return False

    @cached_property
    def has_gains(self) -> bool:
        return bool((self.lowest < 0).any()) or self.forecast.against is not None

    @property
    def reads_truth(self) -> bool:
        return True

    @property
    def used_actions(self) -> list[int]:
        return sorted({*super().used_actions, *(a for each in self.formulas for a in each.actions.tolist())})

    def select(self, rows: Mask) -> "AmountCosts":
        sums = {name: vars(self)[name].compress(rows, axis=-1) for name in _BY_ROW}
        forecast, formulas = self.forecast.select(rows), [each.select(rows) for each in self.formulas]
        return replace(super().select(rows), forecast=forecast, formulas=formulas, **sums)

    def average(self, posteriors: Floats) -> Floats:
        """The posteriors are the forecast's own chances, or NaN where there is no forecast."""
        return np.where(np.isnan(posteriors[..., LABEL, :]), np.nan, self.averages)

    def magnitude(self, posteriors: Floats) -> Floats:
        """A bound does as well, and no cell gains more than the lowest."""
        gains = total(np.maximum(-self.lowest, 0) * self.forecast.chances)
        return np.asarray(np.abs(self.averages) + 2 * gains)

    def given(self, classes: Indices) -> Floats:
        """Only the label and the mean can be given."""
        return np.where(classes == MEAN, self.known[:, MEAN], self.known[:, LABEL])

    def realized(self, classes: Indices, actions: Indices) -> Floats:
        return pick(self.given(classes), actions)

    def taking(self, actions: Indices) -> Floats:
        outcomes = self.forecast.after(actions)
        result = np.broadcast_to(super().taking(actions), outcomes.shape).copy()
        for formula in self.formulas:
            if (is_its := np.isin(actions, formula.actions)).any():
                cells = formula.cells(outcomes, np.where(is_its, actions, formula.actions[0]))
                np.copyto(result, cells, where=is_its & ~np.isnan(cells))
        return result

    def turns_on_truth(self, actions: Indices) -> Mask:
        return np.isin(actions, [action for each in self.formulas for action in each.actions])

    def least(self, rows: int) -> Floats:
        return self.lowest


def _cells(formula: OutcomeFormula, forecast: Forecast) -> Iterator[tuple[Indices, slice, Floats]]:
    """Give all (action, outcome, row) cells in small pieces, each with its actions and its rows."""
    kinds, size, rows = forecast.outcomes.shape
    step = max(1, _CELLS_AT_ONCE // size)
    for start in range(0, rows, step):
        part = slice(start, start + step)
        outcomes, piece = np.ascontiguousarray(forecast.outcomes[..., part]), formula.select(part)
        count = max(1, _CELLS_AT_ONCE // outcomes[0].size)
        for first in range(0, len(formula.actions), count):
            at = formula.actions[first : first + count]
            cells = piece.cells(outcomes[at] if kinds > 1 else outcomes, at[:, None, None])
            yield at, part, np.broadcast_to(cells, (len(at), *outcomes.shape[1:]))
