"""Labels that miss their rows because one side's ids were rewritten."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.core.errors import Place, counted, quoted
from bayescost_cli.inputs.doubts.doubt import Check, Doubt, Evidence
from bayescost_cli.tables import arrow
from bayescost_cli.tables.id_index import IdIndex

DOUBT = Doubt("ids", "Unmatched ids of `--labels` would match but for leading zeros or case")


class NearMisses(Check):
    """It keeps its own record, since only the end of the input shows which labels are left over."""

    doubt = DOUBT
    takes_whole_blocks = True

    def __init__(self, file: str, ids: pa.Array, index: IdIndex, is_matched: Mask) -> None:
        self._file, self._ids, self._is_matched = file, ids, is_matched
        self._are_bare = (bare := _bare(ids)).equals(ids)
        self._index = index
        self._slots: Indices = np.arange(len(ids))
        if not self._are_bare:
            encoded = pc.dictionary_encode(bare)
            self._index, self._slots = IdIndex(encoded.dictionary), arrow.to_indices(encoded.indices)
        self._is_near = np.zeros(len(ids), np.bool_)
        self._examples: list[tuple[Indices, pa.Array]] = []

    def see(self, ids: pa.Array, is_unmatched: Mask) -> None:
        bare = _bare(ids)
        if self._are_bare:  # then an id that is bare too has been looked for already
            is_unmatched = is_unmatched & arrow.to_mask(pc.not_equal(bare, ids))
        slots = self._index.find(arrow.select(bare, is_unmatched))
        is_new = slots >= 0
        is_new[is_new] = ~self._is_near[slots[is_new]]
        if is_new.any():
            self._examples.append((slots[is_new], arrow.select(arrow.select(ids, is_unmatched), is_new)))
            self._is_near[slots[is_new]] = True

    def weigh(self, seen: Any, rows: int, is_whole: bool) -> Evidence | None:
        if not self._examples:
            return None
        is_near = self._is_near[self._slots]
        lost = np.flatnonzero(is_near & ~self._is_matched)
        # Where matched ids have such twins too, they are different ids.
        if len(lost) <= np.count_nonzero(is_near & self._is_matched):
            return None
        slot = self._slots[lost[0]]
        twin = next(ids[int((slots == slot).argmax())] for slots, ids in self._examples if slot in slots)
        return Evidence(
            f"{counted(len(lost), 'id')} would match a row but for leading zeros or case: "
            f"{quoted(self._ids[int(lost[0])].as_py())} here is {quoted(twin.as_py())} in the input",
            "export the ids as text on both sides",
            Place(self._file),
        )


def _bare(ids: pa.Array) -> pa.Array:
    return pc.ascii_ltrim(pc.utf8_lower(ids), "0")
