"""One meaning for a column of numbers: what its earlier rows have shown holds for the later ones.

`2.500` is two and a half, or two and a half thousand. A column shows its decimal mark in a cell that can be
read only one way, or through the other cells of a row: one of its first rows, or one that holds a `2.500`.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import BayescostError, Place, quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells import numbers
from bayescost_cli.tables.cells.numbers import DECIMAL_HINT, MARKS, OTHER_MARK, NumberStyle

if TYPE_CHECKING:
    from bayescost_cli.tables.batch import Batch, Block, NumberCells

_TOP_ROWS = 100
_ROWS_TRIED = 64
_MARK_NAMES = {".": "point", ",": "comma"}
_TOP_MARKS: WeakKeyDictionary["Batch", dict[str, Mask]] = WeakKeyDictionary()


class Stop(NamedTuple):
    """A row that puts others in doubt, so that leaving it out would not do."""

    row: int
    error: BayescostError


class _Sign(NamedTuple):
    """A decimal mark that was shown, one that was assumed in reading a `2.500`, or a currency."""

    kind: Literal["shown", "assumed", "currency"]
    symbol: str
    usual_mark: str | None = None  # of its file: an export with semicolons says nothing of one with commas


class _Sighting(NamedTuple):
    block: int
    row: int
    file: str
    place: Place
    cell: str


_Signs = dict[_Sign, _Sighting]


class History:
    """Where each column first showed each sign, in one pass over a table.

    Blocks are read in several threads at once. A block to which a sign is new first reads that column of
    the earlier blocks that are still in work, so that no result hangs on which thread was quicker.
    """

    def __init__(self) -> None:
        self._firsts: dict[int, list[tuple[_Sign, _Sighting]]] = {}
        self._in_work: WeakValueDictionary[int, Block] = WeakValueDictionary()
        self._blocks = 0

    def next_block(self, parse: "Block") -> "Block":
        """The caller must hold on to the result for as long as it reads the batch."""
        number, self._blocks = self._blocks, self._blocks + 1

        @cache
        def block() -> "Batch":
            batch = parse()
            batch.history, batch.number = self, number
            return batch

        self._in_work[number] = block
        return block

    def read(
        self, batch: "Batch", column: int, money: bool, catch_up: bool = True
    ) -> tuple[Floats, Stop | None]:
        """Give NaN where a cell is no number, or is ambiguous."""
        cells = batch.number_cells(column, money)
        if cells.texts is None or not batch.size:
            return cells.values, None
        known = self._known_before(batch.number, column)
        if cells.are_bare and _is_settled(batch, batch.style(column), cells.may_be_two_faced, known):
            return cells.values, None
        texts = cells.texts()
        reading = _Reading(batch, column, cells, texts, money, known)
        if catch_up and (reading.new or reading.has_ambiguous_cells):
            for number in sorted(ref.key for ref in self._in_work.valuerefs() if ref.key < batch.number):
                if earlier := self._in_work.get(number):
                    self.read(earlier(), column, money, catch_up=False)
            if (since := self._known_before(batch.number, column)) != known:
                reading = _Reading(batch, column, cells, texts, money, known := since)
        self._firsts.setdefault(column, []).extend(reading.new.items())
        found = _contradictions(known | reading.new)
        stops = (Stop(later.row, error) for later, error in found if later.block == batch.number)
        return reading.values, min(stops, key=lambda stop: stop.row, default=None)

    def _known_before(self, block: int, column: int) -> _Signs:
        earlier = [pair for pair in self._firsts.get(column, ()) if pair[1].block < block]
        return dict(sorted(earlier, key=lambda pair: -pair[1].block))


def _is_settled(batch: "Batch", style: NumberStyle, may_be_two_faced: bool, known: _Signs) -> bool:
    """Tell whether bare numbers can neither show anything new nor be doubted, as is usual."""
    if style.declared:
        return True
    seen = {(sign.kind, sign.symbol) for sign in known if sign.usual_mark == style.mark}
    if batch.first_line <= _last_top_line(batch) or (("shown", ".") not in seen and batch.may_show(".")):
        return False
    return not may_be_two_faced or (
        ("assumed", ".") in seen and ("shown", ",") not in seen and not batch.may_show(",")
    )


class _Reading:
    """One column of one batch: its values, and the signs that earlier batches have not shown."""

    def __init__(
        self, batch: "Batch", column: int, cells: "NumberCells", texts: pa.Array, money: bool, known: _Signs
    ) -> None:
        self.values = cells.values
        self.new: _Signs = {}
        self.has_ambiguous_cells = False
        self._batch, self._column, self._known, self._texts = batch, column, known, texts
        self._style = batch.style(column)
        self._is_whole = np.ones(batch.size, np.bool_)
        self._is_whole[list(batch.faults)] = False
        if not self._style.declared:
            self._settle_marks(money, cells)
        if money and not cells.are_bare:
            for currency, rows in numbers.currencies(texts):
                self._see(_Sign("currency", currency), rows & ~np.isnan(self.values))

    def _settle_marks(self, money: bool, cells: "NumberCells") -> None:
        texts, batch = self._texts, self._batch
        in_doubt = numbers.two_faced(texts) if cells.may_be_two_faced else np.zeros(batch.size, np.bool_)
        if in_doubt.any():
            in_doubt[in_doubt] = ~self._style.gaps(arrow.select(texts, in_doubt))
        shown = {mark: self._shown_since(mark, in_doubt, cells.are_bare) for mark in MARKS}
        if not in_doubt.any():
            return
        shown["," if batch.layout.delimiter == ";" else "."] |= ~shown["."] & ~shown[","]
        self.values = np.where(in_doubt, np.nan, self.values)
        for mark in MARKS:
            if (rows := in_doubt & shown[mark] & ~shown[OTHER_MARK[mark]]).any():
                style, chosen = NumberStyle(mark), arrow.select(texts, rows)
                values = style.read_amounts(chosen) if money else style.read(chosen)
                self.values[rows] = self._style.without_gaps(values)
                self._see(_Sign("assumed", mark, self._style.mark), rows & ~np.isnan(self.values))
        self.has_ambiguous_cells = bool(np.isnan(self.values[in_doubt]).any())

    def _shown_since(self, mark: str, in_doubt: Mask, are_bare: bool) -> Mask:
        """Give the rows at or below the first that shows this mark."""
        sign, batch = _Sign("shown", mark, self._style.mark), self._batch
        if sign not in self._known and batch.may_show(mark):
            rows = _top_marks(batch)[mark].copy()
            for end in (_ROWS_TRIED, batch.size):  # the search is slow, and its first rows mostly end it
                rows |= _marks(batch, in_doubt & (np.arange(batch.size) < end))[mark]
                if mark == "." or not are_bare:
                    rows[:end] |= numbers.shows(self._texts[:end], mark)
                if (rows & self._is_whole)[:end].any():
                    break
            self._see(sign, rows)
        first = self.new[sign].row if sign in self.new else batch.size
        return np.arange(batch.size) >= (0 if sign in self._known else first)

    def _see(self, sign: _Sign, rows: Mask) -> None:
        batch, rows = self._batch, rows & self._is_whole
        if sign not in self._known and rows.any():
            row = int(rows.argmax())
            place = batch.place(row, batch.layout.columns[self._column])
            self.new[sign] = _Sighting(batch.number, row, batch.layout.file, place, self._texts[row].as_py())


def _marks(batch: "Batch", rows: Mask) -> dict[str, Mask]:
    """For each decimal mark, give those of these rows whose numbers mostly show it."""
    found = {mark: np.zeros(batch.size, np.bool_) for mark in MARKS}
    if count := int(np.count_nonzero(rows)):
        for mark, showing in numbers.mark_of_rows(batch.cells(rows), count).items():
            found[mark][rows] = showing
    return found


def _top_marks(batch: "Batch") -> dict[str, Mask]:
    """Give the `_marks` of the file's first rows, which every column asks for."""
    if batch not in _TOP_MARKS:
        last = _last_top_line(batch)
        count = bisect_right(range(batch.size), last, key=batch.line) if batch.first_line <= last else 0
        _TOP_MARKS[batch] = _marks(batch, np.arange(batch.size) < count)
    return _TOP_MARKS[batch]


