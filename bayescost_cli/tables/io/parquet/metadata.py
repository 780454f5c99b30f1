"""What a Parquet file says beside its columns' types: pandas' and Spark's notes, and INT96 timestamps."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

if TYPE_CHECKING:
    import pyarrow.parquet as pq

_PANDAS = b"pandas"
_SPARK = b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_TYPES = {pa.string(): "string", pa.float64(): "double", pa.int64(): "long"}
_SPARK_UNSEEN = "__unknown"  # what a StringIndexer that keeps invalid values adds at the end
_INT96 = b"bayescost.int96"  # marks a field between our reader and our writer, since Arrow has no such type


def learn_pandas_types(schema: pa.Schema) -> None:
    """Until Arrow has met them, a period is a bare count of months or days. Only such a file loads pandas."""
    names = ((field.metadata or {}).get(b"ARROW:extension:name", b"") for field in schema)
    if any(name.startswith(b"pandas.") for name in names):
        import pandas as pd

        pa.array(pd.array([], "period[D]"))


def with_range_index(schema: pa.Schema, rows: int) -> tuple[pa.Schema, range | None]:
    """pandas stores a RangeIndex as its three numbers. One with a name becomes a column like any index."""
    notes = _notes(schema, _PANDAS, "columns")
    match notes.get("index_columns"):
        case [{"name": str() | int() as name, "start": int(start), "stop": int(stop), "step": int(step)}]:
            index = range(start, stop, step or 1)
            if len(index) == rows and str(name) not in schema.names:
                types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
                notes["columns"].append({"name": name, "field_name": str(name), **types})
                notes["index_columns"] = [str(name)]
                schema = schema.append(pa.field(str(name), pa.int64()))
                return schema.with_metadata(schema.metadata | {_PANDAS: json.dumps(notes)}), index
    return schema, None


def without_stale_notes(schema: pa.Schema) -> pa.Schema:
    """pandas also gives the type of a column that it moved into a folder's name, where it is text."""
    notes = _notes(schema, _PANDAS, "columns")
    if not notes:
        return schema
    names = set(schema.names)
    notes["columns"] = [
        each for each in notes["columns"] if each.get("field_name", each.get("name")) in names
    ]
    return schema.with_metadata(schema.metadata | {_PANDAS: json.dumps(notes)})


def marking_int96(file: "pq.ParquetFile") -> pa.Schema:
    schema = file.schema_arrow
    stored = (column.physical_type for column in file.schema)
    for position, field in enumerate(schema):
        if "INT96" in [next(stored, None) for _ in _leaves(field.type)]:
            schema = schema.set(position, field.with_metadata((field.metadata or {}) | {_INT96: b""}))
    return schema


def keeping_int96(fields: Sequence[pa.Field]) -> tuple[list[pa.Field], bool]:
    """The fields to write, and whether their timestamps go out as INT96.

    Arrow writes all timestamps so, or none. Beside others, INT96 becomes what it means: an instant in UTC.
    """
    times = [field for field in fields if any(map(pa.types.is_timestamp, _leaves(field.type)))]
    marked = {field.name for field in times if _INT96 in (field.metadata or {})}
    are_all = 0 < len(marked) == len(times)

    def written(field: pa.Field) -> pa.Field:
        if field.name not in marked:
            return field
        if not are_all and pa.types.is_timestamp(field.type):
            field = field.with_type(pa.timestamp(field.type.unit, "UTC"))
        return field.with_metadata({key: note for key, note in field.metadata.items() if key != _INT96})

    return list(map(written, fields)), are_all


def indexed_columns(schema: pa.Schema) -> Iterator[tuple[str, list[str]]]:
    """Each column that Spark indexed, with the values that 0, 1 and so on stand for."""
    for field in _notes(schema, _SPARK, "fields").get("fields", ()):
        match field:
            case {"name": name, "metadata": {"ml_attr": {"vals": [_, *_] as values}}}:
                yield str(name), [str(value) for value in values if value != _SPARK_UNSEEN]


def carried_over(source: pa.Schema, fields: Sequence[pa.Field], is_whole: bool) -> dict[bytes, str]:
    """The input's notes, made true of an output with these fields: all of the input's, if it `is_whole`."""
    notes = {_PANDAS: _for_pandas(source) if is_whole else {}, _SPARK: _for_spark(source, fields)}
    return {key: json.dumps(note) for key, note in notes.items() if note}


def _for_pandas(source: pa.Schema) -> dict[str, Any]:
    """They restore the frame's index and types."""
    notes = _notes(source, _PANDAS, "columns")
    match notes.get("column_indexes"):
        case None | [{"pandas_type": "unicode"}] | [{"numpy_type": "str"}]:
            return notes
    return notes | {"column_indexes": []}  # pandas would take `decision` for a number, a date or a pair


def _for_spark(source: pa.Schema, fields: Sequence[pa.Field]) -> dict[str, Any]:
    """They hold a vector's type and its classes' order. Spark sees only the columns that they list."""
    notes = _notes(source, _SPARK, "fields")
    known = {field["name"]: field for field in notes.get("fields", ()) if field.get("name") in source.names}
    if not notes or not all(field.name in known or field.type in _SPARK_TYPES for field in fields):
        return {}
    listed = [
        known[field.name]
        if field.name in known
        else {"name": field.name, "type": _SPARK_TYPES[field.type], "nullable": True, "metadata": {}}
        for field in fields
    ]
    return notes | {"fields": listed}


def _notes(schema: pa.Schema, key: bytes, listing: str) -> dict[str, Any]:
    """Empty unless they are a JSON object that lists the columns."""
    try:
        notes: dict[str, Any] = json.loads((schema.metadata or {})[key])
        return notes if all(isinstance(column, dict) for column in [*notes[listing]]) else {}
    except (KeyError, TypeError, ValueError):
        return {}


def _leaves(kind: pa.DataType) -> Iterator[pa.DataType]:
    """In the order of the file's own columns."""
    kind = getattr(kind, "storage_type", kind)
    if not kind.num_fields:
        yield kind
    for position in range(kind.num_fields):
        yield from _leaves(kind.field(position).type)
