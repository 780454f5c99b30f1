"""Turning a column of names (labels, actions, categories) into positions."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Indices
from bayescost_cli.core.errors import choices, quoted_cell
from bayescost_cli.core.texts import Names, fold, loose_key, yes_or_no
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.cells.numbers import NumberStyle, dots_among_numbers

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
        codes = self.codes(rows.text(column), rows.batch.style(column))
        if (is_unknown := codes == UNKNOWN).any():
            texts, positions = arrow.distinct(arrow.select(rows.text(column), is_unknown))
            are_gaps = [text in dots_among_numbers([*self.names, text]) for text in texts]
            codes[is_unknown] = np.where(are_gaps, MISSING, UNKNOWN)[positions]
        rows.refuse(codes == UNKNOWN if may_be_missing else codes < 0, partial(self._why, column))
        return codes

    def _why(self, column: int, rows: Rows, row: int) -> Fault:
        text = rows.cell(column, row)
        hint = f"{choices(text, self.names, self.plural)}: use one"
        return Fault(f"{quoted_cell(text)} is not one of the {self.plural}", hint, column)

    def order_of(self, names: Sequence[str]) -> list[int] | None:
        """Give the position of each of these names, if they are all of ours."""
        if len(names) != len(self.names):
            return None
        codes = [self.code(name) for name in names]
        return codes if sorted(codes) == list(range(len(codes))) else None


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


class OpenVocabulary(Vocabulary):
    """Learns its names from the column, in one thread only. Texts with the same `key` are one name."""

    def __init__(self, plural: str, key: Callable[[str], Hashable] = loose_key) -> None:
        super().__init__([], plural)
        self._key = key
        self._positions: dict[Hashable, int] = {}
        self._uses = Counter[tuple[int, str]]()

    def code(self, text: str, style: NumberStyle = _PLAIN) -> int:
        key = self._key(text)
        if key not in self._positions:
            if style.is_gap(text):
                return MISSING
            self._positions[key] = len(self.names)
            self.names.append(text.strip())
        return self._positions[key]

    def codes(self, texts: pa.Array, style: NumberStyle = _PLAIN) -> Indices:
        different, positions = arrow.distinct(texts)
        codes = [self.code(text, style) for text in different]
        for code, text, count in zip(codes, different, np.bincount(positions).tolist(), strict=True):
            self._uses[code, text.strip()] += count
        return np.array(codes, np.intp)[positions]

    def merge(self, code: int, into: int) -> int:
        """Once all is read, count one name as a spelling of another."""
        for used, text in [pair for pair in self._uses if pair[0] == code != into]:
            self._uses[into, text] = self._uses.pop((used, text))
        return into

    def was_read(self, name: str) -> bool:
        code = self.code(name)
        return any(used == code for used, _ in self._uses)

    def spellings(self) -> list[list[str]]:
        """Of each name, the most usual first."""
        found: list[list[str]] = [[] for _ in self.names]
        for (code, text), _ in self._uses.most_common():
            if code != MISSING:
                found[code].append(text)
        return [texts or [name] for name, texts in zip(self.names, found, strict=True)]

    def settle(self, used: Indices) -> tuple[tuple[str, ...], Indices]:
        """The `used` names in sorted order, and each code's position among them, or else MISSING.

        The positions have one more entry at the end, so that they also map MISSING to itself.
        """
        spellings = self.spellings()
        keys = {code: loose_key(spellings[code][0].rstrip(".")) for code in used.tolist()}
        # Numbers first, by value.
        kept = sorted(keys, key=lambda code: (isinstance(keys[code], str), keys[code], spellings[code][0]))
        positions = np.full(len(self.names) + 1, MISSING)
        positions[kept] = np.arange(len(kept))
        return tuple(spellings[code][0] for code in kept), positions
