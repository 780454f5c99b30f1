"""From a column's cells to a feature's values, for a model that is being fitted or one that has been."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import quoted
from bayescost_cli.core.texts import loose_key, text_key, yes_or_no
from bayescost_cli.inputs.doubts.features import OddCells, Respelt, Unknown
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.vocabulary import MISSING, UNKNOWN, Vocabulary
from bayescost_cli.models.features import UNSEEN, Cells, Feature, names_periods
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.times import SECONDS_A_DAY, read_times
from bayescost_cli.tables.header import Header

_BOUND = r"^\s*(?:[<>]=?|[≤≥])\s*(.+)$|^(.+?)\s*\+\s*$"
_THURSDAY = 3  # the first day of 1970


class FeatureReader:
    def __init__(self, header: Header, features: Sequence[Feature]) -> None:
        self._features = features
        self._columns = [header.find(feature.name, "the model") for feature in features]
        self.positions = list(dict.fromkeys(self._columns))
        self._periods = {feature.name for feature in features if names_periods(feature)}
        self._categories = {
            feature.name: Vocabulary(feature.categories, "categories")
            for feature in features
            if feature.categories and not feature.cells.is_time
        }

    def matrix(self, rows: Rows) -> Floats:
        """As (row, feature), with NaN for a missing value or an unseen category."""
        matrix = np.empty((len(self._columns), rows.size))
        foretold = {}  # by feature, the unseen categories that drift counts with the rare ones of training
        for at, (column, feature) in enumerate(zip(self._columns, self._features, strict=True)):
            values, is_unseen = matrix[at], None
            if feature.cells.is_time:
                seconds = read_seconds(rows, column, feature.cells)
                values[:] = seconds.clip(*feature.span) if feature.span else time_part(seconds, feature.cells)
            elif feature.categories is None:
                values[:] = read_numbers(rows, column, feature.cells)
            else:
                values[:], is_unseen = self._codes(rows, column, feature)
                if feature.training and feature.training.novel and is_unseen.any():
                    foretold[at] = is_unseen
            self._show(rows, feature, values, is_unseen)
        binned = matrix.copy() if foretold else matrix
        for at, is_unseen in foretold.items():
            binned[at, is_unseen] = UNSEEN
        rows.matrices[tuple(self._features)] = binned.T
        return matrix.T

    def _show(self, rows: Rows, feature: Feature, values: Floats, is_unseen: Mask | None) -> None:
        name, known = feature.name, feature.training
        if known is None:
            rows.show(Unknown(name), np.isnan(values))
            return
        is_gap = np.isnan(values) if is_unseen is None else np.isnan(values) & ~is_unseen
        rows.show(OddCells(name, "has no value", known.gaps, known.rows), is_gap)
        if is_unseen is not None and name not in self._periods:
            # New categories come about as often as a training row had one to itself (Good and Turing).
            rows.show(OddCells(name, "has a new category", known.novel, known.rows), is_unseen)
        if known.reach:
            low, high, beyond = known.reach
            check = OddCells(name, f"is outside {low:,.6g} to {high:,.6g}", beyond, known.rows)
            rows.show(check, (values < low) | (values > high))

    def _codes(self, rows: Rows, column: int, feature: Feature) -> tuple[Floats, Mask]:
        """Also which cells hold a category that the model never saw."""
        categories = self._categories[feature.name]
        texts, positions = arrow.distinct(rows.text(column))
        codes = categories.codes(arrow.from_texts(texts), rows.batch.style(column))
        known = zip(texts, codes.tolist(), strict=True)
        pairs = [(text, categories.names[code]) for text, code in known if code > MISSING]
        respelt = [(text.strip(), category) for text, category in pairs if _is_respelt(text, category)]
        if respelt and not rows.is_decimal(column):
            rows.show(Respelt(feature.name), min(respelt))
        return np.where(codes < 0, np.nan, codes)[positions], (codes == UNKNOWN)[positions]


def _is_respelt(text: str, category: str) -> bool:
    if text == category or text_key(text.replace(",", ".")) == text_key(category.replace(",", ".")):
        return False
    return loose_key(text) == loose_key(category)


def read_numbers(rows: Rows, column: int, cells: Cells) -> Floats:
    """NaN for a gap. Any other word makes a bad row."""
    values = rows.amounts(column)
    is_odd = ~np.isfinite(values)
    if not is_odd.any():
        return values
    values = np.where(is_odd, np.nan, values)
    if (is_word := _words(rows, column, is_odd)).any():
        texts, style = arrow.select(rows.text(column), is_word), rows.batch.style(column)
        values[is_word] = read_answers(texts) if cells is Cells.YES_NO else read_bounds(texts, style)
        rows.require(~(is_word & np.isnan(values)), column, "a number")
    return values


def read_bounds(texts: pa.Array, style: NumberStyle) -> Floats:
    """The number in `>4`, `10+` or `<18`, and NaN for any other text."""
    values = style.read_amounts(pc.replace_substring_regex(texts, _BOUND, r"\1\2"))
    return np.where(arrow.matches(texts, _BOUND) & np.isfinite(values), values, np.nan)


def read_answers(texts: pa.Array) -> Floats:
    """1 for a yes, 0 for a no, and NaN for any other text."""
    words, positions = arrow.distinct(texts)
    return np.array([yes_or_no(word) for word in words], np.float64)[positions]


def read_clocks(texts: pa.Array) -> Floats:
    """The seconds since midnight of a time without a date, and NaN for any other text."""
    has_colon = arrow.matches(texts, ":")
    return np.where(has_colon, read_times(arrow.join("1970-01-01 ", arrow.trim(texts))), np.nan)


def read_seconds(rows: Rows, column: int, cells: Cells) -> Floats:
    """NaN for a gap. Any other text that is no time makes a bad row."""
    is_clock = cells is Cells.CLOCK
    seconds = read_clocks(rows.text(column)) if is_clock else rows.times(column)

    def why(rows: Rows, row: int) -> Fault:
        message = f"{quoted(rows.cell(column, row))} is not a time of day"
        return Fault(message, "write it as in 14:30", column) if is_clock else rows.not_a_time(column, row)

    if (is_odd := np.isnan(seconds)).any():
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
    is_word, texts = among.copy(), arrow.select(rows.text(column), among)
    is_word[among] = ~rows.batch.style(column).gaps(texts, among_numbers=True)
    return is_word
