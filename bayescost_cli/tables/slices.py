"""Texts that are left where they lie, so that each is copied once at most."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.tables import arrow


class Slices(NamedTuple):
    """Stretches of some bytes, in order and without overlap."""

    data: Any  # a buffer
    starts: Indices
    stops: Indices

    @staticmethod
    def of(texts: pa.Array) -> "Slices":
        offsets = arrow.offsets(texts)
        return Slices(texts.buffers()[2] or b"", offsets[:-1], offsets[1:])

    def select(self, rows: Mask | None) -> "Slices":
        return self if rows is None else Slices(self.data, self.starts[rows], self.stops[rows])

    def texts(self) -> pa.Array:
        if len(self.starts) and (self.starts[1:] == self.stops[:-1]).all():
            return arrow.from_offsets(self.data, np.append(self.starts, self.stops[-1]))
        offsets = self._offsets()[:-1]
        # Arrow reserves the mean length for each text that it takes, and goes by the first and last offsets.
        # In a wide table, the gaps would make that half a row. So the first text, which is never read, is
        # given an invalid length that makes up for them.
        offsets[0] = max(0, offsets[-1] - 2 * int((self.stops - self.starts + 1).sum()))
        wanted = arrow.from_numpy(np.arange(1, len(offsets), 2, dtype=np.int32))
        return pc.take(arrow.from_offsets(self.data, offsets), wanted, boundscheck=False)

    def floats(self) -> Floats:
        """Raise ValueError unless each is a bare number."""
        if len(self.starts) == 1:  # a cast's fixed cost is a tenth of all that a live pipe spends on a row
            return np.array([float(self.data[self.starts[0] : self.stops[0]])])
        buffers = [_every_other(len(self.starts)), *map(pa.py_buffer, (self._offsets(), self.data))]
        texts = pa.Array.from_buffers(pa.string(), 2 * len(self.starts), buffers)
        return np.frombuffer(pc.cast(texts, pa.float64()).buffers()[1], np.float64, len(texts))[1::2].copy()

    def weave(self, tails: "Slices") -> pa.Buffer:
        """Put each slice and its tail end to end, in a third of the time that Arrow's `join` takes."""
        pairs = len(self.starts)
        are_tails = pa.Array.from_buffers(pa.bool_(), 2 * pairs, [None, _every_other(pairs)])
        even = arrow.from_offsets(self.data, self._offsets()[1:])
        odd = arrow.from_offsets(tails.data, tails._offsets()[:-1])
        return arrow.to_bytes(pc.if_else(are_tails, odd, even))

    def _offsets(self) -> Indices:
        """Arrow's texts must touch, so these make one of each gap too, and an empty one at each end."""
        offsets = np.zeros(2 * len(self.starts) + 2, np.int32)
        offsets[1:-1:2], offsets[2::2] = self.starts, self.stops
        offsets[0], offsets[-1] = offsets[1], offsets[-2]
        return offsets


def _every_other(pairs: int) -> pa.Buffer:
    """The bits 0, 1, 0, 1, …"""
    return pa.py_buffer(b"\xaa" * (pairs // 4 + 1))
