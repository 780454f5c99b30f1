"""A block of decided rows, with what several topics need of it worked out once."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, first_true, pick
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.amounts import MEAN, AmountCosts
from bayescost_cli.inputs.cases import Decided, Decisions, Scenario, written
from bayescost_cli.inputs.formulas import FormulaColumns
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.report.adder import Adder
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.rule import decide_as_if, most_probable

if TYPE_CHECKING:
    from bayescost_cli.models.features import Feature


class Inputs(NamedTuple):
    """What the block's cases were made from."""

    rows: Rows
    weights: Floats | None  # of its good rows
    features: tuple["Feature", ...]
    costs: FormulaColumns | None  # only where the report may be kept as a reference, or has one


class Extras(NamedTuple):
    """Which of the sums that not every run needs are counted."""

    details: bool = True  # the brief report of rows without labels does without
    bins: bool = False  # for the plots and drift
    priors: bool = True  # to reweight the baselines to the deploy priors


@frozen
class DecidedRows:
    decisions: Decisions  # every scenario's, and always for the whole block
    add: Adder
    posteriors: Floats
    costs: CostMatrix
    actions: Indices
    likeliest: Indices
    rivals: dict[str, Indices]  # the actions of the baselines that choose by row
    expected: Floats  # (action, row), finite also where barred: a past decision may have broken the bar
    least: Floats  # (class, row) or (class, 1)
    extras: Extras
    inputs: Inputs | None

    @staticmethod
    def of(decisions: Decisions, extras: Extras, inputs: Inputs | None) -> "DecidedRows":
        cases, actions = written(decisions)
        is_amount = isinstance(cases.costs, AmountCosts)
        likeliest = np.full(len(cases), MEAN) if is_amount else most_probable(cases.posteriors)
        rivals = {"most_probable": decide_as_if(likeliest, cases.costs)}
        if compared := decisions.get(Scenario("compare")):
            rivals["current"] = compared.actions
        return DecidedRows(
            decisions,
            Adder(len(cases), cases.weights, cases.groups, len(cases.group_names), cases.buckets),
            cases.posteriors,
            cases.costs,
            actions,
            likeliest,
            rivals,
            cases.unbarred,
            cases.costs.least(len(cases)),
            extras,
            inputs,
        )

    def decided_by(self, other: Decided) -> "DecidedRows":
        """The same rows under other scores. The baselines stay those of the first."""
        cases, costs = other.cases, other.cases.costs
        least = self.least if costs is self.costs else costs.least(len(cases))
        return replace(
            self,
            posteriors=cases.posteriors,
            costs=costs,
            least=least,
            actions=other.actions,
            expected=cases.unbarred,
        )

    @property
    def has_classes(self) -> bool:
        """Where the outcome is a number, the matrix has one row, and every label is 0."""
        return len(self.costs.fixed) > 1

    def labelled(self) -> "LabelledRows | None":
        """The rows that have a label, or None if the run has no labels."""
        if (labels := written(self.decisions).cases.labels) is None:
            return None
        if (kept := labels >= 0).all():
            return LabelledRows(**vars(self), labels=labels)
        fewer = replace(
            self,
            add=self.add.select(kept),
            posteriors=self.posteriors.compress(kept, axis=1),
            costs=self.costs.select(kept),
            actions=self.actions[kept],
            likeliest=self.likeliest[kept],
            rivals={name: actions[kept] for name, actions in self.rivals.items()},
            expected=self.expected.compress(kept, axis=1),
            least=np.broadcast_to(self.least, self.posteriors.shape).compress(kept, axis=1),
        )
        return LabelledRows(**vars(fewer), labels=labels[kept])

    def always(self, values: Floats) -> Floats:
        return constant_costs(self.costs, values)

    def mean(self, values: Floats) -> Floats:
        """Averages (class, row) values under each row's posteriors."""
        values = np.broadcast_to(values, self.posteriors.shape)
        result: Floats = np.einsum("yr,yr->r", self.posteriors, values)
        return result


@frozen
class LabelledRows(DecidedRows):
    labels: Indices

    @cached_property
    def realized(self) -> Floats:
        """What each action would have cost, as (action, row)."""
        return self.costs.given(self.labels)

    @cached_property
    def paid(self) -> Floats:
        return pick(self.realized, self.actions)


def constant_costs(costs: CostMatrix, values: Floats) -> Floats:
    """(action, row) values, where a barred row takes its first open action instead."""
    allowed = costs.allowed
    return values if allowed is None else np.where(allowed, values, pick(values, first_true(allowed)))


def regret(taken: Indices, best: Decided | None) -> Floats:
    """How many rows were not given their `best` action, and what that loses by its expected costs."""
    if best is None:
        return np.full(2, np.nan)
    differs = np.flatnonzero(taken != best.actions)
    values, weights = best.cases.expected.values, best.cases.weights
    losses = values[taken[differs], differs] - values[best.actions[differs], differs]
    return np.array([len(differs), losses.sum() if weights is None else losses @ weights[differs]])
