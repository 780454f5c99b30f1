"""Looking many ids up among a fixed set, block after block."""

from itertools import repeat

import numpy as np
import pyarrow as pa

from bayescost_cli.decision.arrays import Indices


class IdIndex:
    """Arrow's `index_in` would build its hash table anew for every block."""

    def __init__(self, ids: pa.Array) -> None:
        self._positions = dict(zip(ids.to_pylist(), range(len(ids)), strict=True))

    def find(self, ids: pa.Array) -> Indices:
        """-1 for an id that is not in the set."""
        return np.fromiter(map(self._positions.get, ids.to_pylist(), repeat(-1)), np.intp, len(ids))
