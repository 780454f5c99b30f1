"""A cost that is known only afterwards. A rule that reads it is told the outcome, and claims the saving."""

from collections.abc import Iterator
from math import lgamma, log
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, any_of
from bayescost_cli.core.errors import quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.formula.tree import ByText, Column
from bayescost_cli.inputs.costs import CostReader
from bayescost_cli.inputs.doubts.doubt import Check, Doubt, Evidence
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.rule.rule import expected_costs
from bayescost_cli.tables import arrow

DOUBT = Doubt(
    "costs",
    "A column in the costs is 0 or empty on every row of one class and not on the others', and the rule "
    "would decide by it",
    "The costs read the `--label` column",
)

_FALSE_ALARMS = 1e-5


def reads_the_label(costs: CostReader, label: int | None) -> Evidence | None:
    for read, formula in costs.compiled.reads.items():
        if costs.columns[read.name] == label:
            message = f"{quoted(formula.text)} reads the label, which is not known when a row is decided"
            return Evidence(message, "write truth for the outcome, or a cost for each class", formula.place)
    return None


def show_columns(costs: CostReader, rows: Rows, labels: Indices, posteriors: Floats) -> None:
    """Count each class's rows: all, those in which a column is set, and those that it decides."""
    classes = costs.compiled.file.classes

    def by_class(among: Mask | bool) -> Indices:
        return np.bincount(labels[among & (labels >= 0)], minlength=len(classes))

    for column, is_set in _columns(costs, rows):
        is_cleared = by_class(is_set).all()  # as usual, and then nothing need be decided again
        is_swayed = False if is_cleared else is_set & _swayed(costs, rows, column, posteriors)
        rows.show(GivenAway(rows.names[column], classes), *map(by_class, (True, is_set, is_swayed)))


def _swayed(costs: CostReader, rows: Rows, column: int, posteriors: Floats) -> Mask | bool:
    """Under a bound, rows compete by what an action saves, even if the cheapest stays the same."""
    file, params = costs.compiled.file, costs.compiled.params
    terms = (term for constraint in file.constraints.values() for term in constraint.terms)
    if any(costs.columns[read.name] == column for read in params.reads_of(terms)):
        return True
    both = (costs.read(each) for each in (rows.trial(), rows.emptied(column)))
    with_it, without = (expected_costs(posteriors, matrix).values for matrix in both)
    if file.limits or file.constraints:
        return any_of(~np.isclose(with_it - with_it.min(axis=0), without - without.min(axis=0)))
    return np.asarray(with_it.argmin(axis=0) != without.argmin(axis=0))


def _columns(costs: CostReader, rows: Rows) -> Iterator[tuple[int, Mask]]:
    kinds = {(costs.columns[read.name], type(read)): None for read in costs.compiled.reads}
    for column, kind in kinds:
        if kind is Column:
            yield column, np.abs(rows.amounts(column)) > 0
        elif kind is ByText and (column, Column) not in kinds:
            yield column, arrow.byte_lengths(rows.text(column)) > 0


@frozen
class GivenAway(Check):
    doubt = DOUBT
    takes_whole_blocks = True  # an empty cell may have made its row bad

    column: str
    classes: tuple[str, ...]

    def add(self, seen: Any, *counts: Any) -> Any:
        return seen + np.array(counts)

    def weigh(self, seen: Indices, rows: int, is_whole: bool) -> Evidence | None:
        labelled, are_set, swayed = seen
        blank = int((labelled * (are_set == 0)).argmax())
        full = int((are_set * (2 * are_set >= labelled)).argmax())
        if are_set[blank] or not swayed[full] or 2 * are_set[full] < labelled[full]:
            return None
        # The chance that the filled cells would all miss that class by accident.
        filled, others = int(are_set[full]), int(labelled[full])
        log_chance = _log_draws(others, filled) - _log_draws(others + int(labelled[blank]), filled)
        if log_chance > log(_FALSE_ALARMS):
            return None
        return Evidence(
            f"the costs read {quoted(self.column)}, which gives the outcome away: it is 0 or empty in all "
            f"{labelled[blank]:,} rows of {quoted(self.classes[blank])}, and set in {filled:,} of the "
            f"{others:,} rows of {quoted(self.classes[full])}",
            "if it is known only afterwards, use an estimate made beforehand, or make it the outcome with "
            "truth: number",
        )


def _log_draws(among: int, drawn: int) -> float:
    return lgamma(among + 1) - lgamma(among - drawn + 1)
