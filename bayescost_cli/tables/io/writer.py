"""Writing the input's rows with columns added, in any output format."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import BayescostError, Place, quoted
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.header import Columns
from bayescost_cli.tables.io.sink import Sink

DEFAULT_DIGITS = 10


class Shape(NamedTuple):
    """The columns of an output."""

    layouts: Sequence[Layout]
    added: pa.Schema  # each is text, float64 or int64
    kept: Sequence[int] | None = None  # None keeps every input column
    digits: int = DEFAULT_DIGITS

    @property
    def layout(self) -> Layout:
        return self.layouts[0]

    @property
    def columns(self) -> Sequence[int]:
        return Columns.of(self.layout.columns).own if self.kept is None else self.kept

    @property
    def names(self) -> list[str]:
        return [self.layout.columns[column] for column in self.columns] + list(self.added.names)


class Writer(ABC):
    """`encode` may run in worker threads; `write` takes the results in order."""

    @abstractmethod
    def encode(self, batch: Batch, added: Sequence[pa.Array], rows: Mask | None = None) -> Any:
        """`added` has a value for every row of the batch; `rows` says which are written."""

    @abstractmethod
    def write(self, encoded: Any) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Writes what is still held back, if anything is."""


class FileWriter(Writer):
    def __init__(self, sink: Sink, shape: Shape) -> None:
        self.sink = sink
        self.shape = shape

    def refuse_repeated_names(self) -> None:
        for name, count in Counter(self.shape.names).items():
            if count > 1:
                message = f"{count} columns are named {quoted(name)}, which this output format cannot hold"
                raise BayescostError(
                    message, Place(self.shape.layout.file), "rename them, or choose with --keep"
                )

    def refuse_late_columns(self, batch: Batch) -> None:
        if batch.late_columns and self.shape.kept is None:
            key, row = next(iter(batch.late_columns.items()))
            message = f"the key {quoted(key)} is new on this line, and the output has no column for it"
            raise BayescostError(message, batch.place(row), "write JSON Lines, or choose columns with --keep")
