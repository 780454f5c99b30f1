"""Which format and codec a path or a flag stands for."""

from dataclasses import dataclass
from pathlib import PurePath

from bayescost_cli.errors import UsageError, choices, quoted

CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}

_KINDS = ("csv", "tsv", "jsonl", "parquet", "xlsx")
_OTHER_SUFFIXES = {"tab": "tsv", "ndjson": "jsonl", "json": "jsonl", "pq": "parquet", "xlsm": "xlsx"}
# These would otherwise be taken for CSV, as any unknown suffix is.
_FOREIGN_SUFFIXES = (
    "xls",
    "ods",
    "zip",
    "xz",
    "7z",
    "lz4",
    "tar",
    "feather",
    "arrow",
    "orc",
    "avro",
    "sas7bdat",
)


@dataclass(frozen=True)
class Format:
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
    if suffix in _FOREIGN_SUFFIXES:
        hint = f"use CSV, TSV, JSON Lines or Parquet; if the suffix is misleading, pass {flag}"
        raise UsageError(f"{path}: .{suffix} files are not supported", hint=hint)
    return Format(suffix if suffix in _KINDS else _OTHER_SUFFIXES.get(suffix, "csv"), codec)
