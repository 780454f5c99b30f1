"""Rows that would be counted twice."""

import os
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.core.errors import Place, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.doubts.doubt import Check, Doubt, Evidence
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.id_index import hash_texts

_Hashes = NDArray[np.uint64]
_WINDOW = 100_000

DOUBT = Doubt(
    "repeats",
    f"Under `--id`, a row comes again with every cell the same, within {_WINDOW:,} rows or as one of the "
    f"first {_WINDOW:,}",
    "One file is named twice, or by itself and with its folder",
)


def file_named_twice(layouts: Sequence[Layout]) -> Evidence | None:
    earlier: dict[str, str] = {}
    for file in (layout.file for layout in layouts):
        if (path := os.path.realpath(file)) in earlier:
            also = "" if earlier[path] == file else f", also as {quoted(earlier[path])}"
            return Evidence(f"this input is named twice{also}", "name it once", Place(file))
        earlier[path] = file
    return None


class _Windows:
    """Holds the hashes of the first window, of the last full one, and of the parts of the present one."""

    def __init__(self) -> None:
        self.first = self.last = np.empty(0, np.uint64)
        self.parts: list[tuple[_Hashes, Indices, pa.Array]] = []


@frozen
class RepeatedRows(Check):
    """A restart sends its last rows again, or starts over. A hash has 64 bits, so none matches by chance."""

    doubt = DOUBT

    id: int

    def marks(self, batch: Batch) -> tuple[Any, ...]:
        texts = map(batch.text, range(len(batch.layout.columns)))
        hashes = reduce(lambda seed, column: hash_texts(column, seed), texts, np.zeros(batch.size, np.uint64))
        ids = batch.text(self.id)
        return hashes, np.arange(batch.size), arrow.byte_lengths(ids) > 0, ids

    def add(
        self, seen: _Windows, hashes: _Hashes, positions: Indices, has_id: Mask, ids: pa.Array
    ) -> _Windows:
        seen = seen or _Windows()
        seen.parts.append((hashes[has_id], positions[has_id], ids))
        return seen

    def weigh(self, seen: _Windows, rows: int, is_whole: bool) -> Evidence | None:
        if not seen.parts or not (is_whole or rows <= _WINDOW / 10 or rows % _WINDOW == 0):
            return None
        new = np.concatenate([hashes for hashes, _, _ in seen.parts])
        known = np.sort(np.concatenate([seen.first, seen.last, new]))
        twice = known[1:][known[1:] == known[:-1]]
        for hashes, positions, ids in seen.parts if twice.size else ():
            if (found := positions[np.isin(hashes, twice)]).size:
                return Evidence(
                    f"a row with the id {quoted(ids[int(found[0])].as_py())} comes twice with every cell the "
                    "same, and would be counted twice",
                    "if a restart or a join repeated it, drop the copies",
                )
        if rows % _WINDOW == 0:
            seen.first, seen.last = (seen.first, new) if seen.first.size else (new, seen.last)
            seen.parts.clear()
        return None
