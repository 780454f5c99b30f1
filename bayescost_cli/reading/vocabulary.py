"""Turning a column of names (labels, actions, categories) into positions."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.decision.arrays import Indices
from bayescost_cli.errors import choices, quoted
from bayescost_cli.names import Names, fold
from bayescost_cli.reading.rows import Rows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault

MISSING = -1
UNKNOWN = -2

_MISSING_WORDS = ("", "na", "nan", "null")


class Vocabulary:
    def __init__(self, names: Sequence[str], plural: str) -> None:
        self.names = list(names)
        self.plural = plural
        self._lookup = Names(names)
        self._exact = arrow.from_texts(names)

    def code(self, text: str) -> int:
        """The name's position, or MISSING, or UNKNOWN."""
        found = self._lookup.find(text)
        if found is not None:
            return found
        return MISSING if fold(text) in _MISSING_WORDS else UNKNOWN

    def codes(self, texts: pa.Array) -> Indices:
        codes = arrow.to_indices(pc.index_in(texts, self._exact)).astype(np.intp)
        if (inexact := codes < 0).any():
            others, positions = arrow.distinct(arrow.select(texts, inexact))
            codes[inexact] = np.array([self.code(text) for text in others])[positions]
        return codes

    def read(self, rows: Rows, column: int, may_be_missing: bool = True) -> Indices:
        """An unknown name makes a bad row."""
        codes = self.codes(rows.text(column))
        rows.refuse(
            codes == UNKNOWN if may_be_missing else codes < 0,
            lambda rows, row: Fault(*self.complaint(rows.cell(column, row)), column),
        )
        return codes

    def complaint(self, text: str) -> tuple[str, str]:
        what = quoted(text) if text.strip() else "an empty cell"
        return f"{what} is not one of the {self.plural}", f"{choices(text, self.names, self.plural)}: use one"
