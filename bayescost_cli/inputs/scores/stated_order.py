"""A vector without its classes is read in the cost file's order, unless the input states another."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import BayescostError, Place, Warn, listed, printable, quoted
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.vocabulary import Vocabulary
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Fault, Layout
from bayescost_cli.tables.cells.vectors import names_in

_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_UNSEEN = "__unknown"  # what a StringIndexer that keeps invalid values adds at the end
_OUTCOME = re.compile("label|pred|target|class|outcome", re.IGNORECASE)


def order_of(names: Sequence[str], classes: Vocabulary) -> list[int] | None:
    """The classes' positions, if these are the names of them all."""
    if len(names) != len(classes.names):
        return None
    codes = [classes.code(name) for name in names]
    return codes if sorted(codes) == list(range(len(codes))) else None


def class_lists(batch: Batch, columns: Sequence[int], classes: Vocabulary) -> list[int]:
    """Those of these columns in which some row lists all the classes."""
    return [
        column
        for column in columns
        if any(order_of(names_in(text), classes) for text in arrow.distinct(batch.text(column))[0])
    ]


def refuse_other_orders(rows: Rows, by_position: Mask, column: int, classes: Vocabulary) -> None:
    texts, positions = arrow.distinct(rows.text(column))
    is_other = np.array([_is_other(order_of(names_in(text), classes)) for text in texts], np.bool_)

    def why(rows: Rows, row: int) -> Fault:
        message = f"{quoted(rows.cell(column, row))} is not the cost file's order, {listed(classes.names)}"
        flag = f"--prob-classes {printable(shlex.quote(rows.names[column]))}"
        return Fault(message, f"if the scores are in this order, pass {flag}", column)

    rows.refuse(is_other[positions] & by_position, why)


def check_indexed_order(layout: Layout, classes: Vocabulary, warn: Warn) -> None:
    """Spark numbers classes by frequency, and keeps their names with the column that it indexed."""
    stated = indexed_outcomes(layout, lambda names: order_of(names, classes) is not None)
    others = {name: order for name, names in stated.items() if _is_other(order := order_of(names, classes))}
    if not others:
        return
    name, order = next(iter(others.items()))
    theirs = ", ".join(quoted(classes.names[code]) for code in order or ())
    message = f"Spark's metadata on {quoted(name)} orders the classes {theirs}, unlike the cost file"
    if len(others) == len(stated):
        hint = f"if that is the column of labels, write classes: [{theirs}] in the cost file"
        raise BayescostError(message, Place(layout.file), hint)
    warn(f"{layout.file}: {message}; if that is the column of labels, the scores are misread")


def indexed_outcomes(layout: Layout, fit: Callable[[list[str]], bool]) -> dict[str, list[str]]:
    """The indexed columns whose values `fit`. A feature's may too, so a label's name is preferred."""
    found = {name: values for name, values in _indexed_columns(layout) if fit(values)}
    return {name: values for name, values in found.items() if _OUTCOME.search(name)} or found


def _is_other(order: list[int] | None) -> bool:
    return order is not None and order != sorted(order)


def _indexed_columns(layout: Layout) -> Iterator[tuple[str, list[str]]]:
    """Each column that Spark indexed, with the values that 0, 1 and so on stand for."""
    metadata = (layout.schema is not None and layout.schema.metadata) or {}
    try:
        fields = json.loads(metadata.get(_SPARK_SCHEMA, "{}")).get("fields", [])
        for field in fields:
            if values := field.get("metadata", {}).get("ml_attr", {}).get("vals"):
                yield str(field["name"]), [str(value) for value in values if value != _SPARK_UNSEEN]
    except (ValueError, AttributeError, KeyError, TypeError):  # not what Spark writes, so it states nothing
        return
