"""The sums of each constraint. `v` is a row's value, times `a`, its `among`, which for a sum is 1."""

from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.inputs.cases import Decisions, unexplored, written
from bayescost_cli.optimize.usage import Use, taken
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import DecidedRows
from bayescost_cli.report.tally import Keyed, Over, Sums, Tally, sums_over
from bayescost_cli.rule.matrix import CostMatrix


def _if_equal(ours: Floats, theirs: Floats) -> Floats:
    return np.where(np.isclose(ours, theirs, 1e-9, 0), ours, np.nan)


# A constraint's sums by --by are under "use/NAME" and "use_seen/NAME". By its own groups, they are under
# those words in the table "constraint/NAME", with each group's bound and the runs that it was in.
KINDS = "use", "use_seen"
SUMS = {
    **sums_over(Over.ALL_ROWS, "constraint", "use", "use_actions", "use_unexplored", "bound", "runs"),
    **sums_over(Over.ALL_ROWS, "shared_bound", runs=_if_equal),
    **sums_over(Over.ALL_ROWS, "valued_actions"),  # above 0 for those under which `v` may not be 0
    **sums_over(Over.LABELLED_ROWS, "use_seen"),
}


class Expected(NamedTuple):
    """The last axis of "use"."""

    value: Floats  # Σ w v
    among: Floats  # Σ w a
    size: Floats  # Σ w |v|
    squares: Floats  # Σ (w × the linear form)²


class Seen(NamedTuple):
    """The last axis of "use_seen", over the labelled rows."""

    value: Floats
    among: Floats
    value_squares: Floats  # Σ (w v)²
    products: Floats  # Σ w² v a
    among_squares: Floats
    rows: Floats  # those that count
    hidden: Floats  # those that would count, had their action not hidden the label


def count(tally: Tally, rows: DecidedRows) -> None:
    decided, rule = written(rows.decisions), unexplored(rows.decisions)
    for name, use in decided.cases.uses.items():
        for kind, sums in sums_of(name, rows.decisions, rows.add).items():
            tally.by_group[f"{kind}/{name}"] = sums
        actions = np.arange(len(rows.expected))
        if use.terms.value.reads_truth:
            tally.overall[f"use_actions/{name}"] = np.isin(actions, _actions(use)).astype(np.float64)
        tally.overall[f"valued_actions/{name}"] = np.isin(actions, list(use.value)).astype(np.float64)
        if rule is not decided:
            tally.overall[f"use_unexplored/{name}"] = _expected(use, rule.actions, rows.add.overall())[0]


def shared_bounds(table: Keyed) -> Floats:
    """Gives each group's bound where every run had the same one, and otherwise NaN."""
    return table.sums.get("shared_bound", table.sums["bound"] / table.sums["runs"])


def counted_sums(name: str, tally: Tally) -> Sums:
    """Gives what `sums_of` would give for one group of all the rows that were counted."""
    found = {kind: tally.by_group.get(f"{kind}/{name}") for kind in KINDS}
    return {kind: sums.sum(axis=0, keepdims=True) for kind, sums in found.items() if sums is not None}


def sums_of(name: str, decisions: Decisions, add: Adder) -> Sums:
    cases, actions = written(decisions)
    use = cases.uses[name]
    sums = {"use": _expected(use, actions, add)}
    if cases.labels is not None:
        sums["use_seen"] = _seen(use, actions, cases.labels, cases.hidden, add)
    return sums


def _expected(use: Use, actions: Indices, add: Adder) -> Floats:
    value = taken(use.value, actions)
    among = None if use.among is None else taken(use.among, actions)
    linear = value if among is None else value - use.terms.bound * among
    sums = add.total(value), add.total(among), add.total(np.abs(value)), add.total(linear**2, power=2)
    return np.stack(sums, axis=-1)


def _seen(use: Use, actions: Indices, labels: Indices, hidden: np.ndarray | None, add: Adder) -> Floats:
    is_labelled = labels >= 0

    def realized(matrix: CostMatrix) -> Floats:
        return matrix.realized(labels.clip(0, len(matrix.fixed) - 1), actions) * is_labelled

    value = realized(use.terms.value)
    among = is_labelled.astype(np.float64) if use.terms.among is None else realized(use.terms.among)
    counted = add.unweighted().total((among > 0).astype(np.float64))
    unseen = np.zeros_like(counted)
    if hidden is not None:
        unseen = add.unweighted().total((hidden & np.isin(actions, _actions(use))).astype(np.float64))
    squares = (add.total(product, power=2) for product in (value * value, value * among, among * among))
    return np.stack([add.total(value), add.total(among), *squares, counted, unseen], axis=-1)


def _actions(use: Use) -> list[int]:
    return [*use.value, *(use.among or ())]
