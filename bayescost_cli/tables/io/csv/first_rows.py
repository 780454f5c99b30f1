"""What a CSV's first rows tell that its header does not."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from bayescost_cli.tables.cells.numbers import NumberStyle

_FRACTION = re.compile(r"[.,]\d")
_WITH_POINT = re.compile(r"-?[0-9]+\.([0-9]+)")
_NO_ROW_NAME = re.compile(r"\s*([-+]?\d*[.,]\d+([eE][-+]?\d+)?)?\s*")
_SPLIT_NUMBER = re.compile(r"\D{0,4}\d{1,3},\d{3}(\.\d+)?\D?|-?0,\d+")

Cells = Sequence[str]


class Columns(NamedTuple):
    names: list[str]
    has_trailing_separator: bool = False


def columns_under(header: list[str], rows: Sequence[Cells], may_name_rows: bool) -> Columns:
    """Squares a header with rows that are one cell longer or shorter. A few such rows are just bad."""
    width = len(rows[0]) if rows else len(header)
    alike = [cells for cells in rows if len(cells) == width]
    if 2 * len(alike) <= len(rows):
        return Columns(header)
    if width == len(header) - 1 and not header[-1]:
        return Columns(header[:-1])
    if width == len(header) + 1:
        ending_filled = sum(bool(cells[-1]) for cells in alike)
        if not ending_filled:
            return Columns(header, has_trailing_separator=True)
        # A few remarks to the right of the table must not shift every column.
        if (
            may_name_rows
            and 2 * ending_filled >= len(alike)
            and _are_row_names([cells[0] for cells in alike])
        ):
            return Columns(["", *header])
    return Columns(header)


def look_like_split_numbers(rows: Sequence[Cells]) -> bool:
    """Whether two neighbouring columns may be one number with a comma: `1,200`, `0,9`, or a whole row."""
    alike = [cells for cells in rows if len(cells) == len(rows[0])]
    if len(alike[0]) == 2:
        return True
    neighbours = (zip(*columns, strict=True) for columns in pairwise(zip(*alike, strict=True)))
    return any(all(_SPLIT_NUMBER.fullmatch(",".join(pair)) for pair in pairs) for pairs in neighbours)


def style_of(rows: Sequence[Cells], usual: NumberStyle) -> NumberStyle:
    """The first row with a telling number settles the decimal mark."""
    for cells in rows:
        marked = [cell for cell in cells if _FRACTION.search(cell)]
        if marked and usual.mark == "." and _have_plain_points(marked):  # as nearly always, and quick to see
            return usual
        if marked and (style := usual.settled_by(marked)):
            return style
    return usual


def _have_plain_points(cells: Cells) -> bool:
    found = [_WITH_POINT.fullmatch(cell) for cell in cells]
    return all(found) and any(each and len(each[1]) != 3 for each in found)  # 2.500 may be thousands


def _are_row_names(cells: Cells) -> bool:
    """R's differ, and are neither empty nor fractions. Else a stray separator has split some cell."""
    return len(set(cells)) == len(cells) and not any(map(_NO_ROW_NAME.fullmatch, cells))
