"""Noticing what makes a model look better on held-out rows than on new ones: leaks, groups and copies."""

import shlex
from collections.abc import Iterator, Sequence

import numpy as np

from bayescost_cli.commands.fit.feature_types import is_named_like_an_id
from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import Warn, listed, printable, quoted
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.models.features import Feature
from bayescost_cli.models.fitting.sample import count_repeats
from bayescost_cli.tables import arrow

_FEWEST_CHANCE_DISAGREEMENTS = 10
_SHARE_OF_CHANCE = 0.02
_SHARE_OF_CHANCE_IN_GROUPS = 0.5
_FEWEST_GROUPS = 20
_LEAST_SHARE_OF_COPIES = 0.1
_MOST_SHARE_OF_CONFLICTS = 0.01
_COPIES_PER_COINCIDENCE = 10
_LEAST_SHARE_OF_REPEATS = 0.2
_MOST_SHARE_OF_ONE_GROUP = 0.1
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

    def codes(self, is_training: Mask) -> Iterator[tuple[str, Floats]]:
        """Gives those of the training rows, with NaN for an empty cell, or one that was not kept."""
        for column, parts in zip(self.columns, zip(*self._parts, strict=True), strict=True):
            codes = np.full(self._rows, np.nan)
            codes[: sum(map(len, parts))] = np.concatenate(parts)
            yield self._names[column], codes[is_training]


def _fingerprints(rows: Rows, column: int) -> Floats:
    texts, positions = arrow.distinct(rows.text(column))
    return np.array([hash(text) if text else np.nan for text in texts], np.float64)[positions]


def find_groups(
    features: Sequence[Feature],
    matrix: Floats,
    labels: Indices,
    unused: Iterator[tuple[str, Floats]],
    warn: Warn,
) -> Indices | None:
    """Gives the groups that a column seems to name, where the user has named none."""
    suspects = [(name, codes, False) for name, codes in unused]
    for feature, values in zip(features, matrix.T, strict=True):
        if not feature.cells.is_time and (feature.categories or (np.nan_to_num(values) % 1 == 0).all()):
            suspects.append((feature.name, values, not is_named_like_an_id(feature.name)))
    suspects.sort(key=lambda suspect: not is_named_like_an_id(suspect[0]))
    for name, codes, is_strict in suspects:
        if is_grouping(codes, labels, is_strict=is_strict):
            warn(
                f"rows with the same {quoted(name)} tend to share their label; if the model is to decide "
                "for values of it that it has not seen, it is too sure and its held-out figures "
                f"are too good: pass --group {printable(shlex.quote(name))}"
                + ("; if it is known only after the outcome, pass it to --exclude" if is_strict else "")
            )
            return np.unique(codes, return_inverse=True, equal_nan=False)[1]
    if copies := count_copies(matrix, labels):
        warn(
            f"{copies:,} of {len(labels):,} rows repeat another exactly; if they are copies, they "
            "flatter the held-out figures and make the model too sure: keep one of each, with a --weight"
        )
    return None


def warn_of_leaks(
    features: Sequence[Feature], matrix: Floats, labels: Indices, groups: Indices | None, warn: Warn
) -> None:
    """Looks at one row of each group, or all that a group shares would seem to give its label away."""
    rows = slice(None) if groups is None else np.unique(groups, return_index=True)[1]
    leaks = dict.fromkeys(
        feature.name
        for feature, column in zip(features, matrix.T, strict=True)
        if gives_label_away(column[rows], labels[rows], is_categorical=feature.categories is not None)
    )
    if leaks:
        subject = listed(leaks) if len(leaks) == 1 else f"each of {listed(leaks)}"
        warn(
            f"{subject} gives the label away by itself; if it is known only after the outcome, "
            "it is a leak: pass it to --exclude"
        )


def count_copies(matrix: Floats, labels: Indices) -> int:
    """How many rows repeat another, label and all; 0 if they are few, or may be alike by coincidence."""
    columns = [*matrix.T, labels.astype(np.float64)]
    copies = count_repeats(columns)
    if copies < _LEAST_SHARE_OF_COPIES * len(labels):
        return 0
    if count_repeats(matrix.T) - copies > _MOST_SHARE_OF_CONFLICTS * copies:  # copies never disagree
        return 0
    coincidences = count_repeats(map(np.random.default_rng(0).permutation, columns))
    return copies if copies > _COPIES_PER_COINCIDENCE * (coincidences + 1) else 0


def gives_label_away(column: Floats, labels: Indices, *, is_categorical: bool) -> bool:
    """Whether rows that are alike in this feature, or in lacking it, nearly always share their label."""
    shuffled = np.random.default_rng(0).permutation(len(labels))  # the table may be sorted by label
    column, labels = np.nan_to_num(column[shuffled], nan=np.inf), labels[shuffled]
    if _equals_agree(column, labels) or _equals_agree(np.isinf(column).astype(np.float64), labels):
        return True
    if is_categorical:
        return False
    ordered = labels[np.argsort(column, kind="stable")]
    boundaries = np.count_nonzero(np.bincount(labels)) - 1
    return _far_below_chance(np.count_nonzero(ordered[1:] != ordered[:-1]) - boundaries, ordered)


def is_grouping(codes: Floats, labels: Indices, *, is_strict: bool) -> bool:
    """Whether the codes name many small groups, within which labels differ far less than by chance."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(codes)))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    labels, is_tie = labels[rows], np.diff(codes[rows]) == 0
    sizes = np.diff(np.flatnonzero(np.concatenate([[True], ~is_tie, [True]])))
    if len(sizes) < _FEWEST_GROUPS or sizes.max() > _MOST_SHARE_OF_ONE_GROUP * len(rows):
        return False
    is_change = labels[1:] != labels[:-1]
    share = _SHARE_OF_CHANCE if is_strict else _SHARE_OF_CHANCE_IN_GROUPS
    return bool(
        is_tie.mean() >= _LEAST_SHARE_OF_REPEATS
        and _far_below_chance(np.count_nonzero(is_tie & is_change), labels[1:][is_tie], share)
        # Where neighbouring values agree as well, this is a quantity that predicts the label.
        and not (
            is_strict and _far_below_chance(np.count_nonzero(~is_tie & is_change), labels[1:][~is_tie], 0.5)
        )
    )


def _equals_agree(column: Floats, labels: Indices) -> bool:
    order = np.argsort(column, kind="stable")
    column, labels = column[order], labels[order]
    is_tie = column[1:] == column[:-1]
    if is_tie.mean() < 0.5:  # a few repeated rows prove nothing
        return False
    return _far_below_chance(np.count_nonzero(is_tie & (labels[1:] != labels[:-1])), labels[1:][is_tie])


def _far_below_chance(
    disagreements: int | np.integer, labels: Indices, share: float = _SHARE_OF_CHANCE
) -> bool:
    shares = np.bincount(labels) / len(labels)
    by_chance = len(labels) * (1 - shares @ shares)
    return bool(by_chance >= _FEWEST_CHANCE_DISAGREEMENTS and disagreements <= share * by_chance)
