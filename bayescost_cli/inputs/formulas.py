"""Formulas on a table's rows: the columns that they read, and why a row has no value."""

from collections.abc import Iterator
from functools import partial
from itertools import repeat

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import BayescostError, Place, as_usage_error, choices, quoted, quoted_cell
from bayescost_cli.core.texts import text_keys, without_scale, yes_or_no
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.formula.evaluate import Params, Reads, RowValues
from bayescost_cli.costs.formula.parser import NO_NAMES
from bayescost_cli.costs.formula.tree import ByText, Column, Formula, NamedTexts, Time
from bayescost_cli.costs.values import read_formula
from bayescost_cli.inputs.mistyped import Mistyped
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.cells.times import in_zone
from bayescost_cli.tables.header import Header

_MOST_NAMED = 500  # texts of one column, for drift to follow them


class FormulaColumns:
    """Where the columns that some formulas read stand in a table."""

    def __init__(
        self, header: Header, params: Params, reads: Reads, wanted_by: str = "the cost file"
    ) -> None:
        for name, formula in params.formulas.items():
            if header.has(name):
                message = f"{quoted(name)} is both a param and a column of the input"
                raise BayescostError(message, formula.place, "rename the param")
        for read, formula in reads.items():
            if not header.has(read.name):
                name, known = quoted(read.name), [*params.formulas, *header.names_near(read.name)]
                message = f"{quoted(formula.text)} uses {name}, which is neither a param nor a column"
                hint = choices(read.name, known, "params and columns")
                if any(sign in formula.text for sign in ("==", "!=", "[")):
                    hint += f"; if it is meant as text, write {name} with the quotes"
                raise BayescostError(message, formula.place, hint)
        self.params = params
        self.texts = NamedTexts(reads)
        self.positions = {read.name: header.find(read.name, wanted_by) for read in reads}
        self._numeric = {self.positions[read.name] for read in reads if isinstance(read, Column)}

    def values(self, rows: Rows) -> RowValues:
        return RowValues(self.params, _Cells(rows, self), rows.size)

    def numbers(self, rows: Rows) -> Iterator[tuple[str, Floats]]:
        """Give the name and the good rows of each column that is read as a number."""
        for column in sorted(self._numeric):
            yield rows.names[column], rows.of_good(rows.amounts(column))

    def named_texts(self, rows: Rows) -> Iterator[tuple[str, list[str], Indices]]:
        """Give each column whose texts the formulas name, those texts, and each good row's place among them.

        Any other text comes last.
        """
        for column, name in {column: name for name, column in self.positions.items()}.items():
            if column not in self._numeric and 0 < len(named := self.texts.of(name)) <= _MOST_NAMED:
                places = {text: place for place, text in enumerate(sorted(named))}
                found = _Cells(rows, self).by_text(ByText(name, places, len(places), name))
                yield rows.names[column], list(places), rows.of_good(found).astype(np.intp)

    def refuse(self, rows: Rows, undefined: Mask, formula: Formula) -> None:
        rows.refuse(undefined, partial(self._why, formula))

    def _why(self, formula: Formula, rows: Rows, row: int) -> Fault:
        reads = [(read, self.positions[read.name]) for read in self.params.reads_of([formula])]
        for read, column in reads:
            if isinstance(read, Column) and not np.isfinite(rows.amounts(column)[row]):
                fault, cell = rows.unreadable(column, row, "a finite number"), rows.cell(column, row)
                hint = f'test a column of yes and no as text, as in col({quoted(read.name)}) == "true"'
                return fault if yes_or_no(cell) is None else fault._replace(hint=hint)
            if isinstance(read, Time) and np.isnan(rows.times(column)[row]):
                return rows.not_a_time(column, row)
        for read, column in reads:
            cell, is_decimal = rows.cell(column, row), rows.is_decimal(column)
            cell = without_scale(cell) if is_decimal else cell
            if isinstance(read, ByText) and np.isnan(self.texts.number(read, cell, is_decimal)):
                message = f"{read.written} has no value for {quoted_cell(cell)}"
                return Fault(message, 'add that key to the lookup, or "*" for any other', column)
        numeric = [column for read, column in reads if isinstance(read, Column)]
        values = ", ".join(f"{quoted(rows.names[at])} is {rows.amounts(at)[row]:g}" for at in numeric)
        message = f"{quoted(formula.text)} ({formula.place}) is not a finite number"
        hint = "guard the formula against a division by zero or the log of a negative"
        return Fault(f"{message} where {values}" if values else message, hint)


class FormulaReader:
    """A flag's formula, with the cost file's params and lookups. A column's very name is that column."""

    def __init__(self, header: Header, text: str, flag: str, costs: CostFile | None) -> None:
        scope = costs.scope if costs else NO_NAMES
        if text in header.columns:
            self.formula = Formula(text, Column(text), Place(flag))
        else:
            with as_usage_error():
                self.formula = read_formula(text, Place(flag), scope)
        params = Params(scope.params)
        self._columns = FormulaColumns(header, params, params.reads_of([self.formula]), flag)
        self.columns = self._columns.positions

    def read(self, rows: Rows) -> Floats:
        """NaN where the formula has no value. Such a row is marked as bad."""
        values = self._columns.values(rows).of(self.formula)
        self._columns.refuse(rows, np.isnan(values), self.formula)
        return values


class _Cells:
    """The input as formulas see it."""

    def __init__(self, rows: Rows, columns: FormulaColumns) -> None:
        self._rows = rows
        self._columns = columns.positions
        self._texts = columns.texts
        self._keys: dict[str, tuple[list[str], Indices]] = {}

    def numbers(self, name: str) -> Floats:
        return self._rows.amounts(self._columns[name])

    def times(self, name: str, zone: float | None = None) -> Floats:
        rows, column = self._rows, self._columns[name]
        return rows.times(column) if zone is None else in_zone(rows.times(column), rows.offsets(column), zone)

    def by_text(self, read: ByText) -> Floats:
        if read.name not in self._keys:
            self._keys[read.name] = self._distinct_keys(read.name)
        keys, positions = self._keys[read.name]
        return np.fromiter(map(read.values.get, keys, repeat(read.otherwise)), np.float64)[positions]

    def _distinct_keys(self, name: str) -> tuple[list[str], Indices]:
        rows, column, named = self._rows, self._columns[name], self._texts.of(name)
        cells, positions = arrow.distinct(rows.unscaled(column))
        keys, aliases = text_keys(cells), self._texts.aliases(name, rows.is_decimal(column))
        rows.show(Mistyped(rows.names[column], named), *Mistyped.marks(named, keys, aliases))
        return [aliases.get(key, key) for key in keys] if aliases else keys, positions
