"""A folder as an input: its table files, with the `key=value` folders above them as columns."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from bayescost_cli.core.errors import BayescostError, Place, UsageError
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import Names
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Reader, Request
from bayescost_cli.tables.header import Columns
from bayescost_cli.tables.io.batches import Rearranged
from bayescost_cli.tables.io.formats import split_suffixes, table_format
from bayescost_cli.tables.io.source import STDIN, Source

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_LOGS = {"_delta_log": "Delta Lake", "metadata/*.metadata.json": "Iceberg", ".hoodie": "Hudi"}
_LARGEST_EMPTY_ARCHIVE = 512  # bytes
_LONGEST_HEADER = 4096  # bytes that are compared
_PLAIN_SUFFIXES = ("", ".txt", ".dat")


@frozen
class TableFile:
    path: str
    partition: Mapping[str, str | None] = field(default_factory=dict)


def table_files(path: str) -> list[TableFile]:
    """A file itself, or the table files in a folder and below it, in name order."""
    if not is_folder(path):
        return [TableFile(path)]
    try:
        _refuse_part_of_logged(Path(path).resolve())
        files = list(_walk(Path(path), {}, ()))
        files = [file for file in _tables_among(files) if not _is_empty(file.path)]
    except OSError as error:
        raise BayescostError(f"cannot read: {error.strerror}", Place(str(error.filename))) from None
    if not files:
        hint = "empty files, and names that start with _ or . are passed over"
        raise BayescostError("this folder holds no table file", Place(path), hint)
    return files


def is_folder(path: str) -> bool:
    return path not in ("", STDIN) and os.path.isdir(path)  # noqa: PTH112 (which never raises)


def would_read(folder: str, path: str) -> bool:
    """Whether a file written to this path would be among the folder's tables."""
    target, top = Path(os.path.realpath(path)), Path(folder).resolve()
    if not target.is_relative_to(top) or not _has_table_suffix(path):
        return False
    return not any(map(_is_hidden, target.relative_to(top).parts))


def _walk(folder: Path, partition: dict[str, str | None], above: tuple[Path, ...]) -> Iterator[TableFile]:
    if (real := folder.resolve()) in above:
        raise BayescostError("this link leads to a folder that holds it", Place(str(folder)))
    _refuse_logged(folder)
    for entry in sorted(folder.iterdir()):
        if _is_hidden(entry.name):
            continue
        if not entry.is_dir():
            yield TableFile(str(entry), partition)
            continue
        key, equals, value = entry.name.partition("=")
        named = {unquote(key): None if value == _NO_VALUE else unquote(value)} if key and equals else {}
        yield from _walk(entry, partition | named, (*above, real))


def _is_hidden(name: str) -> bool:
    """`_date=2026` is a partition all the same, and `~$` marks a workbook that is open."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _tables_among(files: list[TableFile]) -> list[TableFile]:
    """Beside files that are named as tables, a plain text is one only if it has their header."""
    tables = {file.path for file in files if _has_table_suffix(file.path)}
    if not tables:  # Hive and Hadoop give their parts no suffix
        return files
    if texts := [file.path for file in files if Path(file.path).suffix.lower() in _PLAIN_SUFFIXES]:
        headers = set(map(_first_line, tables))
        tables |= {path for path in texts if _first_line(path) in headers}
    return [file for file in files if file.path in tables]


def _first_line(path: str) -> bytes:
    with Path(path).open("rb") as file:
        return file.readline(_LONGEST_HEADER).removeprefix(BOM_UTF8).strip()


def _has_table_suffix(path: str) -> bool:
    """Also that of a format which we cannot read: its file is refused, lest its rows be missed."""
    try:
        return split_suffixes(Path(path).name)[0] == "csv" or table_format(path, None, "").kind != "csv"
    except UsageError:
        return True


def _is_empty(path: str) -> bool:
    size, codec = Path(path).stat().st_size, split_suffixes(Path(path).name)[1]
    if not codec or not 0 < size <= _LARGEST_EMPTY_ARCHIVE:
        return size == 0
    with closing(Source(path, codec)) as source:
        return not any(source.chunks())


def _refuse_part_of_logged(folder: Path) -> None:
    while "=" in folder.name or folder.name == "data":
        folder = folder.parent
        _refuse_logged(folder)


def _refuse_logged(folder: Path) -> None:
    for log, kind in _LOGS.items():
        if any(folder.glob(log)):
            message = f"this is a table of {kind}, whose files also hold rows that were deleted or replaced"
            hint = "export its current rows to plain Parquet, or decide in its engine with bayescost sql"
            raise BayescostError(message, Place(str(folder)), hint)


class PartitionReader:
    """A file's own columns, and then the keys of its folders that it does not hold itself."""

    def __init__(
        self, read: Callable[[HeaderCheck], Reader], partition: Mapping[str, str | None], check: HeaderCheck
    ) -> None:
        def lacking(columns: list[str]) -> list[str]:
            names = Names(columns)
            return [key for key in partition if not names.matches(key)]

        def check_with_keys(names: list[str]) -> None:
            own = Columns.of(names)
            check(with_keys := own.plus(lacking(own)))
            for selected in with_keys.fields.values():
                own.add(selected)

        self._reader = read(check_with_keys)
        own = self._reader.layout
        keys = lacking(own.columns)
        self._width = len(own.columns)
        self._sources = [*range(self._width), *(partition[key] for key in keys)]
        self.layout = replace(own, columns=Columns.of(own.columns).plus(keys))
        if own.schema is not None:
            schema = pa.schema([*own.schema, *map(arrow.text_field, keys)], own.schema.metadata)
            self.layout = replace(self.layout, schema=schema)

    def blocks(self, request: Request) -> Iterator[Block]:
        if request.needed is not None:
            request = request._replace(needed=[column for column in request.needed if column < self._width])
        return (partial(self._batch, block) for block in self._reader.blocks(request))

    def _batch(self, block: Block) -> Batch:
        return Rearranged(block(), self._sources, self.layout)
