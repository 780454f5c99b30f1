"""Recognizing scores that share one cell, or that belong to each row's predicted class."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bayescost_cli.commands.init.score_sets import MOST_ODD_ROWS
from bayescost_cli.core.arrays import Indices
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.inputs.scores.cross_checks import PREDICTED, indexed_outcomes
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.rule.posteriors import SUM_TOLERANCE, ScoreKind
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.cells.vectors import Vectors, read_names, read_vectors
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.table import Table

MOST_CLASSES = 3000  # whose matrix is within the limit on cells
_SCORES = re.compile("prob|score|confidence|pred|logit|posterior", re.IGNORECASE)
_NAMES = re.compile("label|class|name|categor", re.IGNORECASE)


@frozen
class ScoreCell:
    column: int
    names: int | None = None  # the column that holds the classes, which may be the same
    length: int = 0  # of a vector without them
    kind: ScoreKind | None = None

    def options(self, columns: Sequence[str]) -> ScoreOptions:
        beside = None if self.names is None or self.names == self.column else columns[self.names]
        return ScoreOptions(prob_vector=columns[self.column], prob_classes=beside, scores=self.kind)

    def classes(self, table: Table) -> list[str]:
        """As the table states them, if it does. A row may list only its likeliest, so all are read."""
        if self.names is None:
            stated = indexed_outcomes(table.layouts[0], lambda names: len(names) == self.length)
            orders = set(map(tuple, stated.values()))
            return list(orders.pop()) if len(orders) == 1 else []
        found: dict[str, None] = {}
        for rows in Scan(table, needed=[self.names], again=True):
            for names in self._names_in(rows.batch, self.names):
                found |= dict.fromkeys(arrow.distinct(names)[0])
            if len(found) > MOST_CLASSES:
                return []
        return [name for name in found if not table.layouts[0].style.is_gap(name)]

    def _names_in(self, batch: Batch, column: int) -> list[pa.Array]:
        if column != self.column:
            return [_listed_names(batch, column)[1]]
        vectors = read_vectors(batch.values(column), MOST_CLASSES)
        return [each.names for each in vectors if each.names is not None]


def reach_fields(header: Header) -> None:
    """Nested fields that are named like scores or classes become columns, to be looked at with the rest."""
    for column in list(header.columns):
        for field in header.columns.near(column + "."):
            if _SCORES.search(field.keys[-1]) or _NAMES.search(field.keys[-1]):
                header.select(field.name)


def find_score_cell(batch: Batch, taken: Collection[int]) -> ScoreCell | None:
    """None unless one column is plainly the best."""
    names = batch.layout.columns
    free = [column for column in range(len(names)) if column not in taken]
    found = [cell for column in free for cell in _vector_in(batch, column, free)]
    found = found or [cell for column in free for cell in _beside_prediction(batch, column, free)]
    found = [cell for cell in found if cell.kind is None] or found
    found = [cell for cell in found if _SCORES.search(names[cell.column])] or found
    return found[0] if len(found) == 1 else None


def _vector_in(batch: Batch, column: int, free: Sequence[int]) -> Iterator[ScoreCell]:
    if np.isfinite(batch.numbers(column)).any():
        return
    for vectors in read_vectors(batch.values(column), MOST_CLASSES):
        length = Counter(vectors.lengths.tolist()).most_common(1)[0][0]
        cell = ScoreCell(column, column)
        if vectors.names is None:
            lists = (c for c in free if c != column and _runs_parallel(batch, c, vectors))
            cell = ScoreCell(column, next(lists, None) if length > 1 else None, length)
        if _are_probabilities(vectors, may_be_partial=cell.names is not None):
            yield cell
        elif "logit" in batch.layout.columns[column].lower() and length > 1:
            yield replace(cell, kind=ScoreKind.LOGIT)


def _are_probabilities(vectors: Vectors, may_be_partial: bool) -> bool:
    rows, numbers = len(vectors.lengths), vectors.numbers
    owners = np.repeat(np.arange(rows), vectors.lengths)
    sums = np.bincount(owners, np.where(numbers < 0, np.nan, numbers), rows)
    fits = (sums <= 1 + SUM_TOLERANCE) & (sums > (0 if may_be_partial else 1 - SUM_TOLERANCE))
    return bool(fits.mean() >= 1 - MOST_ODD_ROWS and ((numbers > 0) & (numbers < 1)).any())


def _runs_parallel(batch: Batch, column: int, vectors: Vectors) -> bool:
    counts, names = _listed_names(batch, column)
    is_named = _NAMES.search(batch.layout.columns[column]) or np.isnan(batch.style(column).read(names)).all()
    return bool((counts == vectors.lengths).mean() >= 1 - MOST_ODD_ROWS and is_named)


def _listed_names(batch: Batch, column: int) -> tuple[Indices, pa.Array]:
    return read_names(batch.text(column), lambda text: not re.match(r"\s*([\[({]|c\()", text))


def _beside_prediction(batch: Batch, column: int, free: Sequence[int]) -> Iterator[ScoreCell]:
    """The likeliest of some classes never has less than an even share."""
    names, scores = batch.layout.columns, batch.numbers(column)
    scores = scores[~np.isnan(scores)]
    if not (_SCORES.search(names[column]) and (scores % 1).any() and scores.max() <= 1):
        return
    for other in free:
        if other != column and PREDICTED.search(names[other].rpartition(".")[2]):
            predicted = [t for t in arrow.distinct(batch.text(other))[0] if not batch.style(other).is_gap(t)]
            are_classes = len(predicted) > 1 and not np.nan_to_num(batch.numbers(other) % 1).any()
            has_an_owner = any(text.lower() in names[column].lower() for text in predicted)  # as prob_fraud
            if are_classes and not has_an_owner and scores.min() >= 1 / len(predicted):
                yield ScoreCell(column, other)
