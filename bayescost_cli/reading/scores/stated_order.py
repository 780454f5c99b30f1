"""A vector without its classes is read in the cost file's order, unless the input states another."""

import json
import re
from collections.abc import Iterator, Sequence

import numpy as np

from bayescost_cli.decision.arrays import Mask
from bayescost_cli.errors import BayescostError, Place, Warn, listed, printable, quoted
from bayescost_cli.reading.rows import Rows
from bayescost_cli.reading.vocabulary import Vocabulary
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Fault, Layout
from bayescost_cli.tables.vectors import names_in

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
    orders = (order_of(names_in(text), classes) for text in texts)
    is_other = np.array([order is not None and order != sorted(order) for order in orders], np.bool_)

    def why(rows: Rows, row: int) -> Fault:
        message = f"{quoted(rows.cell(column, row))} is not the cost file's order, {listed(classes.names)}"
        return Fault(
            message,
            f"if the scores are in this order, pass --prob-classes {printable(rows.names[column])}",
            column,
        )

    rows.refuse(is_other[positions] & by_position, why)


def check_indexed_order(layout: Layout, classes: Vocabulary, warn: Warn) -> None:
    """Spark numbers classes by frequency, and keeps their names with the column that it indexed."""
    stated = {name: order for name, values in indexed_columns(layout) if (order := order_of(values, classes))}
    # A feature may hold the same values, such as yes and no.
    stated = {name: order for name, order in stated.items() if _OUTCOME.search(name)} or stated
    others = [(name, order) for name, order in stated.items() if order != sorted(order)]
    if not others:
        return
    name, order = others[0]
    theirs = listed(classes.names[code] for code in order)
    message = f"Spark's metadata on {quoted(name)} orders the classes {theirs}, unlike the cost file"
    if len(others) == len(stated):
        hint = f"if that is the column of labels, write classes: [{theirs}] in the cost file"
        raise BayescostError(message, Place(layout.file), hint)
    warn(f"{layout.file}: {message}; if that is the column of labels, the scores are misread")


def indexed_columns(layout: Layout) -> Iterator[tuple[str, list[str]]]:
    """Each column that Spark indexed, with the values that 0, 1 and so on stand for."""
    metadata = (layout.schema is not None and layout.schema.metadata) or {}
    try:
        fields = json.loads(metadata.get(_SPARK_SCHEMA, "{}")).get("fields", [])
        for field in fields:
            if values := field.get("metadata", {}).get("ml_attr", {}).get("vals"):
                yield str(field["name"]), [str(value) for value in values if value != _SPARK_UNSEEN]
    except (ValueError, AttributeError, KeyError, TypeError):  # not what Spark writes, so it states nothing
        return
