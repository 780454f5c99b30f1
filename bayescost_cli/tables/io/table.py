"""Several inputs, in any formats, read as one table."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from bayescost_cli.core.errors import BayescostError, Place, listed
from bayescost_cli.core.texts import Names
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Layout, Reader, Request
from bayescost_cli.tables.history import History
from bayescost_cli.tables.io.batches import Rearranged
from bayescost_cli.tables.io.csv.reader import CsvReader
from bayescost_cli.tables.io.folder import PartitionReader, table_files
from bayescost_cli.tables.io.formats import table_format
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.source import STDIN, Source

if TYPE_CHECKING:
    from bayescost_cli.tables.io.jsonl.reader import Keys

MOST_BATCH_ROWS = 1 << 16
_MOST_BATCH_CELLS = 1 << 21


class Table(Protocol):
    @property
    def layouts(self) -> Sequence[Layout]:
        """One for each input; the first gives the table its columns."""

    def blocks(
        self,
        most_rows: int = MOST_BATCH_ROWS,
        needed: Collection[int] | None = None,
        again: bool = False,
        with_empty_rows: bool = False,
    ) -> Iterator[Block]:
        """Only `needed` columns may be asked for. `again` promises another pass, so a pipe is spooled."""


class TableSource(Protocol):
    """Files or a data frame: whatever a job can be pointed at."""

    @property
    def names(self) -> Sequence[str]: ...

    def open(self, check: HeaderCheck) -> AbstractContextManager[Table]: ...


class Files:
    def __init__(self, paths: Sequence[str], options: ReadOptions) -> None:
        self.names = list(paths) or [STDIN]
        self.options = options

    @contextmanager
    def open(self, check: HeaderCheck) -> Iterator[Table]:
        """Finds every input's header first, so that a stray file fails before any output."""
        with ExitStack() as stack:
            parts = [part for path in self.names for part in self._parts(path, check, stack)]
            yield _Concatenation(parts)

    def _parts(self, path: str, check: HeaderCheck, stack: ExitStack) -> Iterator[tuple[Source, Reader]]:
        files, options = [], self.options
        for file in table_files(path):
            format = table_format(file.path, options.input_format, "--input-format")
            source = stack.enter_context(closing(Source(file.path, format.codec, options.encoding)))
            files.append((format.kind, source, file.partition))
        json_sources = [source for kind, source, _ in files if kind == "jsonl"]
        keys = None
        if len(json_sources) > 1:
            from bayescost_cli.tables.io.jsonl.reader import shared_keys

            keys = shared_keys(json_sources)
        for kind, source, partition in files:
            read = partial(_reader, kind, source, options, keys)
            yield source, PartitionReader(read, partition, check) if partition else read(check)


def _reader(
    kind: str, source: Source, options: ReadOptions, keys: "Keys | None", check: HeaderCheck
) -> Reader:
    if kind == "jsonl":
        from bayescost_cli.tables.io.jsonl.reader import JsonLinesReader

        return JsonLinesReader(source, options, check, keys)
    if kind == "parquet":
        from bayescost_cli.tables.io.parquet.reader import ParquetReader

        return ParquetReader(source, options, check)
    if kind == "xlsx":
        from bayescost_cli.tables.io.xlsx.reader import XlsxReader

        return XlsxReader(source, options, check)
    return CsvReader(source, options, check, is_tsv=kind == "tsv")


class _Concatenation:
    def __init__(self, parts: Sequence[tuple[Source, Reader]]) -> None:
        self._parts = parts
        self.layouts = [reader.layout for _, reader in parts]
        self._orders = [column_order(self.layouts[0], layout) for layout in self.layouts]
        self._rereading = False

    def blocks(
        self,
        most_rows: int = MOST_BATCH_ROWS,
        needed: Collection[int] | None = None,
        again: bool = False,
        with_empty_rows: bool = False,
    ) -> Iterator[Block]:
        most_rows = max(1, min(most_rows, _MOST_BATCH_CELLS // len(self.layouts[0].columns)))
        self._rereading |= again
        history = History()
        for number, ((source, reader), order) in enumerate(zip(self._parts, self._orders, strict=True)):
            if not again:
                source.stop_recording()
            own = None if needed is None else [order[column] for column in needed]
            for block in reader.blocks(Request(most_rows, own, with_empty_rows)):
                yield history.next_block(partial(self._parse, block, number))
            if self._rereading:
                source.check_unchanged()

    def _parse(self, block: Block, number: int) -> Batch:
        batch, order = block(), self._orders[number]
        if batch.share_read is not None:
            batch.share_read = (number + batch.share_read) / len(self._parts)
        if order == self._orders[0]:
            return batch
        return Rearranged(batch, order, replace(batch.layout, columns=self.layouts[0].columns))


def column_order(first: Layout, other: Layout) -> list[int]:
    """Where each of the first input's columns stands in another input."""
    if other.columns == first.columns:
        return list(range(len(first.columns)))
    names, seen, order = Names(other.columns), Counter[int](), []
    for column in first.columns:
        found = names.matches(column) or [-1]
        order.append(found[min(seen[found[0]], len(found) - 1)])
        seen[found[0]] += 1
    if sorted(order) == list(range(len(other.columns))):
        return order
    differences = {
        "lacks": [column for column, position in zip(first.columns, order, strict=True) if position < 0],
        "adds": [column for position, column in enumerate(other.columns) if position not in set(order)],
    }
    how = " and ".join(f"{verb} {listed(columns)}" for verb, columns in differences.items() if columns)
    message = f"the columns differ from those of {first.file}" + (how and f": this input {how}")
    raise BayescostError(
        message, Place(other.file), "run each kind of file by itself; merge adds up the reports"
    )
