"""A last row that names itself a total, and holds the sum of a column, is no case to decide.

Only notes may follow it, which are rows without a number, and other summaries such as an average.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import BayescostError, quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, Fault

ROWS_SUMMED = 10_000  # a pipe cannot be read again, so only its first rows are kept for adding up
LAST_ROWS = 10  # among which a total is sought

_MOST_BYTES_KEPT = 8 << 20
_ROUNDING = 0.005  # by which a printed sum may differ from that of the printed cells
_FEWEST_TERMS = 10  # of a partial sum that no single row could be taken for
_TOTAL = re.compile(
    r"\W*((grand|overall) ?)?(tota+l[se]?|sum|summe|summa|somme|suma|gesamt\w*|all|итого|合计|合計)\b\W*",
    re.IGNORECASE,
)
_SUBTOTAL = "(?i)tota+l|summe|ergebnis"
_SUMMARY = re.compile(r"\W*(average|avg|mean|median|count|min(imum)?|max(imum)?)\W*", re.IGNORECASE)
_BELOW = Fault("this row stands below the table's total", "delete it")
_WORD = re.compile(r"[^\W\d]")
_NUMBER = re.compile(r"([A-Z]+\$)?\W*\d[\d.,'\s]*([eE][-+]?\d+)?\W*")


class Piece(NamedTuple):
    """A block, with what its reader knows of it before it is parsed."""

    parse: Block
    rows: int  # at most
    bytes: int
    may_end_in_total: bool


class _Total(NamedTuple):
    row: int
    message: str
    has_subtotals: bool


def any_names_a_total(cells: Iterable[object]) -> bool:
    return any(isinstance(cell, str) and _TOTAL.match(cell) for cell in cells)


def marking_totals(pieces: Iterable[Piece]) -> Iterator[Block]:
    """Give one input's blocks. One that seems to hold the total waits, until the end or more data comes."""
    first_blocks, held = list[Block](), list[Block]()
    rows = size = 0
    total: _Total | None = None
    for piece in pieces:
        block, is_whole = piece.parse, rows <= ROWS_SUMMED and size <= _MOST_BYTES_KEPT
        if held or piece.may_end_in_total:
            block = cache(block)
            if last := _last_row_of_data(block()):
                yield from held
                held, total = [], _as_total(block(), *last, first_blocks, is_whole)
        if total:
            held.append(block)
        else:
            yield block
        if is_whole:
            first_blocks.append(cache(piece.parse))  # parsed only if the sums are asked for
        rows, size = rows + piece.rows, size + piece.bytes
    if total and total.has_subtotals:  # leaving the last row out would not do
        hint = "delete these rows, or export the table without them"
        raise BayescostError(
            f"{total.message}, and rows above it hold subtotals", held[0]().place(total.row), hint
        )
    if total:
        yield partial(_with_bad_rows, held[0], {total.row: Fault(total.message, "delete it")})
        yield from (partial(_with_bad_rows, block, {}) for block in held[1:])


def _with_bad_rows(block: Block, total: dict[int, Fault]) -> Batch:
    """All rows from the total on are bad."""
    batch = block()
    batch.faults = {
        **batch.faults,
        **dict.fromkeys(range(min(total, default=0), batch.size), _BELOW),
        **total,
    }
    return batch


def _last_row_of_data(batch: Batch) -> tuple[int, list[str]] | None:
    """Give its position and its cells, which its name outside the columns leads."""
    for row in reversed(range(batch.size)[-LAST_ROWS:]):
        cells = [batch.label(row) or "", *batch.cells(np.arange(batch.size) == row).to_pylist()]
        if any(map(_NUMBER.fullmatch, cells)) and not any(map(_SUMMARY.fullmatch, cells)):
            return row, cells
    return (0, [""]) if batch.size > LAST_ROWS else None


def _as_total(
    batch: Batch, row: int, cells: list[str], earlier: Sequence[Block], is_whole: bool
) -> _Total | None:
    """The row's first word must name it a total, and no row above may have that word in its place."""
    label = next((at for at, cell in enumerate(cells) if _WORD.search(cell)), 0)
    if not _TOTAL.match(word := cells[label]):
        return None
    subtotals: list[Mask] = []
    for each, end in _rows_above(batch, row, earlier) if label else ():
        names = each.texts_at(batch.columns[label - 1], arrow.from_numpy(np.arange(end)))
        if word in names.to_pylist():  # it is a category, such as the segment `all`
            return None
        subtotals.append(arrow.matches(names, _SUBTOTAL))
    for at, column in enumerate(batch.columns):
        # "Total Energies" may have the amount of the one row above it, and the id 3 stands below 1 and 2.
        fewest = 3 if at < label else 1 + (not _TOTAL.fullmatch(word))
        is_sum = partial(_is_sum, _amounts(batch, column)[row], fewest=fewest, is_whole=is_whole)
        terms = np.concatenate(
            [_amounts(each, column)[:end] for each, end in _rows_above(batch, row, earlier)]
        )
        message = f"this row, {quoted(word)}, holds a total of {quoted(batch.layout.columns[column])}"
        if is_sum(terms):
            return _Total(row, message, has_subtotals=False)
        if subtotals and is_sum(terms[~np.concatenate(subtotals)]):
            return _Total(row, message, has_subtotals=True)
    return None


def _rows_above(batch: Batch, row: int, earlier: Sequence[Block]) -> Iterator[tuple[Batch, int]]:
    yield from ((block(), block().size) for block in earlier)
    yield batch, row


def _amounts(batch: Batch, column: int) -> Floats:
    """An ambiguous `1,200` is read in the file's own mark, since no result rests on it."""
    with suppress(BayescostError):  # a workbook's formula without a value
        values = batch.number_cells(column, money=True).values
        if np.isnan(values).any():
            guesses = replace(batch.style(column), declared=True).read_amounts(batch.text(column))
            return np.where(np.isnan(values), guesses, values)
        return values
    return np.full(batch.size, np.nan)


def _is_sum(total: float, terms: Floats, fewest: int, is_whole: bool) -> bool:
    """In a longer input, it is enough to pass the sum of the first rows."""
    first = np.nan_to_num(terms[:ROWS_SUMMED], posinf=0, neginf=0)
    found = first.sum()
    if not found or np.count_nonzero(first) < fewest:
        return False
    if is_whole and len(terms) <= ROWS_SUMMED:
        return bool(abs(total - found) <= _ROUNDING * abs(found))
    return bool(abs(found) > _FEWEST_TERMS * np.abs(first).max() and total / found >= 1 - _ROUNDING)
