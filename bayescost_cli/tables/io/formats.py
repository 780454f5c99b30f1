"""Which format and codec a path or a flag stands for."""

import re
from pathlib import PurePath
from typing import NamedTuple

from bayescost_cli.core.errors import BayescostError, Place, UsageError, choices, quoted

CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}

_KINDS = ("csv", "tsv", "jsonl", "parquet", "xlsx")
_OTHER_SUFFIXES = {"tab": "tsv", "ndjson": "jsonl", "json": "jsonl", "pq": "parquet", "xlsm": "xlsx"}


class _Foreign(NamedTuple):
    """A format that we do not read, and that would be taken for CSV, as any unknown suffix is."""

    name: str
    suffixes: str
    way_out: str
    signatures: tuple[bytes, ...] = ()  # how its files begin


def _by_pandas(reader: str) -> str:
    return f'convert it, as with pandas.{reader}(FILE).to_parquet("new.parquet")'


_FOREIGN = (
    _Foreign("ARFF", "arff", "save it as CSV in Weka", (b"@relation", b"@RELATION")),
    _Foreign("SPSS", "sav zsav", _by_pandas("read_spss"), (b"$FL2@(#)", b"$FL3@(#)")),
    _Foreign("Stata", "dta", _by_pandas("read_stata"), (b"<stata_dta>",)),
    _Foreign("SAS", "sas7bdat xpt", _by_pandas("read_sas")),
    _Foreign("Arrow", "feather arrow", _by_pandas("read_feather"), (b"ARROW1\0",)),
    _Foreign("ORC", "orc", _by_pandas("read_orc")),
    _Foreign("Avro", "avro", "export it as Parquet or JSON Lines", (b"Obj\1",)),
    _Foreign("R data", "rds rda rdata", "load it in R, and save it with write.csv"),
    _Foreign("pickle", "pkl pickle", "load it in Python, and save it as Parquet or CSV"),
    _Foreign("NumPy", "npy npz", "load it in Python, and save it as CSV", (b"\x93NUMPY",)),
    _Foreign("HDF5", "h5 hdf5", "export it as Parquet or CSV", (b"\x89HDF",)),
    _Foreign(
        "SQLite",
        "sqlite sqlite3",
        "pipe it in: sqlite3 -csv -header FILE 'select * from TABLE'",
        (b"SQLite format 3",),
    ),
    _Foreign("old Excel", "xls", "save it as xlsx or CSV", (b"\xd0\xcf\x11\xe0",)),
    _Foreign("binary Excel", "xlsb", "save it as xlsx or CSV"),
    _Foreign("OpenDocument", "ods", "save it as xlsx or CSV"),
    _Foreign("zip", "zip", "unpack it, or pipe one member in: unzip -p FILE MEMBER"),
    _Foreign("tar", "tar tgz", "unpack it, or pipe one member in: tar -xOf FILE MEMBER"),
    _Foreign("xz", "xz", "unpack it, or pipe it in: xz -dc FILE", (b"\xfd7zXZ",)),
    _Foreign("7-Zip", "7z", "unpack it", (b"7z\xbc\xaf",)),
    _Foreign("LZ4", "lz4", "unpack it, or pipe it in: lz4 -dc FILE", (b"\x04\x22\x4d\x18",)),
)
_FOREIGN_BY_SUFFIX = {suffix: each for each in _FOREIGN for suffix in each.suffixes.split()}
_JSON = re.compile(rb'\s*(\[?\s*\{\s*("|$)|\[\s*(\{|$))')
_OWN_SIGNATURES = {
    b"PAR1\x15": ("Parquet", "pass --input-format parquet"),
    b"PK\3\4": ("a workbook or a zip archive", "pass --input-format xlsx for the one, and unpack the other"),
    b"\x1f\x8b": ("compressed by gzip", "pass --input-format csv.gz, or whichever format is inside"),
    b"\x28\xb5\x2f\xfd": ("compressed by zstd", "pass --input-format csv.zst, or whichever format is inside"),
}


class Format(NamedTuple):
    kind: str
    codec: str | None = None


def split_suffixes(name: str) -> tuple[str, str | None]:
    """The suffix before any codec's, and the codec."""
    parts = name.lower().split(".")
    codec = CODECS[parts.pop()] if len(parts) > 1 and parts[-1] in CODECS else None
    return (parts[-1] if len(parts) > 1 else ""), codec


def table_format(path: str | None, named: str | None, flag: str) -> Format:
    """`named` is a flag's value, such as `csv` or `csv.gz`, and overrides the path's suffix."""
    suffix, codec = split_suffixes(PurePath(path or "").name)
    if named is not None:
        kind, named_codec = split_suffixes("." + named)
        if kind not in _KINDS:
            hint = choices(named, _KINDS, "formats") + "; add .gz, .bz2 or .zst for a compressed one"
            raise UsageError(f"{flag} {quoted(named)} is not a table format", hint=hint)
        return Format(kind, named_codec or codec)
    if foreign := _FOREIGN_BY_SUFFIX.get(suffix):
        way_out = foreign.way_out if flag == "--input-format" else "write CSV, JSON Lines, Parquet or xlsx"
        hint = f"{way_out}; if the suffix is misleading, pass {flag}"
        raise UsageError(f"{path}: .{suffix} files ({foreign.name}) are not supported", hint=hint)
    return Format(suffix if suffix in _KINDS else _OTHER_SUFFIXES.get(suffix, "csv"), codec)


def refuse_by_signature(start: bytes, file: str) -> None:
    """For what could not be read as CSV: its first bytes may tell what it is instead."""
    if _JSON.match(start):
        hint = "pass --input-format jsonl, or end the file's name in .jsonl"
        raise BayescostError("this looks like JSON, but is read as CSV", Place(file), hint)
    for signature, (what, hint) in _OWN_SIGNATURES.items():
        if start.startswith(signature):
            raise BayescostError(f"this is not UTF-8 text, but {what}", Place(file), hint)
    for foreign in _FOREIGN:
        if start.startswith(foreign.signatures):
            raise BayescostError(f"{foreign.name} files are not supported", Place(file), foreign.way_out)
