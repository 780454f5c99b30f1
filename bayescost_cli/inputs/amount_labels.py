"""Labels that are amounts."""

import math
from collections.abc import Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import BayescostError, UsageError, quoted
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.vocabulary import MISSING, Vocabulary
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import NumberStyle

_LARGEST_AMOUNT = 1e30
_FEW_CLASSES = 20
_FEW_FRACTIONS = 10
_RARE = 2  # rows


def read_amounts(rows: Rows, column: int) -> Floats:
    """A gap gives NaN, and any other cell that is no number makes a bad row."""
    values = rows.amounts(column)
    if (is_odd := np.isnan(values)).any():
        texts, positions = arrow.distinct(arrow.select(rows.text(column), is_odd))
        is_odd[is_odd] = np.array([not rows.batch.style(column).is_gap(text) for text in texts])[positions]
    rows.require(~is_odd & ~np.isinf(values), column, "a finite number")
    rows.require(~(np.abs(values) > _LARGEST_AMOUNT), column, f"an amount of at most {_LARGEST_AMOUNT:g}")
    return values


class AmountVocabulary(Vocabulary):
    """Gives each different amount a code, so that amounts are joined, hidden and defaulted as classes are."""

    def __init__(self) -> None:
        super().__init__([], "different amounts")
        self._codes: dict[float, int] = {}

    def code(self, text: str, style: NumberStyle | None = None) -> int:
        """Reads the value of --label-default."""
        value = float(NumberStyle().read_amounts(arrow.from_texts([text]))[0])
        if not abs(value) <= _LARGEST_AMOUNT:
            raise UsageError(f"--label-default {quoted(text)} is not a number, as the outcome is")
        return self._code(value)

    def read(self, rows: Rows, column: int, may_be_missing: bool = True) -> Indices:
        different, positions = np.unique(read_amounts(rows, column), return_inverse=True)
        return np.array([self._code(value) for value in different.tolist()], np.intp)[positions]

    def amounts(self) -> Floats:
        """Give them by code, with NaN for MISSING."""
        return np.array([*self._codes, np.nan])

    def _code(self, value: float) -> int:
        if math.isnan(value):
            return MISSING
        if value not in self._codes:
            self._codes[value] = len(self.names)
            self.names.append(f"{value:.15g}")
        return self._codes[value]


def check_classes(name: str, labels: Sequence[str], sizes: Indices, most: int, may_be_amounts: bool) -> None:
    """Refuse different labels, each with its number of rows, that are more likely amounts or ids."""
    found = f"{quoted(name)} holds {len(labels):,} different labels in {sizes.sum():,} rows"
    if may_be_amounts and len(labels) > 1 and _are_amounts(labels, sizes):
        hint = "pass --truth number to learn an amount, or --truth class if they are the codes of classes"
        raise BayescostError(f"{found}, and they look like amounts", hint=hint)
    if len(labels) > min(most, max(_FEW_CLASSES, sizes.sum() / 2)):
        hint = f"--label names a column of at most {most:,} classes; for an amount, pass --truth number"
        raise BayescostError(found, hint=hint)


def _are_amounts(labels: Sequence[str], sizes: Indices) -> bool:
    """Codes of classes are whole numbers, and few or all in common use. Counts thin out towards the top."""
    values = NumberStyle().read_amounts(arrow.from_texts([label.replace(",", ".") for label in labels]))
    if np.isnan(values).mean() > 0.1:
        return False
    if (np.nan_to_num(values) % 1).any():
        return len(labels) > _FEW_FRACTIONS
    return len(labels) > _FEW_CLASSES and bool(sizes.min() <= _RARE)
