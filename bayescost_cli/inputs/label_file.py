"""Outcomes that came later, in a file of their own. Only this file is held in memory."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Indices
from bayescost_cli.core.errors import BayescostError, Warn, counted, listed, quoted
from bayescost_cli.inputs.doubts.ids import NearMisses
from bayescost_cli.inputs.keys import as_ids
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.vocabulary import MISSING, Vocabulary
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.cells.typed import without_scales
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.id_index import IdIndex
from bayescost_cli.tables.io.table import Table, TableSource


class LabelFile:
    def __init__(self, source: TableSource, id: str, label: str, classes: Vocabulary) -> None:
        self.name = ", ".join(source.names)
        self._classes = classes

        def find(columns: list[str]) -> tuple[int, int]:
            return Header(columns).find(id, "--id"), Header(columns).find(label, "--label")

        with source.open(find) as table:
            self._id, self._label = find(table.layouts[0].columns)
            self._has_decimal_ids = False
            parts = [(ids, labels) for _, ids, labels in self._read(table)]
            encoded = pc.dictionary_encode(
                pa.concat_arrays([arrow.from_texts([]), *(ids for ids, _ in parts)])
            )
            slots = arrow.to_indices(encoded.indices)
            labels = np.concatenate([np.empty(0, np.int32), *(labels for _, labels in parts)])
            self._ids = encoded.dictionary
            # One more slot, the last, stands for every id that is not here.
            self._labels = np.full(len(self._ids) + 1, MISSING)
            given = np.flatnonzero(labels != MISSING)[::-1]
            self._labels[slots[given]] = labels[given]
            if (conflicts := given[self._labels[slots[given]] != labels[given]]).size:
                raise self._conflict(table, conflicts[-1], self._labels[slots[conflicts[-1]]])
        self._index = IdIndex(self._ids)
        self._rows_of_id = np.bincount(slots, minlength=len(self._ids))
        self._is_matched = np.zeros(len(self._labels), np.bool_)
        self._near_misses = NearMisses(self.name, self._ids, self._index, self._is_matched[:-1])

    def labels(self, rows: Rows, id_column: int) -> Indices:
        ids = _read_ids(rows, id_column)
        slots = self._index.find(ids)
        if self._has_decimal_ids or rows.is_decimal(id_column):
            slots = np.where(slots < 0, self._index.find(without_scales(ids)), slots)
        self._is_matched[slots] = True
        self._near_misses.see(ids, slots < 0)
        rows.show(self._near_misses)
        return self._labels[slots]

    def counts(self) -> tuple[int, int]:
        """How many of this file's rows have met a row of the input so far, and how many have not."""
        matched = int(self._rows_of_id[self._is_matched[:-1]].sum())
        return matched, int(self._rows_of_id.sum()) - matched

    def warn_of_unmatched(self, warn: Warn) -> None:
        matched, unmatched = self.counts()
        if unmatched > matched:
            examples = [self._ids[slot].as_py() for slot in np.flatnonzero(~self._is_matched[:-1])[:3]]
            warn(
                f"MOST LABELS MATCH NO ROW: {unmatched:,} of {counted(matched + unmatched, 'id')} in "
                f"{self.name} are not in the input, such as {listed(examples)}. "
                "Does it cover another period?"
            )

    def _read(self, table: Table) -> Iterator[tuple[Rows, pa.Array, Indices]]:
        for block in table.blocks(needed=[self._id, self._label], again=True):
            rows = Rows(block(), table.layouts[0].columns)
            ids, labels = _read_ids(rows, self._id), self._classes.read(rows, self._label)
            if rows.is_decimal(self._id):
                ids, self._has_decimal_ids = without_scales(ids), True
            # Leaving it out would hand its row the default label.
            if error := next(rows.errors(), None):
                raise error
            yield rows, ids, labels.astype(np.int32)

    def _conflict(self, table: Table, position: int, earlier: int) -> BayescostError:
        for rows, ids, labels in self._read(table):
            if position < rows.size:
                here, above = (quoted(self._classes.names[label]) for label in (labels[position], earlier))
                message = f"the id {quoted(ids[position].as_py())} is {here} here, but {above} further up"
                return BayescostError(message, rows.batch.place(position), "keep one label for each id")
            position -= rows.size
        raise AssertionError("the table is shorter on a second reading")


def _read_ids(rows: Rows, column: int) -> pa.Array:
    ids = as_ids(rows.text(column))
    is_empty = arrow.to_indices(pc.binary_length(ids)) == 0
    rows.refuse(is_empty, lambda _, row: Fault("the id is empty, so no label can be joined", column=column))
    return ids
