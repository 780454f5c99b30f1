"""A cost file and a few rows, read as a job reads them."""

import json

import numpy as np

from bayescost_cli.costs.file import parse_cost_file
from bayescost_cli.inputs.costs import CostReader
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.header import Header


class TextBatch(Batch):
    def __init__(self, columns):
        self._cells = [list(map(str, cells)) for cells in columns.values()]
        super().__init__(Layout("in.csv", list(columns)), len(self._cells[0]))

    def text(self, column):
        return arrow.from_texts(self._cells[column])

    def line(self, row):
        return row + 2


def load(costs):
    return parse_cost_file((costs if isinstance(costs, str) else json.dumps(costs)).encode(), "c.yaml")


def rows_of(columns):
    return Rows(TextBatch(columns), list(columns))


def reader_of(costs, columns):
    return CostReader(Header(list(columns)), load(costs))


def dense(matrix, rows):
    """As (class, action, row)."""
    cells = np.repeat(matrix.fixed[:, :, None], rows, axis=2)
    for cell, values in matrix.varying.items():
        cells[cell] = values
    return cells


def faults(rows):
    return {error.place.line: str(error) for error in rows.errors()}
