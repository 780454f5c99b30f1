"""From a block of decided rows to its tally. `w` is a row's weight, and 1 without weights."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices, Mask, first_true, pick
from bayescost_cli.decision.cases import Cases, Decided, Decisions, Scenario, written
from bayescost_cli.decision.matrix import CostMatrix
from bayescost_cli.decision.posteriors import log
from bayescost_cli.decision.rule import decide_as_if, most_probable
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.tally import Sums, Tally

MOST_EXPECTED_CELLS = 10_000

BIN_WIDTH = 0.125
BINS = 192
"""Bin i holds the log-odds from `(i − BINS/2) × BIN_WIDTH`; the outer two also hold all that lies beyond."""


def count(decisions: Decisions, uncounted: Mapping[str, int], with_bins: bool) -> Tally:
    """`uncounted` says how many rows of the block are not among the decisions, by the reason."""
    taken, compared = written(decisions), decisions.get(Scenario("compare"))
    tally = _count_taken(*taken, compared.actions if compared else None, with_bins)
    tally.overall |= {name: np.array(float(rows)) for name, rows in uncounted.items()}
    steps = [decided for name, decided in decisions.items() if name.step is not None]
    tally.overall["sweep"] = np.array([_regret(taken.actions, best) for best in steps])
    if unconstrained := decisions.get(Scenario("unconstrained")):
        tally.overall["limits"] = _regret(taken.actions, unconstrained)
    return tally


def _count_taken(cases: Cases, actions: Indices, current: Indices | None, with_bins: bool) -> Tally:
    tally = Tally({name: position for position, name in enumerate(cases.group_names)})
    add = Adder(len(cases), cases.weights, cases.groups, len(cases.group_names))
    costs = cases.costs
    likeliest = most_probable(cases.posteriors)
    rivals = {"most_probable": decide_as_if(likeliest, costs)}
    if current is not None:
        rivals["current"] = current
    expected = cases.expected.values if costs.allowed is None else costs.average(cases.posteriors)
    block = _Block(cases.posteriors, costs, actions, likeliest, rivals, expected, costs.least(len(cases)))

    _count_expected(tally, block, add)
    if with_bins and len(block.posteriors) == 2:
        bins = _bins(block)
        tally.overall["bins_expected"] = add.overall().by(bins, BINS, block.always(block.expected))[0]
        tally.overall["bins_weight"] = add.overall().by(bins, BINS)[0]
    if cases.hidden is not None:
        tally.by_group["hidden_rows"] = add.unweighted().total(cases.hidden.astype(np.float64))
    if (labels := cases.labels) is not None:
        if not (labelled := labels >= 0).all():
            block, add, labels = block.select(labelled), add.select(labelled), labels[labelled]
        _count_realized(tally, block, labels, add)
        tally.by_group["excess"] = _excess(block, labels, add)
        if with_bins:
            tally.overall |= _labelled_bins(block, labels, add.overall())
    return tally


def _regret(taken: Indices, best: Decided | None) -> Floats:
    """How many rows were not given their `best` action, and what that loses by its expected costs."""
    if best is None:
        return np.full(2, np.nan)
    differs, values, weights = (
        np.flatnonzero(taken != best.actions),
        best.cases.expected.values,
        best.cases.weights,
    )
    losses = values[taken[differs], differs] - values[best.actions[differs], differs]
    return np.array([len(differs), losses.sum() if weights is None else losses @ weights[differs]])


@dataclass(frozen=True)
class _Block:
    posteriors: Floats
    costs: CostMatrix
    actions: Indices
    likeliest: Indices
    rivals: dict[str, Indices]  # the actions of the baselines that choose by row
    expected: Floats  # (action, row), finite also where barred: a past decision may have broken the bar
    least: Floats  # (class, row) or (class, 1)

    def select(self, rows: Mask) -> "_Block":
        return _Block(
            self.posteriors.compress(rows, axis=1),
            self.costs.select(rows),
            self.actions[rows],
            self.likeliest[rows],
            {name: actions[rows] for name, actions in self.rivals.items()},
            self.expected.compress(rows, axis=1),
            np.broadcast_to(self.least, self.posteriors.shape).compress(rows, axis=1),
        )

    def always(self, values: Floats) -> Floats:
        """(action, row) values, where a barred row takes its first open action instead."""
        allowed = self.costs.allowed
        return values if allowed is None else np.where(allowed, values, pick(values, first_true(allowed)))

    def mean(self, values: Floats) -> Floats:
        """Of (class, row) values under each row's posteriors."""
        result: Floats = np.einsum(
            "yr,yr->r", self.posteriors, np.broadcast_to(values, self.posteriors.shape)
        )
        return result


