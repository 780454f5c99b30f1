"""One meaning for a column of numbers: what its earlier rows have shown holds for the later ones.

`2.500` is two and a half, or two and a half thousand. A column shows its decimal mark in a cell that can be
read only one way, or through the other cells of a row: one of its first rows, or one that holds a `2.500`.
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import BayescostError, Place, quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import (
    DECIMAL_HINT,
    MARKS,
    OTHER_MARK,
    NumberStyle,
    currencies,
    shows,
    two_faced,
)

if TYPE_CHECKING:
    from bayescost_cli.tables.batch import Batch, Block, NumberCells

_ROWS_TRIED = 64
_MARK_NAMES = {".": "point", ",": "comma"}


class _Kind(Enum):
    SHOWN = auto()  # a decimal mark
    ASSUMED = auto()  # a decimal mark, in reading a cell such as 2.500
    CURRENCY = auto()


class Stop(NamedTuple):
    """A row that puts others in doubt, so that leaving it out would not do."""

    row: int
    error: BayescostError


class _Sign(NamedTuple):
    kind: _Kind
    symbol: str
    usual_mark: str | None = None  # of its file: an export with semicolons says nothing of one with commas


class _Sighting(NamedTuple):
    block: int
    row: int
    file: str
    place: Place
    cell: str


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
        """NaN where a cell is no number, or is ambiguous."""
        cells = batch.number_cells(column, money)
        if cells.texts is None or not batch.size:
            return cells.values, None
        known = self._known_before(batch.number, column)
        reading = _Reading(batch, column, cells, money, known)
        if catch_up and (reading.new or reading.has_ambiguous_cells):
            self._catch_up(batch.number, column, money)
            if (since := self._known_before(batch.number, column)) != known:
                reading = _Reading(batch, column, cells, money, known := since)
        self._firsts.setdefault(column, []).extend(reading.new.items())
        if not reading.new:
            return reading.values, None
        stops = (stop for later, stop in _contradictions(known | reading.new) if later.block == batch.number)
        return reading.values, min(stops, key=lambda stop: stop.row, default=None)

    def _known_before(self, block: int, column: int) -> dict[_Sign, _Sighting]:
        earlier = [pair for pair in self._firsts.get(column, ()) if pair[1].block < block]
        return dict(sorted(earlier, key=lambda pair: -pair[1].block))

    def _catch_up(self, block: int, column: int, money: bool) -> None:
        for number in sorted(ref.key for ref in self._in_work.valuerefs() if ref.key < block):
            if earlier := self._in_work.get(number):
                self.read(earlier(), column, money, catch_up=False)


class _Reading:
    """One column of one batch: its values, and the signs that earlier batches have not shown."""

    def __init__(
        self, batch: "Batch", column: int, cells: "NumberCells", money: bool, known: dict[_Sign, _Sighting]
    ) -> None:
        assert cells.texts
        self.values = cells.values
        self.new: dict[_Sign, _Sighting] = {}
        self.has_ambiguous_cells = False
        self._batch, self._column, self._known, self._texts = batch, column, known, cache(cells.texts)
        self._style = batch.style(column)
        if not self._style.declared and not self._is_settled(cells):
            self._settle_marks(money, cells)
        if money and not cells.are_bare:
            for currency, rows in currencies(self._texts()):
                self._see(_Sign(_Kind.CURRENCY, currency), rows & ~np.isnan(self.values))

    def _is_settled(self, cells: "NumberCells") -> bool:
        """Whether these are bare numbers that can neither show anything new nor be doubted."""
        batch, known = (
            self._batch,
            {(sign.kind, sign.symbol) for sign in self._known if sign == self._mark(*sign[:2])},
        )
        if not cells.are_bare or batch.is_at_top or ((_Kind.SHOWN, ".") not in known and batch.may_show(".")):
            return False
        if not cells.may_be_two_faced:
            return True
        return (_Kind.ASSUMED, ".") in known and (_Kind.SHOWN, ",") not in known and not batch.may_show(",")

    def _mark(self, kind: _Kind, mark: str) -> _Sign:
        return _Sign(kind, mark, self._style.mark)

    def _settle_marks(self, money: bool, cells: "NumberCells") -> None:
        texts, batch = self._texts(), self._batch
        in_doubt = two_faced(texts) if cells.may_be_two_faced else np.zeros(batch.size, np.bool_)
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
                self._see(self._mark(_Kind.ASSUMED, mark), rows & ~np.isnan(self.values))
        self.has_ambiguous_cells = bool(np.isnan(self.values[in_doubt]).any())

    def _shown_since(self, mark: str, in_doubt: Mask, are_bare: bool) -> Mask:
        """The rows at or below the first that shows this mark."""
        sign, batch = self._mark(_Kind.SHOWN, mark), self._batch
        if sign not in self._known and batch.may_show(mark):
            rows = batch.top_rows_showing[mark].copy()
            for end in (_ROWS_TRIED, batch.size):  # the search is slow, and its first rows mostly end it
                rows |= batch.rows_showing(in_doubt & (np.arange(batch.size) < end))[mark]
                if mark == "." or not are_bare:
                    rows[:end] |= shows(self._texts()[:end], mark)
                if (rows & batch.is_whole)[:end].any():
                    break
            self._see(sign, rows)
        first = self.new[sign].row if sign in self.new else batch.size
        return np.arange(batch.size) >= (0 if sign in self._known else first)

    def _see(self, sign: _Sign, rows: Mask) -> None:
        batch = self._batch
        rows = rows & batch.is_whole
        if sign not in self._known and rows.any():
            row = int(rows.argmax())
            place = batch.place(row, batch.layout.columns[self._column])
            self.new[sign] = _Sighting(
                batch.number, row, batch.layout.file, place, self._texts()[row].as_py()
            )


def _contradictions(firsts: dict[_Sign, _Sighting]) -> Iterator[tuple[_Sighting, Stop]]:
    """Each with the later of the two cells that disagree."""
    for sign, assumed in firsts.items():
        if sign.kind is _Kind.ASSUMED and (
            shown := firsts.get(sign._replace(kind=_Kind.SHOWN, symbol=OTHER_MARK[sign.symbol]))
        ):
            message = (
                f"the numbers here show the decimal mark to be a {_MARK_NAMES[OTHER_MARK[sign.symbol]]}, but "
                f"{_earlier(assumed, shown)} was read as if it were a {_MARK_NAMES[sign.symbol]}"
            )
            hint = DECIMAL_HINT
            if assumed.file != shown.file:
                hint += "; if the files differ in their marks, run each by itself"
            yield shown, Stop(shown.row, BayescostError(message, shown.place, hint))
    amounts = sorted((each for sign, each in firsts.items() if sign.kind is _Kind.CURRENCY), key=_position)
    if len(amounts) > 1:
        first, second, *_ = amounts
        message = f"{quoted(second.cell)} is in another currency than {_earlier(first, second)}"
        yield (
            second,
            Stop(second.row, BayescostError(message, second.place, "convert the column to one currency")),
        )


def _position(sighting: _Sighting) -> tuple[int, int]:
    return sighting.block, sighting.row


def _earlier(sighting: _Sighting, later: _Sighting) -> str:
    place = sighting.place
    if place.file == later.place.file and place.line is not None:
        return f"{quoted(sighting.cell)} in {place.unit} {place.line}"
    return f"{quoted(sighting.cell)} ({replace(place, column=None)})"
