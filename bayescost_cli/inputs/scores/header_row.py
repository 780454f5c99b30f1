"""Classes that are numbers let a first row of scores, such as `1.0,0.0`, pass for their header."""

import re
from collections.abc import Sequence

import numpy as np

from bayescost_cli.core.errors import BayescostError, Place, Warn, listed
from bayescost_cli.core.texts import without_point_zero
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.rule.posteriors import SUM_TOLERANCE
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.header import Header

_WHOLE = re.compile(r"-?[0-9]+")
_DIGIT = re.compile(r"\d")
_CURE = "if the input has no header, name its columns with --header; if this is it, pass --prob-pattern '{}'"


def doubtful_cells(layout: Layout, columns: Sequence[str], options: ScoreOptions) -> list[str]:
    """The names of these score columns in this input's order, if they may be its first scores."""
    if layout.header_line is None:
        return []
    header = Header(layout.columns)
    cells = [
        layout.columns[at].strip() for at in sorted(at for name in columns for at in header.matches(name))
    ]
    if not all(map(_DIGIT.search, cells)):  # as usual, and quicker to see than to read them
        return []
    numbers = layout.style.read(arrow.from_texts(cells))
    is_row = np.isfinite(numbers).all() and (options.kind.is_log or (numbers >= 0).all())
    if options.must_sum_to_one:
        is_row = is_row and abs(numbers.sum() - 1) <= SUM_TOLERANCE
    return cells if is_row and not (_are_whole(cells) and _ascend(cells)) else []


def names_a_column_of_numbers(batch: Batch) -> bool:
    """Whether a word stands above numbers, which only a header does."""
    style, names = batch.style, batch.layout.columns
    words = (
        c for c, name in enumerate(names) if np.isnan(style.read_one(name)) and not style.is_gap(name, True)
    )
    return bool(batch.size) and any(np.isfinite(batch.numbers(column)).all() for column in words)


def object_to(layout: Layout, cells: Sequence[str], warn: Warn) -> None:
    """The spellings that a table with numbered columns is saved with get a warning, and others an error."""
    place, whole = Place(layout.file, layout.header_line), [without_point_zero(cell) for cell in cells]
    if not (_are_whole(cells) or (_are_whole(whole) and _ascend(whole))):
        raise BayescostError(f"{listed(cells)} could be the header or a row of scores", place, _CURE)
    warn(f"{place}: {listed(cells)} is read as the header, but could be a row of scores; {_CURE}")


def _are_whole(cells: Sequence[str]) -> bool:
    return all(_WHOLE.fullmatch(cell) for cell in cells)


def _ascend(whole: Sequence[str]) -> bool:
    return list(whole) == sorted(whole, key=float)