def _last_top_line(batch: "Batch") -> int:
    return (batch.layout.header_line or 0) + _TOP_ROWS


def _contradictions(firsts: _Signs) -> Iterator[tuple[_Sighting, BayescostError]]:
    """Each comes with the later of the two cells that disagree."""
    for (kind, mark, usual), assumed in firsts.items():
        if kind == "assumed" and (shown := firsts.get(_Sign("shown", OTHER_MARK[mark], usual))):
            message = (
                f"the numbers here show the decimal mark to be a {_MARK_NAMES[OTHER_MARK[mark]]}, but "
                f"{_earlier(assumed, shown)} was read as if it were a {_MARK_NAMES[mark]}"
            )
            hint = DECIMAL_HINT
            if assumed.file != shown.file:
                hint += "; if the files differ in their marks, run each by itself"
            yield shown, BayescostError(message, shown.place, hint)
    amounts = [each for sign, each in firsts.items() if sign.kind == "currency"]
    if len(amounts) > 1:
        first, second, *_ = sorted(amounts, key=lambda each: (each.block, each.row))
        message = f"{quoted(second.cell)} is in another currency than {_earlier(first, second)}"
        yield second, BayescostError(message, second.place, "convert the column to one currency")


def _earlier(sighting: _Sighting, later: _Sighting) -> str:
    place = sighting.place
    if place.file == later.place.file and place.line is not None:
        return f"{quoted(sighting.cell)} in {place.unit} {place.line}"
    return f"{quoted(sighting.cell)} ({replace(place, column=None)})"
