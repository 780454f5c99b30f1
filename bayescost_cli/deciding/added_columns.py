"""The columns that `decide` appends to its input."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.costs.file import CostFile
from bayescost_cli.decision.arrays import Floats, Indices, Mask
from bayescost_cli.decision.rule import most_probable, runner_up
from bayescost_cli.errors import BayescostError, Place, listed
from bayescost_cli.job.options import ColumnOptions, Extra
from bayescost_cli.report.counting import Cases
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Layout
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.writer import Shape


def output_shape(layouts: Sequence[Layout], added: pa.Schema, options: ColumnOptions) -> Shape:
    """Refuses an added column whose name the input already uses."""
    columns, kept = layouts[0].columns, kept_columns(Header(layouts[0].columns), options)
    added = pa.schema([field.with_name(options.prefix + field.name) for field in added])
    header = Header(columns if kept is None else [columns[column] for column in kept])
    if clashes := [header.columns[found[0]] for name in added.names if (found := header.matches(name))]:
        hint = "pass --prefix new_ to rename the added columns, or choose the input's with --keep"
        raise BayescostError(f"the input already has {listed(clashes, 5)}", Place(layouts[0].file), hint)
    return Shape(layouts, added, kept, options.precision)


def kept_columns(header: Header, options: ColumnOptions) -> list[int] | None:
    if options.keep is None:
        return None
    return list(dict.fromkeys(header.find(name, "--keep") for name in options.keep))


class AddedColumns:
    def __init__(self, costs: CostFile, extras: Sequence[Extra]) -> None:
        self._extras = list(dict.fromkeys(extras))
        self._classes, self._actions = arrow.from_texts(costs.classes), arrow.from_texts(costs.actions)
        text, number = pa.string(), pa.float64()
        columns = {
            Extra.MARGIN: [("runner_up", text), ("margin", number)],
            Extra.COSTS: [(f"expected_cost_{action}", number) for action in costs.actions],
            Extra.POSTERIORS: [(f"posterior_{name}", number) for name in costs.classes],
            Extra.MOST_PROBABLE: [("most_probable", text)],
            Extra.REALIZED: [("realized_cost", number)],
        }
        chosen = [column for extra in self._extras for column in columns[extra]]
        self.schema = pa.schema([("decision", text), ("expected_cost", number), *chosen])

    def of(self, cases: Cases, actions: Indices, good: Mask | None) -> list[pa.Array]:
        """A value for every row of the batch: null where it is not `good`."""
        arrays = [_names(self._actions, actions), _numbers(cases.expected.of(actions))]
        arrays += [array for extra in self._extras for array in self._extra(extra, cases, actions)]
        return arrays if good is None else [arrow.spread(array, good) for array in arrays]

    def _extra(self, extra: Extra, cases: Cases, actions: Indices) -> Iterator[pa.Array]:
        match extra:
            case Extra.MARGIN:
                second, margin = runner_up(cases.expected, actions)
                yield _names(self._actions, second, np.isfinite(margin))
                yield _numbers(margin)
            case Extra.COSTS:
                yield from map(_numbers, cases.expected.values)
            case Extra.POSTERIORS:
                yield from map(_numbers, cases.posteriors)
            case Extra.MOST_PROBABLE:
                yield _names(self._classes, most_probable(cases.posteriors))
            case Extra.REALIZED:
                assert cases.labels is not None
                costs = cases.costs.realized(np.maximum(cases.labels, 0), actions)
                yield _numbers(np.where(cases.labels < 0, np.nan, costs))


def _names(names: pa.Array, indices: Indices, valid: Mask | None = None) -> pa.Array:
    return pc.take(names, arrow.from_numpy(indices, valid), boundscheck=False)


def _numbers(values: Floats) -> pa.Array:
    is_finite = np.isfinite(values)
    return arrow.from_numpy(values, None if is_finite.all() else is_finite)
