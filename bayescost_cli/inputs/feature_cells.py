"""From a column's cells to a feature's values, for a model that is being fitted or one that has been."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import counted, quoted
from bayescost_cli.core.texts import yes_or_no
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.models.features import Cells
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.times import SECONDS_A_DAY, read_times

_BOUND = r"^\s*(?:[<>]=?|[≤≥])\s*(.+)$|^(.+?)\s*\+\s*$"
_THURSDAY = 3  # the first day of 1970


@dataclass(frozen=True)
class _Bounds:
    """Sees the cells such as `>4` in a column that had none in training."""

    column: str

    def warning(self, seen: int, rows: int) -> str | None:
        bounds = f'{quoted(self.column)} holds a bound such as ">4" or "10+" in {counted(seen, "row")}'
        return f"{bounds}, which is read as the number itself" if seen else None


def read_numbers(rows: Rows, column: int, cells: Cells) -> Floats:
    """NaN for a gap. Any other word makes a bad row."""
    values = rows.amounts(column)
    is_odd = ~np.isfinite(values)
    if not is_odd.any():
        return values
    values = np.where(is_odd, np.nan, values)
    if (is_word := _words(rows, column, is_odd)).any():
        texts = arrow.select(rows.text(column), is_word)
        values[is_word] = (
            read_answers(texts) if cells is Cells.YES_NO else read_bounds(texts, rows.batch.style)
        )
        rows.require(~(is_word & np.isnan(values)), column, "a number")
        if cells is Cells.PLAIN:
            rows.sightings[_Bounds(rows.names[column])] = int(np.count_nonzero(is_word & ~np.isnan(values)))
    return values


def read_bounds(texts: pa.Array, style: NumberStyle) -> Floats:
    """The number in `>4`, `10+` or `<18`, and NaN for any other text."""
    values = style.read_amounts(pc.replace_substring_regex(texts, _BOUND, r"\1\2"))
    is_bound = arrow.to_mask(pc.match_substring_regex(texts, _BOUND))
    return np.where(is_bound & np.isfinite(values), values, np.nan)


def read_answers(texts: pa.Array) -> Floats:
    """1 for a yes, 0 for a no, and NaN for any other text."""
    words, positions = arrow.distinct(texts)
    return np.array([yes_or_no(word) for word in words], np.float64)[positions]


def read_clocks(texts: pa.Array) -> Floats:
    """The seconds since midnight of a time without a date, and NaN for any other text."""
    has_colon = arrow.to_mask(pc.match_substring(texts, ":"))
    return np.where(has_colon, read_times(arrow.join("1970-01-01 ", arrow.trim(texts))), np.nan)


def read_seconds(rows: Rows, column: int, cells: Cells) -> Floats:
    """NaN for a gap. Any other text that is no time makes a bad row."""
    seconds = read_clocks(rows.text(column)) if cells is Cells.CLOCK else rows.times(column)
    if (is_odd := np.isnan(seconds)).any():

        def why(rows: Rows, row: int) -> Fault:
            if cells is Cells.CLOCK:
                return Fault(
                    f"{quoted(rows.cell(column, row))} is not a time of day", "write it as in 14:30", column
                )
            return rows.not_a_time(column, row)

        rows.refuse(_words(rows, column, is_odd), why)
    return seconds


def time_part(seconds: Floats, cells: Cells) -> Floats:
    """The position among the part's categories."""
    days = seconds // SECONDS_A_DAY
    if cells is Cells.WEEKDAY:
        return (days + _THURSDAY) % 7
    if cells is Cells.MONTH:
        months = np.nan_to_num(days).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]")
        return np.where(np.isnan(days), np.nan, months.astype(np.int64) % 12)
    return seconds % SECONDS_A_DAY // 3600


def _words(rows: Rows, column: int, among: Mask) -> Mask:
    """Those of these cells that are no gaps."""
    is_word = among.copy()
    is_word[among] = ~rows.batch.style.gaps(arrow.select(rows.text(column), among), among_numbers=True)
    return is_word
