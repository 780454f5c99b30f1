"""Warning of what makes a model look better on held-out rows than it will be on new ones."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.commands.fit.feature_types import is_named_like_an_id
from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import Warn, listed, printable, quoted
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.models.features import Feature
from bayescost_cli.models.fitting.leaks import gives_label_away, is_grouping
from bayescost_cli.models.fitting.repeats import count_copies
from bayescost_cli.tables import arrow

_MOST_COLUMNS_KEPT = 20
_MOST_ROWS_KEPT = 200_000


class UnusedColumns:
    """Keeps which cells are equal in the columns that are no features: one of them may name the groups."""

    def __init__(self, names: Sequence[str], columns: Sequence[int]) -> None:
        ids_first = sorted(columns, key=lambda column: not is_named_like_an_id(names[column]))
        self.columns = ids_first[:_MOST_COLUMNS_KEPT]
        self._names = names
        self._parts: list[list[Floats]] = []
        self._rows = 0

    def read(self, rows: Rows) -> None:
        if self._rows < _MOST_ROWS_KEPT:
            self._parts.append([_fingerprints(rows, column) for column in self.columns])
        self._rows += rows.size

    def codes(self, teaches: Mask) -> Iterator[tuple[str, Floats]]:
        """Of the rows that teach; NaN for an empty cell, or one that was not kept."""
        for column, parts in zip(self.columns, zip(*self._parts, strict=True), strict=True):
            codes = np.full(self._rows, np.nan)
            codes[: sum(map(len, parts))] = np.concatenate(parts)
            yield self._names[column], codes[teaches]


def _fingerprints(rows: Rows, column: int) -> Floats:
    texts, positions = arrow.distinct(rows.text(column))
    return np.array([hash(text) if text else np.nan for text in texts], np.float64)[positions]


@dataclass(frozen=True, eq=False)
class Flattery:
    features: Sequence[Feature]
    matrix: Floats
    labels: Indices
    warn: Warn

    def find_groups(self, unused: Iterator[tuple[str, Floats]]) -> Indices | None:
        """The groups that a column seems to name, where the user has named none."""
        suspects = [(name, codes, False) for name, codes in unused]
        for feature, values in zip(self.features, self.matrix.T, strict=True):
            if not feature.cells.is_time and (feature.categories or (np.nan_to_num(values) % 1 == 0).all()):
                suspects.append((feature.name, values, not is_named_like_an_id(feature.name)))
        suspects.sort(key=lambda suspect: not is_named_like_an_id(suspect[0]))
        for name, codes, is_strict in suspects:
            if is_grouping(codes, self.labels, is_strict=is_strict):
                self.warn(
                    f"rows with the same {quoted(name)} tend to share their label; if the model is to decide "
                    "for values of it that it has not seen, it is too sure and its held-out figures "
                    f"are too good: pass --group {printable(shlex.quote(name))}"
                    + ("; if it is known only after the outcome, pass it to --exclude" if is_strict else "")
                )
                return np.unique(codes, return_inverse=True, equal_nan=False)[1]
        if copies := count_copies(self.matrix, self.labels):
            self.warn(
                f"{copies:,} of {len(self.labels):,} rows repeat another exactly; if they are copies, they "
                "flatter the held-out figures and make the model too sure: keep one of each, with a --weight"
            )
        return None

    def find_leaks(self, groups: Indices | None) -> None:
        """Among one row of each group, or all that a group shares would seem to give its label away."""
        rows = slice(None) if groups is None else np.unique(groups, return_index=True)[1]
        leaks = dict.fromkeys(
            feature.name
            for feature, column in zip(self.features, self.matrix.T, strict=True)
            if gives_label_away(
                column[rows], self.labels[rows], is_categorical=feature.categories is not None
            )
        )
        if leaks:
            subject = listed(leaks) if len(leaks) == 1 else f"each of {listed(leaks)}"
            self.warn(
                f"{subject} gives the label away by itself; if it is known only after the outcome, "
                "it is a leak: pass it to --exclude"
            )
