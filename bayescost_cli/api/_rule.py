"""`decide` for one row at a time: the same readers and the same rule, bound once for each set of keys."""

import math
import warnings
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from bayescost_cli.api._calls import BayescostWarning, CallError, kind_of
from bayescost_cli.api._jobs import Request
from bayescost_cli.commands.decide.added_columns import AddedColumns
from bayescost_cli.commands.decide.policies import policy_of
from bayescost_cli.commands.decide.run import bound
from bayescost_cli.commands.decide.scenarios import Scenarios
from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.core.listener import Listener
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.cases import Decided, written
from bayescost_cli.inputs.doubts.doubt import Scales, Shown
from bayescost_cli.inputs.output_columns import output_shape
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.tables.io.frame import LoneRow, RowBatch, frame_of_row

_MOST_SETS_OF_KEYS = 256
_DEEPEST_KEYS = 100


class RowDecider:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._bound: dict[Hashable, _BoundRule] = {}
        self._key_order: list[Any] = []  # of the last row that an estimator took
        file = request.job.costs
        CompiledCosts(file)  # so that a service with a broken formula fails as it starts
        if lack := _need_of_other_rows(file):
            raise BayescostError(f"a Rule sees one row at a time, but {lack[0]}", Place(file.source), lack[1])

    def __call__(self, row: Mapping[Any, Any]) -> dict[str, Any]:
        """Give `decision`, `expected_cost` and the columns of `add`."""
        if not isinstance(row, dict):
            if not hasattr(row, "keys") or hasattr(row, "columns"):
                raise CallError(f"a row must be a mapping from columns to values, not {kind_of(row)}")
            row = dict(row)
        if estimator := self._request.estimator:
            if estimator.goes_by_position and self._key_order not in ([], list(row)):
                message = "the estimator reads its features by position, but the keys' order has changed"
                raise BayescostError(message, hint="give them in its order, or fit it on a frame with names")
            scores, self._key_order = estimator.of(frame_of_row(row), 1), list(row)
            row = row | {name: column[0] for name, column in scores.items()}
        keys = _keys(row)
        return (self._bound.get(keys) or self._bind(row, keys)).decide(row)

    def _bind(self, row: Mapping[Any, Any], keys: Hashable) -> "_BoundRule":
        source, listener = LoneRow(row, self._request.job.options.reading), Listener()
        rule = _BoundRule(self._request, source, listener)
        for message in listener.warnings:
            warnings.warn(message, BayescostWarning, stacklevel=3)
        kept = self._bound if len(self._bound) < _MOST_SETS_OF_KEYS else {}
        self._bound = kept | {keys: rule}  # a new dict, as another thread may be reading the old one
        return rule

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_bound": {}}


def _need_of_other_rows(file: CostFile) -> tuple[str, str] | None:
    if any(each.hard for each in file.constraints.values()):
        return "hard counts what earlier rows have used", "use api.decide with state=FILE"
    if policy_of(file).needs_all_rows:
        return "a bound without a price is shared out among the rows", "give it a price with api.price"
    if file.priors.estimate:
        return "estimated priors come from all the rows", "write each class's share under priors.deploy"
    return None


def _keys(row: Mapping[Any, Any], depth: int = 0) -> Hashable:
    """List a row's keys as its header would, with those of the mappings inside it."""
    if depth > _DEEPEST_KEYS:
        raise BayescostError(f"the row is nested deeper than the limit of {_DEEPEST_KEYS}")
    return tuple([(str(k), _keys(v, depth + 1)) if isinstance(v, dict) else str(k) for k, v in row.items()])


class _BoundRule:
    """Nothing in it changes once it is made."""

    def __init__(self, request: Request, source: LoneRow, listener: Listener) -> None:
        options, actions = request.job.options, request.job.costs.actions
        with bound(request.job, source, listener) as (self._binding, table):
            self._source, self._layout = source, table.layouts[0]
        self._scenarios = Scenarios(self._binding)
        self._added = AddedColumns(self._binding)
        self._columns = output_shape([self._layout], self._added.schema, options.columns).added.names
        self._names = request.names()
        self._actions = [self._names.get(self._columns[0], {}).get(action, action) for action in actions]

    def decide(self, row: Mapping[Any, Any]) -> dict[str, Any]:
        rows, binding = Rows(RowBatch(self._layout, row), self._layout.columns), self._binding
        with np.errstate(all="ignore"):
            if self._source.was_read:  # such as to see whether a vector is read by position
                binding = binding.for_other_rows(self._source.holding(row))
            batch = binding.read(rows)
            if rows.bad is not None:
                raise next(rows.errors())
            decided = written(self._scenarios.decide(batch))
            if any(check.doubt for check in rows.shown):
                scales = Scales(binding.job.options.trust)
                scales.add(Shown(1, rows.shown))
                scales.weigh()
            if len(self._columns) > 2:
                return self._with_extras(decided, rows)
        # The usual two columns need not go through Arrow.
        action, (decision, expected_cost) = decided.actions.item(), self._columns
        cost = decided.cases.expected.values.item(action, 0)
        return {decision: self._actions[action], expected_cost: cost if math.isfinite(cost) else None}

    def _with_extras(self, decided: Decided, rows: Rows) -> dict[str, Any]:
        cells = zip(self._columns, (array[0].as_py() for array in self._added.of(decided, rows)), strict=True)
        return {column: self._names.get(column, {}).get(cell, cell) for column, cell in cells}