def _count_expected(tally: Tally, block: _Block, add: Adder) -> None:
    classes, actions = block.costs.fixed.shape
    outcomes = block.costs.taking(block.actions)
    chosen = pick(block.expected, block.actions)
    tally.by_group |= {
        "decisions": add.unweighted().by(block.actions, actions),
        "weight": add.total(),
        "expected": add.total(chosen),
        "expected_variance": add.total(block.mean(np.square(outcomes - chosen)), power=2),
        "expected_constant": add.total(block.always(block.expected)),
        "expected_perfect": add.total(block.mean(block.least)),
        **{
            f"expected_{name}": add.total(pick(block.expected, rival)) for name, rival in block.rivals.items()
        },
    }
    tally.overall["gains"] = np.array(float(block.costs.has_gains))
    if classes * actions <= MOST_EXPECTED_CELLS:
        tally.overall |= _expected_cells(block, add.overall())


def _expected_cells(block: _Block, add: Adder) -> Sums:
    weights = add.by(block.actions, len(block.expected), block.posteriors)[0]
    costs = weights * block.costs.fixed
    for (truth, action), values in block.costs.varying.items():
        costs[truth, action] = add.total(block.posteriors[truth] * values * (block.actions == action))[0]
    return {"cells_expected_weight": weights, "cells_expected_cost": costs}


def _count_realized(tally: Tally, block: _Block, labels: Indices, add: Adder) -> None:
    classes, actions = block.costs.fixed.shape
    cells = block.costs.given(labels)
    cost = pick(cells, block.actions)
    baselines = {name: pick(cells, rival) for name, rival in block.rivals.items()}
    baselines |= {"constant": block.always(cells), "perfect": block.costs.bar(cells).min(axis=0)}
    tally.by_group |= {
        "labelled_by_action": add.unweighted().by(block.actions, actions),
        "labelled_by_class": add.unweighted().by(labels, classes),
        "labelled_weight_powers": np.stack([add.total(None, power) for power in (1, 2, 3)], axis=-1),
        "class_weight": add.by(labels, classes),
        "class_cost": add.by(labels, classes, cost),
        "realized": add.moments(cost),
        **{f"realized_{name}": add.total(values) for name, values in baselines.items()},
        **{f"saving_{name}": add.moments(values - cost) for name, values in baselines.items()},
    }
    add, cell = add.overall(), labels * actions + block.actions
    for name, adder, values in (("rows", add.unweighted(), None), ("weight", add, None), ("cost", add, cost)):
        tally.overall[f"cells_{name}"] = adder.by(cell, classes * actions, values).reshape(classes, actions)


def _excess(block: _Block, labels: Indices, add: Adder) -> Floats:
    """The cost beyond perfect foresight: what it came to, and its mean and variance by the posteriors."""
    excess = block.costs.taking(block.actions) - block.least
    mean = block.mean(excess)
    variance = block.mean(np.square(excess - mean))
    return np.stack([add.total(pick(excess, labels)), add.total(mean), add.total(variance, power=2)], axis=-1)


def _claim(block: _Block) -> Floats:
    """The posterior that the plots follow: the second class's, or with more classes the largest."""
    claim: Floats = block.posteriors[1] if len(block.posteriors) == 2 else block.posteriors.max(axis=0)
    return claim


def _bins(block: _Block) -> Indices:
    claim = np.minimum(_claim(block), 1)
    return np.clip(log(claim / (1 - claim)) / BIN_WIDTH + BINS // 2, 0, BINS - 1).astype(np.intp)


def _labelled_bins(block: _Block, labels: Indices, add: Adder) -> Sums:
    bins, is_binary = _bins(block), len(block.posteriors) == 2
    came_true = (labels == (1 if is_binary else block.likeliest)).astype(np.float64)
    sums = {
        "bins_labelled_rows": add.unweighted().by(bins, BINS)[0],
        "bins_labelled_weight": add.by(bins, BINS)[0],
        "bins_claimed": add.by(bins, BINS, _claim(block))[0],
        "bins_came_true": add.by(bins, BINS, came_true)[0],
    }
    if is_binary:
        sums["bins_realized"] = add.by(bins, BINS, block.always(block.costs.given(labels)))[0]
    return sums
