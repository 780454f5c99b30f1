"""A header among the rows, as where two exports were joined end to end."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.history import Stop

_LETTER = re.compile(r"[^\W\d]")
_PADDING = ' \t"\ufeff'  # a file's byte order mark lands in its first cell
_COLUMNS_SIEVED = 2
_HINT = "name each export as an input of its own, so that its columns are matched by name"


def find_second_header(rows: Rows) -> Stop | None:
    """Leaving it out as a bad row will do only if its columns are in the same order."""
    batch = rows.batch
    if not (suspects := _suspects(rows)).any():
        return None
    columns, chosen = list(batch.columns), arrow.from_numpy(np.flatnonzero(suspects))
    names = _plain(arrow.from_texts(rows.names))
    own = _positions(names, names)[columns]
    named = np.array([_positions(batch.texts_at(column, chosen), names) for column in columns])
    is_word = np.array([*(bool(_LETTER.search(name)) for name in rows.names), False])
    distinct = np.count_nonzero(np.diff(np.sort(named, axis=0), axis=0, prepend=-1), axis=0)
    is_header = (distinct > max(1, np.count_nonzero(own >= 0) / 2)) & is_word[named].any(axis=0)
    for row, found in zip(np.flatnonzero(suspects)[is_header].tolist(), named.T[is_header], strict=True):
        # A header that is a cell short, as R's is, stands shifted above rows that are not.
        expected = np.sort(found[found >= 0]) if row in batch.faults else own[found >= 0]
        if (found[found >= 0] != expected).any():
            message = "this is the header again, with its columns in another order"
            return Stop(row, BayescostError(message, batch.place(row), _HINT))
        if rows.bad is None or not rows.bad[row]:
            return Stop(row, BayescostError("this is the header again", batch.place(row), _HINT))
    return None


def _suspects(rows: Rows) -> Mask:
    """Among numbers a header makes a bad row, unless names are numbers too. So most runs look at no row."""
    suspects = np.zeros(rows.size, np.bool_) if rows.bad is None else rows.bad.copy()
    may_pass = not rows.has_read_numbers or any(name.strip().isdigit() for name in rows.names)
    if may_pass and rows.batch.layout.header_line is not None:
        names = _plain(arrow.from_texts(rows.names))
        longest = max(len(name.encode(errors="replace")) for name in rows.names) + len(_PADDING.encode())
        for column in rows.batch.columns[:_COLUMNS_SIEVED]:
            cells = rows.batch.values(column)
            is_short = arrow.byte_lengths(cells) <= longest  # unlike a vector of scores
            suspects[is_short] |= _positions(arrow.select(cells, is_short), names) >= 0
    return suspects


def _plain(texts: pa.Array) -> pa.Array:
    return pc.ascii_lower(pc.utf8_trim(texts, _PADDING))


def _positions(cells: pa.Array, names: pa.Array) -> Indices:
    """The first column that each cell names, or else -1."""
    cells = _plain(cells)
    is_name = arrow.to_mask(pc.is_in(cells, names)) & (arrow.byte_lengths(cells) > 0)
    positions = np.full(len(cells), -1)
    positions[is_name] = arrow.to_indices(pc.index_in(arrow.select(cells, is_name), names))
    return positions
