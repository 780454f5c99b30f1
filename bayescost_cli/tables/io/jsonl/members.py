"""The members of JSON objects as their file spells them, so that `1.50` and long ids pass through."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Indices, running_parity
from bayescost_cli.tables import arrow
from bayescost_cli.tables.slices import Slices

_QUOTE, _COLON, _SPACE, _OPEN, _CLOSE = b'": {}'
_AS_BRACE = ord("{") - ord("[")  # the one bit in which a bracket differs from a brace


class Members:
    """Each text must be valid JSON. The spaces between its tokens are dropped."""

    def __init__(self, texts: pa.Array) -> None:
        data = arrow.to_bytes(texts).to_pybytes()
        unescaped = data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in data else data
        text = np.frombuffer(unescaped, np.uint8)
        marks = _marks(text)
        kinds, ends = text.take(marks), np.cumsum(arrow.byte_lengths(texts))
        opens, closes = (kinds | _AS_BRACE == brace for brace in (_OPEN, _CLOSE))
        depths = np.cumsum(opens.view(np.int8) - closes, dtype=np.int8)
        if (is_space := kinds <= _SPACE).any():
            spaces = marks.compress(is_space)
            data = arrow.without(data, spaces)
            marks, ends = marks - np.cumsum(is_space, dtype=np.int32), ends - np.searchsorted(spaces, ends)
        is_outermost = (depths + closes == 1) & ~is_space
        marks, colons = marks.compress(is_outermost), np.flatnonzero(kinds.compress(is_outermost) == _COLON)

        keys, self._key_codes = arrow.distinct(Slices(data, marks[colons - 1] + 1, marks[colons]).texts())
        self._keys = [json.loads(key) for key in keys]
        self._data, self._ends = data, ends
        self._starts, self._stops = marks[colons] + 1, marks[colons + 1]

    def __getitem__(self, key: str) -> pa.Array:
        """A text that has no such member gives `null`."""
        found = np.flatnonzero(np.array([each == key for each in self._keys], np.bool_).take(self._key_codes))
        values = Slices(self._data, self._starts[found], self._stops[found]).texts()
        if len(found) == len(self._ends):
            return values
        rows = np.zeros(len(self._ends), np.bool_)
        rows[np.searchsorted(self._ends, self._stops[found])] = True
        return pc.coalesce(arrow.spread(values, rows), arrow.scalar("null"))


def _marks(text: NDArray[np.uint8]) -> Indices:
    """Find the punctuation and the spaces outside strings."""
    is_mark = text <= _SPACE
    for mark in b":,{}[]":
        is_mark |= text == mark
    is_mark &= ~running_parity(text == _QUOTE)
    return np.flatnonzero(is_mark).astype(np.int32)
