"""A small sample of short hashes of a model's training rows, by which such rows are known again."""

from base64 import b64decode, b64encode
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, scrambled
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.features import Feature
from bayescost_cli.models.fields import Field

_MOST_HASHES = 2048
_ALL_HASHES = 2**32


@frozen(eq=False)
class Sketch:
    """It has only rows that were unique, since a row that came twice may well come again."""

    hashes: NDArray[np.uint32]  # the smallest, in order
    own: float  # the share of the training rows that it knows
    chance: float  # a generous estimate of the share of new rows that it would seem to know

    @staticmethod
    def of(features: Sequence[Feature], matrix: Floats, has_copies: bool) -> "Sketch | None":
        """If the table `has_copies`, its repeated rows are no coincidence."""
        is_at_an_end = np.zeros(len(matrix), np.bool_)
        for feature, times in zip(features, matrix.T, strict=True):
            if feature.span and feature.span[0] < feature.span[1]:  # every later time is read as the last
                is_at_an_end |= np.isin(times, feature.span)
        hashes, counts = np.unique(_hash_rows(matrix)[~is_at_an_end], return_counts=True)
        if has_copies:
            counts = np.ones_like(counts)
        if not len(unique := hashes[counts == 1]):
            return None
        kept, rows = unique[:_MOST_HASHES], int(counts.sum() + is_at_an_end.sum())
        # By Good and Turing, new rows meet those that came once about as often as training rows came twice.
        twice = int(np.count_nonzero(counts == 2))
        chance = 2 * (twice + 2 * twice**0.5 + 1) / rows * len(kept) / len(unique) + len(kept) / _ALL_HASHES
        return Sketch(kept, len(kept) / rows, min(chance, 1.0))

    def count_known(self, matrix: Floats) -> int:
        hashes = _hash_rows(matrix)
        return int(np.count_nonzero(np.isin(hashes[hashes <= self.hashes[-1]], self.hashes)))

    def dump(self) -> dict[str, object]:
        return vars(self) | {"hashes": b64encode(self.hashes.astype("<u4").tobytes()).decode()}

    @staticmethod
    def read(field: Field) -> "Sketch":
        try:
            hashes = np.frombuffer(b64decode(field["hashes"].text(), validate=True), "<u4")
        except ValueError:
            hashes = np.empty(0, np.uint32)
        field["hashes"].require(len(hashes) and (hashes[1:] > hashes[:-1]).all(), "rising hashes in Base64")
        return Sketch(hashes, field["own"].number(1 / _ALL_HASHES, 1), field["chance"].number(0, 1))


@np.errstate(over="ignore")
def _hash_rows(matrix: Floats) -> NDArray[np.uint32]:
    """Numbers count to single precision, so that a row is still known in another file format."""
    hashes = np.zeros(len(matrix), np.uint64)
    for column in matrix.T:
        values = np.where(np.isnan(column), np.inf, column + 0.0).astype(np.float32)
        hashes = scrambled(hashes + values.view(np.uint32) + np.uint64(1))
    return (hashes >> np.uint64(32)).astype(np.uint32)
