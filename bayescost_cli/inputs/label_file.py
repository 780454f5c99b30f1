"""Outcomes that came later, in a file of their own. Only this file is held in memory."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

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
    def __init__(self, sources: Sequence[TableSource], id: str, label: str, classes: Vocabulary) -> None:
        self.name = ", ".join(name for source in sources for name in source.names)
        self._id, self._label, self._classes = id, label, classes
        self._has_decimal_ids = False
        with ExitStack() as stack:  # each by itself, since their other columns may differ
            tables = [stack.enter_context(source.open(self._find)) for source in sources]
            parts = [(ids, labels) for _, ids, labels in self._read(tables)]
            all_ids = pa.concat_arrays([arrow.from_texts([]), *(ids for ids, _ in parts)])
            encoded = pc.dictionary_encode(all_ids)
            self._ids, slots = encoded.dictionary, arrow.to_indices(encoded.indices)
            labels = np.concatenate([np.empty(0, np.int32), *(labels for _, labels in parts)])
            # One more slot, the last, stands for every id that is not here.
            self._labels = np.full(len(self._ids) + 1, MISSING)
            given = np.flatnonzero(labels != MISSING)[::-1]
            self._labels[slots[given]] = labels[given]
            if (conflicts := given[self._labels[slots[given]] != labels[given]]).size:
                raise self._conflict(tables, conflicts[-1], self._labels[slots[conflicts[-1]]])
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
            found = f"{unmatched:,} of {counted(matched + unmatched, 'id')} in {self.name}"
            message = f"MOST LABELS MATCH NO ROW: {found} are not in the input, such as {listed(examples)}"
            warn(f"{message}. Does it cover another period?")

    def _find(self, columns: list[str]) -> tuple[int, int]:
        return Header(columns).find(self._id, "--id"), Header(columns).find(self._label, "--label")

    def _read(self, tables: Sequence[Table]) -> Iterator[tuple[Rows, pa.Array, Indices]]:
        for table in tables:
            id, label = self._find(table.layouts[0].columns)
            for block in table.blocks(needed=[id, label], again=True):
                rows = Rows(block(), table.layouts[0].columns)
                ids, labels = _read_ids(rows, id), self._classes.read(rows, label)
                if rows.is_decimal(id):
                    ids, self._has_decimal_ids = without_scales(ids), True
                # Leaving it out would hand its row the default label.
                if error := next(rows.errors(), None):
                    raise error
                yield rows, ids, labels.astype(np.int32)

    def _conflict(self, tables: Sequence[Table], position: int, earlier: int) -> BayescostError:
        for rows, ids, labels in self._read(tables):
            if position < rows.size:
                here, above = (quoted(self._classes.names[label]) for label in (labels[position], earlier))
                message = f"the id {quoted(ids[position].as_py())} is {here} here, but {above} further up"
                return BayescostError(message, rows.batch.place(position), "keep one label for each id")
            position -= rows.size
        raise AssertionError("the table is shorter on a second reading")


def _read_ids(rows: Rows, column: int) -> pa.Array:
    ids = as_ids(rows.text(column))
    is_empty = arrow.byte_lengths(ids) == 0
    rows.refuse(is_empty, Fault("the id is empty, so no label can be joined", column=column))
    return ids
