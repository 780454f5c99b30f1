"""A last row that names itself a total, and holds the sum of a column, is no case to decide."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, Fault, Piece

ROWS_SUMMED = 10_000  # a pipe cannot be read again, so only its first rows are kept for adding up

_MOST_BYTES_KEPT = 8 << 20
_ROUNDING = 0.005  # by which a printed sum may differ from that of the printed cells
_FEWEST_TERMS = 10  # of a sum that no single row could be taken for
_TOTAL = re.compile(
    r"\W*((grand|overall) ?)?(tota+l[se]?|sum|summe|summa|somme|suma|gesamt\w*|all|итого|合计|合計)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]")


def any_names_a_total(cells: Iterable[object]) -> bool:
    return any(isinstance(cell, str) and _TOTAL.match(cell) for cell in cells)


def marking_totals(pieces: Iterable[Piece]) -> Iterator[Block]:
    """The blocks of one input. One that seems to end in its total waits, until it is known to be the last."""
    sums, held, fault = _Sums(), list[Block](), None
    for piece in pieces:
        block = cache(piece.parse) if fault or piece.may_end_in_total else piece.parse
        if fault and block().size:
            yield from held
            held, fault = [], None
        if piece.may_end_in_total and not fault:
            fault = sums.fault_of_last_row(block())
        sums.keep(piece)
        if fault:
            held.append(block)
        else:
            yield block
    if fault:
        yield partial(_with_last_row_bad, held[0], fault)
        yield from held[1:]


def _with_last_row_bad(block: Block, fault: Fault) -> Batch:
    batch = block()
    batch.faults = {**batch.faults, batch.size - 1: fault}
    return batch


def _texts(batch: Batch, column: int) -> pa.Array:
    return batch.texts_at(column, arrow.from_numpy(np.arange(batch.size)))


def _amounts(batch: Batch, column: int) -> Floats:
    with suppress(BayescostError):  # a workbook's formula without a value
        return batch.number_cells(column, money=True).values
    return np.full(batch.size, np.nan)


class _Sums:
    """Of each column over an input's first rows, which are parsed only if the sums are asked for."""

    def __init__(self) -> None:
        self._kept: list[Block] = []
        self._rows_seen = self._bytes_seen = 0
        self._is_whole = True

    def keep(self, piece: Piece) -> None:
        if self._rows_seen <= ROWS_SUMMED and self._bytes_seen <= _MOST_BYTES_KEPT:
            self._kept.append(cache(piece.parse))
        else:
            self._is_whole = False
        self._rows_seen += piece.rows
        self._bytes_seen += piece.bytes

    def fault_of_last_row(self, batch: Batch) -> Fault | None:
        """The row's first word must name it a total, as no other row's does, and a sum stand to its right."""
        if not batch.size:
            return None
        last = batch.size - 1
        cells = [batch.label(last) or "", *batch.cells(np.arange(batch.size) == last).to_pylist()]
        label = next((at for at, cell in enumerate(cells) if _WORD.search(cell)), 0)
        if not _TOTAL.match(cells[label]):
            return None
        if label and self._is_repeated(cells[label], batch, batch.columns[label - 1]):
            return None
        for column in batch.columns[label:]:
            values = np.concatenate([_amounts(each, column) for each in self._batches(batch)])
            if self._is_sum(values[-1], values[:-1]):
                name = quoted(batch.layout.columns[column])
                return Fault(f"this last row, {quoted(cells[label])}, holds a total of {name}", "delete it")
        return None

    def _batches(self, last: Batch) -> Iterator[Batch]:
        yield from (block() for block in self._kept)
        yield last

    def _is_repeated(self, word: str, batch: Batch, column: int) -> bool:
        """Then it is a category, such as the segment `all`."""
        counts = accumulate(
            np.count_nonzero(arrow.to_mask(pc.equal(_texts(each, column), arrow.scalar(word))))
            for each in self._batches(batch)
        )
        return any(count > 1 for count in counts)

    def _is_sum(self, total: float, terms: Floats) -> bool:
        """In a longer input, it is enough to pass the sum of the first rows."""
        first = np.nan_to_num(terms[:ROWS_SUMMED], posinf=0, neginf=0)
        found = first.sum()
        if self._is_whole and len(terms) <= ROWS_SUMMED:
            return bool(found and abs(total - found) <= _ROUNDING * abs(found))
        return bool(abs(found) > _FEWEST_TERMS * np.abs(first).max() and total / found >= 1 - _ROUNDING)
