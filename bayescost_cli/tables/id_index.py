"""Looking many ids up among a fixed set, block after block.

Arrow's `index_in` would build its table anew for every block, and a dict holds Python's lock throughout.
So this searches sorted hashes, and compares the text of what it finds.
"""

from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Indices
from bayescost_cli.tables import arrow

_WORD = 8
_FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(_WORD + 1)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio


class IdIndex:
    def __init__(self, ids: pa.Array) -> None:
        """The ids must all differ."""
        self._ids = ids
        for seed in count():
            self._seed, hashes = seed, hash_texts(ids, seed)
            self._order = hashes.argsort()
            self._sorted = hashes[self._order]
            if np.diff(self._sorted).all():  # no two ids share a hash
                break

    def find(self, ids: pa.Array) -> Indices:
        """-1 for an id that is not in the set."""
        positions = np.full(len(ids), -1)
        if len(self._ids):
            hashes = hash_texts(ids, self._seed)
            rows = hashes.argsort()  # searching in order is kinder to the cache
            ranks = np.minimum(np.searchsorted(self._sorted, hashes[rows]), len(self._ids) - 1)
            is_hit = self._sorted[ranks] == hashes[rows]
            rows, found = rows[is_hit], self._order[ranks[is_hit]]
            ours, theirs = self._ids.take(arrow.from_numpy(found)), ids.take(arrow.from_numpy(rows))
            positions[rows] = np.where(arrow.to_mask(pc.equal(ours, theirs)), found, -1)
        return positions


def hash_texts(texts: pa.Array, seed: int | NDArray[np.uint64] = 0) -> NDArray[np.uint64]:
    """Reports and states rely on these staying the same. One column's hashes may seed the next one's."""
    left = arrow.byte_lengths(texts).astype(np.intp)
    data = arrow.to_bytes(texts).to_pybytes() + bytes(_WORD)
    words = np.ndarray(len(data) - _WORD + 1, "<u8", data, strides=1)  # one starts at every byte
    hashes = (left.astype(np.uint64) + seed) * _MIXER
    rows, starts, mixed = np.arange(len(texts)), np.cumsum(left) - left, hashes
    while len(rows):
        mixed = (mixed ^ (words[starts] & _FIRST_BYTES.take(left, mode="clip"))) * _MIXER
        mixed ^= mixed >> np.uint64(32)
        if not (is_longer := left > _WORD).all():
            hashes[rows] = mixed
            rows, starts, left, mixed = (each[is_longer] for each in (rows, starts, left, mixed))
        starts, left = starts + _WORD, left - _WORD
    return hashes
