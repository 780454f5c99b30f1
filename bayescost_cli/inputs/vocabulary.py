"""Turning a column of names (labels, actions, categories) into positions."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Indices
from bayescost_cli.core.errors import choices, quoted
from bayescost_cli.core.texts import Names, fold, yes_or_no
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.cells.numbers import NumberStyle

MISSING = -1
UNKNOWN = -2

_PLAIN = NumberStyle()


class Vocabulary:
    def __init__(self, names: Sequence[str], plural: str) -> None:
        self.names = list(names)
        self.plural = plural
        self._lookup = Names(names)
        self._without_stops = Names([name.rstrip(".") for name in names])
        self._answers = _answers(names)
        self._exact = arrow.from_texts(names)

    def code(self, text: str, style: NumberStyle = _PLAIN) -> int:
        """The name's position, or MISSING, or UNKNOWN. `style` knows the table's words for a gap."""
        if (found := self._lookup.find(text)) is not None:
            return found
        if style.is_gap(text):
            return MISSING
        if (found := self._without_stops.find(text.strip().rstrip("."))) is not None:
            return found
        return self._answers.get(yes_or_no(text), UNKNOWN)

    def codes(self, texts: pa.Array, style: NumberStyle = _PLAIN) -> Indices:
        codes = arrow.to_indices(pc.index_in(texts, self._exact)).astype(np.intp)
        if (inexact := codes < 0).any():
            others, positions = arrow.distinct(arrow.select(texts, inexact))
            codes[inexact] = np.array([self.code(text, style) for text in others])[positions]
        return codes

    def read(self, rows: Rows, column: int, may_be_missing: bool = True) -> Indices:
        """An unknown name makes a bad row."""
        codes = self.codes(rows.text(column), rows.batch.style)
        rows.refuse(
            codes == UNKNOWN if may_be_missing else codes < 0,
            lambda rows, row: Fault(*self.complaint(rows.cell(column, row)), column),
        )
        return codes

    def complaint(self, text: str) -> tuple[str, str]:
        what = quoted(text) if text.strip() else "an empty cell"
        return f"{what} is not one of the {self.plural}", f"{choices(text, self.names, self.plural)}: use one"


def _answers(names: Sequence[str]) -> dict[bool | None, int]:
    """The position of the only name that means yes, and of the only one that means no."""
    meanings = [yes_or_no(name) for name in names]
    found: dict[bool | None, int] = {}
    for answer in (True, False):
        if meanings.count(answer) == 1:
            position = meanings.index(answer)
            is_mere_letter = fold(names[position]) in ("t", "f") and (not answer) not in meanings
            if not is_mere_letter or len(names) == 1:  # the f of m and f is no answer
                found[answer] = position
    return found
