"""Finding the rows that are alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Indices

_ODD = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(traits: Sequence[NDArray[Any]]) -> NDArray[np.uint64]:
    """A hash of each position's traits. No constraint depends on it: assignments are checked afterwards."""
    mixed = np.full(len(traits[0]), _ODD)
    for trait in traits:
        mixed += (trait + 0.0).view(np.uint64)  # as floats, and −0 as 0
        for _ in range(2):
            mixed ^= mixed >> np.uint64(32)
            mixed *= _ODD
    return mixed


def positions(kinds: NDArray[np.uint64]) -> tuple[Indices, Indices]:
    """For each item, the first of its kind, and how many of that kind come before it."""
    order = kinds.argsort(kind="stable")
    ordered = kinds[order]
    start = ordered.searchsorted(ordered)
    leader, place = np.empty((2, len(kinds)), np.intp)
    leader[order], place[order] = order[start], np.arange(len(kinds)) - start
    return leader, place
