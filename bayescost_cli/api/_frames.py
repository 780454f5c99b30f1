"""The kinds of table that a caller may hold. Each is read as a pandas frame, and goes back as it came."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.api._calls import CallError, kind_of
from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import UsageError, counted
from bayescost_cli.tables import arrow

AnyFrame = Any
"""A frame of pandas or polars, or an Arrow table. Polars is no dependency, so its type cannot be named."""


def _is_polars(data: object) -> bool:
    return isinstance(data, getattr(sys.modules.get("polars"), "DataFrame", ()))


def is_frame(data: object) -> bool:
    return isinstance(data, pd.DataFrame | pa.Table | pa.RecordBatch) or _is_polars(data)


def as_pandas(data: AnyFrame) -> pd.DataFrame:
    """Columns of Arrow and polars are wrapped, not converted, so a long id beside a null stays whole."""
    if isinstance(data, pd.DataFrame):
        return data
    if _is_polars(data):
        return pd.DataFrame({column.name: _from_polars(column) for column in data}, range(len(data)))
    if is_frame(data):
        columns = dict(enumerate(map(pd.arrays.ArrowExtensionArray, _without_views(data).columns)))
        return pd.DataFrame(columns, range(len(data))).set_axis(data.column_names, axis=1)
    hint = "call its collect() first" if hasattr(data, "collect") else "put them in one, with named columns"
    raise CallError(f"the rows must be a pandas, polars or Arrow frame, not {kind_of(data)}", hint=hint)


def _without_views(table: pa.Table | pa.RecordBatch) -> pa.Table | pa.RecordBatch:
    """Arrow cannot filter or take from these."""
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return table.cast(pa.schema(field.with_type(plain.get(field.type, field.type)) for field in table.schema))


def _from_polars(column: Any) -> Any:
    if not column.dtype.is_object():
        with suppress(pa.ArrowException):  # it has no 128-bit integers
            return pd.arrays.ArrowExtensionArray(column.to_arrow())
    return pd.Series(column.to_list(), dtype=object)


def of_posteriors(array: Any, classes: Any) -> pd.DataFrame:
    """Name an array's columns by their classes."""
    if is_frame(array):
        raise UsageError("classes is for an array, and a frame names its own columns", hint="use prob")
    if not pd.api.types.is_list_like(classes, allow_sets=False) or isinstance(classes, Mapping):
        hint = "list them in the order of its columns, as in classes=model.classes_; or else pass a frame"
        raise CallError(f"an array of posteriors needs a list of classes, not {kind_of(classes)}", hint=hint)
    names = list(classes)
    if len(set(map(str, names))) < len(names):
        raise UsageError("classes names a class twice")
    try:
        frame = pd.DataFrame(array)
    except (TypeError, ValueError):
        raise CallError(f"the posteriors must be rows by classes, and this {kind_of(array)} is not") from None
    if not frame.columns.equals(pd.RangeIndex(len(names))) and not isinstance(array, pd.Series):
        message = f"classes has {counted(len(names), 'name')}, but the array has the shape {frame.shape}"
        raise UsageError(message, hint="give each column its class; of two classes, one column will do")
    return frame.set_axis(names, axis=1)


def of_features(features: Any) -> pd.DataFrame:
    """Name an array's columns as scikit-learn does: x0, x1 and so on. Sparse rows and texts have none."""
    array = features if hasattr(features, "shape") else np.asarray(features, object)
    if isinstance(array, np.ndarray) and array.ndim == 2:
        return pd.DataFrame(array, copy=False).add_prefix("x")
    return pd.DataFrame(index=range(array.shape[0])) if array.shape else as_pandas(features)


def with_columns(frame: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    return frame.set_axis(frame.columns.to_flat_index(), axis=1).assign(**columns)


def column_for(frame: AnyFrame, keyword: str, values: Any) -> Any:
    """Take one value for each row, by position."""
    is_indexed = isinstance(values, pd.Series) and isinstance(frame, pd.DataFrame)
    if is_indexed and not values.index.equals(frame.index):
        hint = "align the two, or pass its to_numpy() if the order is right"
        raise UsageError(f"{keyword} has another index than the frame", hint=hint)
    if np.shape(values) not in ((len(frame),), (len(frame), 1)):
        message = f"{keyword} has the shape {np.shape(values)}, but there are {counted(len(frame), 'row')}"
        raise UsageError(message, hint="give one value for each row")
    return values.array if isinstance(values, pd.Series) else np.ravel(values)


def beside(data: AnyFrame, kept: Mask, added: pa.Table, names: Mapping[str, Mapping[str, Any]]) -> AnyFrame:
    """Append columns to the `kept` rows. For some, `names` has the value that each text stands for."""
    typed = {name: _typed(added[name], names[name]) for name in added.column_names if name in names}
    if isinstance(data, pd.DataFrame):
        rows = data.loc[kept]
        return pd.concat([rows, added.to_pandas().assign(**typed).set_axis(rows.index)], axis=1)
    for column, values in typed.items():
        if values.dtype != object:  # only pandas can mix numbers and text in a column
            added = added.set_column(added.column_names.index(column), column, pa.array(values))
    if _is_polars(data):
        return data.filter(kept).hstack(sys.modules["polars"].from_arrow(added))
    rows = data if kept.all() else _without_views(data).filter(kept).cast(data.schema)
    for field, values in zip(added.schema, added.columns, strict=True):
        rows = rows.append_column(field, values.combine_chunks())
    return rows


def _typed(texts: pa.ChunkedArray, names: Mapping[str, Any]) -> pd.Series:
    codes = arrow.to_indices(pc.index_in(texts.combine_chunks(), arrow.from_texts(names)))
    values = pd.Series(list(names.values()))
    if texts.null_count and values.dtype.kind in "biu":  # NumPy's types for these have no gap
        values = values.convert_dtypes()
    return pd.Series(values.array.take(codes, allow_fill=True))
