"""Scores that share a cell. Without names they are in the cost file's order."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import choices, counted, quoted
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.vocabulary import Vocabulary
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.cells.vectors import Vectors, read_names


class ScoreCells:
    """One batch's. `scores` and `listed` are (class, row); a cell that cannot be read lists no class."""

    def __init__(self, rows: Rows, classes: Vocabulary, column: int, names_column: int | None) -> None:
        self._classes = classes
        count = len(classes.names)
        self.scores: Floats = np.zeros((count, rows.size))
        self.listed: Mask = np.zeros((count, rows.size), np.bool_)
        self.by_position: Mask = np.zeros(rows.size, np.bool_)
        if names_column is not None:
            for vectors in self._beside_names(rows, column, names_column):
                self._place_by_name(rows, vectors, names_column)
            return
        for vectors in rows.batch.vectors(column, count):
            if vectors.names is None:
                self._place_in_order(vectors)
            else:
                self._place_by_name(rows, vectors, column)

    def _place_in_order(self, vectors: Vectors) -> None:
        fits = vectors.lengths == len(self.scores)
        rows = slice(None) if fits.all() else fits
        numbers = vectors.numbers if fits.all() else vectors.numbers[np.repeat(fits, vectors.lengths)]
        self.scores[:, rows] = numbers.reshape(-1, len(self.scores)).T
        self.listed |= fits
        self.by_position |= fits

    def _place_by_name(self, rows: Rows, vectors: Vectors, column: int) -> None:
        names, known = vectors.names, self._classes.names
        assert names is not None
        codes, owners = self._classes.codes(names), np.repeat(np.arange(rows.size), vectors.lengths)
        is_class = codes >= 0
        known_ones = slice(None) if is_class.all() else is_class
        places = (codes.astype(np.intp) * rows.size + owners)[known_ones]
        self.scores.put(places, vectors.numbers[known_ones])
        self.listed.put(places, True)

        def why(rows: Rows, row: int) -> Fault:
            start, stop = np.searchsorted(owners, [row, row + 1])
            if is_class[start:stop].all():
                twice = known[np.bincount(codes[start:stop]).argmax()]
                return Fault(f"the class {quoted(twice)} has more than one score", column=column)
            name = names[start + is_class[start:stop].argmin()].as_py()
            if not name.strip():
                cell = quoted(rows.cell(column, row))
                hint = "give each entry a class, its score and no third key"
                return Fault(f"{cell} does not give each score a class", hint, column)
            hint = choices(name, known, "scored classes") + ": name them in the cost file as the scores do"
            return Fault(f"{quoted(name)} has a score, but is not one of the scored classes", hint, column)

        rows.refuse(self.listed.sum(axis=0) < vectors.lengths, why)

    def _beside_names(self, rows: Rows, column: int, names_column: int) -> Iterator[Vectors]:
        counts, names = read_names(rows.text(names_column), lambda text: self._classes.code(text) >= 0)
        found = []
        # Read as any number of the table is, or a decimal comma would split it.
        is_lone = (counts == 1) & ~np.isnan(rows.numbers(column)) if (counts == 1).any() else counts < 0
        if is_lone.any():
            found.append(Vectors(is_lone.astype(np.intp), rows.numbers(column)[is_lone]))
        if not is_lone.all():
            found += [_only(each, ~is_lone) for each in rows.batch.vectors(column, len(self.scores))]
        lengths = sum((vectors.lengths for vectors in found), np.zeros(rows.size, np.intp))

        def why(rows: Rows, row: int) -> Fault:
            scores, classes = counted(lengths[row], "score"), counted(counts[row], "class", "classes")
            message = f"this cell has {scores}, but {quoted(rows.names[names_column])} names {classes}"
            return Fault(message, column=column)

        rows.refuse((lengths != counts) & (lengths > 0), why)
        for vectors in (_only(each, lengths == counts) for each in found):
            if vectors.names is None:
                vectors = replace(vectors, names=arrow.select(names, np.repeat(vectors.lengths > 0, counts)))
            yield vectors


def _only(vectors: Vectors, rows: Mask) -> Vectors:
    items = np.repeat(rows, vectors.lengths)
    names = None if vectors.names is None else arrow.select(vectors.names, items)
    return Vectors(vectors.lengths * rows, vectors.numbers[items], names)
