"""The columns that `decide` appends to its input."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.commands.decide.binding import Binding
from bayescost_cli.commands.decide.why import FALLBACK
from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import Place, quoted
from bayescost_cli.inputs import output_columns as names
from bayescost_cli.inputs.cases import Decided
from bayescost_cli.inputs.output_columns import Extra
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.rule.rule import most_probable, runner_up
from bayescost_cli.tables import arrow


class AddedColumns:
    def __init__(self, binding: Binding) -> None:
        job, by_action = binding.job, binding.scorers[None].by_action
        costs, extras = job.costs, job.options.columns.add
        self._explores = explores = job.options.exploring.explore is not None
        if Extra.REASONS in extras:
            # A run without a model should not wait for this.
            from bayescost_cli.commands.decide.reasons import Reasons

            self._reasons = Reasons(binding, len(names.REASONS))
        suffixes = [f"_{action}" for action in costs.actions] if by_action else [""]
        self._extras = list(dict.fromkeys(extras))
        self._classes, self._actions = arrow.from_texts(costs.classes), arrow.from_texts(costs.actions)
        text, number = pa.string(), pa.float64()
        columns = {
            Extra.MARGIN: [(names.RUNNER_UP, text), (names.MARGIN, number)],
            Extra.COSTS: [(names.COST_OF + action, number) for action in costs.actions],
            Extra.POSTERIORS: [
                (names.POSTERIOR_OF + name + suffix, number) for name in costs.classes for suffix in suffixes
            ],
            Extra.MOST_PROBABLE: [(names.MOST_PROBABLE, text)],
            Extra.REALIZED: [(names.REALIZED_COST, number)],
            Extra.REASONS: [(name, text) for name in names.REASONS],
            Extra.WHY: [(names.WHY, text)],
        }
        chosen = [column for extra in self._extras for column in columns[extra]]
        chosen += [(names.PROPENSITY, number)] if explores else []
        self.schema = pa.schema([(names.DECISION, text), (names.EXPECTED_COST, number), *chosen])
        fallback = _fallback(binding)
        self._of_bad_rows = {} if fallback is None else {names.DECISION: fallback, names.WHY: FALLBACK}

    def of(self, decided: Decided, rows: Rows) -> list[pa.Array]:
        """A value for every row of the batch: null, or the fallback, where it is not good."""
        (cases, actions), good = decided, rows.good
        arrays = [_names(self._actions, actions), _numbers(cases.expected.of(actions))]
        arrays += [array for extra in self._extras for array in self._extra(extra, decided, rows)]
        if self._explores:
            assert cases.propensities is not None
            arrays.append(_numbers(cases.propensities))
        if good is None:
            return arrays
        spread = zip(self.schema.names, (arrow.spread(array, good) for array in arrays), strict=True)
        fills = self._of_bad_rows
        return [
            pc.coalesce(each.cast(pa.string()), arrow.scalar(fills[name])) if name in fills else each
            for name, each in spread
        ]

    def _extra(self, extra: Extra, decided: Decided, rows: Rows) -> Iterator[pa.Array]:
        cases, actions = decided
        match extra:
            case Extra.MARGIN:
                second, margin = runner_up(cases.expected, actions)
                yield _names(self._actions, second, np.isfinite(margin))
                yield _numbers(margin)
            case Extra.COSTS:
                yield from map(_numbers, cases.expected.values)
            case Extra.POSTERIORS:
                by_action = cases.posteriors[None] if cases.by_action is None else cases.by_action
                yield from (_numbers(line) for lines in by_action.swapaxes(0, 1) for line in lines)
            case Extra.MOST_PROBABLE:
                yield _names(self._classes, most_probable(cases.posteriors))
            case Extra.REALIZED:
                assert cases.labels is not None
                costs = cases.costs.realized(np.maximum(cases.labels, 0), actions)
                yield _numbers(np.where(cases.labels < 0, np.nan, costs))
            case Extra.REASONS:
                yield from self._reasons.of(rows, decided)
            case Extra.WHY:
                assert cases.why is not None
                yield _names(arrow.from_texts(cases.why.names), cases.why.positions)


def _fallback(binding: Binding) -> str | None:
    costs, name = binding.job.costs, binding.job.options.bad_rows.fallback
    if name is None:
        return None
    action = costs.grid.actions.index(name, Place("--fallback"))
    for constraint in (each for each in costs.constraints.values() if each.hard):
        cells = binding.costs.compiled.terms[constraint.name].value
        by_formula = *cells.actions_by_formula.values(), *cells.by_outcome.values()
        if cells.fixed[:, action].any() or any(action in actions for actions in by_formula):
            problem = f"the hard bound counts {quoted(costs.actions[action])}, so --fallback could break it"
            raise constraint.error(problem, "choose a fallback that it does not count")
    return costs.actions[action]


def _names(texts: pa.Array, indices: Indices, valid: Mask | None = None) -> pa.Array:
    codes = arrow.from_numpy(indices.astype(np.int32), valid)
    return pa.DictionaryArray.from_arrays(codes, texts, safe=False)


def _numbers(values: Floats) -> pa.Array:
    is_finite = np.isfinite(values)
    return arrow.from_numpy(values, None if is_finite.all() else is_finite)
