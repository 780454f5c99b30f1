"""The different values of a label column, as the classes for a first cost file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

import numpy as np

from bayescost_cli.core.errors import BayescostError, Place, quoted
from bayescost_cli.core.texts import loose_key
from bayescost_cli.inputs.vocabulary import MISSING, UNKNOWN, Vocabulary
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.io.table import Table

MOST_CLASSES = 3000  # whose matrix is within the limit on cells

_FEW_CLASSES = 20  # with more, and most of them seen once, the column is probably an id or an amount
_WRONG_COLUMN = "--label names the column of true classes; if this is it, list them with --classes"


def label_values(table: Table, column: int, classes: Sequence[str]) -> list[str]:
    """Numbers in their order, or names with the most frequent first, each in its usual spelling.

    If `classes` are given, any other label is an error.
    """
    layout, counts, vocabulary = table.layouts[0], Counter[str](), Vocabulary(classes, "classes")
    place = Place(layout.file, column=layout.columns[column])
    for block in table.blocks(needed=[column]):
        batch = block()
        for text, count, row in _distinct(batch, column):
            code = vocabulary.code(text, batch.style)
            if classes and code == UNKNOWN:
                message = f"{quoted(text)} is not among --classes"
                raise BayescostError(message, batch.place(row, place.column), "add it, or drop --classes")
            if code != MISSING:
                counts[text.strip()] += count
        if len(counts) > MOST_CLASSES:
            raise BayescostError(f"there are over {MOST_CLASSES:,} different labels", place, _WRONG_COLUMN)
    if len(counts) > max(_FEW_CLASSES, counts.total() / 2) and not classes:
        message = f"there are {len(counts):,} different labels in {counts.total():,} rows"
        raise BayescostError(message, place, _WRONG_COLUMN)
    spellings: dict[str | Decimal, str] = {}
    for text, _ in counts.most_common():
        spellings.setdefault(loose_key(text), text)
    are_numbers = all(isinstance(key, Decimal) for key in spellings)
    return [spellings[key] for key in (sorted(spellings) if are_numbers else spellings)]


def _distinct(batch: Batch, column: int) -> Iterator[tuple[str, int, int]]:
    """Each text of the sound rows, with its count and its first row."""
    texts, positions = arrow.distinct(batch.text(column))
    rows = np.delete(np.arange(batch.size), list(batch.faults))
    present, first, counts = np.unique(positions[rows], return_index=True, return_counts=True)
    return zip((texts[position] for position in present), counts.tolist(), rows[first].tolist(), strict=True)
